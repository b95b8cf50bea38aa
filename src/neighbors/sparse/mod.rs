//! Distances and search among sparse rows, through the list of each column's points.

mod index;
mod pairwise;
mod postings;
mod scan;

pub use index::SparseIndex;
pub use pairwise::sparse_pairwise_distances;
