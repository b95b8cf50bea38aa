//! Every distance to rows of bits. No count is ruled out here, so each pair gets a population count of its own.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::coding::{BitCoding, FEWEST_POINTS};
use super::panels::ones_of_rows;
use crate::error::Result;
use crate::metric::Space;
use crate::neighbors::points::Points;
use crate::neighbors::screens::BY_BITS;
use crate::runtime::{Context, memory, ranges};
use crate::simd::{Backend, count_ones};
use crate::table::BitRows;

/// Cache: 128 KiB of targets stay in the second level while every query passes over them.
const CACHED_WORDS: usize = 1 << 14;

/// From this width on, coding a query costs less than its sums with one panel, so sets are counted however few they are.
const FEWEST_SET_AXES: usize = 8;

pub struct BitTargets {
    coding: BitCoding,
    bits: Arc<BitRows>,
    ones: Vec<u32>,
}

impl BitTargets {
    /// None unless the points are bits.
    pub fn new(points: &Points, context: &Context) -> Result<Option<Self>> {
        // The exact kernel keeps several sums for sets, so counting pays sooner there.
        let repays_coding = points.width() >= FEWEST_SET_AXES || points.count() >= FEWEST_POINTS;
        let pays = (points.space.recipe().term.compares_sets() && repays_coding) || BitCoding::is_large(points);
        let Some((coding, bits)) = BitCoding::of(points, pays, context)? else { return Ok(None) };
        Ok(Some(Self { coding, ones: ones_of_rows(&bits, context)?, bits }))
    }

    /// Writes the distance from each query to each target. False, with nothing written, unless all queries are bits.
    pub fn fill(&self, space: &Space, queries: &[&[f64]], out: &mut [f64], context: &Context) -> Result<bool> {
        let (targets, row_words) = (self.ones.len(), self.bits.row_words());
        let mut packed = memory::zeroed_grid(queries.len(), row_words)?;
        if !queries
            .iter()
            .zip(packed.chunks_exact_mut(row_words))
            .all(|(query, out)| self.coding.code(space, query, out))
        {
            return Ok(false);
        }
        let block_rows = CACHED_WORDS.div_ceil(row_words);
        let mut shared = vec![0; block_rows.min(targets)];
        for block in ranges(targets, block_rows) {
            context.check()?;
            let rows = &self.bits.words()[block.start * row_words..block.end * row_words];
            for (query, out) in packed.chunks_exact(row_words).zip(out.chunks_exact_mut(targets)) {
                let (ones, out) = (&self.ones[block.clone()], &mut out[block.clone()]);
                Backend::current().vectorize(
                    #[inline(always)]
                    || {
                        count_shared(query, rows, &mut shared);
                        self.coding.keys.fill(count_ones(query.iter().copied()), (ones, &shared), out);
                        space.finish(out);
                    },
                );
            }
        }
        BY_BITS.fetch_add(queries.len() as u64, Relaxed);
        Ok(true)
    }
}

#[inline(always)]
fn count_shared(query: &[u64], rows: &[u64], shared: &mut [u32]) {
    if let &[word] = query {
        // Without the loop over words, this one vectorises.
        return rows.iter().zip(shared).for_each(|(row, shared)| *shared = (word & row).count_ones());
    }
    for (row, shared) in rows.chunks_exact(query.len()).zip(shared) {
        *shared = count_ones(query.iter().zip(row).map(|(a, b)| a & b));
    }
}
