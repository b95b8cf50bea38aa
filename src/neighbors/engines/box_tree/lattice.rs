//! Rounding coordinates to whole numbers on one common step, with a bound on what that loses.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use crate::error::Result;
use crate::neighbors::engines::screening::{LANES, geometry, is_moderate, lane_sum, quantile};
use crate::neighbors::planner;
use crate::neighbors::points::Points;
use crate::numeric::power_of_two;
use crate::runtime::memory;
use crate::simd::words::{BLOCK_WORDS, LARGEST_WORD, MOST_WORDS, nearest_words};
use crate::simd::{Geometry, Term};

/// Vectors are pulled in to this size. Rounding them, and then their heads, adds at most `√MOST_WORDS / 2` each time.
const RADIUS: f64 = 16_000.0;
const _: () = assert!(RADIUS as usize + MOST_WORDS.isqrt() + 1 < LARGEST_WORD as usize);

/// Covers the float64 steps that make a vector, a head or a gate, in steps of the lattice. Each errs by less than
/// `2⁻²⁰`, but for the root that ends a head, which may err by `2⁻⁹`.
pub const FLOAT_ERROR: f64 = power_of_two(-6);

/// The points whose medians are the centre, and those whose sizes give the step.
const CENTRE_SAMPLE: usize = 63;
const SIZE_SAMPLE: usize = 512;
/// The lattice reaches this many times as far as the largest sampled size, for the points that were not sampled.
const HEADROOM: f64 = 1.25;
/// A size of more than so many times that of most points is an outlier's, which must not make the step coarse.
const OUTLIER_FACTOR: f64 = 8.0;
const MOST_POINTS: f64 = 0.9;

/// A category column, as a place for each code. Codes start at -2, for a gap.
struct OneHot {
    axis: usize,
    places: Range<usize>,
    height: f64,
}

/// How coordinates become vectors whose plain distance is the sum of terms times `scale`, but for long categories.
pub struct Lattice {
    pub geometry: Geometry,
    pub scale: f64,
    /// The length of a vector, before padding.
    pub columns: usize,
    /// The key is a plain sum of terms, and the centres and the unit are whole numbers.
    keeps_whole_numbers: bool,
    centres: Vec<f64>,
    multipliers: Vec<f64>,
    one_hot: Vec<OneHot>,
}

/// What a row's words say of its keys. A pair of rows has the lesser of their fidelities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// It lay beyond the lattice, so they give lower bounds only.
    Clipped,
    Rounded,
    /// They are its whole numbers, moved and scaled. Float64 then rounds nothing either, so the sum of terms over
    /// `scale` is the key itself.
    Exact,
}

/// What became of a row.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The distance from its vector, once pulled in, to its words.
    pub residual: f64,
    pub fidelity: Fidelity,
}

/// Scratch space for one row.
pub struct Rounder<'a> {
    lattice: &'a Lattice,
    vector: Vec<f64>,
}

impl Lattice {
    /// `None` where the metric has no geometry, or the table no usable scale.
    pub fn fit(points: &Points) -> Result<Option<Self>> {
        let Some(mut lattice) = Self::unscaled(points) else { return Ok(None) };
        let mut row = vec![0.0; points.width()];
        let sample = points.spread(CENTRE_SAMPLE);
        let mut cells = memory::zeroed_grid(lattice.centres.len(), sample.len())?;
        for (at, point) in sample.clone().enumerate() {
            points.coordinates(point, &mut row);
            cells.chunks_exact_mut(sample.len()).zip(&row).for_each(|(column, value)| column[at] = *value);
        }
        let columns = cells.chunks_exact(sample.len());
        lattice.centres = columns.map(|column: &[f64]| quantile(column.iter().copied(), 0.5)).collect();

        let mut rounder = lattice.rounder();
        let size_of = |point| {
            points.coordinates(point, &mut row);
            rounder.embed(&row)
        };
        let sizes: Vec<f64> = points.spread(SIZE_SAMPLE).map(size_of).collect();
        let size_at = |share| quantile(sizes.iter().copied().filter(|size| *size > 0.0), share);
        let size = size_at(1.0).min(OUTLIER_FACTOR * size_at(MOST_POINTS));
        // Where only long categories tell the points apart, any step will do.
        let needs_no_step = size == 0.0 && planner::long_categories(points).next().is_some();
        let unit = if needs_no_step { 1.0 } else { RADIUS / (HEADROOM * size) };
        // With a whole number of steps to the unit, whole numbers lose nothing.
        let unit = if unit >= 1.0 { unit.floor() } else { unit };
        let (space, recipe) = (&points.space, points.space.recipe());
        let is_plain_sum =
            recipe.plain && matches!(recipe.term, Term::Square | Term::Absolute) && !space.needs_refining();
        lattice.keeps_whole_numbers = is_plain_sum && unit >= 1.0 && are_whole(&cells);
        lattice.scale = lattice.geometry.power(unit);
        lattice.multipliers.iter_mut().for_each(|multiplier| *multiplier *= unit);
        lattice.one_hot.iter_mut().for_each(|hot| hot.height *= unit);
        let mut axes = points.space.recipe().axes.iter().zip(&lattice.multipliers);
        let bounded = is_moderate(unit) && axes.all(|(axis, multiplier)| axis.categorical || is_moderate(*multiplier));
        Ok(bounded.then_some(lattice))
    }

