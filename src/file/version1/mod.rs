//! Reading version 1, which holds everything but the stored rows as JSON.

mod description;
mod index;
mod model;
mod statistics;

pub use index::read_index;
pub use model::read_model;
