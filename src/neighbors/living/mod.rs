//! An index whose rows come and go.
//!
//! It is a few *segments*, each an ordinary index that never changes. Added rows become a new segment, and segments of
//! like size are merged, so a row is indexed again only a few times in its life. A removed row is passed over until its
//! segment has lost enough to be built again. A change makes a new [`LivingIndex`] that shares the other segments with
//! the old one: so readers need no lock, and a change that fails has touched nothing.

mod changes;
mod constants;
mod extent;
mod forgetting;
mod index;
mod listing;
mod neighborhoods;
mod search;
mod segment;

pub use changes::Choice;
pub use index::LivingIndex;
pub use listing::Asking;
pub use neighborhoods::Neighborhoods;
pub use search::Match;
pub use segment::Segment;
