//! Dividing a node's rows between its children, keeping every column in order.

use super::columns::{MISSING, Record, STRIP, Sample, Storage};
use super::search::{Candidate, Cut};
use super::{Split, Test, threshold};
use crate::error::Result;
use crate::runtime::memory;

/// The rows of one node, ascending, and its records of each sorted column.
pub struct Part<'a> {
    pub rows: &'a mut [u32],
    pub records: Vec<&'a mut [Record]>,
}

impl<'a> Part<'a> {
    pub fn split_at(self, left_rows: usize) -> [Self; 2] {
        let (left, right) = self.rows.split_at_mut(left_rows);
        let (left_records, right_records) =
            self.records.into_iter().map(|records| records.split_at_mut(left_rows)).unzip();
        [Self { rows: left, records: left_records }, Self { rows: right, records: right_records }]
    }
}

/// The split that a candidate stands for, without its children. `node_weight` is in the candidate's units.
pub fn to_split(sample: &Sample, candidate: &Candidate, node_weight: u64) -> Split {
    let column = &sample.columns[candidate.column];
    let (test, missing_left) = match &candidate.cut {
        Cut::Between { low, high, missing_left } => {
            let threshold = threshold::between(sample.value(column, *low), sample.value(column, *high));
            (Test::AtMost(threshold), missing_left.unwrap_or(2 * candidate.left_weight > node_weight))
        }
        Cut::Present => (Test::Present, false),
        Cut::Among(codes) => {
            let known = codes.strip_suffix(&[MISSING]);
            (Test::Among(known.unwrap_or(codes).to_vec()), known.is_some())
        }
    };
    Split { column: column.source as u32, test, missing_left, children: [0; 2] }
}

/// One bit a row: whether it goes left. Only the bits of the node being divided mean anything.
#[derive(Default)]
pub struct Directions(Vec<u32>);

impl Directions {
    pub fn mark(&mut self, sample: &Sample, part: &Part, candidate: &Candidate, split: &Split) -> Result<()> {
        if self.0.is_empty() {
            self.0 = memory::zeroed(sample.classes.len().div_ceil(32))?;
        }
        let mut set = |row: u32, left: bool| {
            let word = &mut self.0[row as usize / 32];
            *word = *word & !(1 << (row % 32)) | u32::from(left) << (row % 32);
        };
        match &sample.columns[candidate.column].storage {
            Storage::Binned { position, values } => {
                let bin = |row: u32| usize::from(sample.strips[position / STRIP][row as usize][position % STRIP]);
                if part.rows.len() > values.len() {
                    let goes_left: Vec<bool> = values.iter().map(|&value| split.goes_left(value)).collect();
                    part.rows.iter().for_each(|&row| set(row, goes_left[bin(row)]));
                } else {
                    part.rows.iter().for_each(|&row| set(row, split.goes_left(values[bin(row)])));
                }
            }
            Storage::Sorted(position) => {
                for record in part.records[*position].iter() {
                    let left = match &candidate.cut {
                        _ if record.key == MISSING => split.missing_left,
                        Cut::Between { low, .. } => record.key <= low.key,
                        Cut::Present => true,
                        Cut::Among(codes) => codes.binary_search(&record.key).is_ok(),
                    };
                    set(record.row, left);
                }
            }
        }
        Ok(())
    }

    /// Moves the items that go left to the front, keeping their order, and returns how many they are.
    pub fn partition<T: bytemuck::Pod>(
        &self,
        items: &mut [T],
        row: impl Fn(&T) -> u32,
        spare: &mut Vec<T>,
    ) -> Result<usize> {
        if spare.len() < items.len() {
            *spare = memory::zeroed(items.len())?;
        }
        let (mut left, mut right) = (0, 0);
        for at in 0..items.len() {
            // Writing to both sides costs less than a branch that cannot be predicted.
            let item = items[at];
            let goes_left = (self.0[row(&item) as usize / 32] >> (row(&item) % 32) & 1) as usize;
            (items[left], spare[right]) = (item, item);
            (left, right) = (left + goes_left, right + 1 - goes_left);
        }
        items[left..].copy_from_slice(&spare[..right]);
        Ok(left)
    }
}
