//! Classes as an objective of growth.

use std::ops::Range;

use super::categories::Categories;
use super::choice::choose;
use super::histogram::Histogram;
use super::measure::{Entropy, Gini, Measure, WeightedGini};
use super::scope::{Scope, class_runs};
use super::sweep;
use super::totals::{ClassTotals, Criterion};
use crate::error::Result;
use crate::numeric::fsum;
use crate::runtime::Context;
use crate::target::Classes;
use crate::tree::candidate::{Candidate, LeafLimit};
use crate::tree::data::{Column, Sample, Storage, TreeData};
use crate::tree::growth::Growth;
use crate::tree::nodes::Tree;
use crate::tree::objective::{Choice, Objective, Output};
use crate::tree::penalty::Ancestry;
use crate::tree::sorting::Record;

/// The unpruned tree of a sample.
pub fn grow(
    data: &TreeData,
    sample: Sample,
    criterion: Criterion,
    growth: &Growth,
    context: &Context,
) -> Result<Tree<ClassTotals>> {
    let (classes, root_rows) = (data.examples.target.classes()?, sample.rows.len());
    let root_observations = data.observations_in(&sample.rows);
    macro_rules! grow_by {
        ($measure:expr) => {
            growth.grow(
                &ClassObjective { measure: $measure, criterion, data, classes, root_observations },
                data,
                sample,
                context,
            )
        };
    }
    let counts = data.examples.weights.is_none() && root_rows < 1 << 31;
    match (criterion == Criterion::Gini, counts) {
        (true, true) => grow_by!(Gini),
        (true, false) => grow_by!(WeightedGini),
        (false, true) => grow_by!(Entropy::counting(root_rows)?),
        (false, false) => grow_by!(Entropy::weighing()),
    }
}

struct ClassObjective<'a, M> {
    measure: M,
    criterion: Criterion,
    data: &'a TreeData<'a>,
    classes: &'a Classes,
    root_observations: f64,
}

#[derive(Default)]
struct Scratch {
    /// The node's number of each class.
    local_classes: Vec<u16>,
    on_left: Vec<u64>,
    histogram: Histogram,
    categories: Categories,
}

impl<M: Measure> Objective for ClassObjective<'_, M> {
    type Output = ClassTotals;
    type Scope<'a>
        = Scope<'a, M>
    where
        Self: 'a;
    type Scratch = Scratch;
    type History = Ancestry;

    fn output(&self, rows: &[u32]) -> ClassTotals {
        let total = |run: Range<usize>| {
            let weight = match &self.data.examples.weights {
                None => run.len() as f64,
                Some(weights) => fsum(rows[run.clone()].iter().map(|&row| weights[row as usize])),
            };
            (self.classes.codes[rows[run.start] as usize], weight)
        };
        ClassTotals(class_runs(&self.classes.codes, rows).into_iter().map(total).collect())
    }

    fn may_gain(&self, totals: &ClassTotals) -> bool {
        totals.0.len() > 1
    }

    fn scope<'a>(&'a self, rows: &'a [u32], totals: &ClassTotals, limit: LeafLimit) -> Scope<'a, M> {
        Scope::new(&self.measure, self.data, rows, class_runs(&self.classes.codes, rows), totals.weight(), limit)
    }

    fn start_node(&self, scope: &Scope<M>, scratch: &mut Scratch) {
        scratch.local_classes.resize(self.classes.count, 0);
        for (local, run) in scope.runs.iter().enumerate() {
            scratch.local_classes[usize::from(self.classes.codes[scope.rows[run.start] as usize])] = local as u16;
        }
        scratch.histogram.start_node();
        scratch.on_left.resize(scope.totals.len(), 0);
    }

    #[inline]
    fn search(
        &self,
        scope: &Scope<M>,
        column: &Column,
        records: &[Record],
        scratch: &mut Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        let Scratch { local_classes, on_left, histogram, categories } = scratch;
        let (codes, local_classes) = (&self.classes.codes[..], &local_classes[..]);
        let local_class = |row: u32| usize::from(local_classes[usize::from(codes[row as usize])]);
        match &column.storage {
            Storage::Binned { position, values } => {
                histogram.fill(scope, *position)?;
                if column.categorical {
                    categories.read_histogram::<M>(histogram, values);
                } else {
                    histogram.search(scope, values, best);
                }
                histogram.clear();
            }
            Storage::Sorted(_) if column.categorical => categories.read_records(scope, records, local_class)?,
            Storage::Sorted(_) => sweep::search(scope, records, local_class, on_left, best),
        }
        if column.categorical {
            categories.search(scope, on_left, best);
        }
        Ok(())
    }

    fn goes_by_score(&self) -> bool {
        matches!(self.criterion, Criterion::Gini | Criterion::Entropy)
    }

    fn choose(&self, scope: &Scope<M>, candidates: Vec<Candidate>, ancestry: &Ancestry) -> Option<Choice<Self>> {
        let (candidate, history) = choose(scope, self.criterion, candidates, ancestry, self.root_observations)?;
        Some(Choice { gain: scope.gain(candidate.score), node_weight: scope.weight, candidate, history })
    }

    fn reaches(&self, decrease: f64, least: f64) -> bool {
        decrease + f64::EPSILON >= least
    }
}
