//! Screening with one byte a cell, kept beside the rows.

use std::ops::Range;

use super::ledger::Ledger;
use super::product_query::ProductQuery;
use super::query_tiles::QueryTiles;
use super::rounding::{Rounded, Rounding};
use super::scan::{Engine, Scan, scattered_blocks};
use super::screening::{can_be_bounded, has_products};
use crate::error::Result;
use crate::metric::{Pools, QueryPool};
use crate::neighbors::collector::Candidate;
use crate::neighbors::planner::{self, ByteRow};
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::numeric::power_of_two;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, ByteGate, ByteLanes, ByteScan, Geometry};

/// Covers the float32 steps of the kernel's test, relative to the magnitudes in it.
const TEST_ERROR: f64 = power_of_two(-19);

/// The queries that share one pass over a panel: as many as every level has registers for.
const QUERIES: usize = 6;

pub struct ByteScreen {
    rounding: Rounding,
    /// The groups of columns in a panel.
    groups: usize,
    panels: Vec<ByteLanes>,
    bases: Vec<f32>,
    steps: Vec<f32>,
    residuals: Vec<f32>,
    squares: Vec<u32>,
    pooled: Option<Pooled>,
}

/// Under Bray-Curtis. Rows of counts differ too much in size to share one bound on their pools.
struct Pooled {
    pools: Pools,
    sizes: Vec<f64>,
}

impl Pooled {
    fn new(pools: &Pools, points: &Points, context: &Context) -> Result<Self> {
        let (mut sizes, mut coordinates) = (memory::zeroed(points.count())?, vec![0.0; points.width()]);
        for (point, size) in sizes.iter_mut().enumerate() {
            context.check_now_and_then(point)?;
            points.coordinates(point, &mut coordinates);
            *size = pools.size(&coordinates);
        }
        Ok(Self { pools: pools.clone(), sizes })
    }
}

/// A query's codes stand for this.
struct RoundedQuery {
    own: Rounded,
    product: Option<Product>,
    pool: Option<QueryPool>,
}

/// The product of the codes is within `residual` times a row's rounded length, plus `length` times the row's residual,
/// of that of the vectors. Both are raised to cover the kernel's float32 steps.
struct Product {
    query: ProductQuery,
    residual: f64,
    length: f64,
}

impl Product {
    fn new(own: &Rounded, query: ProductQuery) -> Self {
        let length = Rounded::size(own.step, own.squares).sqrt() + f64::from(own.residual);
        Self { query, residual: f64::from(own.residual) + length * TEST_ERROR, length: length * (1.0 + TEST_ERROR) }
    }

    /// The test is divided by the query's residual, so that a row's base can be its length, negated, for all queries.
    fn gate(&self, query: &Query, own: &Rounded) -> ByteGate {
        ByteGate {
            start: -128 * own.sum,
            sum_factor: (-f64::from(own.step) / self.residual) as f32,
            residual_factor: (-self.length / self.residual) as f32,
            limit: ((self.query.gate(query) / self.residual) as f32).next_up(),
        }
    }
}

impl ByteScreen {
    pub fn new(points: &Points, context: &Context) -> Result<Option<Self>> {
        let Some(rounding) = Rounding::new(points) else { return Ok(None) };
        let geometry = rounding.geometry;
        let (groups, panel_rows) = (rounding.columns.div_ceil(geometry.group_columns()), geometry.panel_rows());
        let places = points.count().next_multiple_of(panel_rows);
        let mut panels: Vec<ByteLanes> = memory::zeroed_grid(places / panel_rows, groups)?;
        let mut all = memory::filled(Rounded::default(), places)?;
        let step = items_per_task(rounding.columns * 2).next_multiple_of(panel_rows);
        let blocks =
            ranges(points.count(), step).zip(panels.chunks_mut(step / panel_rows * groups)).zip(all.chunks_mut(step));
        context.for_each(blocks, |((block, panels), all)| {
            let (mut coordinates, mut vector) = (vec![0.0; points.width()], vec![0.0; rounding.padded_columns()]);
            let mut codes = vec![0; vector.len()];
            Backend::current().vectorize(
                #[inline(always)]
                || {
                    for (slot, point) in block.enumerate() {
                        points.coordinates(point, &mut coordinates);
                        all[slot] = rounding.round(&coordinates, 127.0, &mut vector, &mut codes);
                        let (panel, place) =
                            (&mut panels[slot / panel_rows * groups..][..groups], geometry.place(slot % panel_rows));
                        match geometry {
                            // The kernel multiplies unsigned bytes by signed ones, so 128 is added to each.
                            Geometry::Euclidean => scatter::<4>(&codes, 0x80, place, panel),
                            Geometry::Manhattan => scatter::<8>(&codes, 0, place, panel),
                        }
                    }
                },
            );
            Ok(())
        })?;
        let pooled = points.space.pools().map(|pools| Pooled::new(pools, points, context)).transpose()?;
        let base = |(point, row): (usize, &Rounded)| {
            let (size, residual) = (Rounded::size(row.step, row.squares), f64::from(row.residual));
            match geometry {
                Geometry::Euclidean if has_products(points) => -size.sqrt() as f32,
                Geometry::Euclidean => (size * (1.0 - TEST_ERROR) - residual * residual * (1.0 + TEST_ERROR)) as f32,
                Geometry::Manhattan => {
                    let own = pooled.as_ref().and_then(|pooled| pooled.sizes.get(point));
                    own.map_or(0.0, |size| ((size * rounding.scale) as f32).max(f32::MIN_POSITIVE))
                }
            }
        };
        Ok(Some(Self {
            bases: memory::collect(all.iter().enumerate().map(base))?,
            steps: memory::collect(all.iter().map(|row| row.step))?,
            // A positive residual keeps an infinite gate from making NaN.
            residuals: memory::collect(all.iter().map(|row| row.residual.max(f32::MIN_POSITIVE)))?,
            squares: memory::collect(all.iter().map(|row| row.squares))?,
            rounding,
            groups,
            panels,
            pooled,
        }))
    }

