//! Decision trees: prepared data, objectives, growth, pruning and traversal. Nothing recurses on the depth of a tree.

mod bins;
mod candidate;
mod chance;
pub mod classes;
mod column_draw;
mod complexity;
mod data;
mod divisions;
pub mod flat;
mod folds;
mod grown;
mod growth;
mod node_keys;
mod nodes;
mod objective;
mod orders;
mod partition;
mod penalty;
mod plain_walk;
mod ranks;
mod set_walk;
pub mod shapley;
mod sorting;
#[cfg(test)]
mod tests;
mod threshold;
mod traversal;
pub mod values;
mod weights;

pub use column_draw::{ColumnDraw, Thresholds};
pub use complexity::{collapse_alphas, importances, pruned_at, pruning_path};
pub use data::{Sample, TreeData};
pub use growth::Growth;
pub use nodes::{Node, Shape, Split, Test, Tree};
pub use objective::Output;
pub use orders::Orders;
pub use plain_walk::LANES;
pub use traversal::Walker;
