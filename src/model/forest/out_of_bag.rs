//! What a forest says of its own training rows, each by the trees that did not see it.

use std::ops::Range;

use super::averaging::Averaging;
use super::grove::{Grove, Nursery};
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::tree::flat::{Keys, Walks};

/// A tree has not seen about one row in this many, so a block may be that much longer.
const ROWS_PER_UNSEEN_ROW: usize = 3;

/// Some numbers for each of some rows. They are NaN where every tree saw the row.
pub struct Means {
    pub cells: Vec<f64>,
    pub outputs: usize,
}

impl Means {
    pub fn row(&self, at: usize) -> Option<&[f64]> {
        Some(&self.cells[at * self.outputs..][..self.outputs]).filter(|own| !own[0].is_nan())
    }
}

/// The trees whose means are wanted.
#[derive(Clone)]
pub struct Voters {
    pub positions: Range<usize>,
    pub averaging: Averaging,
    /// If given, there are means of two halves too, which take so many trees in turn.
    pub turn: Option<usize>,
}

/// The means of all voters for these `rows`, and then those of any halves.
pub fn out_of_bag(
    (nursery, grove): (&Nursery, &Grove),
    Voters { positions, averaging, turn }: Voters,
    rows: &[u32],
    context: &Context,
) -> Result<Vec<Means>> {
    let (outputs, width) = (averaging.outputs, grove.trees.width());
    let (halves, parts) = if turn.is_some() { (2, 3) } else { (1, 1) };
    let empty = |_| Ok(Means { cells: memory::zeroed_grid(rows.len(), outputs)?, outputs });
    let mut means = memory::try_collect((0..parts).map(empty))?;
    let longest = Keys::block_rows(width.max(outputs)) * ROWS_PER_UNSEEN_ROW;
    let step = rows.len().div_ceil(rows.len().div_ceil(longest).next_multiple_of(context.threads()));
    let mut blocks: Vec<_> = means.iter_mut().map(|means| means.cells.chunks_mut(step * outputs)).collect();
    let tasks = rows.chunks(step).map(|rows| (rows, blocks.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
    let half_of: Vec<usize> = (0..positions.len()).map(|tree| turn.map_or(0, |turn| tree / turn % 2)).collect();
    context.for_each(tasks, |(rows, mut parts)| {
        let keys = Keys::new(&grove.trees, rows.len(), |part, cells| nursery.data.read(&rows[part], cells))?;
        let mut sums = memory::zeroed_grid(halves * rows.len(), outputs)?;
        let mut counts = vec![0; halves * rows.len()];
        let is_wanted = |tree, at: usize| grove.is_out_of_bag(tree, rows[at]);
        Walks::default().each_leaf(
            (&grove.trees, positions.clone()),
            &keys,
            context,
            is_wanted,
            |tree, at, leaf| {
                let place = half_of[tree - positions.start] * rows.len() + at;
                averaging.add(leaf, place, &mut sums);
                counts[place] += 1;
            },
        )?;
        for (part, means) in parts.iter_mut().enumerate() {
            let own_halves = if part == 0 { 0..halves } else { part - 1..part };
            for (at, mean) in means.chunks_exact_mut(outputs).enumerate() {
                let places = own_halves.clone().map(|half| half * rows.len() + at);
                for place in places.clone() {
                    mean.iter_mut().zip(&sums[place * outputs..]).for_each(|(mean, sum)| *mean += sum);
                }
                averaging.divide(mean, places.map(|place| counts[place]).sum());
            }
        }
        Ok(())
    })?;
    Ok(means)
}
