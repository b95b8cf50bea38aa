//! Working through a table one column at a time.

use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory};

/// Calls `task` with a copy of each of the `columns` and with its thread's scratch space, in parallel.
/// The threads copy about `most_at_once` columns at a time between them.
/// `read(column, first, out)` copies cells from row `first` on.
pub fn map_columns<T: Send, S: Default>(
    rows: usize,
    (columns, most_at_once): (&[usize], usize),
    context: &Context,
    read: impl Fn(usize, usize, &mut [f64]) -> Result<()> + Sync,
    task: impl Fn(usize, &mut Vec<f64>, &mut S) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    const BLOCK: usize = 256;
    // Neighbouring columns share cache lines, so they are read together while their copies stay small.
    let strip = ((1 << 21) / rows.max(1)).clamp(1, 16).min(most_at_once.div_ceil(context.threads()));
    let strip = strip.max(items_per_task(rows * 8));
    let mut results = memory::collect(columns.iter().map(|_| None))?;
    let scratch = || {
        let copies = (0..strip.min(columns.len())).map(|_| memory::zeroed(rows)).collect::<Result<Vec<Vec<f64>>>>()?;
        Ok((copies, S::default()))
    };
    let strips = columns.chunks(strip).zip(results.chunks_mut(strip));
    context.for_each_with(strips, scratch, |(copies, scratch), (columns, results)| {
        copies.iter_mut().for_each(|copy| copy.resize(rows, 0.0));
        for first in (0..rows).step_by(BLOCK) {
            for (&column, copy) in columns.iter().zip(&mut *copies) {
                read(column, first, &mut copy[first..rows.min(first + BLOCK)])?;
            }
        }
        for ((&column, copy), result) in columns.iter().zip(copies).zip(results) {
            context.check()?;
            *result = Some(task(column, copy, scratch)?);
        }
        Ok(())
    })?;
    memory::collect(results.into_iter().flatten())
}
