//! Holding a forest's trees, and giving each back as a [`Shape`].

use std::ops::Range;

use super::fork::{Fork, THRESHOLDS, run_operand};
use crate::error::{Result, ensure};
use crate::runtime::{Context, memory};
use crate::simd::advise_huge_pages;
use crate::table::Schema;
use crate::tree::nodes::{Node, Shape, Split, Test, Tree};

/// Later trees may be this many times as large as the one that room is made for.
const ROOM_PER_NODE: usize = 2;

/// All trees' forks in one array, so that one row can walk down many trees at once.
pub struct FlatTrees {
    pub(super) forks: Vec<Fork>,
    /// Trees may lie in any order.
    pub(super) roots: Vec<Root>,
    /// The codes of the sets that no mask holds.
    pub(super) lists: Vec<u32>,
    /// The costliest test of any fork.
    pub(super) tests: u8,
    /// The columns of categories, and those that are never read. Ascending.
    pub(super) other_than_numbers: Vec<usize>,
    /// For each column, whether any tree splits on it.
    is_split_on: Vec<bool>,
    /// How many numbers a leaf gives. A single one is its fork's operand.
    output_count: usize,
    /// With more, runs of the outputs that are not 0. It starts with a 1 for each output, which pure leaves share.
    shares: Vec<(u16, f64)>,
    /// Each tree's in preorder.
    leaf_weights: Vec<f64>,
    /// How many trees are still to come.
    awaited: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Root {
    pub fork: u32,
    first_leaf: u32,
    leaves: u32,
    /// The mean depth of the training weight.
    pub usual_depth: u32,
}

/// Where a walk ends.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    pub(super) trees: &'a FlatTrees,
    pub(super) fork: Fork,
}

impl<'a> Leaf<'a> {
    /// Its place among the nodes of its `tree`, which follows from that tree alone.
    #[inline(always)]
    pub fn place_in(self, tree: usize) -> usize {
        (self.fork.left - self.trees.roots[tree].fork) as usize
    }

    /// Its number in its tree's preorder, from [`FlatTrees::preorder_numbers`].
    #[inline(always)]
    pub fn number(self, numbers: &[u32]) -> u32 {
        numbers[self.fork.left as usize]
    }

    /// The output, where a leaf has only one.
    #[inline(always)]
    pub fn value(self) -> f64 {
        f64::from_bits(self.fork.operand)
    }

    /// The outputs that are not 0, where a leaf has several.
    #[inline(always)]
    pub fn shares(self) -> &'a [(u16, f64)] {
        self.fork.run(&self.trees.shares)
    }

    /// Either of those.
    pub fn outputs(self) -> impl Iterator<Item = (u16, f64)> + Clone + 'a {
        let is_single = self.trees.output_count == 1;
        let shares = if is_single { &[] } else { self.shares() };
        is_single.then_some((0, self.value())).into_iter().chain(shares.iter().copied())
    }
}

/// One tree of a forest. Its nodes do not count rows, and only a leaf has an output, beside the weight in it.
pub type Member<'a> = Tree<Option<(Leaf<'a>, f64)>>;

impl FlatTrees {
    pub fn new(schema: &Schema, output_count: usize) -> Self {
        let is_other = |column: &usize| !schema.fields[*column].kind.is_numeric();
        Self {
            forks: Vec::new(),
            roots: Vec::new(),
            lists: Vec::new(),
            tests: THRESHOLDS,
            other_than_numbers: (0..schema.width()).filter(is_other).collect(),
            is_split_on: vec![false; schema.width()],
            output_count,
            shares: (0..output_count).map(|output| (output as u16, 1.0)).collect(),
            leaf_weights: Vec::new(),
            awaited: 0,
        }
    }

    pub fn tree_count(&self) -> usize {
        self.roots.len()
    }

    pub fn leaf_count(&self) -> usize {
        self.leaf_weights.len()
    }

    pub fn node_count(&self, tree: usize) -> usize {
        2 * self.roots[tree].leaves as usize - 1
    }

