//! Adding rows, removing them, and choosing some. Each gives a new index.

use std::sync::Arc;

use super::index::{LivingIndex, contents};
use crate::error::{Result, ensure_input, invalid};
use crate::metric::Space;
use crate::neighbors::layout::Algorithm;
use crate::neighbors::planner;
use crate::neighbors::row_set::RowSet;
use crate::runtime::{Context, memory};
use crate::table::{MAX_ROWS, Matrix, Rows, Schema};

/// Some rows, by their numbers.
pub enum Choice {
    Numbers(Vec<i64>),
    /// With a place for each number that the index has given.
    Mask(RowSet),
}

impl LivingIndex {
    /// With further rows, read through a `schema` that has grown by their categories. They are `given` many of the
    /// user's, or else those at some `positions` among them.
    ///
    /// Unless there are none, they end the last segment, which replaces every segment from its place on.
    pub fn with_rows(
        &self,
        schema: Arc<Schema>,
        (rows, positions, given): (Matrix, Option<&[u32]>, usize),
        context: &Context,
    ) -> Result<Self> {
        let next_number = self.next_number + given;
        ensure_input!(next_number <= MAX_ROWS, Shape, "the index has numbered {MAX_ROWS} rows, which is the limit");
        let mut grown = Self { schema, next_number, ..self.clone() };
        if rows.rows() == 0 {
            return Ok(grown);
        }
        let position = |row: usize| positions.map_or(row, |positions| positions[row] as usize);
        grown.check_added(&rows, context).map_err(|error| error.renumbered(position))?;
        let numbers = memory::collect((0..rows.rows()).map(|row| (self.next_number + position(row)) as u32))?;
        let (mut staying, mut merged) = (self.segments.len(), rows.rows());
        while staying > 0 && planner::merges(self.segments[staying - 1].count(), merged, rows.row_bytes()) {
            staying -= 1;
            merged += self.segments[staying].count();
        }
        let mut runs = contents(&self.segments[staying..], context)?;
        runs.push((rows, numbers));
        let last = grown.segment_of(grown.joined(runs, context)?, self.algorithm_at(staying), context)?;
        grown.segments.truncate(staying);
        grown.segments.push(last);
        Ok(grown)
    }

    /// Refuses what a fit would have: cells that the metric has no meaning for, and those that overflow when scaled.
    fn check_added(&self, rows: &Matrix, context: &Context) -> Result<()> {
        let Some((space, rows)) = self.sparse_space.as_ref().zip(rows.sparse()) else {
            return Space::check_added(&self.schema, &self.metric, &self.columns, rows, context);
        };
        let mut cells = Vec::new();
        rows.iter().enumerate().try_for_each(|(row, entries)| space.coordinates(entries, row, &mut cells))
    }

    /// A named tree is for the first segment. The others are built too often for that, and get one if it pays.
    fn algorithm_at(&self, place: usize) -> Algorithm {
        if place == 0 || self.requested == Algorithm::Brute { self.requested } else { Algorithm::Auto }
    }

    /// The place of the segment that would hold a number, and its row there if it has one.
    #[inline]
    fn locate(&self, number: u32) -> Option<(usize, u32)> {
        let place = self.segments.partition_point(|segment| segment.first_number() <= number).checked_sub(1)?;
        Some((place, self.segments[place].row(number)?))
    }

    /// `option` is the parameter that gave it.
    #[inline]
    fn checked_number(&self, option: &str, number: i64) -> Result<u32> {
        let known = u32::try_from(number).ok().filter(|&known| (known as usize) < self.next_number);
        known.ok_or_else(|| {
            invalid!("{option} has row {number}, but rows are numbered from 0 to {}", self.next_number - 1)
        })
    }

    /// Without some rows, all of which it must have.
    pub fn without(&self, numbers: &[i64], context: &Context) -> Result<Self> {
        let mut kept: Vec<Option<RowSet>> = self.segments.iter().map(|_| None).collect();
        for &number in numbers {
            let located = self.locate(self.checked_number("rows", number)?);
            let (place, row) = located.ok_or_else(|| invalid!("row {number} has already been removed"))?;
            let segment = &self.segments[place];
            let rows = match &mut kept[place] {
                Some(rows) => rows,
                absent => absent.insert(
                    segment.kept.as_ref().map_or_else(|| RowSet::all_of(segment.capacity()), |own| own.copy())?,
                ),
            };
            rows.set(row, false);
        }
        let mut segments = Vec::new();
        for (segment, kept) in self.segments.iter().zip(kept) {
            match kept {
                None => segments.push(segment.clone()),
                Some(kept) if kept.count() == 0 => {}
                Some(kept) => segments.push(segment.keeping(kept)),
            }
        }
        let shrunk = Self { segments, ..self.clone() };
        let removed = self.count() - shrunk.count();
        shrunk.forgetting(removed, context)?.with_worn_segments_rebuilt(context)
    }

    fn with_worn_segments_rebuilt(mut self, context: &Context) -> Result<Self> {
        for place in 0..self.segments.len() {
            let segment = &self.segments[place];
            if planner::rebuilds(segment.count(), segment.capacity()) {
                let rows = segment.take(&segment.kept_rows()?, context)?;
                self.segments[place] = self.segment_of(rows, self.algorithm_at(place), context)?;
            }
        }
        Ok(self)
    }

    /// With only some rows, for so many `queries`. Those that were removed stay so.
    pub fn among(&self, choice: &Choice, queries: usize, context: &Context) -> Result<Self> {
        let chosen = self.rows_of_segments(choice)?;
        let count = chosen.iter().map(RowSet::count).sum();
        let chosen = self.segments.iter().zip(chosen).filter(|(_, rows)| rows.count() > 0);
        let segments = if count > 0 && planner::copies_chosen_rows(count, self.count(), queries) {
            let runs = chosen.map(|(segment, rows)| segment.take(&rows.list()?, context)).collect::<Result<_>>()?;
            vec![self.segment_of(self.joined(runs, context)?, self.algorithm_at(1), context)?]
        } else {
            chosen.map(|(segment, rows)| segment.keeping(rows)).collect()
        };
        Ok(Self { segments, ..self.clone() })
    }

    fn rows_of_segments(&self, choice: &Choice) -> Result<Vec<RowSet>> {
        let numbers = match choice {
            Choice::Numbers(numbers) => numbers,
            Choice::Mask(mask) => return self.segments.iter().map(|segment| segment.rows_among(mask)).collect(),
        };
        let mut chosen =
            self.segments.iter().map(|segment| RowSet::none_of(segment.capacity())).collect::<Result<Vec<_>>>()?;
        for &number in numbers {
            if let Some((place, row)) = self.locate(self.checked_number("among", number)?) {
                chosen[place].set(row, true);
            }
        }
        Ok(chosen)
    }
}
