//! The full matrix of distances.

use std::ops::Range;

use super::bits::BitTargets;
use super::engines::{EXACT_QUERIES, QueryTiles};
use super::planner;
use super::points::Points;
use super::queries::Queries;
use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, ranges};
use crate::simd::{Backend, Gaps, PANEL, Tile};
use crate::table::{Matrix, Missing, Rows};

/// Writes the distance from each row of `a` to each row of `b`, or of `a` itself, row by row.
pub fn pairwise_distances(
    space: Space,
    a: Matrix,
    b: Option<Matrix>,
    out: &mut [f64],
    context: &Context,
) -> Result<()> {
    let own = b.is_none();
    b.iter().try_for_each(|b| space.check_rows(b))?;
    let b = b.map_or_else(|| a.copy(context), Ok)?;
    let columns = b.rows();
    if columns == 0 {
        return Ok(());
    }
    let targets = Targets::new(space, b, context)?;
    let step = planner::pairwise_rows(&targets.points).next_multiple_of(EXACT_QUERIES);
    context.expect(a.rows());
    context.for_each(ranges(a.rows(), step).zip(out.chunks_mut(step * columns)), |(rows, out)| {
        targets.distances(rows.start, &targets.coordinates(&Queries::Rows(&a), rows.clone())?, out, context)?;
        if own {
            rows.clone().zip(out.chunks_exact_mut(columns)).for_each(|(row, out)| out[row] = 0.0);
        }
        context.advance(rows.len());
        Ok(())
    })
}

/// Rows to which every distance is wanted.
pub struct Targets {
    points: Points,
    has_gaps: bool,
    bits: Option<BitTargets>,
}

impl Targets {
    pub fn new(space: Space, rows: Matrix, context: &Context) -> Result<Self> {
        let has_gaps = space.schema().missing == Missing::Ignore && rows.has_gaps();
        let points = Points::new(space, rows);
        let bits = BitTargets::new(&points, context)?;
        // Panels take 64 times the memory of bits, so queries that are not bits may have each block packed for them.
        let ready = bits.is_none() || planner::keeps_panels(&points, false, false);
        let points = if ready { points.into_panels(None, context)? } else { points };
        Ok(Self { points, has_gaps, bits })
    }

    pub fn space(&self) -> &Space {
        &self.points.space
    }

    pub fn coordinates(&self, queries: &Queries, range: Range<usize>) -> Result<Vec<f64>> {
        queries.coordinates(&self.points, range)
    }

    /// Writes the distance from each row of `coordinates` to each target.
    pub fn distances(&self, first_row: usize, coordinates: &[f64], out: &mut [f64], context: &Context) -> Result<()> {
        let (space, width, columns) = (&self.points.space, self.points.width(), self.points.count());
        let queries: Vec<&[f64]> = coordinates.chunks_exact(width).collect();
        if let Some(bits) = &self.bits
            && bits.fill(space, &queries, out, context)?
        {
            return Ok(());
        }
        let infinite = if space.needs_refining() {
            self.fill_pair_by_pair(&queries, out, context)?
        } else {
            self.fill_in_tiles(&queries, out, context)?
        };
        debug_assert!(out.len() == queries.len() * columns && out.iter().all(|distance| *distance >= 0.0));
        let mut point = vec![0.0; width];
        for (at, _) in out.iter().enumerate().take_while(|_| infinite).filter(|(_, distance)| distance.is_infinite()) {
            self.points.coordinates(at % columns, &mut point);
            let other = ("target row", Some(at % columns));
            space.overflow(queries[at / columns], &point, first_row + at / columns, other).map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Returns whether any distance is infinite.
    fn fill_pair_by_pair(&self, queries: &[&[f64]], out: &mut [f64], context: &Context) -> Result<bool> {
        let (space, columns) = (&self.points.space, self.points.count());
        let mut point = vec![0.0; self.points.width()];
        for column in 0..columns {
            context.check()?;
            self.points.coordinates(column, &mut point);
            queries
                .iter()
                .enumerate()
                .for_each(|(row, query)| out[row * columns + column] = space.key(query, &point, f64::INFINITY));
        }
        space.finish(out);
        Ok(out.contains(&f64::INFINITY))
    }

    /// Returns whether any distance is infinite.
    fn fill_in_tiles(&self, queries: &[&[f64]], out: &mut [f64], context: &Context) -> Result<bool> {
        let (space, width, columns) = (&self.points.space, self.points.width(), self.points.count());
        let backend = Backend::current();
        let gapped = self.has_gaps || queries.iter().any(|query| space.gaps(query) == Gaps::Possible);
        let gaps = if gapped { Gaps::Possible } else { Gaps::Absent };
        let mut interleaved = QueryTiles::new(queries.len(), width, EXACT_QUERIES)?;
        queries.iter().enumerate().for_each(|(at, query)| interleaved.set(at, query.iter().copied()));
        let block_rows = planner::exact_block_rows(width);
        let mut tiles = vec![Tile::<EXACT_QUERIES>::EMPTY; block_rows.min(columns).div_ceil(PANEL)];
        let (mut scratch, mut infinite) = (Vec::new(), false);
        for block in ranges(columns, block_rows) {
            context.check()?;
            let panels = self.points.panels(backend, block.clone(), &mut scratch)?;
            for (group, out) in interleaved.all().chunks_exact(width).zip(out.chunks_mut(EXACT_QUERIES * columns)) {
                space.recipe().measure(backend, gaps, (group, [0.0; EXACT_QUERIES]), panels, &mut tiles);
                backend.vectorize(
                    #[inline(always)]
                    || {
                        for (lane, out) in out.chunks_exact_mut(columns).enumerate() {
                            let out = &mut out[block.clone()];
                            let (whole, rest) = out.as_chunks_mut::<PANEL>();
                            for (out, tile) in whole.iter_mut().zip(&tiles) {
                                *out = tile.totals[lane];
                            }
                            if !rest.is_empty() {
                                rest.copy_from_slice(&tiles[whole.len()].totals[lane][..rest.len()]);
                            }
                            for key in out.iter_mut() {
                                *key = Space::key_of_total(*key);
                                infinite |= *key == f64::INFINITY;
                            }
                            space.finish(out);
                        }
                    },
                );
            }
        }
        Ok(infinite)
    }
}
