//! The rows that tuning works on.

use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::{Labels, Matrix, Rows, Schema, compare_cells};

/// No fold holds out more than one row in this many.
const FOLDS: usize = 5;

/// Rows in an order that follows from their content, so that all that is computed from them does too.
pub struct Sample {
    pub rows: Matrix,
    pub labels: Labels,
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

/// Drops repeated rows from `order` if some column is a measurement, whose values would not repeat by chance. Such
/// copies come from joins or oversampling, and each would give the other's label away.
pub fn without_copies(
    schema: &Schema,
    rows: &Matrix,
    labels: &Labels,
    order: Vec<u32>,
    context: &Context,
) -> Result<Vec<u32>> {
    let are_copies = |&a: &u32, &b: &u32| {
        labels.classes[a as usize] == labels.classes[b as usize] && rows.compare_rows(a as usize, b as usize).is_eq()
    };
    let mut distinct = memory::with_capacity(order.len())?;
    for (step, copies) in order.chunk_by(are_copies).enumerate() {
        context.check_now_and_then(step)?;
        distinct.push(copies[0]);
    }
    if distinct.len() * 20 > order.len() * 19 || distinct.len() < super::FEWEST_ROWS {
        return Ok(order);
    }
    let probe =
        rows.take(&distinct.iter().copied().step_by(distinct.len().div_ceil(500)).collect::<Vec<_>>(), context)?;
    let is_measurement = |column: usize| {
        let mut values = vec![0.0; probe.rows()];
        probe.column(column, 0, &mut values);
        values.sort_unstable_by(|a, b| compare_cells(*a, *b));
        values.dedup_by(|a, b| compare_cells(*a, *b).is_eq());
        // Mostly distinct among the rows, and too varied to be a mere count or grade.
        schema.fields[column].vocabulary().is_none() && values.len() * 2 > probe.rows() && values.len() > 100
    };
    Ok(if (0..rows.width).any(is_measurement) { distinct } else { order })
}

impl Sample {
    pub fn draw(
        rows: &Matrix,
        labels: &Labels,
        order: &[u32],
        most_rows: usize,
        most_queries: usize,
        context: &Context,
    ) -> Result<Self> {
        let taken = stratified(&labels.take(order)?.classes, most_rows);
        let numbers: Vec<u32> = taken.iter().map(|&(at, _)| order[at]).collect();
        let mut own = labels.take(&numbers)?;
        if taken.iter().any(|&(_, factor)| factor != 1.0) {
            own.weights = Some(taken.iter().enumerate().map(|(row, (_, factor))| own.weight(row) * factor).collect());
        }
        let (queries, weights): (Vec<u32>, Vec<f64>) = stratified(&own.classes, most_queries)
            .into_iter()
            .map(|(row, factor)| (row as u32, own.weight(row) * factor))
            .unzip();
        // With one fold, all of a rare class could be held out at once.
        let folds = (FOLDS * queries.len()).div_ceil(numbers.len()).max(2);
        let total: f64 = weights.iter().sum();
        let shares = weights.iter().map(|weight| weight / total).collect();
        // Zeros of either sign sort as equals, so they must also be grouped as equals.
        let mut rows = rows.take(&numbers, context)?;
        rows.unify_equal_cells();
        Ok(Self { rows, labels: own, queries, shares, folds })
    }

    /// For each row, whether its label may be learnt from while the queries of `fold` are scored.
    pub fn outside(&self, fold: usize) -> Vec<bool> {
        let mut outside = vec![true; self.labels.classes.len()];
        self.queries.iter().skip(fold).step_by(self.folds).for_each(|&row| outside[row as usize] = false);
        outside
    }

    /// Whether the mean of `losses` is below that of `others` by more than the standard error of the difference.
    pub fn is_clearly_less(&self, losses: &[f32], others: &[f32]) -> bool {
        let gains = || others.iter().zip(losses).map(|(other, loss)| f64::from(other - loss)).zip(&self.shares);
        let mean: f64 = gains().map(|(gain, share)| gain * share).sum();
        let variance: f64 = gains().map(|(gain, share)| ((gain - mean) * share) * ((gain - mean) * share)).sum();
        mean > variance.sqrt() + 1e-6
    }
}
