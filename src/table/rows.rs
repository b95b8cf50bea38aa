//! What every form of encoded rows can do.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Entry, Numbers, SparseRows, compare_cells};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};

/// A source of encoded rows.
pub trait Rows: Sync {
    fn rows(&self) -> usize;

    fn width(&self) -> usize;

    /// All rows one after another, where they already lie like that. Cells that are not finite still need [`Self::read`].
    fn in_place(&self) -> Option<&Numbers<'_>> {
        None
    }

    /// All rows, where they are sparse.
    fn sparse(&self) -> Option<&SparseRows> {
        None
    }

    /// Writes the rows one after another.
    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()>;
}

/// Encoded rows whose cells can be read one at a time.
pub trait Grid: Rows {
    /// Unchecked.
    fn cell(&self, row: usize, column: usize) -> f64;

    /// Cell by cell, with gaps last.
    fn compare_rows(&self, a: usize, b: usize) -> Ordering {
        if let Some(rows) = self.sparse() {
            return rows.compare_rows(a, b);
        }
        let mut orders = (0..self.width()).map(|column| compare_cells(self.cell(a, column), self.cell(b, column)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Rows for SparseRows {
    fn rows(&self) -> usize {
        self.rows()
    }

    fn width(&self) -> usize {
        self.width()
    }

    fn sparse(&self) -> Option<&SparseRows> {
        Some(self)
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        rows.zip(out.chunks_exact_mut(self.width())).for_each(|(row, out)| self.unpack(row, 0, out));
        Ok(())
    }
}

impl SparseRows {
    pub fn from_dense(rows: &dyn Rows, context: &Context) -> Result<Self> {
        let (width, mut table) = (rows.width(), Self::empty(rows.width()));
        let step = items_per_task(width);
        let mut cells = memory::zeroed_grid(step.min(rows.rows()), width)?;
        for block in ranges(rows.rows(), step) {
            context.check()?;
            let cells = &mut cells[..block.len() * width];
            rows.read(block, cells)?;
            for row in cells.chunks_exact(width) {
                table.push((0..).zip(row).map(|(column, &value)| Entry { column, value }))?;
            }
        }
        Ok(table)
    }
}
