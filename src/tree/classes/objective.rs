//! Classes as an objective of growth.

use std::ops::Range;

use super::categories::Categories;
use super::choice::choose;
use super::histogram::Histogram;
use super::measure::{DrawnGini, Entropy, Gini, Measure, WeightedGini, rest, side};
use super::scope::{ClassRuns, Scope};
use super::screen::Screen;
use super::sweep;
use super::totals::{ClassTotals, Criterion};
use crate::error::Result;
use crate::numeric::fsum;
use crate::runtime::Context;
use crate::simd::MOST_RANKED;
use crate::target::Classes;
use crate::tree::candidate::{Candidate, LeafLimit, float};
use crate::tree::chance::Chance;
use crate::tree::data::{Column, Sample, TreeData};
use crate::tree::growth::Growth;
use crate::tree::node_keys::NodeKeys;
use crate::tree::nodes::Tree;
use crate::tree::objective::{Cells, Choice, FEWEST_HISTOGRAM_ROWS, Objective};
use crate::tree::penalty::Ancestry;
use crate::tree::weights::RowWeights;

/// The unpruned tree of a sample.
pub fn grow(
    data: &TreeData,
    mut sample: Sample,
    criterion: Criterion,
    growth: &Growth,
    context: &Context,
) -> Result<Tree<ClassTotals>> {
    let (classes, draws) = (data.examples.target.classes()?, std::mem::take(&mut sample.draws));
    let (weights, runs) = (data.weights(&draws), ClassRuns::new(classes));
    let root_observations = data.observations_in(&sample.rows);
    macro_rules! grow_by {
        ($measure:expr) => {
            growth.grow(
                &ClassObjective { measure: $measure, criterion, data, weights, classes, runs, root_observations },
                data,
                sample,
                context,
            )
        };
    }
    let count = if draws.is_empty() { sample.rows.len() } else { weights.draws_of(&sample.rows) as usize };
    let counts = weights.given.is_empty() && count < 1 << 31;
    match (criterion == Criterion::Gini, counts, draws.is_empty()) {
        (true, true, true) => grow_by!(Gini),
        (true, true, false) => grow_by!(DrawnGini),
        (true, false, _) => grow_by!(WeightedGini),
        (false, true, true) => grow_by!(Entropy::<false, false>::counting(count)?),
        (false, true, false) => grow_by!(Entropy::<false, true>::counting(count)?),
        (false, false, _) => grow_by!(Entropy::weighing()),
    }
}

struct ClassObjective<'a, M> {
    measure: M,
    criterion: Criterion,
    data: &'a TreeData<'a>,
    weights: RowWeights<'a>,
    classes: &'a Classes,
    runs: ClassRuns<'a>,
    root_observations: f64,
}

#[derive(Default)]
struct Scratch {
    /// The node's number of each class.
    local_classes: Vec<u16>,
    on_left: Vec<u64>,
    histogram: Histogram,
    categories: Categories,
    screen: Screen,
}

