//! Rounding coordinates with gaps to bytes, so that the bytes of any shared columns bound their sum of terms from below.

use super::rounding::{nearest, outward};
use super::screening::{LANES, is_moderate, lane_sum, plain_geometry, quantile};
use crate::error::Result;
use crate::neighbors::points::Points;
use crate::numeric::power_of_two;
use crate::runtime::memory;
use crate::simd::{GAP_CODE, GAP_GROUP, GapGroup, Geometry, MOST_BYTE_COLUMNS};

/// Enough points that a mostly empty column still shows its range, unless they would fill more than a few megabytes.
const SAMPLE: usize = 512;
const MOST_SAMPLED_CELLS: usize = 1 << 19;
/// This share of a column's values may be clipped at either end, so that outliers do not coarsen the rest.
const TAIL: f64 = 0.005;
/// The column whose range sets the step is wider than this share of them.
const WIDE_COLUMN: f64 = 0.9;
/// That range takes no more codes than this, which leaves room for values beyond the sample.
const CODES_PER_RANGE: f64 = 200.0;
/// The step grows by up to this factor so that a mismatch of categories fits in a byte. Beyond it, the cost is cut.
const MOST_COARSENING: f64 = 4.0;

/// Values take every code but [`GAP_CODE`].
const LOWEST_CODE: u8 = GAP_CODE + 1;
const VALUE_CODES: u8 = u8::MAX - GAP_CODE;
/// Covers the conversion of one value to float32, in codes, and with moderate multipliers any underflow in its term.
const CONVERSION_ERROR: f32 = power_of_two(-14) as f32;

/// How coordinates become bytes: the numbers and then the categories, each padded to whole groups.
pub struct GapRounding {
    pub geometry: Geometry,
    /// Sums of bytes stand for sums of terms times this.
    pub scale: f64,
    /// The share of all weight that a weight byte of 1 stands for.
    pub weight_step: f64,
    pub number_groups: usize,
    numeric: Vec<usize>,
    categorical: Vec<usize>,
    /// For each number: the value of the lowest code, and the codes that a difference of 1 spans.
    origins: Vec<f64>,
    multipliers: Vec<f64>,
    /// For each byte: its column's weight, rounded up, and the difference that a mismatch stands for, rounded down.
    weights: Vec<u8>,
    costs: Vec<u8>,
}

/// What a row's codes stand for.
#[derive(Clone, Copy, Debug)]
pub struct GapRounded {
    /// At least the distance from the row's numbers, clipped, to their codes.
    pub residual: f32,
    /// The root of the weight bytes of the columns that the row has.
    pub weight: f32,
}

/// Where most of a column's sampled values lie.
struct Spread {
    low: f64,
    median: f64,
    high: f64,
}

impl Spread {
    fn of_axes(points: &Points, axes: &[usize]) -> Result<Vec<Self>> {
        let width = points.width();
        let sampled = (0..points.count()).step_by(points.count().div_ceil(SAMPLE.min(MOST_SAMPLED_CELLS / width)));
        let mut sample = memory::zeroed_grid(sampled.len(), width)?;
        sampled.zip(sample.chunks_exact_mut(width)).for_each(|(point, row)| points.coordinates(point, row));
        let of_axis = |&axis: &usize| {
            let at = |share| quantile(sample[axis..].iter().step_by(width).copied(), share);
            Self { low: at(TAIL), median: at(0.5), high: at(1.0 - TAIL) }
        };
        Ok(axes.iter().map(of_axis).collect())
    }

    /// The start of a window that holds all these values if it can, and is otherwise full of them, near their median.
    fn origin(&self, window: f64) -> f64 {
        let (from_low, to_high) = (self.low, self.high - window);
        (self.median - window / 2.0).max(from_low.min(to_high)).min(from_low.max(to_high))
    }
}

