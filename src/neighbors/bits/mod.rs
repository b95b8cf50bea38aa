//! Points whose columns have at most two values, and whose distances follow from counts of bits.

mod coding;
mod keys;
mod pairwise;
mod panels;
mod queries;
mod sharing;

pub use coding::BitCoding;
pub use pairwise::BitTargets;
pub use panels::BitPanels;
pub use queries::BitQuery;
pub use sharing::{PanelCounts, Selections};
