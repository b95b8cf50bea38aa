//! Automatic pruning: a split must lower the log loss by more than a price that rises with the table's noise.
//!
//! A first, strict pruning measures the *noise*: the share of the root's loss that no clear pattern removes. That sets
//! the price of a split, and the strength of smoothing.
//!
//! The constants were chosen on the tables of `make accuracy` and 32 others, over four deals of the folds. Accuracy
//! moves by about a tenth of a point around them, which is as much as from one deal to the next.

use super::loss::{LeftOutOf, losses, observed_counts};
use super::probabilities::{Probabilities, kept_shares};
use super::totals::ClassTotals;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::tree::data::TreeData;
use crate::tree::nodes::{Shape, Tree};
use crate::tree::objective::Output;

/// A clear pattern saves this many bits a split, beyond those that name its column.
const CLEAR_BITS: f64 = 6.0;
/// Noise seldom has clear patterns that save this much more than their price. A table without any gets only those.
const CONVINCING_BITS: f64 = 6.0;
/// That holds for a table that would show such patterns if it had any: its loss is above this, and it has more than this
/// many observations a class.
const TELLING_BITS: f64 = 24.0;
const TELLING_OBSERVATIONS: f64 = 5.0;
/// Added to the root's loss, so that a handful of rows, which can show no clear pattern, still get their splits.
const TRUSTED_BITS: f64 = 8.0;
/// Under pure noise, each class share that a leaf must estimate costs this much. Chance gains rise with their number.
const SHARE_BITS: f64 = 3.0;
/// An error costs this much beside its loss, which favours the splits that change a class.
const ERROR_BITS: f64 = 1.0;
/// The price of a split without any noise.
const LEAST_PRICE: f64 = 2.5;
/// Noise adds this share of the bits that name a column. Growth has charged for the rest of the split's freedom.
const COLUMN_SHARE: f64 = 0.5;
/// It also adds the root of the loss that remains, times this, so that a large table keeps a readable tree.
const SIZE_SHARE: f64 = 1.0 / 48.0;
/// A split that changes no class must also save this share of what the clear patterns do.
const LEAST_SHARE_OF_GAIN: f64 = 0.002;
/// The strength of smoothing for pure noise. It is rounded up to a step, so that no logarithm's last bit can change it.
const NOISE_STRENGTH: f64 = 16.0;
const STRENGTH_STEP: f64 = 0.125;
/// The most for a tree that fits every row. On a small table the noise is overrated, and more would change its classes.
const EXACT_STRENGTH: f64 = 1.0;

pub struct Pruned {
    pub tree: Tree<ClassTotals>,
    /// Each node's.
    pub observations: Vec<f64>,
    /// The smoothing that suits the noise.
    pub strength: f64,
}

/// What the strict pruning finds.
struct ClearPatterns {
    is_leaf: Vec<bool>,
    root_loss: f64,
    /// That of its leaves.
    remaining_loss: f64,
    /// Whether the table may well be pure noise.
    are_doubtful: bool,
}

impl ClearPatterns {
    fn find(shape: &Shape, losses: &[f64], root: &ClassTotals, column_bits: f64) -> Result<Self> {
        let ((is_leaf, cost), root_loss) = (cheapest_leaves(shape, losses, column_bits + CLEAR_BITS)?, losses[0]);
        let remaining_loss = leaves(shape, &is_leaf)?.map(|leaf| losses[leaf]).sum();
        let would_tell = root_loss > TELLING_BITS && root.weight() > TELLING_OBSERVATIONS * root.0.len() as f64;
        let are_doubtful = would_tell && root_loss - cost <= CONVINCING_BITS;
        Ok(Self { is_leaf, root_loss, remaining_loss, are_doubtful })
    }
}

