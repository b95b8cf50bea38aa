//! Values as an objective of growth.

use super::choice;
use super::histogram::Histogram;
use super::mean::{Mean, RiskUnit};
use super::scope::{Scope, Sums};
use super::splits::{Categories, Ordered};
use crate::error::Result;
use crate::numeric::Moments;
use crate::runtime::Context;
use crate::tree::candidate::{Candidate, LeafLimit, first_best};
use crate::tree::data::{Column, Sample, Storage, TreeData};
use crate::tree::growth::Growth;
use crate::tree::nodes::Tree;
use crate::tree::objective::{Choice, Objective};
use crate::tree::penalty::TrackRecord;
use crate::tree::sorting::Record;

/// A fall in impurity may miss `min_impurity_decrease` by this share, for rounding.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Criterion {
    SquaredError,
    /// Squared error, after each column's best split has paid its MDL penalty.
    Auto,
}

/// The unpruned tree of a sample.
pub fn grow(
    data: &TreeData,
    sample: Sample,
    criterion: Criterion,
    growth: &Growth,
    context: &Context,
) -> Result<Tree<Mean>> {
    let values = data.examples.target.values()?;
    let unit = RiskUnit::new(data.examples.moments(values, 0..values.len()).deviation);
    let root_rows = sample.rows.len();
    if data.examples.weights.is_some() {
        growth.grow(&ValueObjective::<true> { criterion, data, values, unit, root_rows }, data, sample, context)
    } else {
        growth.grow(&ValueObjective::<false> { criterion, data, values, unit, root_rows }, data, sample, context)
    }
}

struct ValueObjective<'a, const WEIGHTED: bool> {
    criterion: Criterion,
    data: &'a TreeData<'a>,
    values: &'a [f64],
    unit: RiskUnit,
    root_rows: usize,
}

#[derive(Default)]
struct Scratch {
    histogram: Histogram,
    categories: Categories,
}

impl<const WEIGHTED: bool> Objective for ValueObjective<'_, WEIGHTED> {
    type Output = Mean;
    type Scope<'a>
        = Scope<'a, WEIGHTED>
    where
        Self: 'a;
    type Scratch = Scratch;
    type History = TrackRecord;

    fn output(&self, rows: &[u32]) -> Mean {
        let weight = |row: usize| if WEIGHTED { self.data.examples.weight(row) } else { 1.0 };
        Moments::of(rows.iter().map(|&row| (self.values[row as usize], weight(row as usize)))).into()
    }

    fn scope<'a>(&'a self, rows: &'a [u32], node: &Mean, limit: LeafLimit) -> Scope<'a, WEIGHTED> {
        Scope::new(self.data, self.values, rows, node, limit)
    }

    fn start_node(&self, _: &Scope<WEIGHTED>, scratch: &mut Scratch) {
        scratch.histogram.start_node();
    }

    #[inline]
    fn search(
        &self,
        scope: &Scope<WEIGHTED>,
        column: &Column,
        records: &[Record],
        scratch: &mut Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        fn search(
            ordered: Ordered<impl Fn(Record) -> Sums>,
            code_of: Option<impl Fn(u32) -> u32>,
            categories: &mut Categories,
            best: &mut Candidate,
        ) -> Result<()> {
            match code_of {
                Some(code_of) => ordered.search_divisions(code_of, categories, best)?,
                None => ordered.search_thresholds(best),
            }
            Ok(())
        }
        let (Scratch { histogram, categories }, all, limit) = (scratch, scope.all, scope.limit);
        match &column.storage {
            Storage::Binned { position, values } => {
                let (records, bins) = histogram.fill(scope, *position, values)?;
                let ordered = Ordered { records, sums_of: |record: Record| bins[record.row as usize], all, limit };
                search(ordered, column.categorical.then_some(|bin: u32| values[bin as usize] as u32), categories, best)
            }
            Storage::Sorted(_) => {
                let ordered = Ordered { records, sums_of: |record: Record| scope.sums_of(record.row), all, limit };
                search(ordered, column.categorical.then_some(|code| code), categories, best)
            }
        }
    }

    fn goes_by_score(&self) -> bool {
        self.criterion == Criterion::SquaredError
    }

    fn choose(
        &self,
        scope: &Scope<WEIGHTED>,
        mut candidates: Vec<Candidate>,
        record: &TrackRecord,
    ) -> Option<Choice<Self>> {
        let (best, history) = match self.criterion {
            Criterion::SquaredError => {
                (first_best(candidates.len(), |at| candidates[at].score)?, TrackRecord::default())
            }
            Criterion::Auto => choice::choose(scope, &candidates, record, self.root_rows)?,
        };
        let candidate = candidates.swap_remove(best);
        let gain = self.unit.risk(scope.deviation, scope.explained(candidate.score));
        Some(Choice { candidate, node_weight: scope.all.weight, gain, history })
    }

    fn reaches(&self, decrease: f64, least: f64) -> bool {
        decrease * (1.0 + ROUNDING) >= self.unit.of_users(least)
    }
}
