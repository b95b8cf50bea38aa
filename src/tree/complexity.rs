//! Cost-complexity pruning. Alpha is scikit-learn's: impurity, as a share of all weight, for each leaf.

use std::collections::BinaryHeap;

use super::{Criterion, Growth, Tree, grow};
use crate::error::Result;
use crate::numeric::ExactSum;
use crate::runtime::{Context, memory};
use crate::table::{Encoder, Grid, Rows};
use crate::target::{Examples, scrambled, sorted_by_content};

const FOLDS: usize = 5;

/// A branch that collapses in one step: its alpha, the leaves that go, and the impurity that comes back.
/// The floats are not negative, and are held as bits so that they order.
type Collapse = (u64, u32, u64);

/// For each node, the least alpha at which it is a leaf or gone. A leaf has 0.
pub fn collapse_alphas(tree: &Tree, criterion: Criterion) -> Result<Vec<f64>> {
    Ok(collapses(tree, &|node| criterion.cost(node))?.0)
}

pub(super) fn collapses(tree: &Tree, cost: &dyn Fn(&super::Node) -> f64) -> Result<(Vec<f64>, BinaryHeap<Collapse>)> {
    let nodes = tree.nodes();
    let root_weight = nodes[0].weight();
    let costs = memory::collect(nodes.iter().map(|node| cost(node) / root_weight))?;
    let mut alphas = memory::zeroed::<f64>(nodes.len())?;
    // In reverse preorder, the collapses of a node's two subtrees are on top of this stack.
    let mut stack: Vec<BinaryHeap<Collapse>> = Vec::new();
    for (at, node) in nodes.iter().enumerate().rev() {
        let mut below = BinaryHeap::new();
        if let Some([left, right]) = node.children() {
            stack.drain(stack.len() - 2..).for_each(|mut subtree| below.append(&mut subtree));
            let (mut leaves, mut impurity) = (1, (costs[at] - costs[left] - costs[right]).max(0.0));
            // Whatever would outlast this node goes with it.
            while let Some(&(_, more_leaves, more)) =
                below.peek().filter(|last| f64::from_bits(last.0) >= impurity / f64::from(leaves))
            {
                (leaves, impurity) = (leaves + more_leaves, impurity + f64::from_bits(more));
                below.pop();
            }
            alphas[at] = impurity / f64::from(leaves);
            below.push((alphas[at].to_bits(), leaves, impurity.to_bits()));
        }
        memory::push(&mut stack, below)?;
    }
    let capped = tree.downward(alphas[0], |_, parent, at| alphas[at].min(parent))?;
    Ok((capped, stack.pop().unwrap_or_default()))
}

/// Each alpha at which the tree shrinks, from 0, with the impurity of the leaves from then on.
pub fn pruning_path(tree: &Tree, criterion: Criterion) -> Result<Vec<(f64, f64)>> {
    let leaves = tree.nodes().iter().filter(|node| node.split.is_none());
    let root_weight = tree.nodes()[0].weight();
    let mut impurity: ExactSum = leaves.map(|leaf| criterion.cost(leaf) / root_weight).collect();
    let first = (0.0, impurity.total());
    let steps =
        collapses(tree, &|node| criterion.cost(node))?.1.into_sorted_vec().into_iter().map(|(alpha, _, more)| {
            impurity.add(f64::from_bits(more));
            (f64::from_bits(alpha), impurity.total())
        });
    memory::collect([first].into_iter().chain(steps))
}

/// The alpha, among one for each subtree on the path of `tree`, that errs least on held-out rows; on a tie the largest.
pub fn cross_validated_alpha(
    tree: &Tree,
    encoder: &Encoder,
    examples: &Examples,
    growth: &Growth,
    context: &Context,
) -> Result<f64> {
    let mut steps = memory::collect(pruning_path(tree, growth.criterion)?.into_iter().map(|(alpha, _)| alpha))?;
    steps.dedup();
    let last = steps[steps.len() - 1];
    let between = steps.windows(2).map(|pair| (pair[0].sqrt() * pair[1].sqrt()).max(f64::MIN_POSITIVE));
    let alphas = memory::collect(between.chain([2.0 * last]))?;
    let folds = FOLDS.min(encoder.rows());
    if alphas.len() == 1 {
        return Ok(alphas[0]);
    }

    // Integer weights, so that the sums do not depend on the order of the rows.
    let total = tree.nodes()[0].weight();
    let weight = |row: usize| if examples.weights.is_some() { (examples.weight(row) / total * 1e18) as i64 } else { 1 };
    let order = scrambled(sorted_by_content(encoder, examples, context)?, &examples.target);
    let mut changes = memory::zeroed::<i64>(alphas.len() + 1)?;
    context.expect(order.len() * (folds - 1));
    for fold in 0..folds {
        let others = order.iter().enumerate().filter(|(at, _)| at % folds != fold).map(|(_, &row)| row);
        let mut training = memory::collect(others)?;
        training.sort_unstable();
        let trial = grow(encoder, examples, training, growth, context)?;
        let (nodes, winners) = (trial.nodes(), trial.winners()?);
        let mut errors = memory::zeroed::<i64>(nodes.len())?;
        for (done, row) in order.iter().skip(fold).step_by(folds).map(|&row| row as usize).enumerate() {
            if done % 256 == 0 {
                context.check()?;
            }
            let mut next = Some(0);
            while let Some(at) = next {
                errors[at] += if winners[at] == examples.target.stratum(row) { 0 } else { weight(row) };
                let side =
                    |split: &super::Split| usize::from(!split.goes_left(encoder.cell(row, split.column as usize)));
                next = nodes[at].split.as_ref().map(|split| split.children[side(split)] as usize);
            }
        }
        // A node is a leaf from its own alpha up to its parent's.
        let starts = memory::collect(
            collapse_alphas(&trial, growth.criterion)?.iter().map(|own| alphas.partition_point(|alpha| alpha < own)),
        )?;
        changes[starts[0]] += errors[0];
        for (parent, child) in nodes
            .iter()
            .enumerate()
            .flat_map(|(at, node)| node.children().into_iter().flatten().map(move |child| (at, child)))
        {
            changes[starts[child]] += errors[child];
            changes[starts[parent]] -= errors[child];
        }
    }
    let errors = changes.iter().scan(0, |errors, change| {
        *errors += change;
        Some(*errors)
    });
    Ok(errors.zip(alphas).min_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1))).map_or(0.0, |(_, alpha)| alpha))
}
