//! Finding the best split of each column in one node. On a tie, gaps go right, and the lowest threshold wins.

use std::ops::Range;

use super::binned::Histogram;
use super::categories::Categories;
use super::columns::{Record, Sample, Storage};
use super::criteria::{Measure, NODE_WEIGHT, float, side};
use super::{Criterion, Node, sorted};
use crate::error::Result;
use crate::numeric::{fsum, power_of_two};
use crate::runtime::Context;

/// The rows of one node. Its classes are numbered from 0, leaving out those that it does not have.
pub struct Scope<'a, M> {
    pub measure: &'a M,
    pub sample: &'a Sample<'a>,
    pub rows: &'a [u32],
    /// Where each class's rows are in `rows`.
    pub runs: Vec<Range<usize>>,
    pub totals: Vec<u64>,
    pub weight: u64,
    pub min_leaf: usize,
    /// The score of not splitting.
    pub unsplit: f64,
    /// More than rounding can add to a score.
    pub tolerance: f64,
    /// Two factors, since one may not reach from a tiny weight to fixed point.
    scale: [f64; 2],
}

/// Where each class's rows are among rows that ascend.
fn class_runs(sample: &Sample, rows: &[u32]) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while let Some(&first) = rows.get(start) {
        let end = start
            + rows[start..].partition_point(|&row| sample.classes[row as usize] == sample.classes[first as usize]);
        runs.push(start..end);
        start = end;
    }
    runs
}

/// The leaf that these rows would make.
pub fn leaf(sample: &Sample, rows: &[u32]) -> Node {
    let total = |run: Range<usize>| {
        let weight = if sample.weights.is_empty() {
            run.len() as f64
        } else {
            fsum(rows[run.clone()].iter().map(|&row| sample.weights[row as usize]))
        };
        (sample.classes[rows[run.start] as usize], weight)
    };
    Node { rows: rows.len() as u32, totals: class_runs(sample, rows).into_iter().map(total).collect(), split: None }
}

impl<'a, M: Measure> Scope<'a, M> {
    pub fn new(measure: &'a M, sample: &'a Sample<'a>, rows: &'a [u32], node: &Node, min_leaf: usize) -> Self {
        let shift = if M::WEIGHTED { libm::ilogb(NODE_WEIGHT) - libm::ilogb(node.weight()) } else { 0 };
        let scale = [shift / 2, shift - shift / 2].map(power_of_two);
        let runs = class_runs(sample, rows);
        let mut scope = Self {
            measure,
            sample,
            rows,
            runs,
            totals: Vec::new(),
            weight: 0,
            min_leaf,
            unsplit: 0.0,
            tolerance: 0.0,
            scale,
        };
        scope.totals =
            scope.runs.iter().map(|run| rows[run.clone()].iter().map(|&row| scope.weight_of(row)).sum()).collect();
        let whole = side(measure, scope.totals.iter().copied());
        (scope.weight, scope.unsplit) = (whole.1, measure.score(whole, Default::default()));
        scope.tolerance = float(scope.weight) * measure.unit() * 1e-6;
        scope
    }

    /// No row weighs less than 1, however light it is beside the others.
    #[inline(always)]
    pub fn weight_of(&self, row: u32) -> u64 {
        if !M::WEIGHTED {
            return 1;
        }
        let weight = self.sample.weights.get(row as usize).copied().unwrap_or(1.0);
        ((weight * self.scale[0] * self.scale[1]) as i64).max(1) as u64
    }

    #[inline(always)]
    pub fn allows(&self, left_rows: usize) -> bool {
        left_rows >= self.min_leaf && self.rows.len() - left_rows >= self.min_leaf
    }

    /// The fall in impurity from the node to its children.
    pub fn gain(&self, score: f64) -> f64 {
        (score - self.unsplit) / self.measure.unit() / float(self.weight)
    }
}

#[derive(Clone, Debug, Default)]
pub enum Cut {
    /// `missing_left` is absent where the node has no gaps in this column.
    Between { low: Record, high: Record, missing_left: Option<bool> },
    #[default]
    Present,
    /// The codes that go left, ascending, with a gap as [`super::columns::MISSING`].
    Among(Vec<u32>),
}

/// The best split of one column so far.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub column: usize,
    pub score: f64,
    pub cut: Cut,
    /// 0 until a split is found.
    pub left_weight: u64,
    /// For a numeric column, the node's least and greatest value.
    pub span: [Record; 2],
    /// For a categorical column, how many categories the node has.
    pub categories: usize,
}

impl Candidate {
    #[inline(always)]
    pub fn offer(&mut self, score: f64, left_weight: u64, cut: impl FnOnce() -> Cut) {
        if score > self.score {
            (self.score, self.left_weight, self.cut) = (score, left_weight, cut());
        }
    }
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    /// The node's number of each class.
    local_classes: Vec<u16>,
    on_left: Vec<u64>,
    histogram: Histogram,
    categories: Categories,
    unchecked_cells: usize,
}

/// The columns' best splits, as far as the criterion needs them.
pub fn candidates<M: Measure>(
    scope: &Scope<M>,
    records: &[&mut [Record]],
    columns: Range<usize>,
    criterion: Criterion,
    scratch: &mut Scratch,
    context: &Context,
) -> Result<Vec<Candidate>> {
    let Scratch { local_classes, on_left, histogram, categories, unchecked_cells } = scratch;
    local_classes.resize(scope.sample.class_count, 0);
    for (local, run) in scope.runs.iter().enumerate() {
        local_classes[usize::from(scope.sample.classes[scope.rows[run.start] as usize])] = local as u16;
    }
    let local_class = |row: u32| usize::from(local_classes[usize::from(scope.sample.classes[row as usize])]);
    histogram.start_node();
    on_left.resize(scope.totals.len(), 0);
    let only_the_best = matches!(criterion, Criterion::Gini | Criterion::Entropy);
    let mut found: Vec<Candidate> = Vec::new();
    for at in columns {
        *unchecked_cells += scope.rows.len();
        if *unchecked_cells > 1 << 15 {
            *unchecked_cells = 0;
            context.check()?;
        }
        let column = &scope.sample.columns[at];
        let floor = found.last().filter(|_| only_the_best).map_or(f64::NEG_INFINITY, |best| best.score);
        let mut best = Candidate { column: at, score: floor, ..Candidate::default() };
        match &column.storage {
            Storage::Binned { position, values } => {
                histogram.fill(scope, *position)?;
                if column.categorical {
                    categories.read_histogram::<M>(histogram, values);
                } else {
                    histogram.search(scope, values, &mut best);
                }
                histogram.clear();
            }
            Storage::Sorted(position) if column.categorical => {
                categories.read_records(scope, records[*position], local_class)?
            }
            Storage::Sorted(position) => sorted::search(scope, records[*position], local_class, on_left, &mut best),
        }
        if column.categorical {
            categories.search(scope, on_left, &mut best);
        }
        if best.left_weight > 0 {
            if only_the_best {
                found.clear();
            }
            found.push(best);
        }
    }
    Ok(found)
}
