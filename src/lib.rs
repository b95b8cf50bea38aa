//! Exact nearest neighbours and decision trees for real tables.
//!
//! Imports run one way: `binding → model → {neighbors, tree} → metric → {simd, table}`.

#[cfg(feature = "python")]
mod binding;
pub mod error;
pub mod exact_sum;
pub mod memory;
pub mod metric;
pub mod model;
pub mod neighbors;
pub mod parallel;
pub mod simd;
pub mod table;
pub mod tree;
