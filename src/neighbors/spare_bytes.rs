//! A byte screen for the queries that a tree, or the bit scan, leaves over. Most indexes never need it.

use super::costs::ScanCosts;
use super::engines::ByteScreen;
use super::points::Points;
use super::waste::Waste;
use crate::error::Result;
use crate::runtime::{Context, OnDemand};

#[derive(Default)]
pub struct SpareBytes {
    waste: Waste,
    screen: OnDemand<Option<ByteScreen>>,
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
        let saving = scans.without_bytes(queries, k) - scans.at_best(row, queries, k);
        if row.is_none() || saving <= 0.0 || !self.waste.reaches(scans.of_best_form(row), saving) {
            return Ok(None);
        }
        self.screen.get_optional(context, || ByteScreen::new(points, context))
    }
}
