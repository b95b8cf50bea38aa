//! What every long computation needs: threads and cancellation, fallible memory, and a seeded generator.

mod aligned;
mod context;
pub mod memory;
mod on_demand;
mod random;
mod turns;

pub use aligned::Aligned;
pub use context::{Context, Progress, Watcher, items_per_task, lock, ranges, thread_count};
pub use on_demand::OnDemand;
pub use random::Generator;
pub use turns::Turns;
