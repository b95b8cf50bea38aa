//! The interface of the engines that scan.
//!
//! [`Engine::prepare`] does once what is costly for a query, such as rounding it. Then [`Scan::scan`] takes any range of
//! points for any of those queries, as often as needed, and [`Scan::settle`] ends each query's part. Scanning disjoint
//! ranges, in any order, gives the neighbours of one scan of their union.

use std::ops::Range;

use crate::error::Result;
use crate::neighbors::query::{Query, Searcher};

pub trait Engine {
    /// The scan must then be given the same `queries`, in the same order.
    fn prepare(&self, searcher: &Searcher, queries: &[Query]) -> Result<Box<dyn Scan + '_>>;
}

pub trait Scan {
    /// Offers the points of `range` to the queries at the `chosen` positions, which ascend. No query may meet a point
    /// twice. A range needs no alignment, but a panel that it cuts costs as much as a whole one.
    fn scan(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()>;

    /// Makes the keys of the query at this position exact. False if the engine gave it up: its collector may then lack
    /// neighbours, and the query must start again.
    fn settle(&self, searcher: &mut Searcher, position: usize, query: &mut Query) -> Result<bool>;
}

/// Blocks of a range in a scattered order. Sorted data would otherwise improve on the neighbours at every step.
/// All but the first start at a multiple of `panel_rows`, which must divide `block_rows`.
pub fn scattered_blocks(
    range: Range<usize>,
    block_rows: usize,
    panel_rows: usize,
) -> impl Iterator<Item = Range<usize>> {
    debug_assert!(block_rows.is_multiple_of(panel_rows));
    let origin = range.start / panel_rows * panel_rows;
    let blocks = if range.is_empty() { 0 } else { (range.end - origin).div_ceil(block_rows) };
    let bits = blocks.next_power_of_two().trailing_zeros();
    let reversed =
        (0..1usize << bits).map(move |index| index.reverse_bits().checked_shr(usize::BITS - bits).unwrap_or(0));
    let starts = reversed.filter(move |index| *index < blocks).map(move |index| origin + index * block_rows);
    starts.map(move |start| start.max(range.start)..range.end.min(start + block_rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scattered_blocks_cover_every_row_once() {
        for range in [0..1, 0..16, 0..17, 0..100, 5..5, 5..6, 13..100] {
            let mut rows: Vec<usize> = scattered_blocks(range.clone(), 16, 8).flatten().collect();
            rows.sort_unstable();
            assert_eq!(rows, range.collect::<Vec<_>>());
        }
    }
}
