//! A column whose gaps are filled, and which training rows are its donors.

use super::training_table::TrainingTable;
use super::vote::Vote;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::Grid;
use crate::transform::FittedColumn;

/// Nearly blank rows are donors where under one in this many of a column's values are in other rows. Those few would be
/// nearly the same for every gap, as where a question is asked on a short form alone.
const VALUES_PER_ORDINARY_DONOR: usize = 10;

pub struct Column {
    pub position: usize,
    pub vote: Vote,
    /// The vote of all the training rows that have it.
    pub fallback: f64,
    pub donors: Donors,
}

/// What is known of a column's donors before any search.
pub struct Donors {
    pub count: usize,
    /// Nearly blank rows are among them, for want of others.
    pub has_blank_rows: bool,
    /// The positions of the distance's columns that none of them has, ascending.
    pub lacking: Vec<usize>,
}

impl Donors {
    /// Of a column that `all` of the training rows have. They lack nothing until [`find_lacking`] has looked.
    pub fn of(table: &TrainingTable, position: usize, all: usize, k: usize) -> Self {
        let ordinary = all - table.blank_rows_with(position);
        let count = if ordinary >= k && ordinary * VALUES_PER_ORDINARY_DONOR >= all { ordinary } else { all };
        Self { count, has_blank_rows: count > ordinary, lacking: Vec::new() }
    }

    /// Whether the search that serves a receiver's other gaps would miss some of them, or measure what they all lack.
    pub fn need_own_search(&self) -> bool {
        self.has_blank_rows || !self.lacking.is_empty()
    }
}

/// Finds what each column's donors all lack.
pub fn find_lacking(
    columns: &mut [Column],
    table: &TrainingTable,
    measured: &[FittedColumn],
    context: &Context,
) -> Result<()> {
    let is_gap = |row: u32, source: usize| table.rows.cell(row as usize, source).is_nan();
    // Most columns have the same first donor, so a wide table's rows are not read once a column.
    let mut by_first_donor =
        memory::collect(columns.iter_mut().filter_map(|column| {
            Some((table.rows_with(column.position, column.donors.has_blank_rows).next()?, column))
        }))?;
    by_first_donor.sort_unstable_by_key(|&(first, _)| first);
    for alike in by_first_donor.chunk_by_mut(|a, b| a.0 == b.0) {
        let gaps = memory::collect(measured.iter().map(|own| own.source).filter(|&source| is_gap(alike[0].0, source)))?;
        for (_, Column { position, donors, .. }) in alike {
            context.check()?;
            let mut lacking = memory::collect(gaps.iter().copied())?;
            let mut rows = table.rows_with(*position, donors.has_blank_rows);
            while let Some(row) = rows.next().filter(|_| !lacking.is_empty()) {
                lacking.retain(|&source| is_gap(row, source));
            }
            lacking.shrink_to_fit();
            donors.lacking = lacking;
        }
    }
    Ok(())
}
