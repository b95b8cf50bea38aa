//! The rows of one node, class by class.

use std::ops::Range;

use super::measure::{Measure, side};
use super::totals::ClassTotals;
use crate::error::Result;
use crate::runtime::memory;
use crate::target::Classes;
use crate::tree::candidate::{LeafLimit, float};
use crate::tree::data::TreeData;
use crate::tree::objective::Output;
use crate::tree::weights::{FixedWeights, RowWeights};

/// A node's classes are numbered from 0, leaving out those that it does not have.
pub struct Scope<'a, M> {
    pub measure: &'a M,
    pub data: &'a TreeData<'a>,
    pub rows: &'a [u32],
    /// Where each class's rows are in `rows`.
    pub runs: Vec<Range<usize>>,
    /// One for each of `rows`, under a measure of draws.
    pub draws: Vec<u8>,
    pub totals: Vec<u64>,
    pub weight: u64,
    pub limit: LeafLimit,
    /// The score of not splitting.
    pub unsplit: f64,
    /// More than rounding can add to a score.
    pub tolerance: f64,
    weights: FixedWeights<'a>,
}

/// Finds the classes among rows that ascend.
pub struct ClassRuns<'a> {
    codes: &'a [u16],
    /// The row after each class's last.
    ends: Vec<u32>,
}

impl<'a> ClassRuns<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        let end = |class: usize| classes.codes.partition_point(|&own| usize::from(own) <= class) as u32;
        Self { codes: &classes.codes, ends: (0..classes.count).map(end).collect() }
    }

    /// Each class that the rows have, and where it is among them.
    #[inline]
    pub fn of(&self, rows: &[u32]) -> impl Iterator<Item = (u16, Range<usize>)> {
        debug_assert!(rows.is_sorted());
        let mut start = 0;
        std::iter::from_fn(move || {
            let class = self.codes[*rows.get(start)? as usize];
            let (own, after) = (&rows[start..], self.ends[usize::from(class)]);
            let end =
                start + if own[own.len() - 1] < after { own.len() } else { own.partition_point(|&row| row < after) };
            Some((class, std::mem::replace(&mut start, end)..end))
        })
    }
}

impl<'a, M: Measure> Scope<'a, M> {
    pub fn new(
        measure: &'a M,
        (data, weights): (&'a TreeData<'a>, RowWeights<'a>),
        rows: &'a [u32],
        runs: Vec<Range<usize>>,
        node: &ClassTotals,
        limit: LeafLimit,
    ) -> Result<Self> {
        let draws = if M::DRAWN { memory::gather(weights.draws, rows)? } else { Vec::new() };
        let weights = FixedWeights::new(weights, if M::WEIGHTED { node.weight() } else { 0.0 });
        let total = |(run, &(_, weight)): (&Range<usize>, &(u16, f64))| {
            if M::WEIGHTED { rows[run.clone()].iter().map(|&row| weights.of(row)).sum() } else { weight as u64 }
        };
        let totals: Vec<u64> = runs.iter().zip(&node.0).map(total).collect();
        let whole = side(measure, totals.iter().copied());
        let (weight, unsplit) = (whole.1, measure.score(whole, Default::default()));
        let tolerance = float(weight) * measure.unit() * 1e-6;
        Ok(Self { measure, data, rows, runs, draws, totals, weight, limit, unsplit, tolerance, weights })
    }

    #[inline(always)]
    pub fn weight_of(&self, row: u32) -> u64 {
        if M::WEIGHTED {
            self.weights.of(row)
        } else if M::DRAWN {
            self.weights.rows.draws[row as usize].into()
        } else {
            1
        }
    }

    /// That of the rows in `run` that go left.
    #[inline(always)]
    pub fn left_weight(&self, run: Range<usize>, goes_left: &[u8]) -> u64 {
        let goes_left = &goes_left[run.clone()];
        if M::DRAWN {
            self.draws[run].iter().zip(goes_left).map(|(&draws, &left)| u32::from(draws * left)).sum::<u32>().into()
        } else {
            self.rows[run].iter().zip(goes_left).map(|(&row, &left)| self.weight_of(row) * u64::from(left)).sum()
        }
    }

    /// See [`TreeData::effective_rows`].
    pub fn effective_rows(&self) -> f64 {
        if M::DRAWN && self.data.observations.is_none() {
            let squares: u64 = self.draws.iter().map(|&draws| u64::from(u16::from(draws).pow(2))).sum();
            return float(self.weight) * float(self.weight) / float(squares);
        }
        self.data.effective_rows(self.rows, |row| float(self.weight_of(row)))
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
