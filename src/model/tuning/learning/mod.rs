//! Learning a distance: a weight for each view of each column, and the trend that corrects its soft vote.
//!
//! Both descend the leave-one-out loss of the vote. Each scored row is paired with a few dozen others that stand for its
//! neighbours, and the pairs are chosen again as the distance changes. Rows are in content order, every sum has a fixed
//! order, and nothing is fused, so the result has the same bits on any thread count and CPU.

mod descent;
mod layout;
mod learner;
mod learnt;
mod objective;
mod pairs;
mod prior;
#[cfg(test)]
mod tests;

pub use learner::Learner;
pub use learnt::{Learning, Learnt};
