//! The objective of regression, squared error, with its pruning and shrinkage.

mod choice;
mod cross_validation;
mod histogram;
mod mean;
mod objective;
mod scope;
mod splits;

pub use cross_validation::{Setting, Validation};
pub use mean::{Mean, RiskUnit};
pub use objective::{Criterion, grow, grow_on};
