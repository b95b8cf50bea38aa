//! Fitted models, a module a kind. Every prediction, whoever asks for it, goes through [`Model::answer`].

mod answers;
mod batches;
mod column_shares;
mod contributions;
mod decision;
mod fitted;
pub mod forest;
pub mod imputer;
pub mod knn;
pub mod linear;
mod outliers;
pub mod prototypes;
pub mod rote;
mod training;
pub mod tree;
pub mod tuning;

pub use answers::Answers;
pub use decision::Decision;
pub use fitted::{Model, Predictor};
pub use outliers::outlier_scores;
pub use training::Training;
