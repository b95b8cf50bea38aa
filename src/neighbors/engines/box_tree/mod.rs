//! The box tree: an engine that skips most points of a table that lies near few dimensions.
//!
//! Points are rounded to a *lattice* of whole numbers, and each gets a *head*: a few numbers whose distances are never
//! more than the points' own. A tree of 2-means splits orders the points into leaves, with a box round each node's heads.
//! A query starts in its own leaf and works outward. It skips the boxes that are too far, screens the heads in the other
//! leaves, and steps the survivors up through a longer head and the whole lattice row to the exact key.
//!
//! `docs/internals/search-bounds.md` derives the bounds. Nothing that is learnt from a sample can change an answer.

mod basis;
mod build;
mod column_groups;
mod heads;
mod lattice;
mod leaf_scan;
mod long_categories;
mod offers;
mod partition;
mod principal_axes;
mod search;
mod tree;
mod walk;
mod word_rows;

pub use basis::{Basis, Shape};
pub use tree::BoxTree;
