//! The objective of classification, with its two fast paths (histograms, and a sweep for two classes) and its pruning.

mod automatic;
mod categories;
mod choice;
mod cross_validation;
mod histogram;
mod loss;
mod measure;
mod objective;
mod pessimistic;
mod probabilities;
mod scope;
mod screen;
mod sweep;
mod totals;

pub use automatic::{Pruned, prune_automatically};
pub use cross_validation::grow_and_choose_alpha;
pub use objective::grow;
pub use pessimistic::prune_pessimistically;
pub use probabilities::{NodeProbabilities, Probabilities, kept_shares};
pub use totals::{ClassTotals, Criterion};