impl GapRounding {
    /// Any origins and scale give valid bounds, so a sample is enough to choose them.
    pub fn new(points: &Points) -> Result<Option<Self>> {
        let recipe = points.space.recipe();
        let Some((geometry, units)) = plain_geometry(recipe) else { return Ok(None) };
        let (categorical, numeric): (Vec<usize>, _) = (0..units.len()).partition(|&at| recipe.axes[at].categorical);
        let number_bytes = numeric.len().next_multiple_of(GAP_GROUP);
        let bytes = number_bytes + categorical.len().next_multiple_of(GAP_GROUP);
        if points.space.needs_refining() || bytes > MOST_BYTE_COLUMNS {
            return Ok(None);
        }

        let spreads = Spread::of_axes(points, &numeric)?;
        let ranges = spreads.iter().zip(&numeric).map(|(spread, &at)| (spread.high - spread.low) * units[at]);
        let range = quantile(ranges.filter(|range| *range > 0.0), WIDE_COLUMN);
        let mismatch = |at: usize| geometry.root(recipe.term.mismatch(&recipe.axes[at]));
        let largest = f64::from(geometry.largest_difference());
        let for_numbers = CODES_PER_RANGE.min(largest) / range;
        let for_categories = largest / categorical.iter().map(|&at| mismatch(at)).fold(0.0, f64::max);
        let unit = if range > 0.0 {
            for_categories.max(for_numbers / MOST_COARSENING).min(for_numbers)
        } else {
            for_categories
        };
        let multipliers: Vec<f64> = numeric.iter().map(|&at| units[at] * unit).collect();
        let window = |multiplier: f64| f64::from(VALUE_CODES - 1) / multiplier;
        let origins: Vec<f64> =
            spreads.iter().zip(&multipliers).map(|(spread, &multiplier)| spread.origin(window(multiplier))).collect();

        let heaviest = recipe.axes.iter().map(|axis| axis.weight).fold(0.0, f64::max);
        let (mut weights, mut costs) = (vec![0; bytes], vec![0; bytes]);
        for (byte, &at) in (0..).zip(&numeric).chain((number_bytes..).zip(&categorical)) {
            weights[byte] = (recipe.axes[at].weight / heaviest * f64::from(u8::MAX)).ceil() as u8;
            costs[byte] = (mismatch(at) * unit).min(largest) as u8;
        }
        let bounded = is_moderate(unit)
            && multipliers.iter().copied().all(is_moderate)
            && origins.iter().all(|origin| origin.is_finite());
        Ok(bounded.then(|| Self {
            geometry,
            scale: geometry.power(unit),
            weight_step: heaviest / f64::from(u8::MAX) / recipe.total_weight,
            number_groups: number_bytes / GAP_GROUP,
            numeric,
            categorical,
            origins,
            multipliers,
            weights,
            costs,
        }))
    }

    /// The bytes of a row.
    pub fn bytes(&self) -> usize {
        self.weights.len()
    }

    /// Scratch space for [`Self::round`]. Its padding stays a gap.
    pub fn scratch(&self) -> (Vec<f32>, Vec<u8>) {
        let vector = vec![f32::NAN; self.numeric.len().next_multiple_of(LANES)];
        let codes = vec![GAP_CODE; self.bytes().max(vector.len())];
        (vector, codes)
    }

    /// Writes a row's codes.
    #[inline(always)]
    pub fn round(&self, coordinates: &[f64], vector: &mut [f32], codes: &mut [u8]) -> GapRounded {
        for (((cell, &at), origin), multiplier) in
            vector.iter_mut().zip(&self.numeric).zip(&self.origins).zip(&self.multipliers)
        {
            *cell = ((coordinates[at] - origin) * multiplier) as f32;
        }
        let residual = round_numbers(self.geometry, vector, codes);
        for (code, &at) in codes[self.number_groups * GAP_GROUP..].iter_mut().zip(&self.categorical) {
            // Categories that share a byte seem equal, which only lowers the bound.
            let folded = (coordinates[at] as i64).rem_euclid(VALUE_CODES.into()) as u8;
            *code = if coordinates[at].is_nan() { GAP_CODE } else { LOWEST_CODE + folded };
        }
        let own = codes.iter().zip(&self.weights).map(|(&code, &weight)| if code == GAP_CODE { 0 } else { weight });
        GapRounded { residual, weight: self.geometry.root(own.map(u32::from).sum::<u32>().into()) as f32 }
    }

    /// A query's codes, as the kernel reads them.
    pub fn groups(&self, codes: &[u8]) -> impl Iterator<Item = GapGroup> {
        let columns = codes.as_chunks().0.iter().zip(self.weights.as_chunks().0).zip(self.costs.as_chunks().0);
        columns.map(|((&codes, &weights), &costs)| GapGroup::new(codes, weights, costs))
    }
}

/// Returns the residual.
#[inline(always)]
fn round_numbers(geometry: Geometry, vector: &[f32], codes: &mut [u8]) -> f32 {
    const HIGHEST: f32 = (VALUE_CODES - 1) as f32;
    let mut lost = [0.0; LANES];
    for (values, codes) in vector.as_chunks::<LANES>().0.iter().zip(codes.as_chunks_mut::<LANES>().0) {
        for lane in 0..LANES {
            // A gap becomes 0 here, and so loses nothing.
            let above = if values[lane] > 0.0 { values[lane] } else { 0.0 };
            let within = if above < HIGHEST { above } else { HIGHEST };
            let (whole, code) = nearest(within);
            let error = (within - whole).abs();
            lost[lane] += if geometry == Geometry::Euclidean { error * error } else { error };
            codes[lane] = if values[lane].is_nan() { GAP_CODE } else { LOWEST_CODE + code as u8 };
        }
    }
    geometry.root(lane_sum(lost).into()) as f32 * outward(vector.len()) + vector.len() as f32 * CONVERSION_ERROR
}
