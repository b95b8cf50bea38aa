//! Version 2: names and options are JSON, and every number that was learnt is in a tensor.

mod description;
mod distance;
mod forest;
mod imputer;
mod index;
mod knn;
mod linear;
mod model;
mod nodes;
mod prototypes;

pub use description::VERSION;
pub use imputer::{read_imputer, write_imputer};
pub use index::{read_index, write_index};
pub use model::{read_model, write_model};
