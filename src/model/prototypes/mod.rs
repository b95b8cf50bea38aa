//! Classifiers with one prototype a class: its centroid, or its medoid.

mod centroid;
mod fitting;
mod medoid;
mod predictor;

pub use centroid::Frequencies;
pub use fitting::fit_prototypes;
pub use predictor::{Prototype, PrototypeSet, Prototypes};
