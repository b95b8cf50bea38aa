//! Brute force by counting bits. The counts give exact keys, so nothing is left to measure.

use std::ops::Range;

use super::scan::{Engine, Scan, scattered_blocks};
use crate::error::Result;
use crate::neighbors::bits::{BitCoding, BitPanels, BitQuery, PanelCounts, Selections};
use crate::neighbors::collector::{Candidate, Collector};
use crate::neighbors::planner;
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::runtime::{Context, memory};
use crate::simd::{BitCounts, SLICE_ROWS, WORD_BITS, set_bits};

/// It keeps the points in an order of its own, so a range of them costs as much as all.
pub struct BitScan {
    coding: BitCoding,
    panels: BitPanels,
}

impl BitScan {
    /// None unless the points are bits. Most tables show that in their first rows.
    pub fn new(points: &Points, context: &Context) -> Result<Option<Self>> {
        let Some((coding, bits)) = BitCoding::of(points, BitCoding::is_large(points), context)? else {
            return Ok(None);
        };
        Ok(Some(Self { coding, panels: BitPanels::new(&bits, context)? }))
    }

    /// Offers the points of one word of a panel. Their own bound is tighter than the panel's, and follows the limit.
    fn offer(
        &self,
        (query, collector): (&mut BitQuery, &mut Collector),
        counts: &BitCounts,
        slots: Range<usize>,
        range: &Range<usize>,
    ) -> Result<()> {
        let word = slots.start % SLICE_ROWS / WORD_BITS;
        let (ones, points) = (&self.panels.ones[slots.clone()], &self.panels.points[slots]);
        let Some(bound) = query.bound(ones) else { return Ok(()) };
        let in_use = u64::MAX >> (WORD_BITS - points.len());
        for bit in set_bits(query.passing(counts.at_least(word, bound)) & in_use) {
            if range.contains(&(points[bit] as usize)) {
                let key = query.key(&self.coding.keys, ones[bit], counts.of(word, bit));
                collector.offer(Candidate::exact(key, points[bit]))?;
            }
        }
        query.set_limit(&self.coding.keys, collector.limit());
        Ok(())
    }
}

impl Engine for BitScan {
    fn prepare(&self, searcher: &Searcher, queries: &[Query]) -> Result<Box<dyn Scan + '_>> {
        let (coding, row_words) = ((&self.coding, &searcher.points.space), self.coding.columns_in_use().len());
        let mut selected = memory::zeroed_grid(queries.len(), row_words)?;
        let rows = queries.iter().zip(selected.chunks_exact_mut(row_words));
        let queries = memory::collect(rows.map(|(query, words)| BitQuery::new(coding, query.coordinates, words)))?;
        let panels = self.panels.points.len().div_ceil(SLICE_ROWS);
        let selections = Selections::new(selected, row_words, self.panels.column_of_zeros(), panels)?;
        Ok(Box::new(Prepared { engine: self, queries, selections }))
    }
}

struct Prepared<'a> {
    engine: &'a BitScan,
    /// None for a query that is not bits, or that has been given up for holding too many candidates.
    queries: Vec<Option<BitQuery>>,
    selections: Selections,
}

impl Scan for Prepared<'_> {
    fn scan(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        let (BitScan { coding, panels }, mut chosen) = (self.engine, chosen.to_vec());
        let mut counts = PanelCounts::new(&self.selections, searcher.backend);
        self.selections.arrange(&mut chosen);
        let batch = queries.len();
        for &at in &chosen {
            self.queries[at].iter_mut().for_each(|query| query.set_limit(&coding.keys, queries[at].collector.limit()));
        }
        for slots in scattered_blocks(0..panels.points.len(), SLICE_ROWS, SLICE_ROWS) {
            // A column of a panel costs about as much as a cell of the exact kernel.
            searcher.spend(chosen.len())?;
            counts.start(panels.panel(slots.start));
            let ones = &panels.ones[slots.clone()];
            for &at in &chosen {
                let Some(query) = &mut self.queries[at] else { continue };
                let Some(bound) = query.bound(ones) else { continue };
                let reached = counts.count(at, bound);
                let words = reached[..slots.len().div_ceil(WORD_BITS)].iter();
                let passing = words.rfold(0, |mask, &word| mask << 1 | u64::from(query.passing(word) != 0));
                let Query { collector, wanted, .. } = &mut queries[at];
                for first in set_bits(passing).map(|word| slots.start + word * WORD_BITS) {
                    let own = first..slots.end.min(first + WORD_BITS);
                    self.engine.offer((query, collector), counts.of_query(), own, &range)?;
                }
                if passing != 0 && collector.held() > planner::most_held(searcher.points, batch, wanted.k()) {
                    self.queries[at] = None;
                }
            }
        }
        Ok(())
    }

    fn settle(&self, searcher: &mut Searcher, position: usize, query: &mut Query) -> Result<bool> {
        // Every point may have tied, and is about to be sorted.
        searcher.spend(query.collector.held())?;
        Ok(self.queries[position].is_some())
    }
}