impl<M: Measure> ClassObjective<'_, M> {
    fn screens(&self, scope: &Scope<M>, column: &Column) -> bool {
        M::DRAWN && self.criterion == Criterion::Gini && !column.categorical && Screen::suits(scope)
    }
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
        let total = |(class, run): (u16, Range<usize>)| {
            let weight = if M::WEIGHTED {
                fsum(rows[run.clone()].iter().map(|&row| self.weights.of(row)))
            } else if M::DRAWN {
                float(self.weights.draws_of(&rows[run.clone()]))
            } else {
                run.len() as f64
            };
            (class, weight)
        };
        ClassTotals(self.runs.of(rows).map(total).collect())
    }

    /// Draws subtract exactly, so only the smaller child's are added up.
    fn outputs(&self, parent: &ClassTotals, [left, right]: [&[u32]; 2]) -> [ClassTotals; 2] {
        if !M::DRAWN {
            return [self.output(left), self.output(right)];
        }
        let smaller = self.output(if left.len() < right.len() { left } else { right });
        let rest = parent.0.iter().map(|&(class, total)| (class, total - smaller.of(class)));
        let larger = ClassTotals(rest.filter(|&(_, total)| total > 0.0).collect());
        if left.len() < right.len() { [smaller, larger] } else { [larger, smaller] }
    }

    fn may_gain(&self, totals: &ClassTotals) -> bool {
        totals.0.len() > 1
    }

    fn scope<'a>(&'a self, rows: &'a [u32], totals: &ClassTotals, limit: LeafLimit) -> Result<Scope<'a, M>> {
        Scope::new(
            &self.measure,
            (self.data, self.weights),
            rows,
            self.runs.of(rows).map(|(_, run)| run).collect(),
            totals,
            limit,
        )
    }

    fn start_node(&self, scope: &Scope<M>, scratch: &mut Scratch) {
        scratch.local_classes.resize(self.classes.count, 0);
        for (local, run) in scope.runs.iter().enumerate() {
            scratch.local_classes[usize::from(self.classes.codes[scope.rows[run.start] as usize])] = local as u16;
        }
        scratch.histogram.start_node();
        scratch.screen.start_node();
        scratch.on_left.resize(scope.totals.len(), 0);
    }

    #[inline]
    fn search(
        &self,
        scope: &Scope<M>,
        column: &Column,
        cells: Cells,
        scratch: &mut Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        let Scratch { local_classes, on_left, histogram, categories, .. } = scratch;
        let (codes, local_classes) = (&self.classes.codes[..], &local_classes[..]);
        let local_class = |row: u32| usize::from(local_classes[usize::from(codes[row as usize])]);
        match cells {
            Cells::Binned { position, values } => {
                histogram.fill(scope, position)?;
                if column.categorical {
                    categories.read_histogram::<M>(histogram, values);
                } else {
                    histogram.search(scope, values, best);
                }
                histogram.clear();
            }
            Cells::Sorted(records) if column.categorical => categories.read_records(scope, records, local_class)?,
            Cells::Sorted(records) => sweep::search(scope, records, local_class, on_left, best),
        }
        if column.categorical {
            categories.search(scope, on_left, best);
        }
        Ok(())
    }

    fn fewest_histogram_rows(&self, scope: &Scope<M>, column: &Column) -> usize {
        if self.screens(scope, column) { MOST_RANKED + 1 } else { FEWEST_HISTOGRAM_ROWS }
    }

    fn search_unsorted(
        &self,
        scope: &Scope<M>,
        column: &Column,
        keys: &mut NodeKeys,
        scratch: &mut Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        if self.screens(scope, column) && !keys.span.has_gaps {
            scratch.screen.search(scope, keys, best)
        } else {
            self.search(scope, column, Cells::Sorted(keys.sorted(scope.rows)?), scratch, best)
        }
    }

    fn score_sides(&self, scope: &Scope<M>, goes_left: &[u8], scratch: &mut Scratch) -> Option<(f64, u64)> {
        if !scope.limit.allows(goes_left.iter().map(|&left| u32::from(left)).sum::<u32>() as usize) {
            return None;
        }
        for (on_left, run) in scratch.on_left.iter_mut().zip(&scope.runs) {
            *on_left = scope.left_weight(run.clone(), goes_left);
        }
        let left = side(&self.measure, scratch.on_left.iter().copied());
        Some((self.measure.score(left, rest(&self.measure, &scope.totals, &scratch.on_left)), left.1))
    }

    /// Small whole weights give Gini's scores without rounding.
    fn is_perfect(&self, scope: &Scope<M>, score: f64) -> bool {
        M::DRAWN && self.criterion == Criterion::Gini && scope.rows.len() <= MOST_RANKED && score == float(scope.weight)
    }

    fn chance(&self, scope: &Scope<M>) -> Chance {
        let (weight, unsplit) = (float(scope.weight), scope.unsplit);
        let (perfect, variance, classes) = if self.criterion == Criterion::Gini {
            (weight, weight - unsplit, weight / unsplit)
        } else {
            // Twice the gain in nats follows χ², with a degree of freedom for each class but one.
            let classes = scope.totals.len() as f64;
            (0.0, (classes - 1.0) * std::f64::consts::LOG2_E / 2.0 * self.measure.unit() * weight, classes)
        };
        Chance { unsplit, perfect, rows: scope.effective_rows(), variance, dimensions: (classes - 1.0).max(1.0) }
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
