//! Exact neighbour search.
//!
//! An [`Index`] stores each distinct row once, as a *point*. Every engine only narrows down which points to measure:
//! the distances that come out are always those of the exact kernel.
//!
//! The planner says which of the engines a batch of queries tries, and a collector keeps what they offer each query.

mod account;
mod any_index;
mod batch;
mod bits;
mod collector;
mod costs;
mod engines;
mod forecast;
mod index;
mod layout;
mod living;
mod mirror;
mod pairwise;
mod planner;
mod points;
mod queries;
mod query;
mod row_set;
pub mod screens;
mod spare_bytes;
mod sparse;
mod ties;
mod waste;

pub use any_index::{AnyIndex, AnySpace};
pub use collector::{Hit, Wanted};
pub use index::Index;
pub use layout::Algorithm;
pub use living::{Asking, Choice, LivingIndex, Match, Neighborhoods, Segment};
pub use pairwise::{Targets, pairwise_distances};
pub use queries::Queries;
pub use row_set::RowSet;
pub use sparse::{SparseIndex, sparse_pairwise_distances};
pub use ties::TieShare;
