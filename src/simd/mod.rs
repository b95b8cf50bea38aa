//! CPU detection and the vector kernels. Each kernel is written once and compiled for every level.

mod bit_counts;
mod bit_layout;
mod bits;
mod byte_ops;
mod byte_screen;
mod byte_squares;
mod dot_products;
mod exact;
mod float_screen;
mod gap_screen;
mod geometry;
mod level;
mod linear;
mod memory_hints;
mod products;
mod quadratic;
pub mod shapley;
mod transposition;
pub mod words;

pub use bit_counts::{BitColumn, BitCounts, COLUMN_GROUP, ColumnGroup, count_ones};
pub use bit_layout::{SLICE_ROWS, SLICE_WORDS, Slice, WORD_BITS, pack_bytes, transpose_bits};
pub use bits::{expand_mask, set_bits};
pub use byte_screen::{ByteGate, ByteLanes, ByteScan, MOST_BYTE_COLUMNS};
pub use exact::{Axis, Gaps, Lanes, PANEL, Recipe, Term, Tile};
pub use float_screen::{FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan};
pub use gap_screen::{GAP_CODE, GAP_GROUP, GAP_ROWS, GapGate, GapGroup, GapScan, gap_place};
pub use geometry::Geometry;
pub(crate) use level::with_simd;
pub use level::{Backend, Level};
pub use linear::{FUNCTIONS, LINEAR_ROWS, add_linear_terms};
pub use memory_hints::{advise_huge_pages, prefetch, prefetch_row, release_free_pages};
pub use products::{PRODUCT_LANES, PRODUCT_ROWS, row_products};
pub use quadratic::QuadraticForm;
pub use transposition::{TRANSPOSED_ROWS, transpose};