    /// The lattice with a step of 1, around the origin.
    pub fn unscaled(points: &Points) -> Option<Self> {
        let (geometry, multipliers) = geometry(points)?;
        let recipe = points.space.recipe();
        let (mut columns, mut one_hot) = (multipliers.len(), Vec::new());
        for (axis, categories) in points.space.category_counts().filter(|(_, count)| !planner::is_long(*count)) {
            let places = columns..columns + categories + 2;
            columns = places.end;
            one_hot.push(OneHot {
                axis,
                places,
                height: geometry.root(recipe.term.mismatch(&recipe.axes[axis]) / 2.0),
            });
        }
        let centres = vec![0.0; multipliers.len()];
        let lattice = Self { geometry, scale: 1.0, columns, keeps_whole_numbers: false, centres, multipliers, one_hot };
        (columns <= MOST_WORDS).then_some(lattice)
    }

    /// The words that [`Rounder::round`] writes.
    pub fn padded_columns(&self) -> usize {
        self.columns.next_multiple_of(BLOCK_WORDS)
    }

    pub fn rounder(&self) -> Rounder<'_> {
        Rounder { lattice: self, vector: vec![0.0; self.padded_columns()] }
    }
}

impl Rounder<'_> {
    /// Makes a row's vector, and returns its size: its length, or in the Manhattan geometry its largest magnitude.
    #[inline(always)]
    fn embed(&mut self, coordinates: &[f64]) -> f64 {
        let Self { lattice, vector } = self;
        let terms = coordinates.iter().zip(&lattice.centres).zip(&lattice.multipliers);
        for (cell, ((value, centre), multiplier)) in vector.iter_mut().zip(terms) {
            *cell = (value - centre) * multiplier;
        }
        for hot in &lattice.one_hot {
            vector[hot.places.clone()].fill(0.0);
            vector[hot.places.start + (coordinates[hot.axis] + 2.0) as usize] = hot.height;
        }
        if lattice.geometry == Geometry::Manhattan {
            // Magnitudes order as their bits do, with NaN above all.
            return f64::from_bits(vector.iter().fold(0, |peak, value| value.abs().to_bits().max(peak)));
        }
        let mut squares = [0.0; LANES];
        for values in vector.as_chunks::<LANES>().0 {
            for lane in 0..LANES {
                squares[lane] += values[lane] * values[lane];
            }
        }
        lane_sum(squares).sqrt()
    }

    /// Writes a row's words. `None` for a *stray*, whose size is not a finite number.
    #[inline(always)]
    pub fn round<S: Simd>(&mut self, simd: S, coordinates: &[f64], words: &mut [i16]) -> Option<Placement> {
        let size = self.embed(coordinates);
        if !size.is_finite() {
            words.fill(0);
            return None;
        }
        let (geometry, is_clipped) = (self.lattice.geometry, size > RADIUS);
        if is_clipped {
            // Moving to the nearest point of a ball, or of a box, brings no two vectors farther apart.
            match geometry {
                Geometry::Euclidean => self.vector.iter_mut().for_each(|value| *value *= RADIUS / size),
                Geometry::Manhattan => self.vector.iter_mut().for_each(|value| *value = value.clamp(-RADIUS, RADIUS)),
            }
        }
        let mut lost = f64x8::splat(simd, 0.0);
        for (values, words) in self.vector.as_chunks().0.iter().zip(words.as_chunks_mut().0) {
            let (nearest, [low, high]) = nearest_words(simd, values);
            *words = nearest;
            lost += if geometry == Geometry::Euclidean { low * low + high * high } else { low.abs() + high.abs() };
        }
        let fidelity = if is_clipped {
            Fidelity::Clipped
        } else if self.lattice.keeps_whole_numbers && are_whole(coordinates) {
            Fidelity::Exact
        } else {
            Fidelity::Rounded
        };
        Some(Placement { residual: geometry.root(lost.reduce_sum()) + FLOAT_ERROR, fidelity })
    }
}

#[inline(always)]
fn are_whole(values: &[f64]) -> bool {
    // Floats from 2⁵² on are whole, so adding that rounds a magnitude, even where the CPU has no instruction for it.
    // A magnitude beyond it is whole already, and at worst taken for one that is not.
    const SHIFT: f64 = power_of_two(52);
    values.iter().fold(true, |all, value| all & (value.abs() + SHIFT - SHIFT == value.abs()))
}
