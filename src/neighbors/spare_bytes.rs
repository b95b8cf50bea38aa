//! A byte screen for the queries that a tree, or the bit scan, leaves over. Most indexes never need it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::costs::ScanCosts;
use super::engines::ByteScreen;
use super::points::Points;
use super::screens::FORCED;
use crate::error::Result;
use crate::runtime::{Context, OnDemand};

#[derive(Default)]
pub struct SpareBytes {
    /// What the screen would have saved so far, in the unit of `costs`.
    wasted: AtomicU64,
    screen: OnDemand<ByteScreen>,
}

impl SpareBytes {
    /// The screen, if these queries and those before them have paid for it.
    pub fn for_queries(
        &self,
        points: &Points,
        queries: usize,
        k: usize,
        context: &Context,
    ) -> Result<Option<&ByteScreen>> {
        let (scans, row) = (ScanCosts::new(points), ByteScreen::row_for(points));
        let saving = (scans.without_bytes(queries, k) - scans.at_best(row, queries, k)) as u64;
        let wasted = self.wasted.fetch_add(saving, Relaxed).saturating_add(saving);
        if row.is_none() || saving == 0 || !(wasted as f64 >= scans.of_best_form(row) || FORCED.load(Relaxed)) {
            return Ok(None);
        }
        self.screen.get(context, || ByteScreen::new(points, context))
    }
}
