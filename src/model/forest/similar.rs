//! The training rows that a forest keeps, and which of them share the most leaves with a query.

use std::cmp::Reverse;

use crate::error::Result;
use crate::runtime::{Context, OnDemand, memory, ranges};
use crate::table::{Matrix, Rows};
use crate::target::Examples;
use crate::tree::flat::{FlatTrees, Keys, Leaf, Walks};

pub struct KeptRows {
    pub rows: Matrix,
    pub examples: Examples,
    /// One for each tree, from the first search on.
    by_leaf: OnDemand<Vec<LeafRows>>,
}

/// A kept row, with its class or value, and the share of the trees in which it and a query end in different leaves.
pub struct SimilarRow {
    pub row: u32,
    pub target: f64,
    pub distance: f64,
    pub cells: Vec<f64>,
}

/// Every kept row, in or out of bag, under its leaf in one tree.
pub struct LeafRows {
    /// Where each node's rows start, and where the last one's end.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

/// One thread's buffers.
pub struct Tally {
    /// For each kept row, the leaves that it shares. Zeros between one query and the next.
    shared: Vec<u32>,
    met: Vec<u32>,
}

impl KeptRows {
    pub fn new(rows: Matrix, examples: Examples) -> Self {
        Self { rows, examples, by_leaf: OnDemand::default() }
    }

    /// `row` is the user's number of a kept row.
    pub(super) fn describe(&self, row: u32, distance: f64) -> SimilarRow {
        let numbers = self.examples.row_numbers.as_ref();
        let at = numbers.map_or(row as usize, |numbers| numbers.partition_point(|&number| number < row));
        SimilarRow { row, target: self.examples.target.as_number(at), distance, cells: self.rows.row(at) }
    }

    pub(super) fn by_leaf(&self, trees: &FlatTrees, context: &Context) -> Result<&[LeafRows]> {
        let count = self.rows.rows();
        let make = || {
            let blocks = ranges(count, Keys::block_rows(trees.width()));
            let blocks = context.map(blocks, |block| Keys::read(trees, &self.rows, block))?;
            context.map(0..trees.tree_count(), |tree| LeafRows::new((trees, tree), &blocks, count, context))
        };
        Ok(self.by_leaf.get(context, make)?)
    }
}

impl LeafRows {
    fn new((trees, tree): (&FlatTrees, usize), blocks: &[Keys], count: usize, context: &Context) -> Result<Self> {
        let (mut leaves, mut walks) = (memory::with_capacity(count)?, Walks::default());
        for keys in blocks {
            let visit = |_, _, leaf: Leaf| leaves.push(leaf.place_in(tree) as u32);
            walks.each_leaf((trees, tree..tree + 1), keys, context, |_, _| true, visit)?;
        }
        let (mut starts, mut rows) = (memory::zeroed::<u32>(trees.node_count(tree) + 1)?, memory::zeroed(count)?);
        leaves.iter().for_each(|&leaf| starts[leaf as usize] += 1);
        // Each starts at its end, and moves down as its rows are put in.
        starts.iter_mut().fold(0, |before, own| {
            *own += before;
            *own
        });
        for (row, &leaf) in leaves.iter().enumerate().rev() {
            starts[leaf as usize] -= 1;
            rows[starts[leaf as usize] as usize] = row as u32;
        }
        Ok(Self { starts, rows })
    }

    pub(super) fn tally(rows: usize) -> Result<Tally> {
        Ok(Tally { shared: memory::zeroed(rows)?, met: Vec::new() })
    }
}

impl Tally {
    /// The `k` rows that share the most of a query's `leaves`, each with how many. On a tie the first row wins.
    pub(super) fn most_shared(
        &mut self,
        trees: &[LeafRows],
        leaves: &[u32],
        k: usize,
        left_out: Option<u32>,
    ) -> Result<Vec<(u32, usize)>> {
        let Self { shared, met } = self;
        met.clear();
        for (LeafRows { starts, rows }, &leaf) in trees.iter().zip(leaves) {
            let own = &rows[starts[leaf as usize] as usize..starts[leaf as usize + 1] as usize];
            memory::reserve(met, own.len())?;
            for &row in own.iter().filter(|&&row| Some(row) != left_out) {
                if shared[row as usize] == 0 {
                    met.push(row);
                }
                shared[row as usize] += 1;
            }
        }
        let (order, count) = (|&row: &u32| (Reverse(shared[row as usize]), row), k.min(met.len()));
        if count < met.len() {
            met.select_nth_unstable_by_key(count, order);
        }
        met[..count].sort_unstable_by_key(order);
        let strangers = (0..shared.len() as u32).filter(|&row| shared[row as usize] == 0 && Some(row) != left_out);
        let rows = met[..count].iter().copied().chain(strangers).take(k);
        let found = memory::collect(rows.map(|row| (row, shared[row as usize] as usize)))?;
        met.iter().for_each(|&row| shared[row as usize] = 0);
        Ok(found)
    }
}
