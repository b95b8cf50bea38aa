//! A column whose gaps are filled, and which training rows are its donors.

use super::training_table::TrainingTable;
use super::vote::Vote;
use crate::error::Result;
use crate::runtime::memory;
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
    pub fn of(table: &TrainingTable, position: usize, measured: &[FittedColumn], k: usize) -> Result<Self> {
        let ordinary = table.rows_with(position, false).count();
        let all = table.rows_with(position, true).count();
        let count = if ordinary >= k && ordinary * VALUES_PER_ORDINARY_DONOR >= all { ordinary } else { all };
        let has_blank_rows = count > ordinary;
        let mut lacking = memory::collect(measured.iter().map(|column| column.source))?;
        for row in table.rows_with(position, has_blank_rows) {
            lacking.retain(|&source| table.rows.cell(row as usize, source).is_nan());
            if lacking.is_empty() {
                break;
            }
        }
        Ok(Self { count, has_blank_rows, lacking })
    }

    /// Whether the search that serves a receiver's other gaps would miss some of them, or measure what they all lack.
    pub fn need_own_search(&self) -> bool {
        self.has_blank_rows || !self.lacking.is_empty()
    }
}
