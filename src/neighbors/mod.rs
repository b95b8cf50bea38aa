//! Exact neighbour search.
//!
//! An [`Index`] stores each distinct row once, as a *point*. Every engine only narrows down which points to measure:
//! the distances that come out are always those of the exact kernel.

mod batch;
mod collector;
mod exact_scan;
mod index;
mod kd_build;
mod kd_tree;
mod listing;
mod pairwise;
mod points;
mod queries;
mod query;
pub mod screens;
mod ties;

pub use collector::{Hit, Wanted};
pub use index::{Algorithm, Index};
pub use listing::Neighborhoods;
pub use pairwise::{Targets, pairwise_distances};
pub use queries::Queries;
pub use ties::TieShare;
