//! Screening in float32. Blocks of rows are rounded as they are scanned, so this screen holds no memory.

use std::ops::Range;

use super::ledger::Ledger;
use super::product_query::ProductQuery;
use super::query_tiles::QueryTiles;
use super::scan::{Engine, Scan, scattered_blocks};
use super::screening::{LANES, can_be_bounded, has_products, is_moderate, lane_sum, quantile, scan_geometry, unit_of};
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::planner;
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::numeric::power_of_two;
use crate::runtime::memory;
use crate::simd::{FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan, Geometry};

/// Rows and queries larger than this could overflow float32, so no bound is taken for them.
const LARGEST_SIZE: f64 = power_of_two(100);
/// Covers whatever float32 loses to underflow, even where subnormals are flushed.
const UNDERFLOW: f64 = power_of_two(-100);
/// Float32 tells this many codes apart.
const MOST_CATEGORIES: usize = 1 << f32::MANTISSA_DIGITS;
/// The medians of this many give the centre and the scale. Any would be valid, so a few are enough.
const SAMPLED_QUERIES: usize = 31;
const SAMPLED_POINTS: usize = 7;

/// How coordinates become float32 vectors whose plain distance is the sum of terms times `scale`.
pub struct FloatScreen {
    geometry: Geometry,
    /// A score is then the negated product of two vectors, and neither has a part of its own in it.
    has_products: bool,
    centres: Vec<f64>,
    /// 0 for a category.
    multipliers: Vec<f64>,
    numeric: Vec<usize>,
    categorical: Vec<usize>,
    mismatch_costs: Vec<f32>,
    scale: f64,
    /// The error of a score, relative to the sizes of the two vectors.
    error: f64,
}

/// Turns one query's scores into bounds on its sums.
#[derive(Clone, Copy, Default)]
struct Offsets {
    least: f64,
    greatest: f64,
    product: Option<ProductQuery>,
}

impl FloatScreen {
    /// The screen for these queries, if the metric has one.
    pub fn new(points: &Points, queries: &[&[f64]]) -> Option<Self> {
        let (geometry, mut multipliers) = scan_geometry(points)?;
        let recipe = points.space.recipe();
        if points.space.category_counts().any(|(_, count)| count > MOST_CATEGORIES) {
            return None;
        }
        let (categorical, numeric): (Vec<usize>, _) =
            (0..recipe.axes.len()).partition(|&at| recipe.axes[at].categorical);

        // Any centre and scale give a valid bound. Medians keep it tight when some queries are far out.
        let read = |point| {
            let mut stored = vec![0.0; points.width()];
            points.coordinates(point, &mut stored);
            stored
        };
        let stored: Vec<_> = (0..points.count()).step_by(points.count().div_ceil(SAMPLED_POINTS)).map(read).collect();
        // The queries of a product need not lie among the rows.
        let has_products = has_products(points);
        let sample: Vec<&[f64]> = if has_products {
            stored.iter().map(Vec::as_slice).collect()
        } else {
            queries.iter().copied().step_by(queries.len().div_ceil(SAMPLED_QUERIES)).collect()
        };
        let centres: Vec<f64> =
            (0..multipliers.len()).map(|at| quantile(sample.iter().map(|row| row[at]), 0.5)).collect();
        let peaks = stored.iter().map(|stored| {
            numeric.iter().fold(0.0, |peak, &at| ((stored[at] - centres[at]).abs() * multipliers[at]).max(peak))
        });
        let costs = || categorical.iter().map(|&at| recipe.term.mismatch(&recipe.axes[at]));
        let unit = unit_of(quantile(peaks, 0.5).max(geometry.root(costs().fold(0.0, f64::max))));
        multipliers.iter_mut().for_each(|multiplier| *multiplier *= unit);
        let scale = geometry.power(unit);
        let mismatch_costs: Vec<f32> = costs().map(|cost| (cost * scale) as f32).collect();
        let error = (recipe.axes.len() + 8) as f64 * power_of_two(-22);
        let bounded = numeric.iter().all(|&at| is_moderate(multipliers[at]));
        bounded.then_some(Self {
            geometry,
            has_products,
            centres,
            multipliers,
            numeric,
            categorical,
            mismatch_costs,
            scale,
            error,
        })
    }

