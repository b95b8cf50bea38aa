//! The ways to offer points to the collectors of queries.
//!
//! The exact scan and the screens are each an [`Engine`], which scans any range of points. The kd-tree chooses
//! ranges, its leaves, and measures them as the exact scan does. The box tree screens its leaves with words of its own.

mod bit_scan;
mod box_tree;
mod byte_screen;
mod exact_scan;
mod float_screen;
mod gap_rounding;
mod gap_screen;
pub mod kd_build;
mod kd_tree;
mod ledger;
mod product_query;
mod query_tiles;
mod rounding;
mod scan;
mod screening;
#[cfg(test)]
mod tests;

pub use bit_scan::BitScan;
pub use box_tree::{Basis, BoxTree, Shape};
pub use byte_screen::ByteScreen;
pub use exact_scan::{EXACT_QUERIES, ExactScan};
pub use float_screen::FloatScreen;
pub use gap_screen::GapScreen;
pub use kd_tree::KdTree;
pub use query_tiles::QueryTiles;
pub use scan::Engine;
