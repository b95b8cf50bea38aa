//! An order of the rows that follows from their content alone, for samples and folds that no shuffle can change.

use super::{Labels, Rows};
use crate::error::Result;
use crate::memory;
use crate::parallel::{Context, items_per_task, ranges};

/// Fixed for good: fitted models depend on it.
fn mix(state: u64, value: f64) -> u64 {
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let product = u128::from(state ^ bits) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(0x632B_E59B_D9B4_E019)
}

/// The rows by class, and within a class in a scrambled order. Identical rows are interchangeable neighbours.
pub fn content_order(rows: &dyn Rows, labels: &Labels, context: &Context) -> Result<Vec<u32>> {
    let (count, width) = (rows.rows(), rows.width());
    let mut keys = memory::filled((0, 0, 0), count)?;
    let step = items_per_task(width * 4);
    context.for_each(ranges(count, step).zip(keys.chunks_mut(step)), |(block, keys)| {
        let mut cells = memory::zeroed_grid(block.len(), width)?;
        rows.read(block.clone(), &mut cells)?;
        for ((row, cells), key) in block.zip(cells.chunks_exact(width)).zip(keys) {
            let hash = mix(cells.iter().copied().fold(1, mix), labels.weight(row));
            *key = (labels.classes[row], hash, row as u32);
        }
        Ok(())
    })?;
    context.sort(&mut keys, Ord::cmp)?;
    memory::collect(keys.into_iter().map(|(_, _, row)| row))
}
