//! Values as an objective of growth.

use std::marker::PhantomData;

use super::choice;
use super::histogram::Histogram;
use super::mean::{Mean, RiskUnit};
use super::scope::{Amounts, Scope, Sums};
use super::splits::{Categories, Ordered};
use crate::error::Result;
use crate::numeric::{ExactSum, Moments, OrderedSum, Summation};
use crate::runtime::Context;
use crate::tree::candidate::{Candidate, LeafLimit, first_best, float};
use crate::tree::chance::Chance;
use crate::tree::data::{Column, Sample, TreeData};
use crate::tree::growth::Growth;
use crate::tree::node_keys::NodeKeys;
use crate::tree::nodes::Tree;
use crate::tree::objective::{Cells, Choice, Objective};
use crate::tree::penalty::Ancestry;
use crate::tree::sorting::Record;
use crate::tree::weights::RowWeights;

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
    // Under a limit on the leaves, even a split that pruning undoes keeps another from being made.
    let least_risk = Some(alpha).filter(|alpha| *alpha > 0.0 && growth.max_leaf_nodes.is_none());
    macro_rules! grow {
        ($weighted:literal) => {{
            let objective =
                ValueObjective::<$weighted, ExactSum>::new((data, data.weights(&[])), values, &sample, all)?;
            growth.grow(&ValueObjective { criterion, least_risk, ..objective }, data, sample, context)
        }};
    }
    if data.examples.weights.is_some() { grow!(true) } else { grow!(false) }
}

/// A forest's tree of a drawn sample, by the squared error of `values`. Its rows are in content order.
pub fn grow_on(
    data: &TreeData,
    values: &[f64],
    mut sample: Sample,
    growth: &Growth,
    context: &Context,
) -> Result<Tree<Mean>> {
    let draws = std::mem::take(&mut sample.draws);
    let weights = data.weights(&draws);
    let all = Moments::summed_by::<OrderedSum>(sample.rows.iter().map(|&row| (values[row as usize], weights.of(row))));
    let objective = ValueObjective::<true, OrderedSum>::new((data, weights), values, &sample, all)?;
    growth.grow(&objective, data, sample, context)
}

struct ValueObjective<'a, const WEIGHTED: bool, Sum> {
    criterion: Criterion,
    data: &'a TreeData<'a>,
    values: &'a [f64],
    weights: RowWeights<'a>,
    amounts: Amounts,
    unit: RiskUnit,
    total_weight: f64,
    root_rows: usize,
    /// A node whose risk is no more than this stays a leaf.
    least_risk: Option<f64>,
    summation: PhantomData<fn() -> Sum>,
}

impl<'a, const WEIGHTED: bool, Sum> ValueObjective<'a, WEIGHTED, Sum> {
    /// By plain squared error. `all` is of the rows whose weight a risk is a share of.
    fn new(
        (data, weights): (&'a TreeData<'a>, RowWeights<'a>),
        values: &'a [f64],
        sample: &Sample,
        all: Moments,
    ) -> Result<Self> {
        Ok(Self {
            criterion: Criterion::SquaredError,
            data,
            values,
            weights,
            amounts: Amounts::new(values.len())?,
            unit: RiskUnit::new(all.deviation),
            total_weight: all.weight,
            root_rows: sample.rows.len(),
            least_risk: None,
            summation: PhantomData,
        })
    }
}

#[derive(Default)]
struct Scratch {
    histogram: Histogram,
    categories: Categories,
}

impl<const WEIGHTED: bool, Sum: Summation> Objective for ValueObjective<'_, WEIGHTED, Sum> {
    type Output = Mean;
    type Scope<'a>
        = Scope<'a, WEIGHTED>
    where
        Self: 'a;
    type Scratch = Scratch;
    type History = Ancestry;

    fn output(&self, rows: &[u32]) -> Mean {
        let weight = |row: u32| if WEIGHTED { self.weights.of(row) } else { 1.0 };
        Moments::summed_by::<Sum>(rows.iter().map(|&row| (self.values[row as usize], weight(row)))).into()
    }

    fn may_gain(&self, node: &Mean) -> bool {
        let risk = || self.unit.risk(node.deviation, node.weight / self.total_weight);
        node.deviation > 0.0 && self.least_risk.is_none_or(|least| risk() > least)
    }

    fn scope<'a>(&'a self, rows: &'a [u32], node: &Mean, limit: LeafLimit) -> Result<Scope<'a, WEIGHTED>> {
        Ok(Scope::new::<Sum>((self.data, self.weights), (self.values, &self.amounts), rows, node, limit))
    }

    fn start_node(&self, _: &Scope<WEIGHTED>, scratch: &mut Scratch) {
        scratch.histogram.start_node();
    }

    #[inline]
    fn search(
        &self,
        scope: &Scope<WEIGHTED>,
        column: &Column,
        cells: Cells,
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
        match cells {
            Cells::Binned { position, values } => {
                let (records, bins) = histogram.fill(scope, position, values)?;
                let ordered = Ordered { records, sums_of: |record: Record| bins[record.row as usize], all, limit };
                search(ordered, column.categorical.then_some(|bin: u32| values[bin as usize] as u32), categories, best)
            }
            Cells::Sorted(records) => {
                let sums_of_row = scope.reader();
                let ordered = Ordered { records, sums_of: move |record: Record| sums_of_row(record.row), all, limit };
                search(ordered, column.categorical.then_some(|code| code), categories, best)
            }
        }
    }

    fn search_unsorted(
        &self,
        scope: &Scope<WEIGHTED>,
        column: &Column,
        keys: &mut NodeKeys,
        scratch: &mut Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        self.search(scope, column, Cells::Sorted(keys.sorted(scope.rows)?), scratch, best)
    }

    fn score_sides(&self, scope: &Scope<WEIGHTED>, goes_left: &[u8], _: &mut Scratch) -> Option<(f64, u64)> {
        let sums_of = scope.reader();
        let left = scope.rows.iter().zip(goes_left).fold(Sums::default(), |sums, (&row, &left)| {
            let Sums { amount, weight, .. } = sums_of(row);
            sums + Sums { amount: amount * i64::from(left), weight: weight * u64::from(left), rows: left.into() }
        });
        scope.limit.allows(left.rows).then(|| (left.score(scope.all), left.weight))
    }

    fn chance(&self, scope: &Scope<WEIGHTED>) -> Chance {
        let sums_of = scope.reader();
        let rows = self.data.effective_rows(scope.rows, |row| float(sums_of(row).weight));
        Chance { unsplit: 0.0, perfect: scope.perfect_score(), rows, variance: scope.perfect_score(), dimensions: 1.0 }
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
