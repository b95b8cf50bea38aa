//! Taking a table down a tree.

use std::ops::Range;

use crate::error::Result;
use crate::model::batches::for_each_batch;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::Rows;
use crate::tree::{LANES, Walker};

/// A walk costs about as much as encoding this many cells.
const CELLS_PER_WALK: usize = 16;
/// A block of this many encoded cells stays in cache.
const BLOCK_CELLS: usize = 8192;
const MOST_BLOCK_ROWS: usize = 256;

pub(super) fn batch_size(rows: &dyn Rows) -> usize {
    items_per_task(rows.width() / 4 + CELLS_PER_WALK)
}

/// Calls `take` with each run of leaves that the rows of `batch` end in, and the position of its first row.
pub(super) fn walk(
    walker: &Walker,
    rows: &dyn Rows,
    batch: Range<usize>,
    mut take: impl FnMut(usize, &[u32]),
) -> Result<()> {
    let width = rows.width();
    let step = (BLOCK_CELLS / width).clamp(LANES, MOST_BLOCK_ROWS).next_multiple_of(LANES).min(batch.len());
    let (mut cells, mut leaves) = (memory::zeroed_grid(step, width)?, vec![0; step]);
    for block in ranges(batch.len(), step) {
        let (first, end, leaves) = (batch.start + block.start, batch.start + block.end, &mut leaves[..block.len()]);
        let done = rows.in_place().map_or(0, |all| walker.leaves_in_place(all, first, width, leaves));
        if first + done < end {
            let cells = &mut cells[..(block.len() - done) * width];
            rows.read(first + done..end, cells)?;
            walker.leaves(cells, width, &mut leaves[done..]);
        }
        take(block.start, leaves);
    }
    Ok(())
}

/// Writes each row's leaf.
pub fn apply(walker: &Walker, rows: &dyn Rows, out: &mut [i64], context: &Context) -> Result<()> {
    let step = batch_size(rows);
    for_each_batch(rows.rows(), step, out.chunks_mut(step), context, |batch, out| {
        context.advance(batch.len());
        walk(walker, rows, batch, |first, leaves| {
            out[first..].iter_mut().zip(leaves).for_each(|(out, &leaf)| *out = leaf.into())
        })
    })
}
