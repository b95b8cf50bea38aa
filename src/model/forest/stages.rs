//! Growing a recipe's trees in one stage or two, and correcting their means out of bag.
//!
//! A mean of regression trees errs toward the middle. One stage mends that by stretching its means about the target's.
//! With boosting, a second stage learns the first's out-of-bag residuals instead (Breiman's iterated bagging). Either
//! correction is linear, so it is folded into the leaves, and the forest stays a plain mean of its trees.

use std::ops::Range;

use super::averaging::Averaging;
use super::calibration::Calibration;
use super::grove::{Grove, Nursery};
use super::judge::{Judge, Truth};
use super::out_of_bag::{Means, Voters, out_of_bag};
use super::setting::Recipe;
use crate::error::Result;
use crate::numeric::{Moments, extremes};
use crate::runtime::{Context, memory};

/// A stage counts at most this many times.
const GREATEST_FACTOR: f64 = 2.0;

/// How a grove is looked at out of bag.
#[derive(Clone, Copy)]
pub struct Review<'a> {
    pub judge: &'a Judge,
    /// The most rows that a calibration is fitted on. Without it, only boosting corrects the means.
    pub calibrated_rows: Option<usize>,
    /// Whether each half of the trees is looked at too.
    pub with_halves: bool,
}

pub struct Finished {
    pub grove: Grove,
    /// The corrected answers of all trees for the judge's rows, and then those of any halves.
    pub answers: Vec<Means>,
    pub calibration: Option<Calibration>,
}

/// A recipe's trees, of which the first stage has been grown.
pub struct Stages<'a> {
    nursery: &'a Nursery<'a>,
    recipe: &'a Recipe,
    grove: Grove,
    /// The positions of the first stage's trees.
    first: Range<usize>,
    context: &'a Context<'a>,
}

impl<'a> Stages<'a> {
    pub fn grow_first(
        nursery: &'a Nursery<'a>,
        mut grove: Grove,
        recipe: &'a Recipe,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let first = 0..if recipe.boosts { recipe.trees.div_ceil(2) } else { recipe.trees };
        grove.trees.expect_trees(recipe.trees);
        nursery.grow(&mut grove, (recipe, first.clone()), None, context)?;
        Ok(Self { nursery, recipe, grove, first, context })
    }

    /// Corrects the first stage's means, with a second stage if the recipe boosts.
    pub fn finish(mut self, review: Review) -> Result<Finished> {
        let Review { judge, calibrated_rows, with_halves } = review;
        let turn = with_halves.then_some(self.recipe.settings.len());
        let mut answers = self.first_means(&judge.rows, turn)?;
        let mut calibration = None;
        match (&judge.truth, calibrated_rows) {
            (Truth::Values { values, moments }, _) if self.recipe.boosts => {
                self.boost((judge, values, moments), turn, &mut answers)?;
            }
            (Truth::Values { values, moments }, Some(_)) if self.nursery.can_be_judged() => {
                self.stretch((judge, values, moments), &mut answers);
            }
            (Truth::Classes { .. }, Some(most_rows)) => {
                // Fitted on no rows, a calibration only keeps each class above 0.
                let most_rows = if self.nursery.can_be_judged() { most_rows } else { 0 };
                for means in answers.iter_mut().rev() {
                    calibration = judge.calibrate(means, most_rows, self.context)?;
                }
            }
            _ => {}
        }
        Ok(Finished { grove: self.grove, answers, calibration })
    }

    fn first_means(&self, rows: &[u32], turn: Option<usize>) -> Result<Vec<Means>> {
        let voters = Voters { positions: self.first.clone(), averaging: self.nursery.averaging, turn };
        out_of_bag((self.nursery, &self.grove), voters, rows, self.context)
    }

