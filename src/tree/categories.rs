//! The best division of a column's categories into two sets. A gap counts as one more category.

use std::cmp::Reverse;
use std::ops::Range;

use super::binned::Histogram;
use super::columns::{MISSING, Record};
use super::criteria::{Measure, Sides};
use super::search::{Candidate, Cut, Scope};
use crate::error::Result;
use crate::runtime::memory;

/// Up to this many categories, every division is tried.
const EXHAUSTIVE: usize = 10;
/// Beyond that, categories are put in order for each of this many classes.
const ORDERED_CLASSES: usize = 8;
const IMPROVING_PASSES: usize = 4;

struct Category {
    code: u32,
    rows: usize,
    weight: u64,
    /// Its part of `Categories::weights`.
    entries: Range<usize>,
}

/// The categories that a node has, by ascending code.
#[derive(Default)]
pub struct Categories {
    all: Vec<Category>,
    /// Classes and their weights. A class may stand several times in one category.
    weights: Vec<(usize, u64)>,
    /// Shares of one class, each with its category.
    order: Vec<(u64, usize)>,
    goes_left: Vec<bool>,
}

impl Categories {
    fn close(&mut self, code: u32, rows: usize) {
        let entries = self.all.last().map_or(0, |last| last.entries.end)..self.weights.len();
        let weight = self.weights[entries.clone()].iter().map(|(_, weight)| weight).sum();
        self.all.push(Category { code, rows, weight, entries });
    }

    pub fn read_histogram<M: Measure>(&mut self, histogram: &Histogram, values: &[f64]) {
        self.all.clear();
        self.weights.clear();
        for (bin, rows, weights) in histogram.bins::<M>() {
            self.weights.extend(weights.iter().copied().enumerate().filter(|(_, weight)| *weight > 0));
            self.close(if values[bin].is_nan() { MISSING } else { values[bin] as u32 }, rows);
        }
    }

    pub fn read_records<M: Measure>(
        &mut self,
        scope: &Scope<M>,
        records: &[Record],
        class_of: impl Fn(u32) -> usize,
    ) -> Result<()> {
        self.all.clear();
        self.weights.clear();
        for alike in records.chunk_by(|a, b| a.key == b.key) {
            for run in alike.chunk_by(|a, b| class_of(a.row) == class_of(b.row)) {
                memory::push(
                    &mut self.weights,
                    (class_of(run[0].row), run.iter().map(|record| scope.weight_of(record.row)).sum()),
                )?;
            }
            memory::reserve(&mut self.all, 1)?;
            self.close(alike[0].key, alike.len());
        }
        Ok(())
    }

    pub fn search<M: Measure>(&mut self, scope: &Scope<M>, on_left: &mut [u64], best: &mut Candidate) {
        let count = self.all.len();
        if count < 2 {
            return;
        }
        self.goes_left.clear();
        self.goes_left.resize(count, false);
        // With two classes the best division is a cut in the order of their shares, unless a side would be too small.
        let order_suffices = scope.totals.len() == 2 && self.all.iter().all(|category| category.rows >= scope.min_leaf);
        let score = if count <= EXHAUSTIVE && !order_suffices {
            self.try_every_division(scope, on_left)
        } else {
            let mut classes: Vec<usize> = (0..scope.totals.len()).collect();
            classes.sort_by_key(|&class| Reverse(scope.totals[class]));
            classes.truncate(if classes.len() == 2 { 1 } else { ORDERED_CLASSES });
            let ordered = classes
                .into_iter()
                .fold(f64::NEG_INFINITY, |floor, class| self.try_order(scope, on_left, class, floor));
            if order_suffices { ordered } else { self.improve(scope, on_left, ordered) }
        };

        // The lighter side is the one that is listed, so that whatever the node never saw goes to the heavier.
        let weight: u64 =
            self.all.iter().zip(&self.goes_left).filter(|(_, left)| **left).map(|(category, _)| category.weight).sum();
        let listed = if 2 * weight == scope.weight { self.goes_left[0] } else { 2 * weight < scope.weight };
        let codes = self
            .all
            .iter()
            .zip(&self.goes_left)
            .filter(|(_, left)| **left == listed)
            .map(|(category, _)| category.code);
        best.offer(score, weight.min(scope.weight - weight), || Cut::Among(codes.collect()));
        best.categories = count;
    }

