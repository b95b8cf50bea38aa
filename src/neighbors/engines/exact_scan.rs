//! Brute force with the exact kernel alone: the engine of last resort, which no data can slow down.

use std::ops::Range;

use super::query_tiles::QueryTiles;
use super::scan::{Engine, Scan, scattered_blocks};
use crate::error::Result;
use crate::neighbors::planner;
use crate::neighbors::query::{Query, Searcher};
use crate::simd::{Gaps, Lanes, PANEL, Tile};

/// The queries that share one pass over a panel: as many as every level has registers for.
pub const EXACT_QUERIES: usize = 4;

pub struct ExactScan;

impl Engine for ExactScan {
    fn prepare(&self, searcher: &Searcher, queries: &[Query]) -> Result<Box<dyn Scan + '_>> {
        let mut tiles = QueryTiles::for_either_kernel(queries.len(), searcher.points.width(), EXACT_QUERIES)?;
        queries.iter().enumerate().for_each(|(at, query)| tiles.set(at, query.coordinates.iter().copied()));
        Ok(Box::new(Prepared { tiles, scratch: Vec::new() }))
    }
}

struct Prepared {
    tiles: QueryTiles<f64>,
    /// The panels of one block, where the points are not stored as panels.
    scratch: Vec<Lanes>,
}

impl Scan for Prepared {
    fn scan(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        if planner::scans_singly(chosen.len()) {
            self.scan_in_tiles::<1>(searcher, queries, chosen, range)
        } else {
            self.scan_in_tiles::<EXACT_QUERIES>(searcher, queries, chosen, range)
        }
    }

    fn settle(&self, searcher: &mut Searcher, _: usize, query: &mut Query) -> Result<bool> {
        // Every point may have tied, and is about to be sorted.
        searcher.spend(query.collector.held())?;
        Ok(true)
    }
}

impl Prepared {
    fn scan_in_tiles<const Q: usize>(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        let (points, width) = (searcher.points, searcher.points.width());
        let tiles = self.tiles.select::<Q>(chosen)?;
        let block_rows = planner::exact_block_rows(width);
        let mut totals = vec![Tile::EMPTY; block_rows.min(range.start % PANEL + range.len()).div_ceil(PANEL)];
        for block in scattered_blocks(range, block_rows, PANEL) {
            let panels = points.panels(searcher.backend, block.start / PANEL * PANEL..block.end, &mut self.scratch)?;
            for (members, columns) in chosen.chunks(Q).zip(tiles.chunks_exact(width)) {
                measure(searcher, queries, (members, columns), (block.clone(), panels), &mut totals)?;
            }
        }
        Ok(())
    }
}

/// Offers a block of points, which lies in `panels`, to one tile: the queries at `members`, with these `columns`.
/// `totals` is scratch space, with a place for each panel.
#[inline(always)]
pub fn measure<const Q: usize>(
    searcher: &mut Searcher,
    queries: &mut [Query],
    (members, columns): (&[usize], &[[f64; Q]]),
    (block, panels): (Range<usize>, &[Lanes]),
    totals: &mut [Tile<Q>],
) -> Result<()> {
    searcher.spend(block.len())?;
    let has_gaps = members.iter().any(|&at| queries[at].gaps == Gaps::Possible);
    let gaps = if has_gaps { Gaps::Possible } else { Gaps::Absent };
    let gates =
        std::array::from_fn(|lane| members.get(lane).map_or(f64::NEG_INFINITY, |&at| searcher.gate(&queries[at])));
    searcher.points.space.recipe().measure(searcher.backend, gaps, (columns, gates), panels, totals);
    for (panel, tile) in (block.start / PANEL..block.end.div_ceil(PANEL)).zip(totals) {
        if tile.passed == [0; Q] {
            continue;
        }
        let first = panel * PANEL;
        let in_block = (1 << (block.end - first).min(PANEL)) - (1 << block.start.saturating_sub(first));
        for ((&at, totals), passed) in members.iter().zip(&tile.totals).zip(tile.passed) {
            searcher.offer(&mut queries[at], first, totals, u64::from(passed) & in_block)?;
        }
    }
    Ok(())
}
