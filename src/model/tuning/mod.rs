//! Choosing a nearest-neighbour model's free options by leave-one-out.

mod choice;
mod climbs;
mod folds;
mod held_out;
mod learned;
mod learning;
mod loss;
mod request;
mod sample;
mod stages;
mod trial;
mod truth;

pub use learning::Learning;
pub use request::{KnnRequest, Report};
pub use stages::{Free, Scores};
