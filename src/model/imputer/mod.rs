//! Filling gaps from the nearest training rows.
//!
//! A gap's *donors* are the training rows that have its column, and its *receiver* is the row that it is in.

mod fills;
mod fitted;
mod receivers;
mod rounds;
mod training_rows;
mod vote;

pub use fills::Fills;
pub use fitted::{Imputer, ImputerOptions};
