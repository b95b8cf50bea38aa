//! Training rows in an index, and the donors among a receiver's neighbours.

use super::vote::Donor;
use crate::error::Result;
use crate::metric::Space;
use crate::neighbors::{Algorithm, Hit, Index};
use crate::runtime::{Context, memory};
use crate::table::{Grid, Matrix};

/// All training rows, or those that have some column.
pub struct TrainingRows {
    pub index: Index,
    /// The index keeps them only in the form that its engines read.
    pub rows: Matrix,
}

impl TrainingRows {
    pub fn new(space: Space, rows: Matrix, context: &Context) -> Result<Self> {
        Ok(Self { index: Index::new(space, rows.copy(context)?, Algorithm::Auto, context)?, rows })
    }

    /// Puts in `donors` the `k` nearest rows of `hits` that have the column, and those tied with the last. Returns
    /// their number, which is less if `hits` run out. A row that shares no column with the receiver is no donor.
    pub fn donors_among(&self, hits: &[Hit], column: usize, k: usize, donors: &mut Vec<Donor>) -> Result<usize> {
        donors.clear();
        let mut found = 0;
        for &Hit { distance, point } in hits {
            if distance.is_infinite() || (found >= k && donors.last().is_some_and(|last| last.distance < distance)) {
                break;
            }
            let rows = self.index.groups().rows(point as usize);
            let cell = self.rows.cell(rows[0] as usize, column);
            if !cell.is_nan() {
                memory::push(donors, Donor { distance, cell, rows: rows.len() })?;
                found += rows.len();
            }
        }
        Ok(found)
    }
}
