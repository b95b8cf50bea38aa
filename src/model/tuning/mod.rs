//! Choosing a nearest-neighbour model's free options by leave-one-out.

mod loss;
mod request;
mod sample;
mod trial;

pub use request::{Free, KnnRequest, Report, Scores};