    /// Moves a category, and returns the number of rows then on the left.
    #[inline(always)]
    fn shift<M: Measure>(&self, at: usize, to_left: bool, sides: &mut Sides<M>, left_rows: usize) -> usize {
        let category = &self.all[at];
        self.weights[category.entries.clone()].iter().for_each(|&(class, weight)| sides.shift(class, weight, to_left));
        if to_left { left_rows + category.rows } else { left_rows - category.rows }
    }

    fn try_every_division<M: Measure>(&mut self, scope: &Scope<M>, on_left: &mut [u64]) -> f64 {
        on_left.fill(0);
        let mut sides = Sides::new(scope.measure, &scope.totals, on_left);
        let (mut left, mut left_rows, mut best) = (0u32, 0, (f64::NEG_INFINITY, 0));
        // In Gray code order each division differs from the last by one category.
        for step in 1..1u32 << (self.all.len() - 1) {
            let at = step.trailing_zeros();
            left ^= 1 << at;
            left_rows = self.shift(at as usize, left >> at & 1 == 1, &mut sides, left_rows);
            if scope.allows(left_rows) && sides.score() > best.0 {
                best = (sides.score(), left);
            }
        }
        self.goes_left.iter_mut().enumerate().for_each(|(at, goes_left)| *goes_left = best.1 >> at & 1 == 1);
        best.0
    }

    /// Tries each cut in the order of one class's share. Keeps a division that beats `floor`, and returns the best score.
    fn try_order<M: Measure>(&mut self, scope: &Scope<M>, on_left: &mut [u64], class: usize, floor: f64) -> f64 {
        let of_class = |category: &Category| {
            self.weights[category.entries.clone()].iter().filter(|entry| entry.0 == class).map(|entry| entry.1).sum()
        };
        self.order.clear();
        self.order.extend(self.all.iter().map(of_class).zip(0..));
        let cross = |share: u64, other: usize| u128::from(share) * u128::from(self.all[other].weight);
        self.order.sort_unstable_by(|a, b| cross(a.0, b.1).cmp(&cross(b.0, a.1)).then(a.1.cmp(&b.1)));

        on_left.fill(0);
        let mut sides = Sides::new(scope.measure, &scope.totals, on_left);
        let (mut left_rows, mut best) = (0, (floor, 0));
        for (moved, &(_, at)) in (1..self.order.len()).zip(&self.order) {
            left_rows = self.shift(at, true, &mut sides, left_rows);
            if scope.allows(left_rows) && sides.score() > best.0 {
                best = (sides.score(), moved);
            }
        }
        if best.0 > floor {
            self.order.iter().enumerate().for_each(|(position, &(_, at))| self.goes_left[at] = position < best.1);
        }
        best.0
    }

    /// Moves single categories across for as long as that helps.
    fn improve<M: Measure>(&mut self, scope: &Scope<M>, on_left: &mut [u64], mut score: f64) -> f64 {
        on_left.fill(0);
        let mut sides = Sides::new(scope.measure, &scope.totals, on_left);
        let mut left_rows = (0..self.all.len())
            .filter(|&at| self.goes_left[at])
            .fold(0, |rows, at| self.shift(at, true, &mut sides, rows));
        for _ in 0..IMPROVING_PASSES {
            let before = score;
            for at in 0..self.all.len() {
                let moved_rows = self.shift(at, !self.goes_left[at], &mut sides, left_rows);
                if scope.allows(moved_rows) && sides.score() > score {
                    (score, left_rows, self.goes_left[at]) = (sides.score(), moved_rows, !self.goes_left[at]);
                } else {
                    self.shift(at, self.goes_left[at], &mut sides, moved_rows);
                }
            }
            if score == before {
                break;
            }
        }
        score
    }
}
