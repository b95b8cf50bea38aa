//! Every threshold that chooses an engine, a storage form, a batch or block size, or a screen's allowance.
//!
//! None of them can change an answer. Some follow from a cache size or a bound on memory, and say so. For the others,
//! no measurement that chose the value is on record: *Check* names the benchmark cases that lie on either side of it, or
//! that lean on it, to be run before and after a change. Those use two threads, so a thread gets half of a batch.
//!
//! | short for | command |
//! |---|---|
//! | `sweep CASES` | `benches/sweep.py --full --algorithms --only CASES` |
//! | `hard_data` | `benches/hard_data.py` |
//! | `bench NAME` | `make bench ARGS="--only NAME"` |

mod screens;
mod segments;
mod sizes;
mod storage;
mod trees;

pub use screens::*;
pub use segments::*;
pub use sizes::*;
pub use storage::*;
pub use trees::*;
