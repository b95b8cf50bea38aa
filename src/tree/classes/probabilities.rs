//! What each node predicts: its class shares, or where the tree is smoothed a mixture of the shares on its path.
//!
//! A node *keeps* a part of the step from its parent's shares to its own, and never more than its parent did. So an
//! ancestor's shares weigh what it keeps less what the next node does, and no probability is negative. The terms are added
//! from the root down. Time and memory follow the nodes' totals, which can be far fewer than nodes times classes.

use std::borrow::Cow;

use super::totals::ClassTotals;
use crate::error::{Result, ensure};
use crate::runtime::memory;
use crate::table::Schema;
use crate::tree::nodes::{Node, Tree};
use crate::tree::shapley::Term;

/// Every node's probabilities are stored if that takes at most this many for each total that the tree has.
const STORED_PER_TOTAL: usize = 8;
/// A node keeps as much as if it had this many more observations. Without them, a small pure leaf would too often lose
/// its class to its parent's.
const GRANTED_OBSERVATIONS: f64 = 2.0;

/// What each node keeps, from its observations and the strength of smoothing.
pub fn kept_shares(observations: &[f64], strength: f64) -> Result<Vec<f64>> {
    // Each step rounds monotonically, so no child keeps more than its parent.
    let kept = |own: &f64| 1.0 / (1.0 + strength / (own + GRANTED_OBSERVATIONS));
    memory::collect([1.0].into_iter().chain(observations[1..].iter().map(kept)))
}

pub struct Probabilities {
    class_count: usize,
    /// Each node's.
    weights: Vec<f64>,
    winners: Vec<u16>,
    smoothing: Option<Smoothing>,
}

struct Smoothing {
    kept: Vec<f64>,
    parents: Vec<u32>,
    /// For each node, whether another class is as probable as its winner.
    is_tied: Vec<bool>,
    /// Node by node. Empty where they would be too many, and are added up along the path when they are asked for.
    stored: Vec<f64>,
}

/// The first of the most probable classes, while their sums grow.
#[derive(Clone, Copy, Default)]
struct Leader {
    class: u16,
    sum: f64,
    is_tied: bool,
}

impl Leader {
    fn raised(self, class: u16, sum: f64) -> Self {
        if sum > self.sum {
            Self { class, sum, is_tied: false }
        } else if sum == self.sum && class != self.class {
            Self { class: class.min(self.class), sum, is_tied: true }
        } else {
            self
        }
    }
}

impl Smoothing {
    /// The nodes from the root to this one, each with the part that its shares have in this one's probabilities.
    fn mixture(&self, at: usize) -> impl Iterator<Item = (usize, f64)> {
        let upward = |&(node, _): &(usize, f64)| {
            let parent = self.parents[node] as usize;
            (node > 0).then(|| (parent, self.kept[parent] - self.kept[node]))
        };
        std::iter::successors(Some((at, self.kept[at])), upward).collect::<Vec<_>>().into_iter().rev()
    }
}

impl Probabilities {
    /// Without `kept`, each node keeps all.
    pub fn new(tree: &Tree<ClassTotals>, kept: Option<Vec<f64>>, class_count: usize) -> Result<Self> {
        let mut own = Self { class_count, weights: tree.weights()?, winners: Vec::new(), smoothing: None };
        match kept.filter(|kept| kept.iter().any(|part| *part != 1.0)) {
            Some(kept) => own.smooth(tree, kept)?,
            None => own.winners = tree.winners()?,
        }
        Ok(own)
    }

    /// A tree from outside, in any order with the root first, and its probabilities.
    pub fn of_nodes(
        (nodes, totals): (Vec<Node>, Vec<ClassTotals>),
        kept: Option<Vec<f64>>,
        schema: &Schema,
        class_count: usize,
    ) -> Result<(Tree<ClassTotals>, Self)> {
        let in_preorder = |kept: Vec<f64>| {
            let tree = Tree::checked(memory::collect(nodes.iter().cloned())?, kept, schema)?;
            Ok(tree.outputs)
        };
        let kept = kept.map(|kept| check_kept(&nodes, &kept).and_then(|()| in_preorder(kept))).transpose()?;
        let tree = Tree::of_classes(nodes, totals, schema, class_count)?;
        let probabilities = Self::new(&tree, kept, class_count)?;
        Ok((tree, probabilities))
    }

    fn smooth(&mut self, tree: &Tree<ClassTotals>, kept: Vec<f64>) -> Result<()> {
        let (nodes, class_count) = (tree.outputs.len(), self.class_count);
        debug_assert!(
            kept[0] == 1.0 && tree.shape.edges().all(|(parent, at)| (0.0..=kept[parent]).contains(&kept[at]))
        );
        let parents = tree.shape.downward(0, |parent, _, _| parent as u32)?;
        let totals: usize = tree.outputs.iter().map(|totals| totals.0.len()).sum();
        let stored_nodes = if nodes * class_count <= STORED_PER_TOTAL * totals { nodes } else { 0 };
        let mut stored = memory::zeroed_grid(stored_nodes, class_count)?;
        let (mut winners, mut is_tied) = (memory::with_capacity(nodes)?, memory::with_capacity(nodes)?);

        // What the ancestors of the current node give each class, and the sums to go back to on the way up.
        let (mut above, mut earlier) = (memory::zeroed::<f64>(class_count)?, Vec::<(u16, f64)>::new());
        // Each node on the way to the current one, with the length of `earlier` and the leader of `above` there.
        let mut path = vec![(0, 0, Leader::default())];
        for at in 0..nodes {
            let parent = parents[at] as usize;
            while path.pop_if(|(node, ..)| *node != parent).is_some() {}
            let (_, changes, mut leader) = path[path.len() - 1];
            earlier.drain(changes..).rev().for_each(|(class, sum)| above[usize::from(class)] = sum);
            for (class, term) in self.terms(tree, parent, kept[parent] - kept[at]) {
                let sum = &mut above[usize::from(class)];
                memory::push(&mut earlier, (class, *sum))?;
                *sum += term;
                leader = leader.raised(class, *sum);
            }
            memory::push(&mut path, (at, earlier.len(), leader))?;

            let own = || self.terms(tree, at, kept[at]).map(|(class, term)| (class, above[usize::from(class)] + term));
            let leader = own().fold(leader, |leader, (class, sum)| leader.raised(class, sum));
            winners.push(leader.class);
            is_tied.push(leader.is_tied);
            if let Some(row) = stored.get_mut(at * class_count..(at + 1) * class_count) {
                row.copy_from_slice(&above);
                own().for_each(|(class, sum)| row[usize::from(class)] = sum);
            }
        }
        (self.winners, self.smoothing) = (winners, Some(Smoothing { kept, parents, is_tied, stored }));
        Ok(())
    }

