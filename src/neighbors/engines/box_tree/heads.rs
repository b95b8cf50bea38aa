//! Heads: a few words for a lattice row, whose distances bound those of the rows from below.

use fearless_simd::Simd;

use super::column_groups::Membership;
use super::lattice::FLOAT_ERROR;
use super::word_rows::WordRows;
use crate::error::Result;
use crate::neighbors::engines::screening::lane_sum;
use crate::numeric::power_of_two;
use crate::runtime::{Context, memory};
use crate::simd::Geometry;
use crate::simd::words::{
    LARGEST_WORD, PanelSums, VECTOR_WORDS, WORD_ROWS, WordLanes, nearest_words, own_part, panel_products, word_place,
};

/// The rows whose heads are made in one pass over the matrix.
const HEADS_AT_ONCE: usize = 4;
const LONGEST_HEAD: usize = 128;

/// What an entry of 1 in a unit axis becomes. Its product with a lattice row then stays below 2³⁰.
const AXIS_UNIT: f32 = i16::MAX as f32;
/// The totals of groups may be this many times the largest in the sample before they are clipped.
const HEADROOM: f64 = 1.5;

/// A matrix of whole numbers, and what turns its exact products with a lattice row into a head.
pub struct Projection {
    geometry: Geometry,
    /// The words of a head.
    pub length: usize,
    /// The rows of the matrix. In the Euclidean geometry, a word beyond them is the length of what they leave out.
    outputs: usize,
    pairs: usize,
    panels: Vec<WordLanes>,
    multiplier: f64,
    /// Before they are rounded, two heads are at most this many times as far apart as their rows.
    gain: f64,
    /// What rounding two heads can add to their distance.
    slack: f64,
}

impl Projection {
    /// The first principal coordinates, and then the length of the rest.
    pub fn onto_axes(axes: &[Vec<f32>], length: usize, context: &Context) -> Result<Self> {
        let columns = axes[0].len();
        let axes = &axes[..if length >= columns { columns } else { length - 1 }];
        let in_words = |axis: &Vec<f32>| memory::collect(axis.iter().map(|cell| (cell * AXIS_UNIT) as i16));
        let matrix = memory::try_collect(axes.iter().map(in_words))?;
        // Gershgorin's bound on the largest eigenvalue of the matrix times its transpose, however crooked the axes are.
        let product = |a: &[i16], b: &[i16]| a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>();
        let row_sum =
            |a: &Vec<i16>| context.check().map(|()| matrix.iter().map(|b| i64::from(product(a, b)).abs()).sum::<i64>());
        let row_sums = memory::try_collect(matrix.iter().map(row_sum))?;
        let stretch = (row_sums.into_iter().fold(1, i64::max) as f64).sqrt() * (1.0 + power_of_two(-40));
        Self::new(Geometry::Euclidean, &matrix, length, 1.0 / stretch, 1.0)
    }

    /// The signed totals of groups of columns, scaled so that those of the `sample` fit in words.
    pub fn onto_groups(members: &[Membership], length: usize, sample: &WordRows) -> Result<Self> {
        let mut matrix = memory::try_collect((0..length).map(|_| memory::zeroed(members.len())))?;
        members.iter().enumerate().for_each(|(column, member)| matrix[member.group][column] = member.sign as i16);
        let largest_total = |row: usize| {
            let mut totals = [0; LONGEST_HEAD];
            let terms = members.iter().zip(sample.row(row));
            terms.for_each(|(member, &word)| totals[member.group] += member.sign * i32::from(word));
            totals[..length].iter().fold(0, |largest, total| total.abs().max(largest))
        };
        let largest = (0..sample.count()).map(largest_total).fold(1, i32::max);
        let gain = (f64::from(LARGEST_WORD) / (HEADROOM * f64::from(largest))).min(1.0);
        Self::new(Geometry::Manhattan, &matrix, length, gain, gain)
    }

