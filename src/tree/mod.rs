//! Decision trees: prepared data, objectives, growth, pruning and traversal. Nothing recurses on the depth of a tree.

mod bins;
mod candidate;
pub mod classes;
mod complexity;
mod data;
mod divisions;
mod folds;
mod growth;
mod nodes;
mod objective;
mod orders;
mod partition;
mod penalty;
mod plain_walk;
mod set_walk;
pub mod shapley;
mod sorting;
#[cfg(test)]
mod tests;
mod threshold;
mod traversal;
pub mod values;

pub use complexity::{collapse_alphas, importances, pruned_at, pruning_path};
pub use data::{Sample, TreeData};
pub use growth::{ColumnSample, Growth};
pub use nodes::{Node, Shape, Split, Test, Tree};
pub use orders::Orders;
pub use plain_walk::LANES;
pub use traversal::Walker;
