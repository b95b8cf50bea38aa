//! An index of some rows, with their numbers, and which of them count.

use std::sync::Arc;

use crate::error::Result;
use crate::neighbors::any_index::AnyIndex;
use crate::neighbors::row_set::RowSet;
use crate::runtime::{Context, OnDemand, memory};
use crate::table::Matrix;

/// Its *rows* are counted from 0. A row's *number* is the user's, and lasts for as long as the row does.
#[derive(Clone)]
pub struct Segment {
    built: Arc<Built>,
    /// Absent where all rows count.
    pub(super) kept: Option<Arc<RowSet>>,
}

struct Built {
    index: AnyIndex,
    first_number: u32,
    /// They ascend. Absent where they follow each other.
    numbers: Option<Vec<u32>>,
    point_of_row: OnDemand<Vec<u32>>,
}

impl Segment {
    /// At least one row.
    pub(super) fn new(index: AnyIndex, numbers: Vec<u32>) -> Self {
        debug_assert!(numbers.len() == index.groups().total_rows() && numbers.is_sorted_by(|a, b| a < b));
        let (first_number, has_holes) =
            (numbers[0], (numbers[numbers.len() - 1] - numbers[0]) as usize >= numbers.len());
        let numbers = has_holes.then_some(numbers);
        Self { built: Built { index, first_number, numbers, point_of_row: OnDemand::default() }.into(), kept: None }
    }

    #[inline]
    pub fn index(&self) -> &AnyIndex {
        &self.built.index
    }

    /// The rows that it was built from.
    pub(super) fn capacity(&self) -> usize {
        self.index().groups().total_rows()
    }

    /// The rows that count.
    pub(super) fn count(&self) -> usize {
        self.kept.as_ref().map_or(self.capacity(), |kept| kept.count())
    }

    pub(super) fn first_number(&self) -> u32 {
        self.built.first_number
    }

    #[inline]
    pub fn number(&self, row: u32) -> u32 {
        self.built.numbers.as_ref().map_or_else(|| self.built.first_number + row, |numbers| numbers[row as usize])
    }

    /// The row that has this number, if it counts.
    #[inline]
    pub(super) fn row(&self, number: u32) -> Option<u32> {
        let row = match &self.built.numbers {
            Some(numbers) => numbers.binary_search(&number).ok().map(|row| row as u32),
            None => number.checked_sub(self.built.first_number).filter(|&row| (row as usize) < self.capacity()),
        };
        row.filter(|&row| self.keeps(row))
    }

    #[inline]
    fn keeps(&self, row: u32) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept.has(row))
    }

    /// Those of a point's rows that count, ascending.
    #[inline]
    pub fn rows_at(&self, point: u32) -> impl Iterator<Item = u32> {
        self.index().groups().rows(point as usize).iter().copied().filter(|&row| self.keeps(row))
    }

    /// The number of a point that was built from one row, if that counts.
    #[inline(always)]
    pub(super) fn only_number_at(&self, point: u32) -> Option<u32> {
        match *self.index().groups().rows(point as usize) {
            [row] if self.keeps(row) => Some(self.number(row)),
            _ => None,
        }
    }

    pub(super) fn kept_rows(&self) -> Result<Vec<u32>> {
        self.kept.as_ref().map_or_else(|| memory::collect(0..self.capacity() as u32), |kept| kept.list())
    }

    /// Those of the rows that count whose number is in a set.
    pub(super) fn rows_among(&self, numbers: &RowSet) -> Result<RowSet> {
        let first = self.first_number() as usize;
        let rows = match &self.built.numbers {
            Some(own) => numbers.gather(own)?,
            None => numbers.window(first..first + self.capacity())?,
        };
        match &self.kept {
            Some(kept) => rows.and(kept),
            None => Ok(rows),
        }
    }

    /// The point of each of some rows.
    pub(super) fn points(&self, rows: &[u32], context: &Context) -> Result<Vec<u32>> {
        let groups = self.index().groups();
        if groups.count() == groups.total_rows() {
            return memory::collect(rows.iter().copied());
        }
        memory::gather(self.built.point_of_row.get(context, || groups.group_of_each_row())?, rows)
    }

    /// Some rows, encoded, and their numbers.
    pub(super) fn take(&self, rows: &[u32], context: &Context) -> Result<(Matrix, Vec<u32>)> {
        let numbers = memory::collect(rows.iter().map(|&row| self.number(row)))?;
        Ok((self.index().rows_of(&self.points(rows, context)?)?, numbers))
    }

    /// The same index, in which only these rows count.
    pub(super) fn keeping(&self, kept: RowSet) -> Self {
        Self { built: self.built.clone(), kept: (kept.count() < self.capacity()).then(|| kept.into()) }
    }
}
