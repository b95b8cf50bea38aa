//! What goes into the gaps of a table.

use super::receivers::Receivers;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::{Grid, Matrix, Rows};

/// The gaps of one column, and their encoded values.
#[derive(Debug)]
pub struct Fills {
    pub column: usize,
    /// Ascending.
    pub rows: Vec<i64>,
    pub cells: Vec<f64>,
}

impl Fills {
    /// One for each of `columns` that has a gap. `filled` holds the receivers' rows, now whole.
    pub(super) fn of(receivers: &Receivers, filled: &[f64], columns: &[usize], context: &Context) -> Result<Vec<Self>> {
        let width = receivers.rows.width();
        let empty = |&column: &usize| Self { column, rows: Vec::new(), cells: Vec::new() };
        let mut all = memory::collect(columns.iter().map(empty))?;
        for (step, &(row, receiver)) in receivers.places.iter().enumerate() {
            context.check_now_and_then(step)?;
            let receiver = receiver as usize;
            for fills in all.iter_mut().filter(|fills| receivers.rows.cell(receiver, fills.column).is_nan()) {
                memory::push(&mut fills.rows, row.into())?;
                memory::push(&mut fills.cells, filled[receiver * width + fills.column])?;
            }
        }
        all.retain(|fills| !fills.rows.is_empty());
        Ok(all)
    }

    /// Forgets the cells that are no gaps in another reading of the table.
    pub fn keep_gaps_of(&mut self, table: &Matrix) {
        let is_gap = |row: &i64| table.cell(*row as usize, self.column).is_nan();
        let mut rows = self.rows.iter();
        self.cells.retain(|_| rows.next().is_some_and(is_gap));
        self.rows.retain(is_gap);
    }
}
