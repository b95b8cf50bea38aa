//! The rows of one node, class by class.

use std::ops::Range;

use super::measure::{Measure, side};
use crate::tree::candidate::{FixedWeights, LeafLimit, float};
use crate::tree::data::TreeData;

/// A node's classes are numbered from 0, leaving out those that it does not have.
pub struct Scope<'a, M> {
    pub measure: &'a M,
    pub data: &'a TreeData<'a>,
    pub rows: &'a [u32],
    /// Where each class's rows are in `rows`.
    pub runs: Vec<Range<usize>>,
    pub totals: Vec<u64>,
    pub weight: u64,
    pub limit: LeafLimit,
    /// The score of not splitting.
    unsplit: f64,
    /// More than rounding can add to a score.
    pub tolerance: f64,
    weights: FixedWeights<'a>,
}

/// Where each class's rows are among rows that ascend.
pub fn class_runs(classes: &[u16], rows: &[u32]) -> Vec<Range<usize>> {
    debug_assert!(rows.is_sorted());
    let (mut runs, mut start) = (Vec::new(), 0);
    while let Some(&first) = rows.get(start) {
        let end = start + rows[start..].partition_point(|&row| classes[row as usize] == classes[first as usize]);
        runs.push(start..end);
        start = end;
    }
    runs
}

impl<'a, M: Measure> Scope<'a, M> {
    pub fn new(
        measure: &'a M,
        data: &'a TreeData<'a>,
        rows: &'a [u32],
        runs: Vec<Range<usize>>,
        node_weight: f64,
        limit: LeafLimit,
    ) -> Self {
        let weights = FixedWeights::new(data, node_weight);
        let total = |run: &Range<usize>| {
            if M::WEIGHTED { rows[run.clone()].iter().map(|&row| weights.of(row)).sum() } else { run.len() as u64 }
        };
        let totals: Vec<u64> = runs.iter().map(total).collect();
        let whole = side(measure, totals.iter().copied());
        let (weight, unsplit) = (whole.1, measure.score(whole, Default::default()));
        let tolerance = float(weight) * measure.unit() * 1e-6;
        Self { measure, data, rows, runs, totals, weight, limit, unsplit, tolerance, weights }
    }

    #[inline(always)]
    pub fn weight_of(&self, row: u32) -> u64 {
        if M::WEIGHTED { self.weights.of(row) } else { 1 }
    }

    /// The observations of equal weight that would give class shares as reliable as the node's (Kish's formula). They are
    /// fewer than its own where some classes weigh more than others, and a gain is then more likely to be chance.
    pub fn effective_observations(&self) -> f64 {
        if self.data.observations.is_none() {
            return self.rows.len() as f64;
        }
        let variance = |(run, &total): (&Range<usize>, &u64)| {
            let share = float(total) / float(self.weight);
            share * share / self.data.observations_in(&self.rows[run.clone()])
        };
        1.0 / self.runs.iter().zip(&self.totals).map(variance).sum::<f64>()
    }

    /// The fall in impurity from the node to its children.
    pub fn gain(&self, score: f64) -> f64 {
        (score - self.unsplit) / self.measure.unit() / float(self.weight)
    }
}