pub fn prune_automatically(tree: Tree<ClassTotals>, data: &TreeData, context: &Context) -> Result<Pruned> {
    let (shape, counts) = (tree.shape(), observed_counts(&tree, data, context)?);
    let observations = memory::collect(counts.iter().map(Output::weight))?;
    let column_bits = libm::log2((1 + data.columns.len()) as f64);
    let ClearPatterns { is_leaf, root_loss, remaining_loss, are_doubtful } =
        ClearPatterns::find(shape, &losses(shape, &counts, &observations, LeftOutOf::Path)?, &counts[0], column_bits)?;
    let noise = remaining_loss / (root_loss + TRUSTED_BITS);

    let price = LEAST_PRICE * root_loss / (root_loss + TRUSTED_BITS)
        + noise * (COLUMN_SHARE * column_bits + SIZE_SHARE * remaining_loss.sqrt());
    let mut losses = losses(shape, &counts, &observations, LeftOutOf::Node)?;
    for (loss, own) in losses.iter_mut().zip(&*counts) {
        *loss += SHARE_BITS * noise * noise * (own.0.len() - 1) as f64;
    }
    let costs = memory::collect(losses.iter().zip(&*counts).map(|(loss, own)| loss + ERROR_BITS * own.errors()))?;
    let mut is_leaf = if are_doubtful { is_leaf } else { cheapest_leaves(shape, &costs, price)?.0 };

    let is_exact = leaves(shape, &is_leaf)?.all(|leaf| counts[leaf].0.len() == 1);
    let strength = (noise * NOISE_STRENGTH / STRENGTH_STEP).ceil().max(1.0) * STRENGTH_STEP;
    let strength = if is_exact { strength.min(EXACT_STRENGTH) } else { strength };

    let class_count = data.examples.target.classes()?.count;
    let smoothed = Probabilities::new(&tree, Some(kept_shares(&observations, strength)?), class_count)?;
    let idle_price = price.max(LEAST_SHARE_OF_GAIN * (root_loss - remaining_loss));
    prune_idle_splits(shape, &losses, smoothed.winners(), idle_price, &mut is_leaf)?;

    let stays = staying(shape, &is_leaf)?;
    let observations =
        memory::collect(observations.iter().zip(stays).filter(|(_, stays)| *stays).map(|(own, _)| *own))?;
    drop(counts);
    Ok(Pruned { tree: tree.pruned(|at| is_leaf[at])?, observations, strength })
}

/// For each node, whether it costs no more as a leaf than the cheapest subtree below it, at this price a split.
/// And the cost of the whole tree then.
fn cheapest_leaves(shape: &Shape, leaf_costs: &[f64], price: f64) -> Result<(Vec<bool>, f64)> {
    let (mut costs, mut is_leaf) =
        (memory::collect(leaf_costs.iter().copied())?, memory::filled(true, leaf_costs.len())?);
    for (at, node) in shape.nodes().iter().enumerate().rev() {
        if let Some([left, right]) = node.children() {
            let below = costs[left] + costs[right] + price;
            (is_leaf[at], costs[at]) = (costs[at] <= below, costs[at].min(below));
        }
    }
    Ok((is_leaf, costs[0]))
}

/// For each node, whether no leaf is above it.
fn staying(shape: &Shape, is_leaf: &[bool]) -> Result<Vec<bool>> {
    shape.downward(true, |parent, stays, _| stays && !is_leaf[parent])
}

fn leaves(shape: &Shape, is_leaf: &[bool]) -> Result<impl Iterator<Item = usize>> {
    let stays = staying(shape, is_leaf)?;
    Ok((0..stays.len()).filter(move |&at| stays[at] && is_leaf[at]))
}

/// Prunes again, at this price, within the branches whose nodes all have one class.
fn prune_idle_splits(shape: &Shape, losses: &[f64], classes: &[u16], price: f64, is_leaf: &mut [bool]) -> Result<()> {
    // Infinite for a branch with several classes.
    let mut costs = memory::collect(losses.iter().copied())?;
    for (at, node) in shape.nodes().iter().enumerate().rev() {
        if let Some([left, right]) = node.children().filter(|_| !is_leaf[at]) {
            let has_one_class = classes[left] == classes[at] && classes[right] == classes[at];
            let below = if has_one_class { costs[left] + costs[right] + price } else { f64::INFINITY };
            is_leaf[at] = below.is_finite() && losses[at] <= below;
            costs[at] = if is_leaf[at] { losses[at] } else { below };
        }
    }
    Ok(())
}
