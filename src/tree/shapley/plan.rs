//! All the work on a tree that does not depend on the rows.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::Result;
use crate::numeric::{Shift, gauss_legendre, unit_for};
use crate::runtime::{Context, memory, ranges};
use crate::simd::shapley::{Edge, PASS_POINTS, Points, Step};
use crate::tree::nodes::Shape;

/// The heaviest leaf's cover gets this exponent, the largest at which the sum of 2³² leaves is in range.
const COVER_EXPONENT: i32 = 990;

/// What a node adds to one output of every row that comes to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub node: u32,
    pub output: u32,
    pub value: f64,
}

/// One of the trees whose mean is explained.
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
    pub(super) shape: Cow<'a, Shape>,
    /// One a node. The root's is unused.
    pub(super) edges: Vec<Edge>,
    /// For each split, the nearest node on its path whose edge tests the same column, or else the root.
    pub(super) earlier: Vec<u32>,
    pub(super) depth: usize,
    pub(super) passes: Vec<Points>,
    pub(super) walks: Vec<Walk>,
    pub(super) steps: Vec<Step>,
    /// For each walk, the columns that it splits on.
    pub(super) columns: Vec<u32>,
    /// The outputs were multiplied by this power of two, so that their differences cannot overflow.
    pub(super) unit: f64,
}

/// A finished branch of a walk.
#[derive(Clone, Copy)]
struct Branch {
    mean: f64,
    is_constant: bool,
}

/// A split of a walk whose branches are not both finished.
struct OpenSplit {
    node: usize,
    /// Of the terms on its path.
    sum: f64,
    left: Option<Branch>,
}

impl<'a> Plan<'a> {
    pub fn new(Summand { shape, covers, mut terms }: Summand<'a>, width: usize, context: &Context) -> Result<Self> {
        debug_assert_eq!(covers.len(), shape.leaf_count());
        let unit = unit_for(terms.iter().fold(0.0, |peak, term| term.value.abs().max(peak)));
        let (mut edges, ends) = edges_and_ends(&shape, &covers)?;
        let (earlier, depth, distinct_columns) = link_columns(&shape, &mut edges, width)?;
        let passes = passes(distinct_columns.div_ceil(2), context)?;
        let (walks, steps, columns) = (Vec::new(), memory::with_capacity(edges.len())?, Vec::new());
        let mut plan = Self { shape, edges, earlier, depth, passes, walks, steps, columns, unit };

        terms = by_output(terms)?;
        let mut last_walks = memory::zeroed::<u32>(width)?;
        for (number, terms) in (1..).zip(terms.chunk_by(|a, b| a.output == b.output)) {
            context.check()?;
            let (first_step, first_column) = (plan.steps.len(), plan.columns.len());
            let baseline = plan.add_steps(terms, &ends)?;
            for step in &plan.steps[first_step..] {
                let column = plan.edges[step.child() as usize].column;
                if std::mem::replace(&mut last_walks[column as usize], number) != number {
                    memory::push(&mut plan.columns, column)?;
                }
            }
            let (steps, columns) = (first_step..plan.steps.len(), first_column..plan.columns.len());
            memory::push(&mut plan.walks, Walk { output: terms[0].output as usize, baseline, steps, columns })?;
        }
        Ok(plan)
    }

    /// Adds the steps for one output's terms, which are in preorder, and returns its mean.
    fn add_steps(&mut self, terms: &[Term], ends: &[u32]) -> Result<f64> {
        let (mut terms, mut open) = (terms.iter().peekable(), Vec::new());
        let (mut node, mut sum) = (0, 0.0);
        loop {
            while let Some(term) = terms.next_if(|term| term.node as usize == node) {
                sum += term.value * self.unit;
            }
            if terms.peek().is_some_and(|term| term.node < ends[node]) {
                if node > 0 {
                    memory::push(&mut self.steps, Step::Descend(node as u32))?;
                }
                memory::push(&mut open, OpenSplit { node, sum, left: None })?;
                node += 1;
                continue;
            }
            let mut branch = Branch { mean: sum, is_constant: true };
            while let Some(OpenSplit { node, left: Some(left), .. }) = open.pop_if(|split| split.left.is_some()) {
                branch = self.join(node, left, branch)?;
            }
            let Some(split) = open.last_mut() else { return Ok(branch.mean) };
            split.left = Some(branch);
            (node, sum) = (ends[split.node + 1] as usize, split.sum);
        }
    }

