//! Growing a tree. Large nodes share their columns among the threads; below them, each thread takes whole subtrees.

use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::choice::{TrackRecord, choose};
use super::columns::{Record, Sample};
use super::criteria::{Entropy, Gini, Measure, WeightedGini};
use super::partition::{Directions, Part, to_split};
use super::search::{Candidate, Scope, Scratch, candidates, leaf};
use super::{Criterion, Node, Split, Tree};
use crate::error::{Result, ensure};
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::Encoder;
use crate::target::Examples;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Growth {
    pub criterion: Criterion,
    pub max_depth: Option<usize>,
    pub max_leaf_nodes: Option<usize>,
    pub min_samples_leaf: usize,
    pub min_samples_split: usize,
    pub min_impurity_decrease: f64,
}

/// The unpruned tree of the given rows.
pub fn grow(
    encoder: &Encoder,
    examples: &Examples,
    rows: Vec<u32>,
    growth: &Growth,
    context: &Context,
) -> Result<Tree> {
    let count = rows.len();
    let (sample, mut records) = Sample::new(encoder, examples, rows, context)?;
    let mut rows = memory::collect(0..count as u32)?;
    let root = Part { rows: &mut rows, records: records.iter_mut().map(Vec::as_mut_slice).collect() };
    let counts = sample.weights.is_empty() && count < 1 << 31;
    let grown = match (growth.criterion == Criterion::Gini, counts) {
        (true, true) => Grower::run(&Gini, &sample, growth, context, root),
        (true, false) => Grower::run(&WeightedGini, &sample, growth, context, root),
        (false, true) => Grower::run(&Entropy::counting(count)?, &sample, growth, context, root),
        (false, false) => Grower::run(&Entropy::weighing(), &sample, growth, context, root),
    }?;
    drop(records);
    let mut nodes = memory::filled(Node::default(), grown.iter().map(Vec::len).sum())?;
    grown.into_iter().flatten().for_each(|(id, node)| nodes[id as usize] = node);
    Tree::in_preorder(nodes, |_| false)
}

/// Finished nodes, each with its id.
type Grown = Vec<(u32, Node)>;

/// A node that may yet be split.
struct Open<'a> {
    id: u32,
    depth: usize,
    node: Node,
    part: Part<'a>,
    record: TrackRecord,
}

struct Plan {
    candidate: Candidate,
    split: Split,
    /// The fall in impurity times the node's share of all weight, as in scikit-learn.
    decrease: f64,
    record: TrackRecord,
}

#[derive(Default)]
struct Workspace {
    search: Scratch,
    directions: Directions,
    spare_rows: Vec<u32>,
    spare_records: Vec<Record>,
}

struct Grower<'a, M> {
    measure: &'a M,
    sample: &'a Sample<'a>,
    growth: &'a Growth,
    context: &'a Context<'a>,
    root_weight: f64,
    next_id: AtomicU32,
}

impl<'a, M: Measure> Grower<'a, M> {
    fn run(
        measure: &'a M,
        sample: &'a Sample,
        growth: &'a Growth,
        context: &'a Context,
        part: Part,
    ) -> Result<Vec<Grown>> {
        let root = Open { id: 0, depth: 0, node: leaf(sample, part.rows), part, record: TrackRecord::default() };
        let grower =
            Self { measure, sample, growth, context, root_weight: root.node.weight(), next_id: AtomicU32::new(1) };
        match growth.max_leaf_nodes {
            Some(leaves) => Ok(vec![grower.best_first(root, leaves)?]),
            None => grower.everything(root),
        }
    }

    fn everything(&self, root: Open) -> Result<Vec<Grown>> {
        let largest_task = root.part.rows.len() / (8 * self.context.threads());
        let (mut top, mut tasks, mut pending) = (Vec::new(), Vec::new(), vec![root]);
        let mut workspace = Workspace::default();
        while let Some(open) = pending.pop() {
            if open.part.rows.len() > largest_task && self.is_worth_sharing(&open) {
                self.expand(open, &mut workspace, true, &mut top, &mut pending)?;
            } else {
                memory::push(&mut tasks, open)?;
            }
        }
        drop(workspace);
        tasks.sort_by_key(|open| std::cmp::Reverse(open.part.rows.len()));
        let mut grown = memory::filled(Grown::new(), tasks.len())?;
        self.context.for_each_with(
            tasks.into_iter().zip(&mut grown),
            || Ok(Workspace::default()),
            |workspace, (open, grown)| {
                let mut pending = vec![open];
                while let Some(open) = pending.pop() {
                    self.expand(open, workspace, false, grown, &mut pending)?;
                }
                Ok(())
            },
        )?;
        grown.push(top);
        Ok(grown)
    }

