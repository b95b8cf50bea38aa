//! The rows that tuning works on.

use crate::error::Result;
use crate::memory;
use crate::table::{Labels, Matrix};

/// No fold holds out more than one row in this many.
const FOLDS: usize = 5;

/// Rows in an order that follows from their content, so that all that is computed from them does too.
pub struct Sample {
    pub rows: Matrix,
    pub labels: Labels,
    /// The rows that are scored.
    pub queries: Vec<u32>,
    /// Query `i` is in fold `i % folds`.
    pub folds: usize,
}

/// At most `most` of `0..count`, evenly spaced. In content order that keeps the classes' proportions.
fn spaced(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |at| (2 * at + 1) * count / (2 * taken))
}

impl Sample {
    pub fn draw(rows: &Matrix, labels: &Labels, order: &[u32], most_rows: usize, most_queries: usize) -> Result<Self> {
        let taken = memory::collect(spaced(order.len(), most_rows).map(|at| order[at]))?;
        let queries: Vec<u32> = spaced(taken.len(), most_queries).map(|row| row as u32).collect();
        let folds = (FOLDS * queries.len()).div_ceil(taken.len());
        Ok(Self { rows: rows.take(&taken)?, labels: labels.take(&taken)?, queries, folds })
    }

    /// For each row, whether its label may be learnt from while the queries of `fold` are scored.
    pub fn outside(&self, fold: usize) -> Vec<bool> {
        let mut outside = vec![true; self.labels.classes.len()];
        self.queries.iter().skip(fold).step_by(self.folds).for_each(|&row| outside[row as usize] = false);
        outside
    }

    /// Each query's share of the queries' weight.
    pub fn shares(&self) -> Vec<f64> {
        let weights = || self.queries.iter().map(|&row| self.labels.weight(row as usize));
        let total: f64 = weights().sum();
        weights().map(|weight| weight / total).collect()
    }

    /// Whether the mean of `losses` is below that of `others` by more than the standard error of the difference.
    pub fn is_clearly_less(&self, losses: &[f32], others: &[f32]) -> bool {
        let shares = self.shares();
        let gains = || others.iter().zip(losses).map(|(other, loss)| f64::from(other - loss)).zip(&shares);
        let mean: f64 = gains().map(|(gain, share)| gain * share).sum();
        let variance: f64 = gains().map(|(gain, share)| ((gain - mean) * share) * ((gain - mean) * share)).sum();
        mean > variance.sqrt() + 1e-6
    }
}
