//! A node's *loss*: the bits that it takes to name the class of each of its observations, knowing only the others.
//!
//! So a leaf gains little by having learnt a row by heart, and no second tree has to be grown to judge it.

use std::borrow::Cow;

use super::totals::ClassTotals;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::Grid;
use crate::tree::data::TreeData;
use crate::tree::nodes::{Shape, Tree};

/// In a node's loss, its parent's prediction counts as this many observations.
const PRIOR_OBSERVATIONS: f64 = 2.0;

/// Where an observation is left out when it is predicted.
#[derive(Clone, Copy)]
pub enum LeftOutOf {
    /// Its node and all above. Only this shows noise among many classes for what it is.
    Path,
    /// Its node alone. Under this, a class's last few rows can still earn a leaf.
    Node,
}

/// Each node's observations of each of its classes.
pub fn observed_counts<'a>(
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
pub fn losses(shape: &Shape, counts: &[ClassTotals], observations: &[f64], left_out_of: LeftOutOf) -> Result<Vec<f64>> {
    let parents = shape.downward(0, |parent, _, _| parent)?;
    // The chance of each of its classes that each node hands down.
    let mut handed_down: Vec<ClassTotals> = memory::with_capacity(counts.len())?;
    let mut losses = memory::with_capacity(counts.len())?;
    for (at, (own, &all)) in counts.iter().zip(observations).enumerate() {
        let (mut loss, mut chances) = (0.0, memory::with_capacity(own.0.len())?);
        for &(class, count) in &own.0 {
            let inherited = if at == 0 { 1.0 / own.0.len() as f64 } else { handed_down[parents[at]].of(class) };
            let chance_without = |left_out: f64| {
                let chance =
                    (count - left_out + PRIOR_OBSERVATIONS * inherited) / (all - left_out + PRIOR_OBSERVATIONS);
                chance.max(f64::MIN_POSITIVE)
            };
            let chance = chance_without(count.min(1.0));
            loss -= count * libm::log2(chance);
            chances.push((class, if matches!(left_out_of, LeftOutOf::Path) { chance } else { chance_without(0.0) }));
        }
        losses.push(loss);
        handed_down.push(ClassTotals(chances.into()));
    }
    Ok(losses)
}
