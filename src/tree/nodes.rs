//! A tree's logical content: each node's condition, and beside it what the objective says of the node's rows.

use crate::error::{Result, ensure, invalid};
use crate::runtime::memory;
use crate::table::{Kind, Schema};

/// What sends a value to the left.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    AtMost(f64),
    /// Any value at all.
    Present,
    /// Ascending codes. Every other category, unseen ones included, goes right.
    Among(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub column: u32,
    pub test: Test,
    pub missing_left: bool,
    pub children: [u32; 2],
}

impl Split {
    pub fn goes_left(&self, value: f64) -> bool {
        match &self.test {
            _ if value.is_nan() => self.missing_left,
            Test::AtMost(threshold) => value <= *threshold,
            Test::Present => true,
            Test::Among(codes) => value >= 0.0 && codes.binary_search(&(value as u32)).is_ok(),
        }
    }

    /// For the split of node `at`, in a tree from outside.
    fn check(&self, at: usize, schema: &Schema) -> Result<()> {
        let column = self.column as usize;
        let field = schema.fields.get(column).ok_or_else(|| invalid!("node {at} splits on no column"))?;
        ensure!(self.suits(&field.kind), "the test of node {at} does not suit {}", schema.label(column));
        Ok(())
    }

    fn suits(&self, kind: &Kind) -> bool {
        match (&self.test, kind) {
            (Test::AtMost(threshold), _) => kind.is_numeric() && threshold.is_finite(),
            (Test::Present, _) => (kind.is_numeric() || matches!(kind, Kind::Category(_))) && !self.missing_left,
            (Test::Among(codes), Kind::Category(known)) => {
                codes.is_sorted_by(|a, b| a < b) && codes.iter().all(|&code| (code as usize) < known.categories().len())
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// The training rows that came here.
    pub rows: u32,
    pub split: Option<Split>,
}

impl Node {
    pub fn children(&self) -> Option<[usize; 2]> {
        self.split.as_ref().map(|split| split.children.map(|child| child as usize))
    }
}

/// Nodes in preorder: the root is first, and a left child follows its parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    nodes: Vec<Node>,
}

impl Shape {
    /// A tree from outside, whose nodes come in preorder until it is complete. This links them.
    pub fn from_preorder(schema: &Schema, mut next: impl FnMut() -> Result<Node>) -> Result<Self> {
        let (mut nodes, mut lack_right): (Vec<Node>, Vec<usize>) = (Vec::new(), Vec::new());
        loop {
            let (node, at) = (next()?, nodes.len());
            ensure!(at < u32::MAX as usize, "a tree has too many nodes");
            memory::push(&mut nodes, node)?;
            // The next node is a split's left child, or after a leaf the right child of the last split without one.
            let (parent, side) = match &nodes[at].split {
                Some(split) => {
                    split.check(at, schema)?;
                    memory::push(&mut lack_right, at)?;
                    (Some(at), 0)
                }
                None => (lack_right.pop(), 1),
            };
            let Some(split) = parent.and_then(|parent| nodes[parent].split.as_mut()) else { return Ok(Self { nodes }) };
            split.children[side] = at as u32 + 1;
        }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn leaf_count(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&at| self.nodes[at].split.is_none())
    }

    /// Each parent with each of its children, parents first.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let children = |(at, node): (usize, &Node)| node.children().into_iter().flatten().map(move |child| (at, child));
        self.nodes.iter().enumerate().flat_map(children)
    }

    /// A value for each node: `child(parent, the parent's value, node)`.
    pub(super) fn downward<T: Copy>(&self, root: T, child: impl Fn(usize, T, usize) -> T) -> Result<Vec<T>> {
        let mut values = memory::filled(root, self.nodes.len())?;
        self.edges().for_each(|(parent, at)| values[at] = child(parent, values[parent], at));
        Ok(values)
    }

    pub fn depth(&self) -> Result<usize> {
        Ok(self.downward(0, |_, depth, _| depth + 1)?.into_iter().max().unwrap_or(0))
    }

    /// The nodes from the root to a row's leaf. `cell` gives the row's encoded cell in a column.
    pub fn path(&self, cell: impl Fn(usize) -> f64) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&at: &usize| {
            let split = self.nodes[at].split.as_ref()?;
            Some(split.children[usize::from(!split.goes_left(cell(split.column as usize)))] as usize)
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tree<Output> {
    pub(super) shape: Shape,
    pub(super) outputs: Vec<Output>,
}

impl<Output> Tree<Output> {
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn into_shape(self) -> Shape {
        self.shape
    }

    /// One a node.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// Numbers the nodes that node 0 leads to. `take` gives up each of at most `count` nodes once.
    pub(super) fn in_preorder(count: usize, mut take: impl FnMut(usize) -> (Node, Output)) -> Result<Self> {
        let (mut nodes, mut outputs): (Vec<Node>, _) = (memory::with_capacity(count)?, memory::with_capacity(count)?);
        let mut pending = vec![(0, 0, 0)];
        while let Some((old, parent, side)) = pending.pop() {
            let new = nodes.len();
            if let Some(split) = nodes.get_mut(parent).and_then(|parent| parent.split.as_mut()) {
                split.children[side] = new as u32;
            }
            let (node, output) = take(old);
            if let Some([left, right]) = node.children() {
                pending.extend([(right, new, 1), (left, new, 0)]);
            }
            nodes.push(node);
            outputs.push(output);
        }
        debug_assert!(nodes.len() <= count && nodes.len() % 2 == 1);
        nodes.shrink_to_fit();
        outputs.shrink_to_fit();
        Ok(Self { shape: Shape { nodes }, outputs })
    }
}

impl<Output: Default> Tree<Output> {
    /// Makes a leaf of each node that `is_pruned` names.
    pub fn pruned(mut self, is_pruned: impl Fn(usize) -> bool) -> Result<Self> {
        Self::in_preorder(self.outputs.len(), |at| {
            let mut node = std::mem::take(&mut self.shape.nodes[at]);
            node.split.take_if(|_| is_pruned(at));
            (node, std::mem::take(&mut self.outputs[at]))
        })
    }

    /// A tree from outside, in any order with the root first. The outputs are the caller's to check.
    pub(super) fn checked(nodes: Vec<Node>, outputs: Vec<Output>, schema: &Schema) -> Result<Self> {
        ensure!(!nodes.is_empty() && nodes.len() <= u32::MAX as usize, "a tree needs at least one node");
        ensure!(outputs.len() == nodes.len(), "a tree has {} nodes but {} outputs", nodes.len(), outputs.len());
        let mut reached = memory::zeroed::<bool>(nodes.len())?;
        let mut pending = vec![0];
        reached[0] = true;
        while let Some(at) = pending.pop() {
            let Some(split) = &nodes[at].split else { continue };
            split.check(at, schema)?;
            for child in split.children.map(|child| child as usize) {
                ensure!(child < nodes.len(), "node {at} leads to node {child}, which does not exist");
                ensure!(
                    !std::mem::replace(&mut reached[child], true),
                    "node {child} is reached twice, the second time from node {at}"
                );
                pending.push(child);
            }
        }
        if let Some(at) = reached.iter().position(|reached| !reached) {
            return Err(invalid!("node {at} cannot be reached from the root"));
        }
        Self { shape: Shape { nodes }, outputs }.pruned(|_| false)
    }
}
