//! Exact path-dependent Shapley values of a mean of trees, in a time of splits × distinct columns on a path.
//!
//! **The game.** Given some known columns, a row follows the splits on those, and at any other goes both ways, by the
//! children's shares of the cover. The coalition's worth is the mean output of where it ends.
//!
//! **As an integral.** Let each column be known with chance `t`, independently. A column's Shapley value is the
//! integral, over `t` from 0 to 1, of what knowing it adds to the expected worth. With at most `d` distinct columns on
//! a path that is a polynomial of degree below `d`, so Gauss–Legendre quadrature with `d / 2` points, rounded up, is
//! exact.
//!
//! **At one split.** Let `p` be the product of the shares of the path's earlier edges on the same column. A row that
//! failed one of their tests can only be here because the column is unknown, so it goes by the shares and the split
//! adds nothing. Any other gets through them with chance `f = p (1 - t) + t`, and the column is then unknown with
//! chance `p (1 - t) / f`. It takes the side that is not its own with that chance times that side's share `r`.
//!
//! On the way down, these chances multiply to each split's *reach*. On the way up, they average the children's *means*.
//! The split adds `reach × (own side's mean - other side's mean) × r p / f²` to its column's integrand: summed along a
//! path, the terms of a column telescope to the derivative of its factor in the leaf's reach.
//!
//! Reaches are products of chances and means are averages, so no error grows faster than the depth.

mod paths;
mod plan;
mod sums;

pub use plan::{Plan, Summand, Term};
pub use sums::RowBlocks;
