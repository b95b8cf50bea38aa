//! Reading version 1, which holds everything but the stored rows as JSON.

mod description;
mod model;
mod statistics;

pub use model::read_model;