    /// Rounds a row into `vector`. Returns its size (squared length, or sum of magnitudes) and its part of every sum.
    #[inline(always)]
    fn round(&self, coordinates: &[f64], vector: &mut [f32]) -> (f64, f64) {
        for (((rounded, value), centre), multiplier) in
            vector.iter_mut().zip(coordinates).zip(&self.centres).zip(&self.multipliers)
        {
            *rounded = ((value - centre) * multiplier) as f32;
        }
        self.size_and_part(vector)
    }

    #[inline(always)]
    fn size_and_part(&self, vector: &[f32]) -> (f64, f64) {
        let (mut squares, mut magnitudes, mut sums) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        for chunk in vector.as_chunks::<LANES>().0 {
            for lane in 0..LANES {
                let value = f64::from(chunk[lane]);
                squares[lane] += value * value;
                magnitudes[lane] += value.abs();
                sums[lane] += value;
            }
        }
        match self.geometry {
            Geometry::Euclidean if self.has_products => (lane_sum(squares), 0.0),
            Geometry::Euclidean => (lane_sum(squares), lane_sum(squares)),
            Geometry::Manhattan => (lane_sum(magnitudes), -lane_sum(sums)),
        }
    }

    /// Writes a rounded row's kernel columns. The Euclidean kernel adds `-2 q x`, the Manhattan one `max(2 q, 2 x)`.
    #[inline(always)]
    fn lay_out<'a>(
        &self,
        coordinates: &[f64],
        vector: &[f32],
        factor: f32,
        mut cells: impl Iterator<Item = &'a mut f32>,
    ) {
        self.numeric.iter().zip(cells.by_ref()).for_each(|(&at, cell)| *cell = vector[at] * factor);
        self.categorical.iter().zip(cells).for_each(|(&at, cell)| *cell = coordinates[at] as f32);
    }

    /// `spans` gets what each row adds to the distance between the two bounds of a sum.
    #[inline(always)]
    fn pack(
        &self,
        points: &Points,
        block: Range<usize>,
        vector: &mut [f32],
        panels: &mut [FloatLanes],
        spans: &mut [f64],
    ) {
        let columns = self.multipliers.len();
        let mut coordinates = vec![0.0; points.width()];
        for (slot, point) in block.enumerate() {
            points.coordinates(point, &mut coordinates);
            let (size, own_part) = self.round(&coordinates, vector);
            let (panel, lane) = (&mut panels[slot / FLOAT_ROWS * (1 + columns)..], slot % FLOAT_ROWS);
            if size <= LARGEST_SIZE {
                (panel[0].0[lane], spans[slot]) = ((own_part - self.error * size) as f32, 2.0 * self.error * size);
            } else {
                // This score passes every gate.
                vector.fill(0.0);
                (panel[0].0[lane], spans[slot]) = (f32::NEG_INFINITY, f64::INFINITY);
            }
            let cells = panel[1..].iter_mut().map(|column| &mut column.0[lane]);
            self.lay_out(&coordinates, vector, if self.geometry == Geometry::Euclidean { 1.0 } else { 2.0 }, cells);
        }
    }

    #[inline(always)]
    fn gate(&self, query: &Query, offsets: &Offsets) -> f32 {
        let gate = match &offsets.product {
            Some(product) => product.gate(query),
            None => query.proxy.gate(query.collector.limit()) * self.scale,
        };
        ((gate - offsets.least) as f32).next_up()
    }

    #[inline(always)]
    fn candidate(&self, query: &Query, offsets: &Offsets, point: usize, score: f32, span: f64) -> Candidate {
        let score = f64::from(score);
        let greatest = if span.is_finite() { score + offsets.greatest + span } else { span };
        if let Some(product) = &offsets.product {
            return product.candidate(score + offsets.least, greatest, point);
        }
        Candidate {
            least: query.proxy.least_key((score + offsets.least) / self.scale),
            greatest: query.proxy.greatest_key(greatest / self.scale),
            point: point as u32,
        }
    }
}