    pub fn output_count(&self) -> usize {
        self.output_count
    }

    pub fn width(&self) -> usize {
        self.is_split_on.len()
    }

    pub fn columns_split_on(&self) -> impl Iterator<Item = usize> {
        (0..self.width()).filter(|&column| self.is_split_on[column])
    }

    /// Adds the tree at `position`. All before it must be added too, sooner or later. `leaf_at` gives each leaf's
    /// weight, in preorder, and those of its outputs that are not 0.
    pub fn insert<Outputs: Iterator<Item = (u16, f64)>>(
        &mut self,
        position: usize,
        shape: &Shape,
        mut leaf_at: impl FnMut(usize) -> (f64, Outputs),
    ) -> Result<()> {
        let (nodes, root) = (shape.nodes(), self.forks.len());
        ensure!(root + nodes.len() <= u32::MAX as usize, "the forest has too many nodes");
        self.make_room(nodes.len())?;
        self.awaited = self.awaited.saturating_sub(1);
        self.forks.resize(root + nodes.len(), bytemuck::Zeroable::zeroed());
        let first_leaf = self.leaf_weights.len() as u32;
        // The weight in each node, and a leaf's output.
        let mut contents = memory::zeroed::<(f64, u64)>(nodes.len())?;
        for leaf in shape.leaves() {
            let (weight, outputs) = leaf_at(leaf);
            self.leaf_weights.push(weight);
            contents[leaf] = (weight, self.operand_of(outputs)?);
        }
        let mut all_steps = 0.0;
        for (at, node) in nodes.iter().enumerate().rev() {
            if let Some([left, right]) = node.children() {
                contents[at].0 = contents[left].0 + contents[right].0;
                all_steps += contents[at].0;
            }
        }
        // Pairs of children are laid out depth first, the heavier child's next, so that most steps stay in a cache line.
        let (mut pending, mut next_pair) = (vec![(0, root)], root + 1);
        while let Some((at, place)) = pending.pop() {
            let Some(split) = &nodes[at].split else {
                self.forks[place] = Fork::leaf(contents[at].1, place as u32);
                continue;
            };
            self.forks[place] = self.fork_of(split, next_pair as u32)?;
            let [left, right] = [0, 1].map(|side| (split.children[side] as usize, next_pair + side));
            memory::reserve(&mut pending, 2)?;
            pending.extend(if contents[left.0].0 < contents[right.0].0 { [left, right] } else { [right, left] });
            next_pair += 2;
        }
        ensure!(self.lists.len().max(self.shares.len()) <= u32::MAX as usize, "the forest has too many nodes");
        let absent = (position + 1).saturating_sub(self.roots.len());
        memory::reserve(&mut self.roots, absent)?;
        self.roots.extend(std::iter::repeat_n(Root::default(), absent));
        self.roots[position] = Root {
            fork: root as u32,
            first_leaf,
            leaves: shape.leaf_count() as u32,
            usual_depth: (all_steps / contents[0].0) as u32,
        };
        Ok(())
    }

    /// For all awaited trees at once, since growing would leave copies behind. What stays untouched costs nothing.
    fn make_room(&mut self, nodes: usize) -> Result<()> {
        fn grows<T>(items: &mut Vec<T>, needed: usize, trees: usize) -> Result<bool> {
            let is_full = items.capacity() - items.len() < needed;
            if is_full && memory::reserve(items, needed.saturating_mul(ROOM_PER_NODE * trees)).is_err() {
                memory::reserve(items, needed)?;
            }
            Ok(is_full)
        }
        grows(&mut self.leaf_weights, nodes.div_ceil(2), self.awaited.max(1))?;
        if grows(&mut self.forks, nodes, self.awaited.max(1))? {
            advise_huge_pages(&mut self.forks);
        }
        Ok(())
    }

