//! Values as an objective of growth.

use super::choice;
use super::histogram::Histogram;
use super::mean::{Mean, RiskUnit};
use super::scope::{Amounts, Scope, Sums};
use super::splits::{Categories, Ordered};
use crate::error::Result;
use crate::numeric::Moments;
use crate::runtime::Context;
use crate::tree::candidate::{Candidate, LeafLimit, first_best};
use crate::tree::data::{Column, Sample, Storage, TreeData};
use crate::tree::growth::Growth;
use crate::tree::nodes::Tree;
use crate::tree::objective::{Choice, Objective};
use crate::tree::penalty::Ancestry;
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
    grow_for_alpha(data, sample, (criterion, growth), 0.0, context)
}

/// As much of the tree of all rows as pruning at `alpha` can keep. No branch is worth more than its root's risk.
pub(super) fn grow_for_alpha(
    data: &TreeData,
    sample: Sample,
    (criterion, growth): (Criterion, &Growth),
    alpha: f64,
    context: &Context,
) -> Result<Tree<Mean>> {
    let values = data.examples.target.values()?;
    let all = data.examples.moments(values, 0..values.len());
    let (root_rows, amounts) = (sample.rows.len(), Amounts::new(values.len())?);
    // Under a limit on the leaves, even a split that pruning undoes keeps another from being made.
    let least_risk = Some(alpha).filter(|alpha| *alpha > 0.0 && growth.max_leaf_nodes.is_none());
    let (unit, total_weight) = (RiskUnit::new(all.deviation), all.weight);
    macro_rules! grow {
        ($weighted:literal) => {{
            let objective = ValueObjective::<$weighted> {
                criterion,
                data,
                values,
                amounts,
                unit,
                total_weight,
                root_rows,
                least_risk,
            };
            growth.grow(&objective, data, sample, context)
        }};
    }
    if data.examples.weights.is_some() { grow!(true) } else { grow!(false) }
}

struct ValueObjective<'a, const WEIGHTED: bool> {
    criterion: Criterion,
    data: &'a TreeData<'a>,
    values: &'a [f64],
    amounts: Amounts,
    unit: RiskUnit,
    total_weight: f64,
    root_rows: usize,
    /// A node whose risk is no more than this stays a leaf.
    least_risk: Option<f64>,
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
    type History = Ancestry;

    fn output(&self, rows: &[u32]) -> Mean {
        let weight = |row: usize| if WEIGHTED { self.data.examples.weight(row) } else { 1.0 };
        Moments::of(rows.iter().map(|&row| (self.values[row as usize], weight(row as usize)))).into()
    }

    fn may_gain(&self, node: &Mean) -> bool {
        let risk = || self.unit.risk(node.deviation, node.weight / self.total_weight);
        node.deviation > 0.0 && self.least_risk.is_none_or(|least| risk() > least)
    }

    fn scope<'a>(&'a self, rows: &'a [u32], node: &Mean, limit: LeafLimit) -> Scope<'a, WEIGHTED> {
        Scope::new(self.data, (self.values, &self.amounts), rows, node, limit)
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
            ordered: Ordered<impl Fn(Record) -> Sums + Copy>,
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
                let sums_of_row = scope.reader();
                let ordered = Ordered { records, sums_of: move |record: Record| sums_of_row(record.row), all, limit };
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
        ancestry: &Ancestry,
    ) -> Option<Choice<Self>> {
        let (best, history) = match self.criterion {
            Criterion::SquaredError => (first_best(candidates.len(), |at| candidates[at].score)?, Ancestry::default()),
            Criterion::Auto => choice::choose(scope, &candidates, ancestry, self.root_rows)?,
        };
        let candidate = candidates.swap_remove(best);
        let gain = self.unit.risk(scope.deviation, scope.explained(candidate.score));
        Some(Choice { candidate, node_weight: scope.all.weight, gain, history })
    }

    fn reaches(&self, decrease: f64, least: f64) -> bool {
        decrease * (1.0 + ROUNDING) >= self.unit.of_users(least)
    }
}
