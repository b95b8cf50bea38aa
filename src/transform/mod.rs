//! What happens to each column before distances are taken.

mod scaling;

pub use scaling::{Scale, Scaler};