    fn fork_of(&mut self, split: &Split, left: u32) -> Result<Fork> {
        let is_category = self.other_than_numbers.binary_search(&(split.column as usize)).is_ok();
        let fork = Fork::split((split.column, is_category), (&split.test, split.missing_left), left, self.lists.len());
        self.tests = self.tests.max(fork.tests());
        self.is_split_on[split.column as usize] = true;
        if let Test::Among(codes) = &split.test
            && Fork::needs_list(codes)
        {
            memory::reserve(&mut self.lists, codes.len())?;
            self.lists.extend(codes);
        }
        Ok(fork)
    }

    fn operand_of(&mut self, mut outputs: impl Iterator<Item = (u16, f64)>) -> Result<u64> {
        if self.output_count == 1 {
            return Ok(outputs.next().map_or(0.0, |(_, value)| value).to_bits());
        }
        let start = self.shares.len();
        outputs.try_for_each(|share| memory::push(&mut self.shares, share))?;
        if let [(output, 1.0)] = self.shares[start..] {
            self.shares.truncate(start);
            return Ok(run_operand(output.into(), 1));
        }
        Ok(run_operand(start, self.shares.len() - start))
    }

    /// Announces the trees that will be added.
    pub fn expect_trees(&mut self, trees: usize) {
        self.awaited = trees;
    }

    /// Where the nodes of all trees are known ahead, makes room for just those.
    pub fn reserve_nodes(&mut self, nodes: usize) -> Result<()> {
        debug_assert!(self.forks.is_empty());
        self.forks = memory::with_capacity(nodes)?;
        Ok(())
    }

    /// Changes the leaves of some trees, where each has one value.
    pub fn map_values(&mut self, positions: Range<usize>, map: impl Fn(f64) -> f64) {
        for tree in positions {
            let (root, nodes) = (self.roots[tree].fork as usize, self.node_count(tree));
            for leaf in self.forks[root..root + nodes].iter_mut().filter(|fork| fork.is_leaf()) {
                leaf.operand = map(f64::from_bits(leaf.operand)).to_bits();
            }
        }
    }

    /// The least and the greatest value, where each leaf has one.
    pub fn value_range(&self) -> [f64; 2] {
        let values = self.forks.iter().filter(|fork| fork.is_leaf()).map(|&fork| Leaf { trees: self, fork }.value());
        values.fold([f64::MAX, f64::MIN], |[least, greatest], value| [least.min(value), greatest.max(value)])
    }

    /// Gives back the room that was kept for more trees.
    pub fn settle(&mut self) {
        self.forks.shrink_to_fit();
        self.lists.shrink_to_fit();
        self.shares.shrink_to_fit();
        self.leaf_weights.shrink_to_fit();
    }

    /// A number for each fork that does not depend on how the forks are laid out.
    pub fn preorder_numbers(&self, context: &Context) -> Result<Vec<u32>> {
        let mut numbers = memory::zeroed(self.forks.len())?;
        for root in &self.roots {
            context.check()?;
            let (mut pending, mut next) = (vec![root.fork], 0);
            while let Some(place) = pending.pop() {
                numbers[place as usize] = next;
                next += 1;
                let fork = self.forks[place as usize];
                if !fork.is_leaf() {
                    memory::reserve(&mut pending, 2)?;
                    pending.extend([fork.left + 1, fork.left]);
                }
            }
        }
        Ok(numbers)
    }

    pub fn member(&self, position: usize) -> Result<Member<'_>> {
        let Root { fork: root, first_leaf, .. } = self.roots[position];
        let mut weights = self.leaf_weights[first_leaf as usize..].iter();
        Tree::in_preorder(self.node_count(position), |at| {
            let fork = self.forks[root as usize + at];
            if fork.is_leaf() {
                return (Node::default(), weights.next().map(|&weight| (Leaf { trees: self, fork }, weight)));
            }
            let ((test, missing_left), left) = (fork.test(&self.lists), fork.left - root);
            let split = Split { column: fork.column(), test, missing_left, children: [left, left + 1] };
            (Node { rows: 0, split: Some(split) }, None)
        })
    }
}
