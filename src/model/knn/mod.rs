//! Prediction from the nearest training rows.

mod adding;
mod ballots;
mod correction;
mod differences;
mod electorate;
mod predictor;
mod returning;
mod smoothing;
mod totals;
mod voters;
mod votes;
mod weighting;

pub(super) use ballots::{Ballots, Tally};
pub(super) use correction::tilt;
pub use predictor::{FirstFit, Knn, KnnOptions, Measure};
pub(super) use smoothing::Blend;
pub use voters::{Voter, Voters};
pub(super) use votes::{ClassVote, WEIGHTED_VALUE, class_marks, value_marks};
pub use weighting::Weighting;
