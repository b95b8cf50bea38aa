//! What the paths of a tree say, whatever its outputs: the shares of the cover, and where a column is tested again.
//!
//! For one row this is much of the work. The loops run over a list of the splits, since the processor cannot predict
//! whether the next node is a leaf.

use std::borrow::Cow;

use crate::error::Result;
use crate::numeric::Shift;
use crate::runtime::memory;
use crate::simd::shapley::{BLOCK_ROWS, BlockColumn, Edge, RowSet, VECTOR_ROWS, rows_at_most};
use crate::simd::{Backend, set_bits};
use crate::tree::nodes::{Shape, Split, Test};

/// The heaviest leaf's cover gets this exponent, the largest at which the sum of 2³² leaves is in range.
const COVER_EXPONENT: i32 = 990;

#[derive(Clone, Copy, Default)]
struct SplitLinks {
    node: u32,
    /// The nearest node on its path whose edge tests the same column, or else the root.
    earlier: u32,
}

pub(super) struct Paths<'a> {
    shape: Cow<'a, Shape>,
    /// In preorder.
    splits: Vec<SplitLinks>,
    /// One a node. The root's is unused.
    pub edges: Vec<Edge>,
    /// For each node, the first that follows its branch.
    pub ends: Vec<u32>,
    pub depth: usize,
    /// The most that one path tests.
    pub distinct_columns: usize,
}

fn split_at(shape: &Shape, node: u32) -> &Split {
    shape.nodes()[node as usize].split.as_ref().expect("only splits are listed")
}

impl<'a> Paths<'a> {
    pub fn new(shape: Cow<'a, Shape>, leaf_covers: &[f64], width: usize) -> Result<Self> {
        debug_assert_eq!(leaf_covers.len(), shape.leaf_count());
        let count = shape.nodes().len();
        let shift = Shift::to_exponent(leaf_covers.iter().copied().fold(0.0, f64::max), COVER_EXPONENT);
        let (mut splits, mut split_count) = (memory::filled(SplitLinks::default(), leaf_covers.len())?, 0);
        let mut covers = memory::zeroed::<f64>(count)?;
        // Each node is entered as both kinds, and the wrong entry is overwritten later.
        for (at, node) in shape.nodes().iter().enumerate() {
            covers[at] = shift.apply(leaf_covers[at - split_count]).max(0.0_f64.next_up());
            splits[split_count].node = at as u32;
            split_count += usize::from(node.split.is_some());
        }
        splits.truncate(split_count);

        let (mut edges, mut ends) = (memory::filled(Edge::default(), count)?, memory::collect(1..=count as u32)?);
        for &SplitLinks { node, .. } in splits.iter().rev() {
            let (at, &Split { column, children: [left, right], .. }) = (node as usize, split_at(&shape, node));
            (covers[at], ends[at]) = (covers[left as usize] + covers[right as usize], ends[right as usize]);
            for (child, sibling) in [(left as usize, right), (right as usize, left)] {
                edges[child] = Edge { share: covers[child] / covers[at], earlier_share: 1.0, column, sibling };
            }
        }
        let mut paths = Self { shape, splits, edges, ends, depth: 0, distinct_columns: 0 };
        paths.link_columns(width)?;
        Ok(paths)
    }

    fn link_columns(&mut self, width: usize) -> Result<()> {
        let Self { splits, edges, ends, .. } = self;
        // For each column, a stack of the splits on it, as a linked list of their left children. 0 ends it.
        let (mut tops, mut below) = (memory::zeroed::<u32>(width)?, memory::zeroed::<u32>(edges.len())?);
        // For each node, its depth and the distinct columns on the way to it.
        let mut levels = memory::zeroed::<[u32; 2]>(edges.len())?;
        for SplitLinks { node, earlier } in splits {
            let left = *node as usize + 1;
            let Edge { column, sibling: right, .. } = edges[left];
            let mut top = std::mem::replace(&mut tops[column as usize], left as u32);
            while top > 0 && ends[top as usize - 1] <= *node {
                top = below[top as usize];
            }
            below[left] = top;
            let [depth, distinct] = levels[*node as usize];
            let level = [depth + 1, distinct + u32::from(top == 0)];
            let mut earlier_share = 1.0;
            if top > 0 {
                *earlier = if *node < ends[top as usize] { top } else { ends[top as usize] };
                earlier_share = edges[*earlier as usize].earlier_share * edges[*earlier as usize].share;
            }
            for child in [left, right as usize] {
                (edges[child].earlier_share, levels[child]) = (earlier_share, level);
            }
            self.depth = self.depth.max(level[0] as usize);
            self.distinct_columns = self.distinct_columns.max(level[1] as usize);
        }
        Ok(())
    }

    /// Gives each node the block's rows that pass every test of its edge's column on the way to it.
    pub fn find_followers(&self, cells: &[BlockColumn], rows: usize, backend: Backend, followers: &mut [RowSet]) {
        followers[0] = RowSet::MAX >> (BLOCK_ROWS - rows);
        for &SplitLinks { node, earlier } in &self.splits {
            let split = split_at(&self.shape, node);
            let (cells, arrived) = (&cells[split.column as usize], followers[earlier as usize]);
            let left = match split.test {
                Test::AtMost(threshold) => {
                    rows_at_most(backend, &cells[..rows.next_multiple_of(VECTOR_ROWS)], threshold, split.missing_left)
                }
                _ => set_bits(arrived.into())
                    .fold(0, |left, row| left | RowSet::from(split.goes_left(cells[row])) << row),
            };
            followers[split.children[0] as usize] = arrived & left;
            followers[split.children[1] as usize] = arrived & !left;
        }
    }
}
