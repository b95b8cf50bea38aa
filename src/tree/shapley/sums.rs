//! Taking a batch of rows through a tree's plan.

use std::ops::Range;

use super::plan::Plan;
use crate::error::Result;
use crate::runtime::{Aligned, Context, memory, ranges};
use crate::simd::Backend;
use crate::simd::shapley::{BLOCK_ROWS, BlockColumn, Pass, VECTOR_ROWS};
use crate::table::Rows;

/// Down to this depth, the stacks for a whole block take at most 4 MiB. A deeper tree takes a vector of rows at a time.
const DEEPEST_FOR_BLOCKS: usize = 1024;
/// The steps between two checks for cancellation: under a millisecond's work, unless one walk is longer.
const STEPS_PER_CHECK: usize = 1 << 12;

/// Encoded rows in blocks, each column by column.
pub struct RowBlocks {
    columns: Aligned<BlockColumn>,
    rows: usize,
    width: usize,
}

impl RowBlocks {
    pub fn read(rows: &dyn Rows, batch: Range<usize>) -> Result<Self> {
        let width = rows.width();
        let mut columns = Aligned::<BlockColumn>::zeroed(batch.len().div_ceil(BLOCK_ROWS).saturating_mul(width))?;
        let mut cells = memory::zeroed_grid(batch.len().min(BLOCK_ROWS), width)?;
        for (block, columns) in ranges(batch.len(), BLOCK_ROWS).zip(columns.chunks_exact_mut(width)) {
            let cells = &mut cells[..block.len() * width];
            rows.read(batch.start + block.start..batch.start + block.end, cells)?;
            for (row, cells) in cells.chunks_exact(width).enumerate() {
                columns.iter_mut().zip(cells).for_each(|(column, &cell)| column[row] = cell);
            }
        }
        Ok(Self { columns, rows: batch.len(), width })
    }
}

/// One tree's part of a mean, for some rows.
pub struct TreeSums {
    /// Each output that the tree has, with its part of the baseline.
    baselines: Vec<(usize, f64)>,
    /// The columns and outputs that can have a value.
    places: Vec<(usize, usize)>,
    /// For each row, one a place.
    values: Vec<f64>,
}

impl TreeSums {
    pub fn add_baseline_to(&self, baseline: &mut [f64]) {
        self.baselines.iter().for_each(|&(output, part)| baseline[output] += part);
    }

    /// `values` are rows × `width` × `outputs`.
    pub fn add_values_to(&self, values: &mut [f64], width: usize, outputs: usize) {
        let own = self.values.chunks_exact(self.places.len().max(1));
        for (row, own) in values.chunks_exact_mut(width * outputs).zip(own) {
            self.places.iter().zip(own).for_each(|(&(column, output), value)| row[column * outputs + output] += value);
        }
    }
}

impl Plan<'_> {
    /// The baseline and the rows' Shapley values, divided by the number of `trees`.
    pub fn sums(&self, blocks: &RowBlocks, trees: usize, backend: Backend, context: &Context) -> Result<TreeSums> {
        let (&RowBlocks { rows, width, .. }, divisor) = (blocks, self.unit * trees as f64);
        let baselines = memory::collect(self.walks.iter().map(|walk| (walk.output, walk.baseline / divisor)))?;
        let mut places = memory::with_capacity(self.columns.len())?;
        for walk in &self.walks {
            places.extend(self.columns[walk.columns.clone()].iter().map(|&column| (column as usize, walk.output)));
        }
        let mut values = memory::zeroed_grid(rows, places.len())?;

        let pass_rows = if self.paths.depth <= DEEPEST_FOR_BLOCKS { BLOCK_ROWS } else { VECTOR_ROWS };
        let frame =
            self.passes.first().map_or(0, |points| points.count) * pass_rows.min(rows.next_multiple_of(VECTOR_ROWS));
        let stack = || Aligned::zeroed((self.paths.depth + 1).saturating_mul(frame));
        let (mut reaches, mut means, mut sums) = (stack()?, stack()?, Aligned::<BlockColumn>::zeroed(width)?);
        let (mut followers, mut unchecked_steps) = (memory::zeroed(self.paths.edges.len())?, 0);
        for (block, cells) in ranges(rows, BLOCK_ROWS).zip(blocks.columns.chunks_exact(width)) {
            self.paths.find_followers(cells, block.len(), backend, &mut followers);
            for walk in self.walks.iter().filter(|walk| !walk.steps.is_empty()) {
                let steps = &self.steps[walk.steps.clone()];
                for points in &self.passes {
                    for rows in ranges(block.len(), pass_rows) {
                        let pass = Pass { edges: &self.paths.edges, followers: &followers, steps, points, rows };
                        pass.add_to(backend, &mut sums, [&mut reaches, &mut means]);
                    }
                    unchecked_steps += steps.len();
                    if unchecked_steps >= STEPS_PER_CHECK {
                        unchecked_steps = 0;
                        context.check()?;
                    }
                }
                for place in walk.columns.clone() {
                    let sums = std::mem::replace(&mut sums[self.columns[place] as usize], [0.0; BLOCK_ROWS]);
                    block.clone().zip(sums).for_each(|(row, sum)| values[row * places.len() + place] = sum / divisor);
                }
            }
        }
        Ok(TreeSums { baselines, places, values })
    }
}