    /// A node's shares, times their `part` of a mixture.
    #[inline(always)]
    fn terms<'a>(
        &self,
        tree: &'a Tree<ClassTotals>,
        at: usize,
        part: f64,
    ) -> impl Iterator<Item = (u16, f64)> + use<'a> {
        let weight = self.weights[at];
        tree.outputs[at].0.iter().map(move |&(class, total)| (class, part * (total / weight)))
    }

    /// Terms whose sums along the path to a leaf are its probabilities.
    pub fn path_terms(&self, tree: &Tree<ClassTotals>) -> Result<Vec<Term>> {
        let mut all = Vec::new();
        for (at, node) in tree.shape.nodes().iter().enumerate() {
            let inherited = self.smoothing.as_ref().map(|Smoothing { kept, parents, .. }| {
                let parent = parents[at] as usize;
                (parent, kept[parent] - kept[at])
            });
            let own = node.split.is_none().then(|| (at, self.kept().map_or(1.0, |kept| kept[at])));
            for (source, part) in inherited.into_iter().chain(own).filter(|&(_, part)| part > 0.0) {
                memory::reserve(&mut all, tree.outputs[source].0.len())?;
                let term = |(class, value): (u16, f64)| Term { node: at as u32, output: class.into(), value };
                all.extend(self.terms(tree, source, part).map(term));
            }
        }
        Ok(all)
    }

    pub fn class_count(&self) -> usize {
        self.class_count
    }

    /// Each node's most probable class.
    pub fn winners(&self) -> &[u16] {
        &self.winners
    }

    /// What each node keeps, if the tree is smoothed.
    pub fn kept(&self) -> Option<&[f64]> {
        self.smoothing.as_ref().map(|smoothing| &smoothing.kept[..])
    }

    #[inline(always)]
    pub fn of<'a>(&'a self, tree: &'a Tree<ClassTotals>, at: usize) -> NodeProbabilities<'a> {
        match &self.smoothing {
            None => NodeProbabilities::Shares { totals: &tree.outputs[at].0, weight: self.weights[at] },
            Some(smoothing) if smoothing.stored.is_empty() => {
                NodeProbabilities::Smoothed(self.add_up(tree, smoothing, at).into())
            }
            Some(Smoothing { stored, .. }) => {
                NodeProbabilities::Smoothed(stored[at * self.class_count..][..self.class_count].into())
            }
        }
    }

    /// One class's probability at a node, in a time that does not grow with the classes of the table. A winner that
    /// ties gets the next float up, as in every answer.
    pub fn of_class(&self, tree: &Tree<ClassTotals>, at: usize, class: u16) -> f64 {
        let share = |node: usize, class: u16| tree.outputs[node].of(class) / self.weights[node];
        let (probability, is_tied) = match &self.smoothing {
            None => {
                let is_rival = |&(other, _): &(u16, f64)| other != class && share(at, other) == share(at, class);
                (share(at, class), tree.outputs[at].0.iter().any(is_rival))
            }
            Some(smoothing) => {
                let add_up = || smoothing.mixture(at).fold(0.0, |sum, (node, part)| sum + part * share(node, class));
                let stored = smoothing.stored.get(at * self.class_count + usize::from(class));
                (stored.copied().unwrap_or_else(add_up), smoothing.is_tied[at])
            }
        };
        if is_tied && class == self.winners[at] { probability.next_up() } else { probability }
    }

    fn add_up(&self, tree: &Tree<ClassTotals>, smoothing: &Smoothing, at: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.class_count];
        for (node, part) in smoothing.mixture(at) {
            self.terms(tree, node, part).for_each(|(class, term)| sums[usize::from(class)] += term);
        }
        sums
    }
}

/// The links are the tree's to check.
fn check_kept(nodes: &[Node], kept: &[f64]) -> Result<()> {
    ensure!(kept.first().is_none_or(|root| *root == 1.0), "node 0 is the root, so its 'kept' must be 1");
    for (node, &most) in nodes.iter().zip(kept) {
        for child in node.children().into_iter().flatten() {
            let is_valid = kept.get(child).is_none_or(|own| (0.0..=most).contains(own));
            ensure!(is_valid, "the 'kept' of node {child} must be from 0 to its parent's");
        }
    }
    Ok(())
}

pub enum NodeProbabilities<'a> {
    /// Each total over the weight. The other classes have none.
    Shares { totals: &'a [(u16, f64)], weight: f64 },
    /// One a class.
    Smoothed(Cow<'a, [f64]>),
}
