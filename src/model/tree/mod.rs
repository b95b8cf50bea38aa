//! Decision trees as models.

mod classifier;
mod regressor;
mod walking;

pub use classifier::{ClassifierPruning, TreeClassifier, TreeClassifierRequest};
pub use regressor::{RegressorPruning, TreeRegressor, TreeRegressorRequest};
pub use walking::apply;
