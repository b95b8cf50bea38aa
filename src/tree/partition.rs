//! Dividing a node's rows between its children, keeping every column in order.

use super::candidate::{Candidate, Cut};
use super::data::{BINS, STRIP, Storage, TreeData};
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
    /// Moves the node's rows that go left to the front, and returns how many they are. `keys` are theirs in a ranked
    /// column, if known.
    pub fn divide_rows(
        &mut self,
        data: &TreeData,
        part: &mut Part,
        (candidate, split): (&Candidate, &Split),
        keys: Option<&[u32]>,
        spare: &mut Vec<u32>,
    ) -> Result<usize> {
        let key_goes_left = |key: u32| match &candidate.cut {
            _ if key == MISSING => split.missing_left,
            Cut::Between { low, .. } => key <= low.key,
            Cut::Present => true,
            Cut::Among(codes) => codes.binary_search(&key).is_ok(),
        };
        match &data.columns[candidate.column].storage {
            Storage::Binned { position, values, .. } => {
                let (strip, lane) = (&data.strips[position / STRIP][..], position % STRIP);
                let bin = |row: u32| usize::from(strip[row as usize][lane]);
                if part.rows.len() > values.len() {
                    let mut goes_left = [false; BINS];
                    goes_left.iter_mut().zip(values).for_each(|(left, &value)| *left = split.goes_left(value));
                    self.divide_by(data, part, |_, row| goes_left[bin(row)], spare)
                } else {
                    self.divide_by(data, part, |_, row| split.goes_left(values[bin(row)]), spare)
                }
            }
            Storage::Ranked(position) => {
                let key_of = data.ranks.column(*position);
                if let (Cut::Between { low, .. }, Some(keys)) = (&candidate.cut, keys) {
                    // Adding 1 wraps the key of a gap around to the bottom.
                    let shift = u32::from(split.missing_left);
                    self.divide_by(data, part, |at, _| keys[at].wrapping_add(shift) <= low.key + shift, spare)
                } else {
                    self.divide_by(data, part, |_, row| key_goes_left(key_of(row)), spare)
                }
            }
            Storage::Sorted(position) => {
                self.mark(data, part.records[*position].iter().map(|record| (record.row, key_goes_left(record.key))))?;
                partition(part.rows, self.reader(), spare)
            }
        }
    }

    /// The same for the records of a sorted column, after the rows.
    pub fn divide_records(&self, records: &mut [Record], spare: &mut Vec<Record>) -> Result<usize> {
        let goes_left = self.reader();
        partition(records, |at, record| goes_left(at, record.row), spare)
    }

    #[inline(always)]
    fn divide_by(
        &mut self,
        data: &TreeData,
        part: &mut Part,
        goes_left: impl Fn(usize, u32) -> bool,
        spare: &mut Vec<u32>,
    ) -> Result<usize> {
        let left_rows = partition(part.rows, goes_left, spare)?;
        if !part.records.is_empty() {
            self.mark(data, part.rows.iter().enumerate().map(|(at, &row)| (row, at < left_rows)))?;
        }
        Ok(left_rows)
    }

    #[inline(always)]
    fn mark(&mut self, data: &TreeData, rows: impl Iterator<Item = (u32, bool)>) -> Result<()> {
        if self.0.is_empty() {
            self.0 = memory::zeroed(data.sources.len().div_ceil(32))?;
        }
        for (row, left) in rows {
            let word = &mut self.0[row as usize / 32];
            *word = *word & !(1 << (row % 32)) | u32::from(left) << (row % 32);
        }
        Ok(())
    }

    #[inline(always)]
    fn reader(&self) -> impl Fn(usize, u32) -> bool {
        // A slice of its own stays in registers, where a write might seem to change a vector's length.
        let bits = self.0.as_slice();
        move |_, row| bits[row as usize / 32] >> (row % 32) & 1 == 1
    }
}

/// Moves the items that go left to the front, keeping their order, and returns how many they are. `goes_left` gets
/// each with its position.
#[inline(always)]
fn partition<T: bytemuck::Pod>(
    items: &mut [T],
    goes_left: impl Fn(usize, T) -> bool,
    spare: &mut Vec<T>,
) -> Result<usize> {
    if spare.len() < items.len() {
        *spare = memory::zeroed(items.len())?;
    }
    let (spare, mut left) = (&mut spare[..items.len()], 0);
    for at in 0..items.len() {
        // Writing to both sides costs less than a branch that cannot be predicted.
        let item = items[at];
        (items[left], spare[at - left]) = (item, item);
        left += usize::from(goes_left(at, item));
    }
    let right = items.len() - left;
    items[left..].copy_from_slice(&spare[..right]);
    Ok(left)
}
