//! Least squares. The core standardises the table and scores; the Python layer solves.

mod predictor;
mod standardise;

pub use predictor::{Decision, Effect, Functions, Linear};
pub use standardise::{Standard, standardise};
