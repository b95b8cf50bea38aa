//! The full matrix of distances.

use std::ops::Range;

use super::bits::BitTargets;
use super::engines::{EXACT_QUERIES, QueryTiles};
use super::mirror::mirror;
use super::planner;
use super::points::Points;
use super::queries::Queries;
use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, memory, ranges};
use crate::simd::{Backend, Gaps, PANEL, Tile};
use crate::table::{Matrix, Missing, Rows};

/// Cancellation is checked after this many products of a quadratic form, which take about a millisecond at most.
const PRODUCTS_PER_CHECK: usize = 1 << 18;

/// Writes the distance from each row of `a` to each row of `b`, or of `a` itself, row by row.
///
/// Swapping two rows only negates their differences, or swaps the two sides of a sum or a product, which changes no bit
/// of any metric's distance. So within one
/// table, a band of rows may skip the targets before it. The first overflow in row order is never among those.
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
    let targets = Targets::for_queries(space, b, a.rows(), context)?;
    let mirrors = own && targets.bits.is_none() && planner::mirroring_pays(&targets.points, context);
    let step = if mirrors {
        planner::mirrored_rows(&targets.points, context)
    } else {
        planner::pairwise_rows(&targets.points).next_multiple_of(EXACT_QUERIES)
    };
    context.expect(a.rows());
    context.for_each(ranges(a.rows(), step).zip(out.chunks_mut(step * columns)), |(rows, out)| {
        let coordinates = targets.coordinates(&Queries::Rows(&a), rows.clone())?;
        targets.distances_from(if mirrors { rows.start } else { 0 }, rows.start, &coordinates, out, context)?;
        if own && targets.space().recipe().term.vanishes_between_equals() {
            rows.clone().zip(out.chunks_exact_mut(columns)).for_each(|(row, out)| out[row] = 0.0);
        }
        context.advance(rows.len());
        Ok(())
    })?;
    if mirrors { mirror(out, columns, step, context) } else { Ok(()) }
}

/// Rows to which every distance is wanted.
pub struct Targets {
    points: Points,
    has_gaps: bool,
    bits: Option<BitTargets>,
}

impl Targets {
    pub fn new(space: Space, rows: Matrix, context: &Context) -> Result<Self> {
        Self::for_queries(space, rows, usize::MAX, context)
    }

    fn for_queries(space: Space, rows: Matrix, queries: usize, context: &Context) -> Result<Self> {
        let has_gaps = space.schema().missing == Missing::Ignore && rows.has_gaps();
        let points = Points::new(space, rows);
        let bits = BitTargets::new(&points, context)?;
        // Panels take 64 times the memory of bits, so queries that are not bits may have each block packed for them.
        let ready = bits.is_none() || planner::starts_with_panels(&points);
        // One task reads each panel once, so it packs them as it goes, in the cache.
        let is_read_once = queries <= planner::pairwise_rows(&points) && context.threads().min(queries) == 1;
        let points = if ready && !is_read_once { points.with_panels(context)? } else { points };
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
        self.distances_from(0, first_row, coordinates, out, context)
    }

