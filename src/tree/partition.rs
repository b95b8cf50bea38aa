//! Dividing a node's rows between its children, keeping every column in order.

use super::candidate::{Candidate, Cut};
use super::data::{STRIP, Storage, TreeData};
use super::nodes::Split;
use super::sorting::{MISSING, Record};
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

/// One bit a row: whether it goes left. Only the bits of the node being divided mean anything.
#[derive(Default)]
pub struct Directions(Vec<u32>);

impl Directions {
    pub fn mark(&mut self, data: &TreeData, part: &Part, candidate: &Candidate, split: &Split) -> Result<()> {
        if self.0.is_empty() {
            self.0 = memory::zeroed(data.sources.len().div_ceil(32))?;
        }
        let mut set = |row: u32, left: bool| {
            let word = &mut self.0[row as usize / 32];
            *word = *word & !(1 << (row % 32)) | u32::from(left) << (row % 32);
        };
        match &data.columns[candidate.column].storage {
            Storage::Binned { position, values } => {
                let bin = |row: u32| usize::from(data.strips[position / STRIP][row as usize][position % STRIP]);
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
        // Slices of their own stay in registers, where a write might seem to change a vector's length.
        let (bits, spare, mut left) = (self.0.as_slice(), &mut spare[..items.len()], 0);
        for at in 0..items.len() {
            // Writing to both sides costs less than a branch that cannot be predicted.
            let item = items[at];
            (items[left], spare[at - left]) = (item, item);
            left += (bits[row(&item) as usize / 32] >> (row(&item) % 32) & 1) as usize;
        }
        let right = items.len() - left;
        items[left..].copy_from_slice(&spare[..right]);
        Ok(left)
    }
}