impl Engine for FloatScreen {
    fn prepare(&self, searcher: &Searcher, queries: &[Query]) -> Result<Box<dyn Scan + '_>> {
        let columns = self.multipliers.len();
        let mut vector = vec![0.0; columns.next_multiple_of(LANES)];
        let mut tiles = QueryTiles::new(queries.len(), columns, FLOAT_QUERIES)?;
        let mut ledger = Ledger::new(searcher, queries)?;
        let mut offsets = memory::filled(Offsets::default(), queries.len())?;
        let all_costs: f64 = self.mismatch_costs.iter().copied().map(f64::from).sum();
        let factor = match self.geometry {
            Geometry::Euclidean if self.has_products => -1.0,
            Geometry::Euclidean => -2.0,
            Geometry::Manhattan => 2.0,
        };
        let (recipe, frame) = (searcher.points.space.recipe(), (&self.centres[..], &self.multipliers[..], self.scale));
        for (at, query) in queries.iter().enumerate() {
            let product = self.has_products.then(|| ProductQuery::new((query, recipe), frame, &mut vector));
            let (size, own_part) = if self.has_products {
                self.size_and_part(&vector)
            } else {
                self.round(query.coordinates, &mut vector)
            };
            let error = self.error * (size + all_costs) + UNDERFLOW;
            if size + all_costs <= LARGEST_SIZE && can_be_bounded(query) {
                self.lay_out(query.coordinates, &vector, factor, tiles.cells_of(at));
                offsets[at] = Offsets { least: own_part - error, greatest: own_part + error, product };
            } else {
                ledger.give_up(at);
            }
        }
        let block_rows = planner::float_block_rows(columns);
        let panels = memory::zeroed_grid(block_rows / FLOAT_ROWS, 1 + columns)?;
        Ok(Box::new(Prepared { screen: self, tiles, offsets, ledger, vector, panels, spans: vec![0.0; block_rows] }))
    }
}

struct Prepared<'a> {
    screen: &'a FloatScreen,
    tiles: QueryTiles<f32>,
    offsets: Vec<Offsets>,
    ledger: Ledger,
    /// Scratch space for rounding one block.
    vector: Vec<f32>,
    panels: Vec<FloatLanes>,
    spans: Vec<f64>,
}

impl Scan for Prepared<'_> {
    fn scan(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        const SHUT: f32 = f32::NEG_INFINITY;
        let Self { screen, tiles, offsets, ledger, vector, panels, spans } = self;
        let (backend, columns, tiles) = (searcher.backend, screen.multipliers.len(), tiles.select(chosen)?);
        let mut gates = vec![[SHUT; FLOAT_QUERIES]; chosen.len().div_ceil(FLOAT_QUERIES)];
        for (gate, &at) in gates.as_flattened_mut().iter_mut().zip(chosen).filter(|(_, at)| ledger.is_open(**at)) {
            *gate = screen.gate(&queries[at], &offsets[at]);
        }
        let kernel = FloatScan { backend, geometry: screen.geometry, mismatch_costs: &screen.mismatch_costs };
        // Panels are made for each block, so one may start at any point.
        for block in scattered_blocks(range, spans.len(), 1) {
            searcher.context.check()?;
            if !ledger.any_open(chosen)? {
                break;
            }
            backend.vectorize(
                #[inline(always)]
                || screen.pack(searcher.points, block.clone(), vector, panels, spans),
            );
            let panels = &panels[..block.len().div_ceil(FLOAT_ROWS) * (1 + columns)];
            for ((members, tile), gates) in
                chosen.chunks(FLOAT_QUERIES).zip(tiles.chunks_exact(columns)).zip(&mut gates)
            {
                if *gates == [SHUT; FLOAT_QUERIES] {
                    continue;
                }
                kernel.run(tile, gates, panels, &mut |lane, slot, score| {
                    let Some(&at) = members.get(lane).filter(|&&at| ledger.is_open(at)) else { return SHUT };
                    let query = &mut queries[at];
                    if slot < block.len() {
                        let candidate = screen.candidate(query, &offsets[at], block.start + slot, score, spans[slot]);
                        ledger.offer(at, query, candidate);
                    }
                    if ledger.is_open(at) { screen.gate(query, &offsets[at]) } else { SHUT }
                });
            }
        }
        Ok(())
    }

    fn settle(&self, searcher: &mut Searcher, position: usize, query: &mut Query) -> Result<bool> {
        self.ledger.settle(searcher, position, query)
    }
}