    fn join(&mut self, node: usize, left: Branch, right: Branch) -> Result<Branch> {
        let (left_child, left_edge) = (node as u32 + 1, self.edges[node + 1]);
        let step = match (left.is_constant, right.is_constant) {
            (true, true) if left.mean == right.mean => {
                self.steps.pop_if(|step| *step == Step::Descend(node as u32));
                return Ok(left);
            }
            (true, true) => Step::JoinLeaves(left_child, [left.mean, right.mean]),
            (false, true) => Step::JoinLeaf(left_child, right.mean),
            (true, false) => Step::JoinLeaf(left_edge.sibling, left.mean),
            (false, false) => Step::JoinSplits(left_child),
        };
        memory::push(&mut self.steps, step)?;
        let mean = left_edge.share * left.mean + self.edges[left_edge.sibling as usize].share * right.mean;
        Ok(Branch { mean, is_constant: false })
    }
}

/// The edges without their earlier shares, and for each node the first that follows its branch.
fn edges_and_ends(shape: &Shape, leaf_covers: &[f64]) -> Result<(Vec<Edge>, Vec<u32>)> {
    let count = shape.nodes().len();
    let (mut edges, mut ends) = (memory::filled(Edge::default(), count)?, memory::zeroed::<u32>(count)?);
    let shift = Shift::to_exponent(leaf_covers.iter().copied().fold(0.0, f64::max), COVER_EXPONENT);
    let mut leaf_covers = leaf_covers.iter().map(|&cover| shift.apply(cover).max(0.0_f64.next_up()));
    let mut covers = memory::zeroed::<f64>(count)?;
    for (at, node) in shape.nodes().iter().enumerate().rev() {
        let Some(split) = &node.split else {
            (covers[at], ends[at]) = (leaf_covers.next_back().expect("each leaf has a cover"), at as u32 + 1);
            continue;
        };
        let [left, right] = split.children.map(|child| child as usize);
        (covers[at], ends[at]) = (covers[left] + covers[right], ends[right]);
        for (child, sibling) in [(left, right as u32), (right, left as u32)] {
            edges[child] =
                Edge { share: covers[child] / covers[at], earlier_share: 1.0, column: split.column, sibling };
        }
    }
    Ok((edges, ends))
}

/// Fills in the earlier shares. Returns [`Plan::earlier`], the depth, and the most distinct columns on a path.
fn link_columns(shape: &Shape, edges: &mut [Edge], width: usize) -> Result<(Vec<u32>, usize, usize)> {
    let mut earlier = memory::zeroed::<u32>(edges.len())?;
    // For each column, the last node of the current path whose edge tests it.
    let mut latest = memory::zeroed::<u32>(width)?;
    // The path's splits, each with the distinct columns down to it.
    let mut path = Vec::new();
    let (mut depth, mut most_distinct) = (0, 0);
    for (at, node) in shape.nodes().iter().enumerate() {
        while let Some((parent, _)) = path.last().copied() {
            let Edge { column, sibling, .. } = edges[parent + 1];
            if at == parent + 1 || at == sibling as usize {
                latest[column as usize] = at as u32;
                break;
            }
            latest[column as usize] = earlier[parent];
            path.pop();
        }
        let Some(split) = &node.split else { continue };
        earlier[at] = latest[split.column as usize];
        if earlier[at] > 0 {
            let Edge { share, earlier_share, .. } = edges[earlier[at] as usize];
            split.children.iter().for_each(|&child| edges[child as usize].earlier_share = earlier_share * share);
        }
        let distinct = path.last().map_or(0, |&(_, distinct)| distinct) + usize::from(earlier[at] == 0);
        memory::push(&mut path, (at, distinct))?;
        (depth, most_distinct) = (depth.max(path.len()), most_distinct.max(distinct));
    }
    Ok((earlier, depth, most_distinct))
}

/// The quadrature's points, divided evenly among as few passes as hold them.
fn passes(count: usize, context: &Context) -> Result<Vec<Points>> {
    let step = count.div_ceil(count.div_ceil(PASS_POINTS).max(1)).max(1);
    memory::try_collect(ranges(count, step).map(|part| {
        context.check()?;
        let mut points = Points { places: [0.0; PASS_POINTS], weights: [0.0; PASS_POINTS], count: part.len() };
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
