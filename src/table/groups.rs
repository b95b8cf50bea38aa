//! Sets of identical rows.

use std::hash::BuildHasher;

use super::{Matrix, Rows};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};

/// Groups of row numbers. The rows of a group ascend.
#[derive(Clone, Debug)]
pub struct Groups {
    /// Where each group starts in `rows`; absent while every group is a single row.
    starts: Option<Vec<u32>>,
    rows: Vec<u32>,
}

impl Groups {
    /// Groups rows whose cells have the same bits, in the order of their first rows.
    pub fn of(matrix: &Matrix, context: &Context) -> Result<Self> {
        let count = matrix.rows();
        let hasher = foldhash::quality::RandomState::default();
        let mut hashes = memory::zeroed::<u64>(count)?;
        let step = items_per_task(matrix.row_bytes().div_ceil(size_of::<f32>()));
        context.for_each(ranges(count, step).zip(hashes.chunks_mut(step)), |(rows, hashes)| {
            rows.zip(hashes).for_each(|(row, hash)| *hash = hasher.hash_one(matrix.bytes_of(row)));
            Ok(())
        })?;

        // An open-addressed table of first rows, each plus one so that zero is a free slot.
        let mut slots = memory::zeroed::<u32>((count * 2).next_power_of_two())?;
        let mask = slots.len() - 1;
        let mut group_of = memory::zeroed::<u32>(count)?;
        let mut groups = 0;
        for (row, &hash) in hashes.iter().enumerate() {
            context.check_now_and_then(row)?;
            let mut slot = hash as usize & mask;
            group_of[row] = loop {
                let Some(first) = (slots[slot] as usize).checked_sub(1) else {
                    slots[slot] = row as u32 + 1;
                    groups += 1;
                    break groups - 1;
                };
                if hashes[first] == hash && matrix.bytes_of(first) == matrix.bytes_of(row) {
                    break group_of[first];
                }
                slot = (slot + 1) & mask;
            };
        }
        if groups as usize == count {
            Ok(Self { starts: None, rows: group_of })
        } else {
            Self::collect(&group_of, groups)
        }
    }

    /// [`Self::of`], and leaves only the first row of each group.
    pub fn merging(matrix: &mut Matrix, context: &Context) -> Result<Self> {
        let groups = Self::of(matrix, context)?;
        if groups.count() < matrix.rows() {
            matrix.retain((0..groups.count()).map(|group| groups.rows(group)[0] as usize), context)?;
        }
        Ok(groups)
    }

    fn collect(group_of: &[u32], groups: u32) -> Result<Self> {
        let mut starts = memory::zeroed::<u32>(groups as usize + 1)?;
        group_of.iter().for_each(|&group| starts[group as usize] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut rows = memory::zeroed(group_of.len())?;
        for (row, &group) in group_of.iter().enumerate().rev() {
            starts[group as usize] -= 1;
            rows[starts[group as usize] as usize] = row as u32;
        }
        Ok(Self { starts: Some(starts), rows })
    }

    pub fn count(&self) -> usize {
        self.starts.as_ref().map_or(self.rows.len(), |starts| starts.len() - 1)
    }

    pub fn total_rows(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn rows(&self, group: usize) -> &[u32] {
        match &self.starts {
            None => &self.rows[group..=group],
            Some(starts) => &self.rows[starts[group] as usize..starts[group + 1] as usize],
        }
    }

    #[inline]
    pub fn size(&self, group: usize) -> usize {
        self.rows(group).len()
    }

    pub fn group_of_each_row(&self) -> Result<Vec<u32>> {
        let mut group_of = memory::zeroed(self.rows.len())?;
        for group in 0..self.count() {
            self.rows(group).iter().for_each(|&row| group_of[row as usize] = group as u32);
        }
        Ok(group_of)
    }

    /// The same groups, renumbered so that group `i` is this one's `order[i]`.
    pub fn reordered(&self, order: &[u32], context: &Context) -> Result<Self> {
        let mut rows = memory::with_capacity(self.rows.len())?;
        for (step, &group) in order.iter().enumerate() {
            context.check_now_and_then(step)?;
            rows.extend(self.rows(group as usize));
        }
        let ends = order.iter().scan(0, |end, &group| {
            *end += self.size(group as usize) as u32;
            Some(*end)
        });
        let starts = self.starts.as_ref().map(|_| memory::collect([0].into_iter().chain(ends))).transpose()?;
        Ok(Self { starts, rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Cells;

    #[test]
    fn identical_rows_share_a_group() {
        let matrix = Matrix { cells: Cells::Wide(vec![1.0, f64::NAN, 1.0, 2.0, f64::NAN]), width: 1 };
        let context = Context::new(1, None);
        let groups = Groups::of(&matrix, &context).unwrap().reordered(&[2, 0, 1], &context).unwrap();
        assert_eq!([0, 1, 2].map(|group| groups.rows(group)), [&[3][..], &[0, 2], &[1, 4]]);
    }
}
