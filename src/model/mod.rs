//! Fitted models, a module a kind. Every prediction, whoever asks for it, goes through [`Model::answer`].

mod answers;
mod batches;
mod column_shares;
mod container;
mod file;
mod fitted;
pub mod knn;
pub mod linear;
mod listed_nodes;
mod outliers;
pub mod prototypes;
pub mod rote;
mod training;
pub mod tree;
pub mod tuning;

pub use answers::Answers;
pub use fitted::{Model, Predictor};
pub use listed_nodes::ListedNode;
pub use outliers::outlier_scores;
pub use training::Training;
