//! A tree's walks, one for each of its outputs, which do not depend on the rows.

use std::borrow::Cow;
use std::ops::Range;

use super::paths::Paths;
use crate::error::Result;
use crate::numeric::{gauss_legendre, unit_for};
use crate::runtime::{Context, memory, ranges};
use crate::simd::shapley::{PASS_POINTS, Points, Step};
use crate::tree::nodes::Shape;

/// What a node adds to one output of every row that comes to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub node: u32,
    pub output: u32,
    pub value: f64,
}

/// One of the trees whose mean is explained.
#[derive(Clone)]
pub struct Summand<'a> {
    pub shape: Cow<'a, Shape>,
    /// The weight of each leaf, in preorder. A split's cover is the sum of its leaves'.
    pub covers: Vec<f64>,
    /// In any order. An output is the sum of its terms on a row's path, so it is enough to give the leaves some.
    pub terms: Vec<Term>,
}

/// One output of a tree. Its walk takes each branch on which the output is constant for a leaf, so a class costs only
/// the part of the tree where it occurs.
pub(super) struct Walk {
    pub output: usize,
    pub baseline: f64,
    pub steps: Range<usize>,
    /// Its part of [`Plan::columns`].
    pub columns: Range<usize>,
}

pub struct Plan<'a> {
    pub(super) paths: Paths<'a>,
    pub(super) passes: Vec<Points>,
    pub(super) walks: Vec<Walk>,
    pub(super) steps: Vec<Step>,
    /// For each walk, the columns that it splits on.
    pub(super) columns: Vec<u32>,
    /// The outputs were multiplied by this power of two, so that their differences cannot overflow.
    pub(super) unit: f64,
}

impl<'a> Plan<'a> {
    pub fn new(Summand { shape, covers, terms }: Summand<'a>, width: usize, context: &Context) -> Result<Self> {
        let unit = unit_for(terms.iter().fold(0.0, |peak, term| term.value.abs().max(peak)));
        let (paths, terms) = (Paths::new(shape, &covers, width)?, by_output(terms)?);
        let passes = passes(paths.distinct_columns.div_ceil(2), context)?;
        let mut writer = StepWriter { paths: &paths, path: memory::with_capacity(paths.depth + 1)?, steps: Vec::new() };
        let (mut walks, mut columns, mut last_walks) = (Vec::new(), Vec::new(), memory::zeroed::<u32>(width)?);
        for (number, terms) in (1..).zip(terms.chunk_by(|a, b| a.output == b.output)) {
            context.check()?;
            let (first_step, first_column) = (writer.steps.len(), columns.len());
            let baseline = writer.add_walk(terms, unit)?;
            for step in &writer.steps[first_step..] {
                let column = paths.edges[step.child() as usize].column;
                if std::mem::replace(&mut last_walks[column as usize], number) != number {
                    memory::push(&mut columns, column)?;
                }
            }
            let (steps, columns) = (first_step..writer.steps.len(), first_column..columns.len());
            memory::push(&mut walks, Walk { output: terms[0].output as usize, baseline, steps, columns })?;
        }
        Ok(Self { steps: writer.steps, paths, passes, walks, columns, unit })
    }
}

/// A node on the way to a term.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    /// Of the terms from the root to here.
    sum: f64,
    /// Of the left and the right branch, as far as they were walked.
    means: [f64; 2],
    varies: [bool; 2],
}

impl Visit {
    fn new(node: u32, sum: f64) -> Self {
        Self { node, sum, means: [sum; 2], varies: [false; 2] }
    }
}

/// Goes from term to term, and writes down its way.
struct StepWriter<'a> {
    paths: &'a Paths<'a>,
    /// It starts with the root during a walk.
    path: Vec<Visit>,
    steps: Vec<Step>,
}

impl StepWriter<'_> {
    /// Adds the steps for one output's terms, which are in preorder, and returns its mean.
    fn add_walk(&mut self, terms: &[Term], unit: f64) -> Result<f64> {
        let Paths { edges, ends, depth, .. } = self.paths;
        // Two for each split above a term.
        memory::reserve(&mut self.steps, edges.len().min(terms.len().saturating_mul(2 * depth)))?;
        self.path.push(Visit::new(0, 0.0));
        for term in terms {
            while self.path.last().is_some_and(|visit| ends[visit.node as usize] <= term.node) {
                self.leave();
            }
            let Visit { mut node, sum, .. } = self.path[self.path.len() - 1];
            while node != term.node {
                let (left, right) = (node + 1, ends[node as usize + 1]);
                node = std::hint::select_unpredictable(term.node < right, left, right);
                self.steps.push(Step::Descend(node));
                self.path.push(Visit::new(node, sum));
            }
            let last = self.path.len() - 1;
            self.path[last] = Visit::new(node, sum + term.value * unit);
        }
        while self.path.len() > 1 {
            self.leave();
        }
        Ok(self.leave())
    }

    /// Joins the last node's branches, and returns their mean.
    #[inline(always)]
    fn leave(&mut self) -> f64 {
        let Visit { node, means, varies, .. } = self.path.pop().expect("the root is left last");
        let is_constant = varies == [false; 2] && means[0] == means[1];
        let mean = if is_constant {
            self.steps.pop_if(|step| *step == Step::Descend(node));
            means[0]
        } else {
            let children = [node + 1, self.paths.edges[node as usize + 1].sibling];
            self.steps.push(match usize::from(varies[0]) + usize::from(varies[1]) {
                0 => Step::JoinLeaves(children[0], means),
                1 => Step::JoinLeaf(children[usize::from(varies[1])], means[usize::from(varies[0])]),
                _ => Step::JoinSplits(children[0]),
            });
            let [left, right] = children.map(|child| self.paths.edges[child as usize].share);
            left * means[0] + right * means[1]
        };
        if let Some(parent) = self.path.last_mut() {
            let side = usize::from(node != parent.node + 1);
            (parent.means[side], parent.varies[side]) = (mean, !is_constant);
        }
        mean
    }
}

/// The quadrature's points, divided evenly among as few passes as hold them.
fn passes(count: usize, context: &Context) -> Result<Vec<Points>> {
    let step = count.div_ceil(count.div_ceil(PASS_POINTS).max(1)).max(1);
    memory::try_collect(ranges(count, step).map(|part| {
        context.check()?;
        let mut points = Points { places: [1.0; PASS_POINTS], weights: [0.0; PASS_POINTS], count: part.len() };
        for (at, point) in part.enumerate() {
            (points.places[at], points.weights[at]) = gauss_legendre(point, count);
        }
        Ok(points)
    }))
}

/// Sorts terms by output, and then by node. A counting sort does most of it, since they mostly come in preorder.
fn by_output(terms: Vec<Term>) -> Result<Vec<Term>> {
    let key = |term: &Term| (term.output, term.node);
    if terms.is_sorted_by_key(key) {
        return Ok(terms);
    }
    let outputs = terms.iter().map(|term| term.output as usize + 1).max().unwrap_or(0);
    let mut starts = memory::zeroed::<usize>(outputs + 1)?;
    terms.iter().for_each(|term| starts[term.output as usize + 1] += 1);
    (0..outputs).for_each(|output| starts[output + 1] += starts[output]);
    let mut sorted = memory::filled(terms[0], terms.len())?;
    for term in terms {
        let next = &mut starts[term.output as usize];
        sorted[*next] = term;
        *next += 1;
    }
    if !sorted.is_sorted_by_key(key) {
        sorted.sort_by_key(key);
    }
    Ok(sorted)
}
