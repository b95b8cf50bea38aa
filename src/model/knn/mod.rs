//! Prediction from the nearest training rows.

mod predictor;
mod voters;
mod votes;
mod weighting;

pub use predictor::{Knn, KnnOptions};
pub use voters::Voter;
pub(super) use votes::{Ballots, Tally};
pub use weighting::Weighting;
