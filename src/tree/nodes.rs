//! A tree's logical content.

use serde::{Deserialize, Serialize};

use super::Criterion;
use crate::error::{Result, ensure, invalid};
use crate::numeric::{ExactSum, fsum};
use crate::runtime::memory;
use crate::table::{Kind, Schema};

/// What sends a value to the left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    AtMost(f64),
    /// Any value at all.
    Present,
    /// Ascending codes. Every other category, unseen ones included, goes right.
    Among(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

    fn suits(&self, kind: &Kind) -> bool {
        match (&self.test, kind) {
            (Test::AtMost(threshold), Kind::Number | Kind::Time) => threshold.is_finite(),
            (Test::Present, Kind::Number | Kind::Time | Kind::Category(_)) => !self.missing_left,
            (Test::Among(codes), Kind::Category(known)) => {
                codes.is_sorted_by(|a, b| a < b) && codes.iter().all(|&code| (code as usize) < known.categories().len())
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The training rows that came here.
    pub rows: u32,
    /// The weight of each class that has any, in class order.
    pub totals: Vec<(u16, f64)>,
    pub split: Option<Split>,
}

impl Node {
    pub fn weight(&self) -> f64 {
        fsum(self.totals.iter().map(|&(_, total)| total))
    }

    pub fn total_of(&self, class: u16) -> f64 {
        self.totals.binary_search_by_key(&class, |&(class, _)| class).map_or(0.0, |at| self.totals[at].1)
    }

    pub fn children(&self) -> Option<[usize; 2]> {
        self.split.as_ref().map(|split| split.children.map(|child| child as usize))
    }
}

/// Nodes in preorder: the root is first, and a left child follows its parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    /// Renumbers the nodes that node 0 leads to, and makes a leaf of each that `is_pruned` names.
    pub(super) fn in_preorder(mut given: Vec<Node>, is_pruned: impl Fn(usize) -> bool) -> Result<Self> {
        let mut nodes: Vec<Node> = memory::with_capacity(given.len())?;
        let mut pending = vec![(0, 0, 0)];
        while let Some((old, parent, side)) = pending.pop() {
            let new = nodes.len();
            if let Some(split) = nodes.get_mut(parent).and_then(|parent| parent.split.as_mut()) {
                split.children[side] = new as u32;
            }
            let mut node = std::mem::take(&mut given[old]);
            node.split.take_if(|_| is_pruned(old));
            if let Some([left, right]) = node.children() {
                pending.extend([(right, new, 1), (left, new, 0)]);
            }
            nodes.push(node);
        }
        nodes.shrink_to_fit();
        Ok(Self { nodes })
    }

    pub fn pruned(self, is_pruned: impl Fn(usize) -> bool) -> Result<Self> {
        Self::in_preorder(self.nodes, is_pruned)
    }

    /// A tree from outside, in any order with the root first. A split without totals gets those of its children.
    pub fn checked(nodes: Vec<Node>, schema: &Schema, class_count: usize) -> Result<Self> {
        ensure!(!nodes.is_empty() && nodes.len() <= u32::MAX as usize, "a tree needs at least one node");
        let mut reached = memory::zeroed::<bool>(nodes.len())?;
        let mut pending = vec![0];
        reached[0] = true;
        while let Some(at) = pending.pop() {
            let Node { totals, split, .. } = &nodes[at];
            let in_order = totals.is_sorted_by(|a, b| a.0 < b.0);
            let valid = totals.iter().all(|&(class, total)| usize::from(class) < class_count && total > 0.0);
            ensure!(in_order && valid && nodes[at].weight() <= 1e290, "node {at} has invalid class counts");
            ensure!(split.is_some() || !totals.is_empty(), "node {at} is a leaf without a class");
            let Some(split) = split else { continue };
            let field =
                schema.fields.get(split.column as usize).ok_or_else(|| invalid!("node {at} splits on no column"))?;
            ensure!(
                split.suits(&field.kind),
                "the test of node {at} does not suit {}",
                schema.label(split.column as usize)
            );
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
        let mut tree = Self::in_preorder(nodes, |_| false)?;
        for at in (0..tree.nodes.len()).rev() {
            if let Some(children) = tree.nodes[at].children().filter(|_| tree.nodes[at].totals.is_empty()) {
                let mut totals: Vec<(u16, f64)> =
                    children.iter().flat_map(|&child| &tree.nodes[child].totals).copied().collect();
                totals.sort_by_key(|&(class, _)| class);
                let merged = |alike: &[(u16, f64)]| (alike[0].0, alike.iter().map(|(_, total)| total).sum());
                tree.nodes[at].totals = totals.chunk_by(|a, b| a.0 == b.0).map(merged).collect();
            }
        }
        Ok(tree)
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// A value for each node, from its parent's node and value.
    pub(super) fn downward<T: Copy>(&self, root: T, child: impl Fn(&Node, T, usize) -> T) -> Result<Vec<T>> {
        let mut values = memory::filled(root, self.nodes.len())?;
        for (at, node) in self.nodes.iter().enumerate() {
            for below in node.children().into_iter().flatten() {
                values[below] = child(node, values[at], below);
            }
        }
        Ok(values)
    }

    pub fn depth(&self) -> Result<usize> {
        Ok(self.downward(0, |_, depth, _| depth + 1)?.into_iter().max().unwrap_or(0))
    }

    /// The class of each node: the heaviest; on a tie the one that is heavier in the parent, then the first.
    pub fn winners(&self) -> Result<Vec<u16>> {
        let winner = |node: &Node, parent: &Node| {
            let rank = |&&(class, total): &&(u16, f64)| (total.to_bits(), parent.total_of(class).to_bits(), !class);
            node.totals.iter().max_by_key(rank).map_or(0, |&(class, _)| class)
        };
        self.downward(winner(&self.nodes[0], &self.nodes[0]), |parent, _, at| winner(&self.nodes[at], parent))
    }

    /// Each column's share of the fall in impurity.
    pub fn importances(&self, criterion: Criterion, width: usize) -> Vec<f64> {
        let mut gains = vec![ExactSum::default(); width];
        for (node, split) in self.nodes.iter().filter_map(|node| Some((node, node.split.as_ref()?))) {
            let [left, right] = split.children.map(|child| criterion.cost(&self.nodes[child as usize]));
            gains[split.column as usize].add((criterion.cost(node) - left - right).max(0.0));
        }
        let all = fsum(gains.iter().map(ExactSum::total));
        gains.iter().map(|gain| if all > 0.0 { gain.total() / all } else { 0.0 }).collect()
    }
}
