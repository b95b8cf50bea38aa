//! Automatic pruning: a split must lower the log loss by more than a price that rises with the table's noise.
//!
//! A node's *loss* is in bits. It predicts each of its observations from the others, so a leaf gains nothing by having
//! learnt a row by heart, and no second tree is grown. A first, strict pruning measures the *noise*: the share of the
//! root's loss that no clear pattern removes. That sets the price of a split, and the strength of smoothing.
//!
//! The constants were chosen on the tables of `make accuracy` and 32 others, over four deals of the folds. Accuracy
//! moves by about a tenth of a point around them, which is as much as from one deal to the next.

use std::borrow::Cow;

use super::probabilities::{Probabilities, kept_shares};
use super::totals::ClassTotals;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::Grid;
use crate::tree::data::TreeData;
use crate::tree::nodes::{Shape, Tree};
use crate::tree::objective::Output;

/// In a node's loss, its parent's prediction counts as this many observations.
const PRIOR_OBSERVATIONS: f64 = 2.0;
/// A clear pattern saves this many bits a split, beyond those that name its column.
const CLEAR_BITS: f64 = 6.0;
/// A table with a greater loss than this would show a clear pattern if it had any.
const TELLING_BITS: f64 = 40.0;
/// Added to the root's loss, so that a handful of rows, which can show no clear pattern, still get their splits.
const TRUSTED_BITS: f64 = 8.0;
/// An error costs this much beside its loss, which favours the splits that change a class.
const ERROR_BITS: f64 = 1.0;
/// The price of a split without any noise.
const LEAST_PRICE: f64 = 3.0;
/// Noise adds this share of the bits that name a column. Growth has charged for the rest of the split's freedom.
const COLUMN_SHARE: f64 = 0.5;
/// It also adds the root of the loss that remains, times this, so that a large table keeps a readable tree.
const SIZE_SHARE: f64 = 1.0 / 48.0;
/// A split that changes no class must also save this share of what the clear patterns do.
const LEAST_SHARE_OF_GAIN: f64 = 0.002;
/// The strength of smoothing for pure noise. It is rounded up to a step, so that no logarithm's last bit can change it.
const NOISE_STRENGTH: f64 = 20.0;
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

pub fn prune_automatically(tree: Tree<ClassTotals>, data: &TreeData, context: &Context) -> Result<Pruned> {
    let (shape, counts) = (tree.shape(), observed_counts(&tree, data, context)?);
    let observations = memory::collect(counts.iter().map(Output::weight))?;
    let losses = losses(shape, &counts, &observations)?;
    let column_bits = libm::log2((1 + data.columns.len()) as f64);

    let clear = cheapest_leaves(shape, &losses, column_bits + CLEAR_BITS)?;
    let remaining: f64 = leaves(shape, &clear)?.map(|leaf| losses[leaf]).sum();
    let noise = remaining / (losses[0] + TRUSTED_BITS);

    let price = LEAST_PRICE * losses[0] / (losses[0] + TRUSTED_BITS)
        + noise * (COLUMN_SHARE * column_bits + SIZE_SHARE * remaining.sqrt());
    let costs = memory::collect(losses.iter().zip(&*counts).map(|(loss, own)| loss + ERROR_BITS * own.errors()))?;
    let is_noise = clear[0] && losses[0] > TELLING_BITS;
    let mut is_leaf = if is_noise { clear } else { cheapest_leaves(shape, &costs, price)? };

    let is_exact = leaves(shape, &is_leaf)?.all(|leaf| counts[leaf].0.len() == 1);
    let strength = (noise * NOISE_STRENGTH / STRENGTH_STEP).ceil().max(1.0) * STRENGTH_STEP;
    let strength = if is_exact { strength.min(EXACT_STRENGTH) } else { strength };
    let class_count = data.examples.target.classes()?.count;
    let smoothed = Probabilities::new(&tree, Some(kept_shares(&observations, strength)?), class_count)?;
    let idle_price = price.max(LEAST_SHARE_OF_GAIN * (losses[0] - remaining));
    prune_idle_splits(shape, (&losses, smoothed.winners()), idle_price, &mut is_leaf)?;

    let stays = staying(shape, &is_leaf)?;
    let observations =
        memory::collect(observations.iter().zip(stays).filter(|(_, stays)| *stays).map(|(own, _)| *own))?;
    drop(counts);
    Ok(Pruned { tree: tree.pruned(|at| is_leaf[at])?, observations, strength })
}

/// Each node's observations of each of its classes.
fn observed_counts<'a>(
    tree: &'a Tree<ClassTotals>,
    data: &TreeData,
    context: &Context,
) -> Result<Cow<'a, [ClassTotals]>> {
    let Some(observations) = &data.observations else { return Ok(tree.outputs().into()) };
    let zeros = |totals: &ClassTotals| ClassTotals(totals.0.iter().map(|&(class, _)| (class, 0.0)).collect());
    let mut counts = memory::collect(tree.outputs().iter().map(zeros))?;
    let classes = &data.examples.target.classes()?.codes;
    for (row, &source) in data.sources.iter().enumerate() {
        context.check_now_and_then(row)?;
        for at in tree.shape().path(|column| data.encoder().cell(source as usize, column)) {
            if let Some(position) = counts[at].position(classes[row]) {
                counts[at].0[position].1 += observations[row];
            }
        }
    }
    Ok(counts.into())
}

/// Each node's loss as a leaf. A class with less than one observation is left out whole.
fn losses(shape: &Shape, counts: &[ClassTotals], observations: &[f64]) -> Result<Vec<f64>> {
    let parents = shape.downward(0, |parent, _, _| parent)?;
    // What each node predicts of its own classes, from all its observations.
    let mut predictions: Vec<ClassTotals> = memory::with_capacity(counts.len())?;
    let mut losses = memory::with_capacity(counts.len())?;
    for (at, (own, &all)) in counts.iter().zip(observations).enumerate() {
        let (mut loss, mut predicted) = (0.0, Vec::with_capacity(own.0.len()));
        for &(class, count) in &own.0 {
            let inherited = if at == 0 { count / all } else { predictions[parents[at]].of(class) };
            let (prior, left_out) = (PRIOR_OBSERVATIONS * inherited, count.min(1.0));
            loss -= count * libm::log2((count - left_out + prior) / (all - left_out + PRIOR_OBSERVATIONS));
            predicted.push((class, (count + prior) / (all + PRIOR_OBSERVATIONS)));
        }
        losses.push(loss.max(0.0));
        predictions.push(ClassTotals(predicted));
    }
    Ok(losses)
}

/// For each node, whether it costs no more as a leaf than the cheapest subtree below it, at this price a split.
fn cheapest_leaves(shape: &Shape, leaf_costs: &[f64], price: f64) -> Result<Vec<bool>> {
    let (mut costs, mut is_leaf) =
        (memory::collect(leaf_costs.iter().copied())?, memory::filled(true, leaf_costs.len())?);
    for (at, node) in shape.nodes().iter().enumerate().rev() {
        if let Some([left, right]) = node.children() {
            let below = costs[left] + costs[right] + price;
            (is_leaf[at], costs[at]) = (costs[at] <= below, costs[at].min(below));
        }
    }
    Ok(is_leaf)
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
fn prune_idle_splits(
    shape: &Shape,
    (losses, classes): (&[f64], &[u16]),
    price: f64,
    is_leaf: &mut [bool],
) -> Result<()> {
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
