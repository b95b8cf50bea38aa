//! Prediction from the nearest training rows.

mod ballots;
mod predictor;
mod voters;
mod votes;
mod weighting;

pub(super) use ballots::{Ballots, Tally};
pub use predictor::{Knn, KnnOptions};
pub use voters::Voter;
pub(super) use votes::{ClassVote, WEIGHTED_VALUE, value_marks};
pub use weighting::Weighting;
