//! Deciding whether points and queries are bits, and which.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::keys::BitKeys;
use crate::error::Result;
use crate::metric::Space;
use crate::neighbors::points::Points;
use crate::neighbors::screens::{ENABLED, FORCED};
use crate::runtime::{Context, memory};
use crate::simd::{Recipe, Term, WORD_BITS};
use crate::table::{BitRows, TwoValued};

/// With fewer points, or fewer cells, the exact kernel has measured them before a query is turned into bits.
pub(super) const FEWEST_POINTS: usize = 64;
const FEWEST_CELLS: usize = 1 << 13;

/// How the coordinates of an axis become bits.
#[derive(Clone, Copy, Debug)]
struct BitAxis {
    /// Its column among the bits, which may have others that are all zeros.
    column: usize,
    zero: f64,
    /// The same as `zero` where no point has a one, except in a set.
    one: f64,
}

pub struct BitCoding {
    axes: Vec<BitAxis>,
    in_use: Vec<u64>,
    /// What each axis adds where two rows differ.
    mismatch: f64,
    pub keys: BitKeys,
}

impl BitCoding {
    /// The coding, and the bits of each point. None unless counting gives the keys, and `pays`.
    pub fn of(points: &Points, pays: bool, context: &Context) -> Result<Option<(Self, Arc<BitRows>)>> {
        let (space, recipe) = (&points.space, points.space.recipe());
        // Under the largest term, nearly all points tie, so there is nothing for counts to rule out.
        let counts =
            recipe.term.compares_sets() || (recipe.term.follows_from_differences() && recipe.term != Term::Largest);
        let is_sum = counts && !space.needs_refining() && !space.has_stored_gaps();
        if !(is_sum && (pays || FORCED.load(Relaxed)) && ENABLED.load(Relaxed)) {
            return Ok(None);
        }
        let Some((found, columns)) = two_valued(points, context)? else { return Ok(None) };
        let axis = |&column: &usize| {
            let [a, b] = found.values[column];
            // A set tells a column of ones from one of zeros.
            let (zero, one) = if recipe.term.compares_sets() { (0.0, 1.0) } else { (a.min(b), a.max(b)) };
            BitAxis { column, zero, one }
        };
        let axes = memory::collect(columns.iter().map(axis))?;
        let Some(mismatch) = common_mismatch(recipe, &axes) else { return Ok(None) };
        let Some(keys) = BitKeys::new(recipe, mismatch)? else { return Ok(None) };
        let mut zeros = memory::filled(0.0, found.values.len())?;
        axes.iter().for_each(|axis| zeros[axis.column] = axis.zero);
        let mut in_use = memory::zeroed::<u64>(found.bits.row_words())?;
        columns.iter().for_each(|column| in_use[column / WORD_BITS] |= 1 << (column % WORD_BITS));
        let bits = found.ones_where(|column, value| value != zeros[column], context)?;
        Ok(Some((Self { axes, in_use, mismatch, keys }, bits)))
    }

    /// Whether counting would pay under any metric.
    pub fn is_large(points: &Points) -> bool {
        points.count() >= FEWEST_POINTS && points.count() * points.width() >= FEWEST_CELLS
    }

    pub fn axes(&self) -> usize {
        self.axes.len()
    }

    /// A row with a one for each axis.
    pub fn columns_in_use(&self) -> &[u64] {
        &self.in_use
    }

    /// Writes a query's row of bits. False if it has no bit in some axis, and so needs another engine.
    pub fn code(&self, space: &Space, query: &[f64], words: &mut [u64]) -> bool {
        let mut are_known = true;
        words.fill(0);
        for (axis, &value) in self.axes.iter().zip(query) {
            words[axis.column / WORD_BITS] |= u64::from(value != axis.zero) << (axis.column % WORD_BITS);
            are_known &= (value == axis.zero) | (value == axis.one);
        }
        // Where all points have a zero, any value that costs the same as a one will do, such as an unseen category.
        let recipe = space.recipe();
        let has_bit = |((axis, own), &value): ((&BitAxis, _), &f64)| {
            let is_like_one =
                || axis.one == axis.zero && recipe.term.of(own, (value - axis.zero).abs()) == self.mismatch;
            (value == axis.zero) | (value == axis.one) || is_like_one()
        };
        are_known || self.axes.iter().zip(&recipe.axes).zip(query).all(has_bit)
    }
}

/// The points' coordinates as bits, with the column of each axis among them. Other columns have only the value 0.
fn two_valued(points: &Points, context: &Context) -> Result<Option<(TwoValued, Vec<usize>)>> {
    let (space, width) = (&points.space, points.width());
    let Some((bits, sources)) = points.bits().zip(space.sources()) else {
        let read = |range: Range<usize>, out: &mut [f64]| {
            range.zip(out.chunks_exact_mut(width)).for_each(|(point, out)| points.coordinates(point, out));
        };
        let found = TwoValued::find((points.count(), width), read, f64::is_finite, context)?;
        return found.map(|found| Ok((found, memory::collect(0..width)?))).transpose();
    };
    // The stored bits serve as they are, and only what they stand for is needed.
    let (mut values, mut coordinates) = (memory::filled([0.0; 2], bits.width())?, memory::zeroed(width)?);
    for bit in 0..2 {
        let cells = |first: usize, out: &mut [f64]| {
            (first..).zip(out).for_each(|(column, out)| *out = bits.extremes(column)[bit].into());
        };
        space.coordinates(cells, &mut coordinates);
        sources.iter().zip(&coordinates).for_each(|(&column, &value)| values[column][bit] = value);
    }
    Ok(Some((TwoValued { bits: bits.clone(), values }, memory::collect(sources.iter().copied())?)))
}

/// What unequal bits add, if that is the same in all axes.
fn common_mismatch(recipe: &Recipe, axes: &[BitAxis]) -> Option<f64> {
    let varying = axes.iter().zip(&recipe.axes).filter(|(axis, _)| axis.one != axis.zero);
    let mut terms = varying.map(|(axis, own)| recipe.term.of(own, axis.one - axis.zero));
    let first = terms.next()?;
    (first > 0.0 && terms.all(|term| term == first)).then_some(first)
}