    fn new(geometry: Geometry, matrix: &[Vec<i16>], length: usize, multiplier: f64, gain: f64) -> Result<Self> {
        debug_assert!(matrix.len() <= length && length <= LONGEST_HEAD);
        let (outputs, pairs) = (matrix.len(), matrix[0].len().div_ceil(2));
        let mut panels = memory::filled([0; VECTOR_WORDS], outputs.div_ceil(WORD_ROWS) * pairs)?;
        for (output, words) in matrix.iter().enumerate() {
            for (column, &word) in words.iter().enumerate() {
                let (lanes, lane) = word_place(pairs, output, column);
                panels[lanes][lane] = word;
            }
        }
        // Each word of each head moves by up to a half.
        let slack = geometry.root(length as f64) + 2.0 * FLOAT_ERROR;
        Ok(Self { geometry, length, outputs, pairs, panels, multiplier, gain, slack })
    }

    /// How far apart the heads of two lattice rows can be, if the rows are within `reach`.
    #[inline(always)]
    pub fn reach_of_heads(&self, reach: f64) -> f64 {
        self.gain * reach + self.slack
    }

    /// Calls `take` with the position and the head of each of the first `count` lattice rows, which are padded.
    #[inline(always)]
    pub fn project<S: Simd>(&self, simd: S, rows: &WordRows, count: usize, mut take: impl FnMut(usize, &[i16])) {
        let mut products = [[[0; WORD_ROWS]; LONGEST_HEAD / WORD_ROWS]; HEADS_AT_ONCE];
        let mut head = [0; LONGEST_HEAD];
        for first in (0..count).step_by(HEADS_AT_ONCE) {
            let vectors = std::array::from_fn(|at| rows.row((first + at).min(count - 1)).as_chunks().0);
            for (index, panel) in self.panels.chunks_exact(self.pairs).enumerate() {
                let sums = panel_products::<S, HEADS_AT_ONCE>(simd, vectors, panel);
                products.iter_mut().zip(sums).for_each(|(products, sums)| products[index] = sums);
            }
            for (row, products) in (first..count).zip(&products) {
                self.finish(simd, rows.row(row), products, &mut head);
                take(row, &head[..self.length]);
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, row: &[i16], products: &[PanelSums], head: &mut [i16; LONGEST_HEAD]) {
        const LARGEST: f64 = LARGEST_WORD as f64;
        let mut squares = [0.0; WORD_ROWS];
        for (products, words) in products[..self.outputs.div_ceil(WORD_ROWS)].iter().zip(head.as_chunks_mut().0) {
            let mut values = [0.0; WORD_ROWS];
            for lane in 0..WORD_ROWS {
                let value = f64::from(products[lane]) * self.multiplier;
                squares[lane] += value * value;
                // Only the total of a group can be so large.
                values[lane] = value.clamp(-LARGEST, LARGEST);
            }
            *words = nearest_words(simd, &values).0;
        }
        if self.geometry == Geometry::Euclidean && self.outputs < self.length {
            let rest = f64::from(own_part(Geometry::Euclidean, row)) - lane_sum(squares);
            head[self.outputs] = (rest.max(0.0).sqrt() + 0.5) as i16;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::{Backend, with_simd};

    const COLUMNS: usize = 20;

    proptest! {
        #[test]
        fn crooked_axes_stretch_no_distance(
            axes in prop::collection::vec(prop::collection::vec(-0.2..1.0f32, COLUMNS), 7),
            pair in prop::array::uniform2((-3000..3000i16, prop::array::uniform20(-500..500i16))),
        ) {
            let unit = |axis: Vec<f32>| {
                let length = axis.iter().map(|cell| cell * cell).sum::<f32>().sqrt();
                axis.iter().map(|cell| cell / length).collect()
            };
            let axes: Vec<Vec<f32>> = axes.into_iter().map(unit).collect();
            let projection = Projection::onto_axes(&axes, 8, &Context::new(1, None)).unwrap();
            // The axes all lean toward the diagonal, along which the rows differ most.
            let mut rows = WordRows::zeroed(2, COLUMNS).unwrap();
            for (row, (level, noise)) in pair.into_iter().enumerate() {
                rows.row_mut(row).copy_from_slice(&noise.map(|noise| level + noise));
            }
            let mut heads = Vec::new();
            with_simd!(Backend::current(), simd => projection.project(simd, &rows, 2, |_, head| heads.push(head.to_vec())));
            let apart = |a: &[i16], b: &[i16]| a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt();
            prop_assert!(apart(&heads[0], &heads[1]) <= projection.reach_of_heads(apart(rows.row(0), rows.row(1))));
        }
    }
}