    /// Grows the second stage, and adds as much of it to the `answers` as fits the judge's `values` best.
    fn boost(
        &mut self,
        (judge, values, moments): (&Judge, &[f64], &Moments),
        turn: Option<usize>,
        answers: &mut [Means],
    ) -> Result<()> {
        let (nursery, trees) = (self.nursery, self.recipe.trees);
        let (first, second, rows) = (self.first.clone(), self.first.end..trees, nursery.examples().rows());
        let residuals = if judge.rows.len() == rows {
            residuals(nursery, &answers[0])?
        } else {
            residuals(nursery, &self.first_means(&memory::collect(0..rows as u32)?, None)?[0])?
        };
        nursery.grow(&mut self.grove, (self.recipe, second.clone()), Some(&residuals), self.context)?;
        // Residuals are in the unit already.
        let voters = Voters { positions: second.clone(), averaging: Averaging { unit: 1.0, outputs: 1 }, turn };
        let corrections = out_of_bag((nursery, &self.grove), voters, &judge.rows, self.context)?;
        let pair = |at: usize| Some((corrections[0].row(at)?[0], values[at] - answers[0].row(at)?[0]));
        let factor = Factor::fit(judge, moments.deviation, pair).map_or(0.0, |factor| factor.value);
        let factor = factor.clamp(0.0, GREATEST_FACTOR);
        for (answers, corrections) in answers.iter_mut().zip(&corrections) {
            let known = answers.cells.iter_mut().zip(&corrections.cells).filter(|(_, own)| !own.is_nan());
            known.for_each(|(answer, correction)| *answer += factor * correction);
        }
        let times = |stage: &Range<usize>| trees as f64 / stage.len() as f64;
        let (unit, centre) = (nursery.averaging.unit, moments.mean);
        self.fold(first.clone(), |value| centre + times(&first) * (value * unit - centre));
        self.fold(second.clone(), |residual| centre + times(&second) * factor * residual);
        Ok(())
    }

    /// Moves the `answers` away from the mean of the judge's `values`, or toward it, as far as those show a need.
    fn stretch(&mut self, (judge, values, moments): (&Judge, &[f64], &Moments), answers: &mut [Means]) {
        let (unit, centre) = (self.nursery.averaging.unit, moments.mean);
        let pair = |at: usize| Some((answers[0].row(at)?[0] - centre, values[at] - centre));
        let factor = Factor::fit(judge, moments.deviation, pair).map_or(1.0, Factor::shrunk_toward_one);
        let factor = factor.clamp(0.0, room_to_stretch(values, &answers[0], centre));
        let stretch = |value: f64| centre + factor * (value - centre);
        if factor != 1.0 {
            answers.iter_mut().flat_map(|own| &mut own.cells).for_each(|answer| *answer = stretch(*answer));
            self.fold(self.first.clone(), |value| stretch(value * unit));
        }
    }

    /// Gives the leaves of some trees their `corrected` values, which are times the forest's unit.
    fn fold(&mut self, positions: Range<usize>, corrected: impl Fn(f64) -> f64) {
        let unit = self.nursery.averaging.unit;
        self.grove.trees.map_values(positions, |value| (corrected(value) / unit).clamp(f64::MIN, f64::MAX));
    }
}

/// The greatest factor that keeps the answers within the targets. A skewed target leaves none, and a stretch would
/// pile its many small values up at the least.
fn room_to_stretch(targets: &[f64], answers: &Means, centre: f64) -> f64 {
    let (least, greatest) = extremes(targets);
    let room = |answer: &f64| (if *answer < centre { least } else { greatest } - centre) / (answer - centre);
    answers.cells.iter().map(room).fold(GREATEST_FACTOR, f64::min).max(1.0)
}

/// Of every row, times the unit. A row that every tree saw has none to learn.
fn residuals(nursery: &Nursery, means: &Means) -> Result<Vec<f64>> {
    let residual =
        |(value, mean): (&f64, &f64)| if mean.is_nan() { 0.0 } else { value * nursery.averaging.unit - mean };
    memory::collect(nursery.examples().target.values()?.iter().zip(&means.cells).map(residual))
}

/// The slope of a line through the origin.
struct Factor {
    value: f64,
    /// Of the estimate, whatever the errors' spread.
    variance: f64,
}

impl Factor {
    /// By least squares, on each row's `(x, y)`, which are about `scale` in size.
    fn fit(judge: &Judge, scale: f64, pair: impl Fn(usize) -> Option<(f64, f64)>) -> Option<Self> {
        let pair = |at: usize| pair(at).map(|(x, y)| (x / scale, y / scale));
        let spread = judge.mean(|at| pair(at).map(|(x, _)| x * x));
        let value = judge.mean(|at| pair(at).map(|(x, y)| x * y)) / spread;
        let scatter = judge.mean(|at| pair(at).map(|(x, y)| judge.weights[at] * (x * (y - value * x)).powi(2)));
        let variance = scatter / (spread * spread * judge.rows.len() as f64);
        (value.is_finite() && variance.is_finite()).then_some(Self { value, variance })
    }

    /// Keeps only the part of its difference from 1 that chance does not explain.
    fn shrunk_toward_one(self) -> f64 {
        let off = self.value - 1.0;
        if off * off > self.variance { 1.0 + off - self.variance / off } else { 1.0 }
    }
}
