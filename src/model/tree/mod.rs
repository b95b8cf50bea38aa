//! Decision trees as models.

mod classifier;
mod walking;

pub use classifier::{Pruning, TreeClassifier, TreeClassifierRequest};
pub use walking::apply;
