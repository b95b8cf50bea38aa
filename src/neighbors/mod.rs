//! Exact neighbour search.
//!
//! An [`Index`] stores each distinct row once, as a *point*. Every engine only narrows down which points to measure:
//! the distances that come out are always those of the exact kernel.

mod collector;
mod exact_scan;
mod float_screen;
mod index;
mod kd_build;
mod kd_tree;
mod listing;
mod pairwise;
mod points;
mod query;

pub use collector::{Hit, Wanted};
pub use index::{Algorithm, Index, Queries, screened_queries};
pub use listing::Neighborhoods;
pub use pairwise::pairwise_distances;
