//! CPU detection and the vector kernels. Each kernel is written once and compiled for every level.

mod bit_counts;
mod bit_layout;
mod bits;
mod byte_ops;
mod byte_screen;
mod exact;
mod float_screen;
mod geometry;
mod level;
mod linear;
mod memory_hints;

pub use bit_counts::{BitColumn, BitCounts, COLUMN_GROUP, count_ones};
pub use bit_layout::{SLICE_ROWS, SLICE_WORDS, Slice, WORD_BITS, pack_bytes, transpose_bits};
pub use bits::set_bits;
pub use byte_screen::{ByteGate, ByteLanes, ByteScan, MOST_BYTE_COLUMNS};
pub use exact::{Axis, Gaps, Lanes, PANEL, Recipe, Term, Tile};
pub use float_screen::{FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan};
pub use geometry::Geometry;
pub use level::{Backend, Level};
pub use linear::{FUNCTIONS, LINEAR_ROWS, add_linear_terms};
pub use memory_hints::{advise_huge_pages, prefetch, release_free_pages};
