//! Building a kd-tree.

use std::ops::Range;

use super::kd_tree::{Extent, KdTree, Split, middle};
use crate::error::Result;
use crate::neighbors::planner::{self, LEAF};
use crate::neighbors::points::Points;
use crate::numeric::{from_ordered_bits, ordered_bits};
use crate::runtime::{Context, memory};
use crate::simd::{Backend, Recipe};

/// A node of fewer leaves is split too quickly to need a check for cancellation.
const LEAVES_PER_CHECK: usize = 64;

/// A point, with its coordinate along the axis being split.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, packed(4))]
struct Entry {
    key: i64,
    point: u32,
}

/// The entries of a range of leaves, and the splits stored under those leaves.
struct Node<'a> {
    entries: &'a mut [Entry],
    splits: &'a mut [Split],
}

struct Builder<'a> {
    coordinates: &'a [f64],
    width: usize,
    recipe: &'a Recipe,
    context: &'a Context<'a>,
}

/// Whether boxes can bound the metric on these points, if their coordinates are finite.
pub fn suits(points: &Points) -> bool {
    points.space.recipe().term.is_bounded_by_boxes() && !points.space.has_stored_gaps()
}

/// The tree, and the points in its order. `None` where boxes bound nothing.
pub fn build(points: &Points, as_panels: bool, context: &Context) -> Result<Option<(KdTree, Points)>> {
    let Some((splits, order)) = plan(points, context)? else { return Ok(None) };
    let points = points.reordered(order, as_panels, context)?;
    Ok(Some((enclose(splits, &points)?, points)))
}

/// The splits, and the order that the points must take.
fn plan(points: &Points, context: &Context) -> Result<Option<(Vec<Split>, Vec<u32>)>> {
    let recipe = points.space.recipe();
    if !suits(points) {
        return Ok(None);
    }
    let coordinates = points.row_major(context)?;
    if !coordinates.iter().fold(true, |finite, value| finite & value.is_finite()) {
        return Ok(None);
    }
    let builder = Builder { coordinates: &coordinates, width: points.width(), recipe, context };
    let mut entries = memory::collect((0..points.count() as u32).map(|point| Entry { key: 0, point }))?;
    let mut splits = memory::zeroed(points.count().div_ceil(LEAF))?;
    let mut nodes = vec![Node { entries: &mut entries, splits: &mut splits }];
    while planner::wants_more_subtrees(nodes.len(), nodes[0].entries.len(), context) {
        nodes = context.map(nodes, |node| builder.split(node))?.into_iter().flatten().collect();
    }
    context.for_each(nodes, |node| builder.grow(node))?;
    Ok(Some((splits, memory::collect(entries.iter().map(|entry| entry.point))?)))
}

impl Builder<'_> {
    fn grow(&self, node: Node) -> Result<()> {
        if node.splits.len() == 1 { Ok(()) } else { self.split(node)?.into_iter().try_for_each(|half| self.grow(half)) }
    }

    fn split<'n>(&self, node: Node<'n>) -> Result<[Node<'n>; 2]> {
        let axis = self.widest_axis(node.entries);
        for entry in node.entries.iter_mut() {
            entry.key = ordered_bits(self.coordinates[entry.point as usize * self.width + axis]);
        }
        if node.splits.len() >= LEAVES_PER_CHECK {
            self.context.check()?;
        }
        let middle = middle(&(0..node.splits.len()));
        let (_, median, _) = node.entries.select_nth_unstable_by_key(middle * LEAF, |entry| entry.key);
        node.splits[middle] = Split { axis, value: from_ordered_bits(median.key) };
        let (lower, upper) = node.entries.split_at_mut(middle * LEAF);
        let (lower_splits, upper_splits) = node.splits.split_at_mut(middle);
        Ok([Node { entries: lower, splits: lower_splits }, Node { entries: upper, splits: upper_splits }])
    }

    /// The axis that adds most to the distances within a sample of the points.
    fn widest_axis(&self, entries: &[Entry]) -> usize {
        const SAMPLE: usize = 16;
        let step = entries.len() / SAMPLE;
        let starts: [usize; SAMPLE] = std::array::from_fn(|at| entries[at * step].point as usize * self.width);
        let spread = |(at, axis)| {
            let (lower, upper) = starts.split_at(SAMPLE / 2);
            let pairs = lower.iter().zip(upper).chain(starts.iter().zip(&starts[1..]));
            let apart =
                pairs.map(|(a, b): (&usize, &usize)| f64::abs(self.coordinates[a + at] - self.coordinates[b + at]));
            (at, apart.map(|apart| self.recipe.term.of(axis, apart)).sum::<f64>())
        };
        let spreads = self.recipe.axes.iter().enumerate().map(spread);
        spreads.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(axis, _)| axis)
    }
}

/// Adds the boxes, once the points are in the tree's order.
fn enclose(splits: Vec<Split>, points: &Points) -> Result<KdTree> {
    let axes = points.space.recipe().axes.len();
    let mut boxes = memory::zeroed_grid(2 * splits.len(), axes)?;
    // No split is stored under leaf 0, so the root's box takes its place.
    fill_box(&mut boxes, 0, 0..splits.len(), points, Backend::current())?;
    Ok(KdTree { splits, boxes })
}

fn fill_box(boxes: &mut [Extent], slot: usize, leaves: Range<usize>, points: &Points, backend: Backend) -> Result<()> {
    let axes = points.space.recipe().axes.len();
    if leaves.len() == 1 {
        let rows = leaves.start * LEAF..points.count().min(leaves.end * LEAF);
        let mut unused = Vec::new();
        let panels = points.panels(backend, rows.clone(), &mut unused)?;
        for (axis, extent) in boxes[slot * axes..][..axes].iter_mut().enumerate() {
            let mut values = [0.0; LEAF];
            let columns = panels[axis..].iter().step_by(points.width());
            values.as_chunks_mut().0.iter_mut().zip(columns).for_each(|(to, column)| *to = column.0);
            (extent.low, extent.high) = crate::numeric::extremes(&values[..rows.len()]);
            debug_assert!(extent.low <= extent.high);
        }
        return Ok(());
    }
    let middle = middle(&leaves);
    fill_box(boxes, 2 * middle, leaves.start..middle, points, backend)?;
    fill_box(boxes, 2 * middle + 1, middle..leaves.end, points, backend)?;
    for axis in 0..axes {
        let (lower, upper) = (boxes[2 * middle * axes + axis], boxes[(2 * middle + 1) * axes + axis]);
        boxes[slot * axes + axis] = Extent { low: lower.low.min(upper.low), high: lower.high.max(upper.high) };
    }
    Ok(())
}
