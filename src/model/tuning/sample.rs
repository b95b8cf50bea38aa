//! The rows that tuning works on.

use std::ops::RangeInclusive;

use super::loss::Truth;
use crate::error::Result;
use crate::model::knn::{Ballots, ClassVote, value_marks};
use crate::runtime::Context;
use crate::table::{Groups, Matrix};
use crate::target::{Examples, Target};

/// No fold holds out more than one row in this many.
const FOLDS: usize = 5;
/// Losses are kept as `f32`, so a smaller gain may be rounding.
const ROUNDING: f64 = 1e-6;

/// How large a sample may be. It has as many of `rows` as fit in `cells`, and scores at most `queries` of them.
pub struct Budget {
    pub cells: usize,
    pub rows: RangeInclusive<usize>,
    pub queries: usize,
}

/// Rows in an order that follows from their content, so that all that is computed from them does too.
pub struct Sample {
    pub rows: Matrix,
    /// Values are standardised, so that losses have no unit and their squares stay in range.
    pub examples: Examples,
    /// The rows that are scored.
    pub queries: Vec<u32>,
    /// Each query's share of the score.
    pub shares: Vec<f64>,
    /// Query `i` is in fold `i % folds`.
    pub folds: usize,
}

/// Each class keeps this many rows, if it has them and the sample has room.
const FEWEST_PER_CLASS: usize = 30;

/// About `most` positions among rows that are in class order, evenly spaced within each class. A rare class gets more
/// than its share; the factor beside each position is what makes up for that.
fn stratified(classes: &[u16], most: usize) -> Vec<(usize, f64)> {
    let count = classes.len();
    let floor = FEWEST_PER_CLASS.min(most / 4 / classes.chunk_by(|a, b| a == b).count());
    let (mut taken, mut start) = (Vec::new(), 0);
    for size in classes.chunk_by(|a, b| a == b).map(<[u16]>::len) {
        let share = (start + size) * most.min(count) / count - start * most.min(count) / count;
        let quota = share.max(floor.min(size));
        let factor = if quota > share { (size * most) as f64 / (count * quota) as f64 } else { 1.0 };
        taken.extend((0..quota).map(|at| (start + (2 * at + 1) * size / (2 * quota), factor)));
        start += size;
    }
    taken
}

fn strata(examples: &Examples, rows: impl Iterator<Item = usize>) -> Vec<u16> {
    rows.map(|row| examples.target.stratum(row)).collect()
}

impl Sample {
    pub fn draw(rows: &Matrix, examples: &Examples, order: &[u32], budget: Budget, context: &Context) -> Result<Self> {
        let most_rows = (budget.cells / rows.width).clamp(*budget.rows.start(), *budget.rows.end());
        let taken = stratified(&strata(examples, order.iter().map(|&row| row as usize)), most_rows);
        let numbers: Vec<u32> = taken.iter().map(|&(at, _)| order[at]).collect();
        let mut own = examples.take(&numbers)?;
        if taken.iter().any(|&(_, factor)| factor != 1.0) {
            own.weights = Some(taken.iter().enumerate().map(|(row, (_, factor))| own.weight(row) * factor).collect());
        }
        let (queries, weights): (Vec<u32>, Vec<f64>) = stratified(&strata(&own, 0..own.rows()), budget.queries)
            .into_iter()
            .map(|(row, factor)| (row as u32, own.weight(row) * factor))
            .unzip();
        if let Target::Values(values) = &own.target {
            let moments = own.moments(values, 0..values.len());
            own.target = Target::Values(values.iter().map(|&value| moments.standardise(value)).collect());
        }
        // With one fold, all of a rare class could be held out at once.
        let folds = (FOLDS * queries.len()).div_ceil(numbers.len()).max(2);
        let total: f64 = weights.iter().sum();
        let shares = weights.iter().map(|weight| weight / total).collect();
        // Zeros of either sign sort as equals, so they must also be grouped as equals.
        let mut rows = rows.take(&numbers, context)?;
        rows.unify_equal_cells();
        Ok(Self { rows, examples: own, queries, shares, folds })
    }

    pub fn truth(&self, row: usize) -> Truth {
        match &self.examples.target {
            Target::Classes(classes) => Truth::Class(classes.codes[row]),
            Target::Values(values) => Truth::Value(values[row]),
        }
    }

    /// `groups` are those of an index of these rows.
    pub fn ballots(&self, groups: &Groups, context: &Context) -> Result<Ballots> {
        match &self.examples.target {
            Target::Classes(classes) => Ok(ClassVote::new(groups, &self.examples, classes, context)?.ballots),
            Target::Values(values) => {
                Ballots::new(groups, |row| value_marks(values[row], self.examples.weight(row)), context)
            }
        }
    }

    /// The rows whose targets may be learnt from while the queries of `fold` are scored.
    pub fn outside(&self, fold: usize) -> Vec<u32> {
        let mut outside = vec![true; self.examples.rows()];
        self.queries.iter().skip(fold).step_by(self.folds).for_each(|&row| outside[row as usize] = false);
        (0..outside.len() as u32).filter(|&row| outside[row as usize]).collect()
    }

    /// Whether the mean of `losses` is below that of `others` by more than the standard error of the difference.
    pub fn is_clearly_less(&self, losses: &[f32], others: &[f32]) -> bool {
        let gains = || others.iter().zip(losses).map(|(other, loss)| f64::from(other - loss)).zip(&self.shares);
        let mean: f64 = gains().map(|(gain, share)| gain * share).sum();
        let variance: f64 = gains().map(|(gain, share)| ((gain - mean) * share) * ((gain - mean) * share)).sum();
        mean > variance.sqrt() + ROUNDING
    }
}