    /// What a screen of these points would hold, where the metric and the columns allow one.
    pub fn row_for(points: &Points) -> Option<ByteRow> {
        Rounding::row_for(points)
    }

    pub fn row(&self) -> ByteRow {
        ByteRow { geometry: self.rounding.geometry, bytes: self.rounding.columns }
    }

    /// A row passes if the rounded vectors are within `reach` of each other, plus its own residual.
    #[inline(always)]
    fn gate(&self, query: &Query, RoundedQuery { own, product, pool }: &RoundedQuery) -> ByteGate {
        if let Some(product) = product {
            return product.gate(query, own);
        }
        let (geometry, limit) = (self.rounding.geometry, query.collector.limit());
        let (proxy, sum_factor) = match self.pooled.as_ref().zip(*pool) {
            // The kernel adds each row's size, which is its base. Neither 0 nor infinity may multiply that.
            Some((Pooled { pools, .. }, pool)) => (
                pools.proxy_of_row(pool, 0.0),
                -((limit * (1.0 + TEST_ERROR)) as f32).clamp(f32::MIN_POSITIVE, f32::MAX),
            ),
            None => (query.proxy, 0.0),
        };
        let reach = geometry.root(proxy.gate(limit) * self.rounding.scale) + f64::from(own.residual);
        match geometry {
            Geometry::Manhattan => {
                ByteGate { sum_factor, limit: (reach * (1.0 + TEST_ERROR) + 0.01) as f32, ..ByteGate::SHUT }
            }
            Geometry::Euclidean => ByteGate {
                start: -128 * own.sum,
                sum_factor: -2.0 * own.step,
                residual_factor: (-2.0 * reach) as f32,
                limit: (reach * reach * (1.0 + TEST_ERROR) - Rounded::size(own.step, own.squares) * (1.0 - TEST_ERROR))
                    as f32,
            },
        }
    }

    #[inline(always)]
    fn candidate(
        &self,
        query: &Query,
        RoundedQuery { own, product, pool }: &RoundedQuery,
        point: usize,
        sum: i32,
    ) -> Candidate {
        let (geometry, step) = (self.rounding.geometry, self.steps[point]);
        if let Some(Product { query, residual, length }) = product {
            let score = -f64::from(own.step) * f64::from(step) * f64::from(sum);
            let error = residual * -f64::from(self.bases[point]) + length * f64::from(self.residuals[point]);
            return query.candidate(score - error, score + error, point);
        }
        let (apart, clipped) = match geometry {
            Geometry::Manhattan => (f64::from(sum), f64::from(own.step) + f64::from(step)),
            Geometry::Euclidean => {
                let sizes = Rounded::size(own.step, own.squares) + Rounded::size(step, self.squares[point]);
                ((sizes - 2.0 * f64::from(own.step) * f64::from(step) * f64::from(sum)).max(0.0).sqrt(), 0.0)
            }
        };
        let residuals = f64::from(own.residual) + f64::from(self.residuals[point]);
        let sum_of_terms = |distance: f64| geometry.power(distance.max(0.0)) / self.rounding.scale;
        let pooled = self.pooled.as_ref().zip(*pool);
        let proxy =
            pooled.map_or(query.proxy, |(Pooled { pools, sizes }, pool)| pools.proxy_of_row(pool, sizes[point]));
        Candidate {
            least: proxy.least_key(sum_of_terms(apart - residuals)),
            greatest: proxy.greatest_key(sum_of_terms(apart + residuals + clipped)),
            point: point as u32,
        }
    }
}

