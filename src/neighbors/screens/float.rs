//! Screening in float32. Blocks of rows are rounded as they are scanned, so this screen holds no memory.

use super::{Ledger, geometry, is_moderate, lane_sum, quantile, unit_of};
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::points::{Points, scattered_blocks};
use crate::neighbors::query::{Query, Searcher};
use crate::numeric::power_of_two;
use crate::runtime::memory;
use crate::simd::{FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan, Gaps, Geometry};

/// Rows and queries larger than this could overflow float32, so no bound is taken for them.
const LARGEST_SIZE: f64 = power_of_two(100);
/// Covers whatever float32 loses to underflow, even where subnormals are flushed.
const UNDERFLOW: f64 = power_of_two(-100);

/// How coordinates become float32 vectors whose plain distance is the sum of terms times `scale`.
pub struct FloatScreen {
    geometry: Geometry,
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
}

impl FloatScreen {
    /// The screen for these queries, if the metric has one.
    pub fn new(points: &Points, queries: &[&[f64]]) -> Option<Self> {
        let (geometry, mut multipliers) = geometry(points)?;
        let recipe = points.space.recipe();
        if points.space.category_counts().any(|(_, count)| count > 1 << 24) {
            return None;
        }
        let (categorical, numeric): (Vec<usize>, _) =
            (0..recipe.axes.len()).partition(|&at| recipe.axes[at].categorical);

        // Any centre and scale give a valid bound. Medians keep it tight when some queries are far out.
        let sample = || queries.iter().step_by(queries.len().div_ceil(31));
        let centres: Vec<f64> =
            (0..multipliers.len()).map(|at| quantile(sample().map(|query| query[at]), 0.5)).collect();
        let mut stored = vec![0.0; points.width()];
        let peaks = (0..points.count()).step_by(points.count().div_ceil(7)).map(|point| {
            points.coordinates(point, &mut stored);
            numeric.iter().fold(0.0, |peak, &at| ((stored[at] - centres[at]).abs() * multipliers[at]).max(peak))
        });
        let costs = || categorical.iter().map(|&at| recipe.term.mismatch(&recipe.axes[at]));
        let unit = unit_of(quantile(peaks, 0.5).max(geometry.root(costs().fold(0.0, f64::max))));
        multipliers.iter_mut().for_each(|multiplier| *multiplier *= unit);
        let scale = geometry.power(unit);
        let mismatch_costs: Vec<f32> = costs().map(|cost| (cost * scale) as f32).collect();
        let error = (recipe.axes.len() + 8) as f64 * power_of_two(-22);
        let bounded = numeric.iter().all(|&at| is_moderate(multipliers[at]));
        bounded.then_some(Self { geometry, centres, multipliers, numeric, categorical, mismatch_costs, scale, error })
    }

    /// Rounds a row into `vector`. Returns its size (squared length, or sum of magnitudes) and its part of every sum.
    #[inline(always)]
    fn round(&self, coordinates: &[f64], vector: &mut [f32]) -> (f64, f64) {
        const LANES: usize = 16;
        for (((rounded, value), centre), multiplier) in
            vector.iter_mut().zip(coordinates).zip(&self.centres).zip(&self.multipliers)
        {
            *rounded = ((value - centre) * multiplier) as f32;
        }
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

    /// Leaves bounded candidates in the collectors of the queries that the ledger keeps open.
    pub fn scan(&self, searcher: &Searcher, ledger: &mut Ledger) -> Result<()> {
        let count = ledger.queries.len();
        let (points, columns) = (searcher.points, self.multipliers.len());
        let mut vector = vec![0.0; columns.next_multiple_of(16)];
        let mut tiles = memory::zeroed_grid::<[f32; FLOAT_QUERIES]>(count.div_ceil(FLOAT_QUERIES), columns)?;
        let mut gates = vec![[f32::NEG_INFINITY; FLOAT_QUERIES]; count.div_ceil(FLOAT_QUERIES)];
        let mut offsets = vec![Offsets::default(); count];
        let all_costs: f64 = self.mismatch_costs.iter().copied().map(f64::from).sum();
        for at in 0..count {
            let query = &ledger.queries[at];
            let (size, own_part) = self.round(query.coordinates, &mut vector);
            let allowance = self.error * (size + all_costs) + UNDERFLOW;
            if size + all_costs <= LARGEST_SIZE && query.gaps == Gaps::Absent && query.proxy.gate(0.0).is_finite() {
                let (tile, lane) = (at / FLOAT_QUERIES, at % FLOAT_QUERIES);
                let cells = tiles[tile * columns..].iter_mut().map(|column| &mut column[lane]);
                self.lay_out(
                    query.coordinates,
                    &vector,
                    if self.geometry == Geometry::Euclidean { -2.0 } else { 2.0 },
                    cells,
                );
                offsets[at] = Offsets { least: own_part - allowance, greatest: own_part + allowance };
                gates[tile][lane] = self.gate(query, offsets[at]);
            } else {
                ledger.give_up(at);
            }
        }

        let kernel =
            FloatScan { backend: searcher.backend, geometry: self.geometry, mismatch_costs: &self.mismatch_costs };
        let block_rows = (6144 / columns).clamp(FLOAT_ROWS, 1024) / FLOAT_ROWS * FLOAT_ROWS;
        let mut panels = memory::zeroed_grid::<FloatLanes>(block_rows / FLOAT_ROWS, 1 + columns)?;
        let mut spans = vec![0.0; block_rows];
        for block in scattered_blocks(points.count(), block_rows) {
            searcher.context.check()?;
            if !ledger.any_open()? {
                break;
            }
            searcher.backend.vectorize(
                #[inline(always)]
                || self.pack(points, block.clone(), &mut vector, &mut panels, &mut spans),
            );
            let panels = &panels[..block.len().div_ceil(FLOAT_ROWS) * (1 + columns)];
            for (tile, (tile_columns, gates)) in tiles.chunks_exact(columns).zip(&mut gates).enumerate() {
                if *gates == [f32::NEG_INFINITY; FLOAT_QUERIES] {
                    continue;
                }
                kernel.run(tile_columns, gates, panels, &mut |lane, slot, score| {
                    let at = tile * FLOAT_QUERIES + lane;
                    if slot < block.len() && ledger.is_open(at) {
                        let query = &ledger.queries[at];
                        ledger.offer(at, self.candidate(query, offsets[at], block.start + slot, score, spans[slot]));
                    }
                    if ledger.is_open(at) { self.gate(&ledger.queries[at], offsets[at]) } else { f32::NEG_INFINITY }
                });
            }
        }
        Ok(())
    }

    /// `spans` gets what each row adds to the distance between the two bounds of a sum.
    #[inline(always)]
    fn pack(
        &self,
        points: &Points,
        block: std::ops::Range<usize>,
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
    fn gate(&self, query: &Query, offsets: Offsets) -> f32 {
        ((query.proxy.gate(query.collector.limit()) * self.scale - offsets.least) as f32).next_up()
    }

    #[inline(always)]
    fn candidate(&self, query: &Query, offsets: Offsets, point: usize, score: f32, span: f64) -> Candidate {
        let score = f64::from(score);
        let greatest = if span.is_finite() { score + offsets.greatest + span } else { span };
        Candidate {
            least: query.proxy.least_key((score + offsets.least) / self.scale),
            greatest: query.proxy.greatest_key(greatest / self.scale),
            point: point as u32,
        }
    }
}
