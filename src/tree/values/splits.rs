//! The best split of one column, from its rows in order: as single records, or as the bins of a histogram.

use super::scope::Sums;
use crate::error::Result;
use crate::runtime::memory;
use crate::tree::candidate::{Candidate, Cut, LeafLimit};
use crate::tree::divisions::{Category, Divider, Division};
use crate::tree::sorting::{MISSING, Record};

/// A node's rows in the order of one column, with the gaps last.
pub struct Ordered<'a, SumsOf> {
    pub records: &'a [Record],
    /// The rows that a record stands for.
    pub sums_of: SumsOf,
    pub all: Sums,
    pub limit: LeafLimit,
}

impl<SumsOf: Fn(Record) -> Sums> Ordered<'_, SumsOf> {
    fn total(&self, records: &[Record]) -> Sums {
        records.iter().fold(Sums::default(), |total, &record| total + (self.sums_of)(record))
    }

    pub fn search_thresholds(&self, best: &mut Candidate) {
        let last = self.records[self.records.len() - 1];
        if self.records[0].key == last.key {
            return;
        }
        let has_gaps = last.key == MISSING;
        let present =
            if has_gaps { self.records.partition_point(|record| record.key != MISSING) } else { self.records.len() };
        let (present, gaps) = self.records.split_at(present);
        self.sweep(present, Sums::default(), has_gaps.then_some(false), best);
        if has_gaps {
            let gaps = self.total(gaps);
            if self.limit.allows(gaps.rows) {
                best.offer(gaps.score(self.all), self.all.weight - gaps.weight, || Cut::Present);
            }
            self.sweep(present, gaps, Some(true), best);
        }
        best.span = [present[0], present[present.len() - 1]];
    }

    /// `left` holds the rows that are on the left from the start.
    fn sweep(&self, present: &[Record], mut left: Sums, missing_left: Option<bool>, best: &mut Candidate) {
        let (mut floor, mut found) = (best.score, None);
        for (&low, &high) in present.iter().zip(&present[1..]) {
            left = left + (self.sums_of)(low);
            let (above, below) = left.score_fraction(self.all);
            // Few cuts beat the best, so that test comes first. The quotient rounds to more than the floor only if it
            // is more, and rounding the product keeps that order.
            if above >= floor * below && low.key != high.key && self.limit.allows(left.rows) && above / below > floor {
                (floor, found) = (above / below, Some((left.weight, low, high)));
            }
        }
        if let Some((left_weight, low, high)) = found {
            best.offer(floor, left_weight, || Cut::Between { low, high, missing_left });
        }
    }

    /// `code_of` gives the category behind a key.
    pub fn search_divisions(
        &self,
        code_of: impl Fn(u32) -> u32,
        scratch: &mut Categories,
        best: &mut Candidate,
    ) -> Result<()> {
        let Categories { all, amounts, divider } = scratch;
        all.clear();
        amounts.clear();
        for alike in self.records.chunk_by(|a, b| a.key == b.key) {
            let Sums { amount, weight, rows } = self.total(alike);
            let code = if alike[0].key == MISSING { MISSING } else { code_of(alike[0].key) };
            memory::push(all, Category { code, rows, weight })?;
            memory::push(amounts, amount)?;
        }
        divider.search(
            all,
            ValueDivision { categories: all, amounts, left: Sums::default(), all: self.all },
            self.limit,
            best,
        );
        Ok(())
    }
}

/// One thread's buffers for category columns.
#[derive(Default)]
pub struct Categories {
    all: Vec<Category>,
    amounts: Vec<i64>,
    divider: Divider,
}

struct ValueDivision<'a> {
    categories: &'a [Category],
    amounts: &'a [i64],
    left: Sums,
    all: Sums,
}

impl Division for ValueDivision<'_> {
    fn clear(&mut self) {
        self.left = Sums::default();
    }

    #[inline(always)]
    fn shift(&mut self, category: usize, to_left: bool) {
        let Category { rows, weight, .. } = self.categories[category];
        let own = Sums { amount: self.amounts[category], weight, rows };
        self.left = if to_left { self.left + own } else { self.left - own };
    }

    #[inline(always)]
    fn score(&self) -> f64 {
        self.left.score(self.all)
    }

    fn orders(&self) -> usize {
        1
    }

    fn amount(&self, _: usize, category: usize) -> i64 {
        self.amounts[category]
    }
}
