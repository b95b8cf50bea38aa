//! The sizes beyond which a table is refused.

pub const MAX_ROWS: usize = u32::MAX as usize;
pub const MAX_COLUMNS: usize = 1_000_000;
/// The cells, zeros and all, of a sparse table that a model must hold in full: 1 GiB in float32.
pub const MAX_DENSIFIED_CELLS: usize = 1 << 28;
/// One number is left over, to stand for all the columns that a model does not list.
pub const MAX_SPARSE_COLUMNS: usize = u32::MAX as usize;
