//! The keys of a forest's columns with many values: a number's rank among its column's distinct values, or a code.

use super::sorting::{MISSING, Record};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory};

/// Row by row, since deep nodes have scattered rows, and their subtrees read every column of them.
pub struct Ranks {
    keys: Vec<u32>,
    width: usize,
}

impl Ranks {
    pub fn interleave(columns: Vec<Vec<u32>>, context: &Context) -> Result<Self> {
        let Some(first) = columns.first() else { return Ok(Self { keys: Vec::new(), width: 0 }) };
        let (width, step) = (columns.len(), items_per_task(8 * columns.len()).max(16));
        let mut keys = memory::zeroed_grid(first.len(), width)?;
        context.for_each(keys.chunks_mut(step * width).enumerate(), |(block, rows)| {
            for (position, column) in columns.iter().enumerate() {
                rows.chunks_exact_mut(width).zip(&column[block * step..]).for_each(|(row, &key)| row[position] = key);
            }
            Ok(())
        })?;
        Ok(Self { keys, width })
    }

    /// Gives a row's key in the column at `position`.
    #[inline(always)]
    pub fn column(&self, position: usize) -> impl Fn(u32) -> u32 + Copy {
        let (keys, width) = (&self.keys[position..], self.width);
        move |row| keys[row as usize * width]
    }
}

/// Each row's rank, from a column's sorted records.
pub fn ranks_of(records: &[Record]) -> Result<Vec<u32>> {
    let mut ranks = memory::zeroed(records.len())?;
    for (rank, alike) in (0..).zip(records.chunk_by(|a, b| a.key == b.key)) {
        let rank = if alike[0].key == MISSING { MISSING } else { rank };
        alike.iter().for_each(|record| ranks[record.row as usize] = rank);
    }
    Ok(ranks)
}
