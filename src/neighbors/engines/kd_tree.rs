//! Searching a kd-tree.
//!
//! Leaves are runs of [`LEAF`] consecutive points. A node is a range of leaves and splits it in the middle, so the tree
//! needs no links: each split is stored under the first leaf of its upper half.

use std::ops::Range;

use super::exact_scan;
use crate::error::Result;
use crate::neighbors::costs;
use crate::neighbors::planner::LEAF;
use crate::neighbors::query::{Query, Searcher};
use crate::simd::{Axis, Lanes, PANEL, Recipe, Term, Tile};

#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct Split {
    pub axis: usize,
    pub value: f64,
}

/// The least and the greatest coordinate of some points along one axis.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
}

pub struct KdTree {
    pub splits: Vec<Split>,
    /// For each split, the tight boxes of its lower and its upper half.
    pub boxes: Vec<Extent>,
}

pub fn middle(leaves: &Range<usize>) -> usize {
    leaves.start + leaves.len() / 2
}

impl KdTree {
    /// The leaf that a query falls in.
    pub fn home(&self, query: &[f64]) -> usize {
        let mut leaves = 0..self.splits.len();
        while leaves.len() > 1 {
            let middle = middle(&leaves);
            let split = self.splits[middle];
            let lower = query[split.axis] < split.value;
            leaves = std::hint::select_unpredictable(lower, leaves.start..middle, middle..leaves.end);
        }
        leaves.start
    }

    pub fn search(&self, searcher: &mut Searcher, query: &mut Query) -> Result<()> {
        let recipe = searcher.points.space.recipe();
        let gate = query.proxy.gate(query.collector.limit());
        let (tiles, scratch) = ([Tile::EMPTY; LEAF / PANEL], Vec::new());
        let mut walk = Walk { tree: self, recipe, searcher, query, gate, tiles, scratch };
        if recipe.plain && recipe.term == Term::Square {
            walk.visit::<true>(0..self.splits.len())
        } else {
            walk.visit::<false>(0..self.splits.len())
        }
    }
}

struct Walk<'a, 's, 'q> {
    tree: &'a KdTree,
    recipe: &'a Recipe,
    searcher: &'a mut Searcher<'s>,
    query: &'a mut Query<'q>,
    /// No box whose sum is above this holds a neighbour.
    gate: f64,
    tiles: [Tile<1>; LEAF / PANEL],
    /// The panels of one leaf, where the points are not stored as panels.
    scratch: Vec<Lanes>,
}

impl Walk<'_, '_, '_> {
    /// The tree is balanced, so this recurses at most 27 deep.
    fn visit<const EUCLIDEAN: bool>(&mut self, leaves: Range<usize>) -> Result<()> {
        if leaves.len() == 1 {
            return self.measure(leaves.start);
        }
        let middle = middle(&leaves);
        let split = self.tree.splits[middle];
        let beyond = self.query.coordinates[split.axis] - split.value;
        let (lower, upper) = ((leaves.start..middle, 2 * middle), (middle..leaves.end, 2 * middle + 1));
        let (near, far) = if beyond < 0.0 { (lower, upper) } else { (upper, lower) };
        if self.gate == f64::INFINITY || !self.excludes::<EUCLIDEAN>(near.1) {
            self.visit::<EUCLIDEAN>(near.0)?;
        }
        // The plane is a weaker bound than the box, but it needs no more memory to be read.
        let plane = self.term::<EUCLIDEAN>(&self.recipe.axes[split.axis], beyond.abs());
        if plane > self.gate || self.excludes::<EUCLIDEAN>(far.1) { Ok(()) } else { self.visit::<EUCLIDEAN>(far.0) }
    }

    #[inline(always)]
    fn term<const EUCLIDEAN: bool>(&self, axis: &Axis, apart: f64) -> f64 {
        if EUCLIDEAN { apart * apart } else { self.recipe.term.of(axis, apart) }
    }

    /// A gap in the query is at no distance from any box.
    #[inline(always)]
    fn excludes<const EUCLIDEAN: bool>(&self, half: usize) -> bool {
        let axes = &self.recipe.axes;
        let mut sum = 0.0;
        for ((extent, value), axis) in self.tree.boxes[half * axes.len()..].iter().zip(self.query.coordinates).zip(axes)
        {
            let (below, above) = (extent.low - value, value - extent.high);
            let outside = if below > above { below } else { above };
            let term = self.term::<EUCLIDEAN>(axis, if outside > 0.0 { outside } else { 0.0 });
            sum = if EUCLIDEAN { sum + term } else { self.recipe.term.combine(sum, term) };
        }
        sum > self.gate
    }

    fn measure(&mut self, leaf: usize) -> Result<()> {
        let (points, backend) = (self.searcher.points, self.searcher.backend);
        let rows = leaf * LEAF..points.count().min((leaf + 1) * LEAF);
        self.searcher.charge(costs::of_kd_leaf(points))?;
        let panels = points.panels(backend, rows.clone(), &mut self.scratch)?;
        let tile = (&[0][..], self.query.coordinates.as_chunks().0);
        exact_scan::measure(self.searcher, std::slice::from_mut(self.query), tile, (rows, panels), &mut self.tiles)?;
        self.gate = self.query.proxy.gate(self.query.collector.limit());
        Ok(())
    }
}
