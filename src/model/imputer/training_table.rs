//! The training rows, and what keeps those with gaps from being everyone's nearest.
//!
//! Across gaps, a row that shares one cell with a receiver is at distance 0 if that cell agrees. So for the distance a
//! training row's own gaps take *stand-ins*. That puts a nearly blank row in the middle of the table, which in many
//! columns is nearer to most rows than any real row is, so those are donors only where others are wanting.

use crate::error::Result;
use crate::metric::BlankRows;
use crate::runtime::{Context, memory};
use crate::table::{Grid, Matrix, Rows};
use crate::transform::{FittedColumn, MISSING_CATEGORY};

pub struct TrainingTable {
    /// As they were encoded, with their gaps.
    pub rows: Matrix,
    is_blank: Vec<bool>,
    /// A row, with NaN for the columns that keep their gaps.
    stand_ins: Vec<f64>,
}

impl TrainingTable {
    /// Every row is a donor, and is measured across its gaps.
    pub fn plain(rows: Matrix) -> Result<Self> {
        let (is_blank, stand_ins) = (memory::filled(false, rows.rows())?, memory::filled(f64::NAN, rows.width())?);
        Ok(Self { rows, is_blank, stand_ins })
    }

    pub fn with_stand_ins(rows: Matrix, measured: &[FittedColumn], context: &Context) -> Result<Self> {
        let mut table = Self::plain(rows)?;
        if !table.rows.has_gaps() {
            return Ok(table);
        }
        table.is_blank = BlankRows::of(&table.rows, measured)?.is_blank;
        let sources = memory::collect(measured.iter().map(|column| column.source))?;
        let medians = table.rows.map_columns(&sources, context, |_, cells, (): &mut ()| {
            cells.retain(|cell| !cell.is_nan());
            Ok(lower_median(cells))
        })?;
        for (column, median) in measured.iter().zip(medians) {
            table.stand_ins[column.source] = if column.axis.categorical { MISSING_CATEGORY } else { median };
        }
        Ok(table)
    }

    /// The rows that are not nearly blank. There always are some.
    pub fn ordinary_rows(&self) -> impl Iterator<Item = u32> {
        (0..self.rows.rows() as u32).filter(|&row| !self.is_blank[row as usize])
    }

    /// The rows that have a column.
    pub fn rows_with(&self, column: usize, takes_blank_rows: bool) -> impl Iterator<Item = u32> {
        (0..self.rows.rows())
            .filter(move |&row| (takes_blank_rows || !self.is_blank[row]) && !self.rows.cell(row, column).is_nan())
            .map(|row| row as u32)
    }

    /// How many nearly blank rows have a column.
    pub fn blank_rows_with(&self, column: usize) -> usize {
        (0..self.rows.rows()).filter(|&row| self.is_blank[row] && !self.rows.cell(row, column).is_nan()).count()
    }

    /// One cell as the distance sees it.
    pub fn measured_cell(&self, row: u32, column: usize) -> f64 {
        let cell = self.rows.cell(row as usize, column);
        if cell.is_nan() { self.stand_ins[column] } else { cell }
    }

    /// Some rows as the distance sees them.
    pub fn measured(&self, rows: &[u32], context: &Context) -> Result<Matrix> {
        let mut rows = self.rows.take(rows, context)?;
        rows.fill_gaps(&self.stand_ins);
        Ok(rows)
    }
}

/// Unlike a mean of two cells, it fits the type that the rows are stored in. It is NaN if there are no cells.
fn lower_median(cells: &mut [f64]) -> f64 {
    let Some(last) = cells.len().checked_sub(1) else { return f64::NAN };
    *cells.select_nth_unstable_by(last / 2, f64::total_cmp).1
}
