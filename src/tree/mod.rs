//! Decision trees: growth, pruning and traversal. Nothing here recurses on the depth of a tree.

mod binned;
mod categories;
mod choice;
mod columns;
mod complexity;
mod criteria;
mod growth;
mod nodes;
mod partition;
mod pessimistic;
mod plain_walk;
mod search;
mod sorted;
mod sorting;
mod threshold;
mod traversal;

pub use complexity::{collapse_alphas, cross_validated_alpha, pruning_path};
pub use criteria::Criterion;
pub use growth::{Growth, grow};
pub use nodes::{Node, Split, Test, Tree};
pub use pessimistic::{prune_noise, prune_pessimistically};
pub use traversal::Walker;
