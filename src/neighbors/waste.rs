//! Deciding when scans have paid for a faster form of the points.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::screens::FORCED;

/// What that form would have saved so far, in the unit of `costs`.
#[derive(Default)]
pub struct Waste(AtomicU64);

impl Waste {
    /// Adds what the form would save the queries at hand, and says whether the total covers its `price`.
    pub fn reaches(&self, price: f64, saving: f64) -> bool {
        let total = self.0.fetch_add(saving as u64, Relaxed).saturating_add(saving as u64);
        total >= price as u64 || FORCED.load(Relaxed)
    }
}