impl Engine for ByteScreen {
    fn prepare(&self, searcher: &Searcher, queries: &[Query]) -> Result<Box<dyn Scan + '_>> {
        let (backend, rounding) = (searcher.backend, &self.rounding);
        let (recipe, largest_code) = (searcher.points.space.recipe(), backend.largest_query_code());
        let mut tiles = QueryTiles::for_either_kernel(queries.len(), self.groups, QUERIES)?;
        let (mut ledger, mut rounded) = (Ledger::new(searcher, queries)?, memory::with_capacity(queries.len())?);
        let (mut vector, mut codes) = (vec![0.0; rounding.padded_columns()], vec![0; rounding.padded_columns()]);
        for (at, query) in queries.iter().enumerate() {
            let (own, product) = backend.vectorize(
                #[inline(always)]
                || {
                    if !has_products(searcher.points) {
                        return (rounding.round(query.coordinates, largest_code, &mut vector, &mut codes), None);
                    }
                    let (own, factor) = rounding.round_factor((query, recipe), largest_code, &mut vector, &mut codes);
                    (own, Some(Product::new(&own, factor)))
                },
            );
            let pool = self.pooled.as_ref().map(|pooled| pooled.pools.of_query(query.coordinates));
            rounded.push(RoundedQuery { own, product, pool });
            let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            tiles.set(at, codes.chunks_exact(rounding.geometry.group_columns()).map(word));
            if !(can_be_bounded(query) && (own.residual + own.step).is_finite()) {
                ledger.give_up(at);
            }
        }
        Ok(Box::new(Prepared { screen: self, tiles, rounded, ledger }))
    }
}

struct Prepared<'a> {
    screen: &'a ByteScreen,
    tiles: QueryTiles<u64>,
    rounded: Vec<RoundedQuery>,
    ledger: Ledger,
}

impl Scan for Prepared<'_> {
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
            self.scan_in_tiles::<QUERIES>(searcher, queries, chosen, range)
        }
    }

    fn settle(&self, searcher: &mut Searcher, position: usize, query: &mut Query) -> Result<bool> {
        self.ledger.settle(searcher, position, query)
    }
}

impl Prepared<'_> {
    fn scan_in_tiles<const Q: usize>(
        &mut self,
        searcher: &Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        let Self { screen, tiles, rounded, ledger } = self;
        let (geometry, groups, tiles) = (screen.rounding.geometry, screen.groups, tiles.select::<Q>(chosen)?);
        let mut gates = vec![[ByteGate::SHUT; Q]; chosen.len().div_ceil(Q)];
        for (gate, &at) in gates.as_flattened_mut().iter_mut().zip(chosen).filter(|(_, at)| ledger.is_open(**at)) {
            *gate = screen.gate(&queries[at], &rounded[at]);
        }
        let panel_rows = geometry.panel_rows();
        for block in scattered_blocks(range, planner::byte_block_rows(screen.rounding.columns, panel_rows), panel_rows)
        {
            searcher.context.check()?;
            if !ledger.any_open(chosen)? {
                break;
            }
            let first = block.start / panel_rows * panel_rows;
            let kernel = ByteScan {
                backend: searcher.backend,
                geometry,
                panels: &screen.panels[first / panel_rows * groups..block.end.div_ceil(panel_rows) * groups],
                bases: &screen.bases[first..],
                steps: &screen.steps[first..],
                residuals: &screen.residuals[first..],
            };
            for ((members, columns), gates) in chosen.chunks(Q).zip(tiles.chunks_exact(groups)).zip(&mut gates) {
                if gates.iter().all(|gate| gate.limit.is_nan()) {
                    continue;
                }
                // A shut gate lets nothing through, so a spare place never gets here.
                kernel.run(columns, gates, &mut |lane, slot, sum, gate| {
                    let (at, point) = (members[lane], first + slot);
                    if block.contains(&point) && ledger.is_open(at) {
                        let (query, own) = (&mut queries[at], &rounded[at]);
                        let (limit, candidate) = (query.collector.limit(), screen.candidate(query, own, point, sum));
                        ledger.offer(at, query, candidate);
                        if !ledger.is_open(at) {
                            *gate = ByteGate::SHUT;
                        } else if query.collector.limit() < limit {
                            *gate = screen.gate(query, own);
                        }
                    }
                });
            }
        }
        Ok(())
    }
}

/// Puts a row's codes, with the bits of `flip` inverted, at its place in each group of a panel.
#[inline(always)]
pub fn scatter<const COLUMNS: usize>(codes: &[u8], flip: u8, place: usize, panel: &mut [ByteLanes]) {
    for (group, codes) in panel.iter_mut().zip(codes.as_chunks::<COLUMNS>().0) {
        group.0[place..place + COLUMNS].copy_from_slice(&codes.map(|code| code ^ flip));
    }
}
