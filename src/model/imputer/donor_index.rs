//! Training rows in an index, and the donors among a receiver's neighbours.

use std::sync::Arc;

use super::training_table::TrainingTable;
use super::vote::Donor;
use crate::error::Result;
use crate::metric::Space;
use crate::neighbors::{Algorithm, Hit, Index};
use crate::runtime::{Context, memory};
use crate::table::{Grid, Matrix, Rows};

/// The training rows that are not nearly blank, or the donors of one column.
pub struct DonorIndex {
    pub index: Index,
    table: Arc<TrainingTable>,
    /// The training row of each of the index's rows.
    pub numbers: Vec<u32>,
    /// Each set of identical training rows, as one of them and their number. A point may have several sets, since the
    /// index cannot tell a stand-in from a cell that equals it.
    copies: Vec<(u32, u32)>,
    /// Where the `copies` of each point begin, and where the last end.
    starts: Vec<u32>,
}

impl DonorIndex {
    /// `space` gives the space for the rows as they are measured.
    pub fn new(
        table: Arc<TrainingTable>,
        numbers: Vec<u32>,
        space: impl FnOnce(&Matrix) -> Result<Space>,
        context: &Context,
    ) -> Result<Self> {
        let measured = table.measured(&numbers, context)?;
        let index = Index::new(space(&measured)?, measured, Algorithm::Auto, context)?;
        let (groups, rows) = (index.groups(), &table.rows);
        let gaps = |row: u32| (0..rows.width()).map(move |column| rows.cell(row as usize, column).is_nan());
        let (mut copies, mut starts) = (Vec::new(), memory::with_capacity(groups.count() + 1)?);
        let mut own = Vec::new();
        starts.push(0);
        for point in 0..groups.count() {
            context.check_now_and_then(point)?;
            own.clear();
            memory::reserve(&mut own, groups.rows(point).len())?;
            own.extend(groups.rows(point).iter().map(|&row| numbers[row as usize]));
            own.sort_unstable_by(|&a, &b| gaps(a).cmp(gaps(b)));
            for alike in own.chunk_by(|&a, &b| gaps(a).eq(gaps(b))) {
                memory::push(&mut copies, (alike[0], alike.len() as u32))?;
            }
            starts.push(copies.len() as u32);
        }
        Ok(Self { index, table, numbers, copies, starts })
    }

    pub fn table(&self) -> &Arc<TrainingTable> {
        &self.table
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
            let own = self.starts[point as usize] as usize..self.starts[point as usize + 1] as usize;
            for &(row, rows) in &self.copies[own] {
                let cell = self.table.rows.cell(row as usize, column);
                if !cell.is_nan() {
                    memory::push(donors, Donor { distance, cell, rows: rows as usize })?;
                    found += rows as usize;
                }
            }
        }
        Ok(found)
    }
}