    /// Leaves the cells of the targets before `first_target`, which starts a panel, as they are.
    fn distances_from(
        &self,
        first_target: usize,
        first_row: usize,
        coordinates: &[f64],
        out: &mut [f64],
        context: &Context,
    ) -> Result<()> {
        let (space, width, columns) = (&self.points.space, self.points.width(), self.points.count());
        let queries: Vec<&[f64]> = coordinates.chunks_exact(width).collect();
        debug_assert!(out.len() == queries.len() * columns && first_target.is_multiple_of(PANEL));
        if let Some(bits) = &self.bits
            && bits.fill(space, &queries, out, context)?
        {
            return Ok(());
        }
        let infinite = if space.needs_refining() {
            self.fill_refined(first_target, &queries, out, context)?
        } else if planner::scans_singly(queries.len()) {
            self.fill_in_tiles::<1>(first_target, &queries, out, context)?
        } else {
            self.fill_in_tiles::<EXACT_QUERIES>(first_target, &queries, out, context)?
        };
        let measured = || {
            let rows = out.chunks_exact(columns).enumerate();
            rows.flat_map(|(row, out)| (first_target..columns).map(move |target| (row, target, out[target])))
        };
        debug_assert!(measured().all(|(.., distance)| space.can_give(distance)));
        if infinite {
            let mut point = vec![0.0; width];
            for (row, target, _) in measured().filter(|(.., distance)| distance.is_infinite()) {
                self.points.coordinates(target, &mut point);
                let other = ("target row", Some(target));
                space.overflow(queries[row], &point, first_row + row, other).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }

    /// Returns whether any distance is infinite.
    fn fill_refined(
        &self,
        first_target: usize,
        queries: &[&[f64]],
        out: &mut [f64],
        context: &Context,
    ) -> Result<bool> {
        let (space, columns, backend) = (&self.points.space, self.points.count(), Backend::current());
        let (mut point, mut differences) = (vec![0.0; self.points.width()], memory::zeroed(space.recipe().axes.len())?);
        let (mut unused, mut unchecked_products) = (Vec::new(), 0);
        for block in blocks(first_target..columns, PANEL) {
            if space.has_panel_keys() && planner::fills_a_panel(block.len()) {
                let panel = self.points.panels(backend, block.clone(), &mut unused)?;
                for (query, out) in queries.iter().zip(out.chunks_exact_mut(columns)) {
                    unchecked_products += differences.len().pow(2) * PANEL;
                    if unchecked_products >= PRODUCTS_PER_CHECK {
                        unchecked_products = 0;
                        context.check()?;
                    }
                    let keys = space.panel_keys(backend, query, panel, &mut differences);
                    out[block.clone()].copy_from_slice(&keys[..block.len()]);
                }
                continue;
            }
            for target in block {
                context.check()?;
                self.points.coordinates(target, &mut point);
                for (query, out) in queries.iter().zip(out.chunks_exact_mut(columns)) {
                    out[target] = space.key(query, &point, f64::INFINITY);
                }
            }
        }
        let mut infinite = false;
        for out in out.chunks_exact_mut(columns) {
            space.finish(&mut out[first_target..]);
            infinite |= out[first_target..].contains(&f64::INFINITY);
        }
        Ok(infinite)
    }

    /// With `Q` queries a tile. Returns whether any distance is infinite.
    fn fill_in_tiles<const Q: usize>(
        &self,
        first_target: usize,
        queries: &[&[f64]],
        out: &mut [f64],
        context: &Context,
    ) -> Result<bool> {
        let (space, width, columns) = (&self.points.space, self.points.width(), self.points.count());
        let backend = Backend::current();
        let gapped = self.has_gaps || queries.iter().any(|query| space.gaps(query) == Gaps::Possible);
        let gaps = if gapped { Gaps::Possible } else { Gaps::Absent };
        let mut interleaved = QueryTiles::new(queries.len(), width, Q)?;
        queries.iter().enumerate().for_each(|(at, query)| interleaved.set(at, query.iter().copied()));
        let block_rows = planner::exact_block_rows(width);
        let mut tiles = vec![Tile::<Q>::EMPTY; block_rows.min(columns).div_ceil(PANEL)];
        let (mut scratch, mut infinite) = (Vec::new(), false);
        for block in blocks(first_target..columns, block_rows) {
            context.check()?;
            let panels = self.points.panels(backend, block.clone(), &mut scratch)?;
            for (group, out) in interleaved.all().chunks_exact(width).zip(out.chunks_mut(Q * columns)) {
                space.recipe().measure(backend, gaps, (group, [0.0; Q]), panels, &mut tiles);
                backend.vectorize(
                    #[inline(always)]
                    || {
                        for (lane, out) in out.chunks_exact_mut(columns).enumerate() {
                            let out = &mut out[block.clone()];
                            infinite |= write_keys(&tiles, lane, out);
                            space.finish(out);
                        }
                    },
                );
            }
        }
        Ok(infinite)
    }
}

/// Writes the keys of one of the tiles' queries. Returns whether any is infinite.
#[inline(always)]
fn write_keys<const Q: usize>(tiles: &[Tile<Q>], query: usize, out: &mut [f64]) -> bool {
    // A greatest key for each lane vectorises, and a flag does not.
    let mut greatest = [0.0; PANEL];
    let mut write = |out: &mut [f64], tile: &Tile<Q>| {
        for ((key, &total), greatest) in out.iter_mut().zip(&tile.totals[query]).zip(&mut greatest) {
            *key = Space::key_of_total(total);
            *greatest = if *greatest > *key { *greatest } else { *key };
        }
    };
    let (whole, rest) = out.as_chunks_mut::<PANEL>();
    whole.iter_mut().zip(tiles).for_each(|(out, tile)| write(out, tile));
    if !rest.is_empty() {
        write(rest, &tiles[whole.len()]);
    }
    greatest.contains(&f64::INFINITY)
}

fn blocks(targets: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    ranges(targets.len(), step).map(move |block| targets.start + block.start..targets.start + block.end)
}
