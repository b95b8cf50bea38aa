//! Brute force with the exact kernel alone: the engine of last resort, which no data can slow down.

use super::points::scattered_blocks;
use super::query::{Query, Searcher};
use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Gaps, Lanes, PANEL, Tile};

/// The queries that share one pass over a panel.
pub const QUERIES: usize = 4;

/// The points of a block whose panels stay in cache while every query passes over them.
pub fn block_rows(width: usize) -> usize {
    (8192 / width).clamp(PANEL, 512) / PANEL * PANEL
}

/// The coordinates of up to `Q` queries, column by column. The last query fills the spare places.
pub fn interleave<const Q: usize>(queries: &[&[f64]], out: &mut [[f64; Q]]) {
    for lane in 0..Q {
        let query = queries[lane.min(queries.len() - 1)];
        out.iter_mut().zip(query).for_each(|(column, value)| column[lane] = *value);
    }
}

pub fn scan(searcher: &mut Searcher, queries: &mut [Query]) -> Result<()> {
    if queries.len() <= 2 { scan_in_tiles::<1>(searcher, queries) } else { scan_in_tiles::<QUERIES>(searcher, queries) }
}

fn scan_in_tiles<const Q: usize>(searcher: &mut Searcher, queries: &mut [Query]) -> Result<()> {
    let points = searcher.points;
    let width = points.width();
    let mut interleaved = memory::zeroed_grid::<[f64; Q]>(queries.len().div_ceil(Q), width)?;
    for (group, out) in queries.chunks(Q).zip(interleaved.chunks_exact_mut(width)) {
        let coordinates: [&[f64]; Q] = std::array::from_fn(|lane| group[lane.min(group.len() - 1)].coordinates);
        interleave(&coordinates, out);
    }
    let block_rows = block_rows(width);
    let mut tiles = vec![Tile::<Q>::EMPTY; block_rows.min(points.count()).div_ceil(PANEL)];
    let mut scratch: Vec<Lanes> = Vec::new();
    for block in scattered_blocks(points.count(), block_rows) {
        let panels = points.panels(searcher.backend, block.clone(), &mut scratch)?;
        for (group, columns) in queries.chunks_mut(Q).zip(interleaved.chunks_exact(width)) {
            searcher.spend(block.len())?;
            let gaps =
                if group.iter().any(|query| query.gaps == Gaps::Possible) { Gaps::Possible } else { Gaps::Absent };
            let gates = std::array::from_fn(|lane| group.get(lane).map_or(-1.0, |query| searcher.gate(query)));
            points.space.recipe().measure(searcher.backend, gaps, (columns, gates), panels, &mut tiles);
            for (first, tile) in block.clone().step_by(PANEL).zip(&tiles).filter(|(_, tile)| tile.passed != [0; Q]) {
                for (lane, query) in group.iter_mut().enumerate() {
                    searcher.offer(query, first, &tile.totals[lane], tile.passed[lane])?;
                }
            }
        }
    }
    Ok(())
}