    /// Always makes the split that lowers the impurity most; on a tie, that of the older node.
    fn best_first(&self, root: Open, leaves: usize) -> Result<Grown> {
        let mut workspace = Workspace::default();
        let (mut grown, mut waiting, mut queue, mut fresh) = (Vec::new(), Vec::new(), BinaryHeap::new(), vec![root]);
        for _ in 1..leaves {
            for open in std::mem::take(&mut fresh) {
                match self.plan(&open, &mut workspace, self.is_worth_sharing(&open))? {
                    Some(plan) => {
                        queue.push((plan.decrease.max(0.0).to_bits(), !waiting.len()));
                        memory::push(&mut waiting, Some((open, plan)))?;
                    }
                    None => self.close(open, &mut grown)?,
                }
            }
            let Some((open, plan)) = queue.pop().and_then(|(_, age)| waiting[!age].take()) else { break };
            let shared = self.is_worth_sharing(&open);
            fresh.extend(self.divide(open, plan, &mut workspace, shared, &mut grown)?);
        }
        let unsplit = waiting.into_iter().flatten().map(|(open, _)| open).chain(fresh);
        unsplit.into_iter().try_for_each(|open| self.close(open, &mut grown))?;
        Ok(grown)
    }

    fn is_worth_sharing(&self, open: &Open) -> bool {
        self.context.threads() > 1 && items_per_task(open.part.rows.len()) < self.sample.columns.len()
    }

    fn may_split(&self, node: &Node, depth: usize) -> bool {
        let least_rows = self.growth.min_samples_split.max(self.growth.min_samples_leaf.saturating_mul(2));
        node.totals.len() > 1
            && node.rows as usize >= least_rows
            && self.growth.max_depth.is_none_or(|most| depth < most)
    }

    fn close(&self, open: Open, grown: &mut Grown) -> Result<()> {
        self.context.advance(open.part.rows.len());
        memory::push(grown, (open.id, open.node))
    }

    fn expand<'p>(
        &self,
        open: Open<'p>,
        workspace: &mut Workspace,
        shared: bool,
        grown: &mut Grown,
        pending: &mut Vec<Open<'p>>,
    ) -> Result<()> {
        let Some(plan) = self.plan(&open, workspace, shared)? else { return self.close(open, grown) };
        let mut children = self.divide(open, plan, workspace, shared, grown)?;
        // Taking the smaller child first keeps the stack logarithmic.
        children.sort_by_key(|child| std::cmp::Reverse(child.part.rows.len()));
        pending.extend(children);
        Ok(())
    }

    fn plan(&self, open: &Open, workspace: &mut Workspace, shared: bool) -> Result<Option<Plan>> {
        if !self.may_split(&open.node, open.depth) {
            return Ok(None);
        }
        let Growth { criterion, min_samples_leaf, min_impurity_decrease, .. } = *self.growth;
        let scope = Scope::new(self.measure, self.sample, open.part.rows, &open.node, min_samples_leaf.max(1));
        let width = self.sample.columns.len();
        let search = |columns, scratch: &mut Scratch| {
            candidates(&scope, &open.part.records, columns, criterion, scratch, self.context)
        };
        let found = if shared {
            let shares = ranges(width, width.div_ceil(2 * self.context.threads()));
            self.context
                .map(shares, |columns| search(columns, &mut Scratch::default()))?
                .into_iter()
                .flatten()
                .collect()
        } else {
            search(0..width, &mut workspace.search)?
        };
        let Some((candidate, record)) = choose(&scope, criterion, found, &open.record) else { return Ok(None) };
        let decrease = scope.gain(candidate.score) * (open.node.weight() / self.root_weight);
        let is_enough = min_impurity_decrease == 0.0 || decrease + f64::EPSILON >= min_impurity_decrease;
        Ok(is_enough.then(|| Plan {
            split: to_split(self.sample, &candidate, scope.weight),
            candidate,
            decrease,
            record,
        }))
    }

    fn divide<'p>(
        &self,
        open: Open<'p>,
        plan: Plan,
        workspace: &mut Workspace,
        shared: bool,
        grown: &mut Grown,
    ) -> Result<[Open<'p>; 2]> {
        let Open { id, depth, mut node, mut part, .. } = open;
        let Workspace { directions, spare_rows, spare_records, .. } = workspace;
        directions.mark(self.sample, &part, &plan.candidate, &plan.split)?;
        let left_rows = directions.partition(part.rows, |row| *row, spare_rows)?;
        ensure!(left_rows > 0 && left_rows < part.rows.len(), "the table changed while the tree was growing");
        let (left, right) = (leaf(self.sample, &part.rows[..left_rows]), leaf(self.sample, &part.rows[left_rows..]));
        if self.may_split(&left, depth + 1) || self.may_split(&right, depth + 1) {
            let partition = |spare: &mut Vec<Record>, records: &mut &mut [Record]| {
                if records.len() > 1 << 16 {
                    self.context.check()?;
                }
                directions.partition(records, |record| record.row, spare).map(drop)
            };
            if shared {
                self.context.for_each_with(&mut part.records, || Ok(Vec::new()), partition)?;
            } else {
                part.records.iter_mut().try_for_each(|records| partition(spare_records, records))?;
            }
        }
        let first = self.next_id.fetch_add(2, Relaxed);
        ensure!(first < u32::MAX - 4096, "the tree has too many nodes");
        node.split = Some(Split { children: [first, first + 1], ..plan.split });
        memory::push(grown, (id, node))?;
        let [left_part, right_part] = part.split_at(left_rows);
        let child = |id, node, part| Open { id, depth: depth + 1, node, part, record: plan.record.clone() };
        Ok([child(first, left, left_part), child(first + 1, right, right_part)])
    }
}
