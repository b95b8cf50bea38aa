//! Least squares. The core standardises the table and scores; the Python layer solves.

mod predictor;
mod standardise;

pub use predictor::{Effect, Functions, Linear, Method};
pub use standardise::{Standard, standardise};
