//! The rote classifier: exact matches vote, and any other row goes to a fallback.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::answers::{Answers, Share};
use super::batches::{Predict, for_each_batch};
use super::knn::{Ballots, ClassVote, Tally, Weighting, class_marks};
use crate::error::Result;
use crate::neighbors::Match;
use crate::numeric::fsum;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::{Groups, Matrix, Rows};
use crate::target::Examples;

pub const NO_MATCH: u32 = u32::MAX;

pub struct Rote<Fallback> {
    pub rows: Matrix,
    pub examples: Examples,
    /// It has the same schema.
    pub fallback: Option<Arc<Fallback>>,
    groups: Groups,
    ballots: Ballots,
    vote: ClassVote,
    class_totals: Vec<f64>,
    hasher: foldhash::quality::RandomState,
    /// An open-addressed table of groups.
    slots: Vec<u32>,
}

/// One pattern for equal cells: zeros of either sign, and all gaps.
fn bits(cell: f64) -> u64 {
    if cell.is_nan() { u64::MAX } else { (cell + 0.0).to_bits() }
}

impl<Fallback: Predict> Rote<Fallback> {
    pub fn new(
        mut rows: Matrix,
        examples: Examples,
        fallback: Option<Arc<Fallback>>,
        context: &Context,
    ) -> Result<Self> {
        rows.unify_equal_cells();
        let groups = Groups::of(&rows, context)?;
        let classes = examples.target.classes()?;
        let ballots = Ballots::new(&groups, |row| class_marks(classes.codes[row], examples.weight(row)), context)?;
        let (vote, class_totals) =
            (ClassVote { class_sizes: classes.sizes(), smoothing: None }, examples.class_totals(classes));
        let slots = memory::filled(NO_MATCH, (2 * groups.count()).next_power_of_two())?;
        let mut rote =
            Self { rows, examples, fallback, groups, ballots, vote, class_totals, hasher: Default::default(), slots };
        let (mut row, mut stored) = (vec![0.0; rote.rows.width], vec![0.0; rote.rows.width]);
        for group in 0..rote.groups.count() {
            if group % 1024 == 0 {
                context.check()?;
            }
            rote.rows.widen(rote.groups.rows(group)[0] as usize, 0, &mut row);
            let slot = rote.slot(&row, &mut stored);
            rote.slots[slot] = group as u32;
        }
        Ok(rote)
    }

    /// The slot that holds the row's group, or else the free one where it would go.
    fn slot(&self, row: &[f64], stored: &mut [f64]) -> usize {
        let mut hasher = self.hasher.build_hasher();
        row.iter().for_each(|&cell| hasher.write_u64(bits(cell)));
        let mut slot = hasher.finish() as usize & (self.slots.len() - 1);
        while self.slots[slot] != NO_MATCH {
            self.rows.widen(self.groups.rows(self.slots[slot] as usize)[0] as usize, 0, stored);
            if row.iter().zip(&*stored).all(|(&a, &b)| bits(a) == bits(b)) {
                break;
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    /// The rows that are looked up in one task.
    fn lookups_per_task(&self) -> usize {
        items_per_task(8 * self.rows.width + 64)
    }

    /// Writes the group that each row of `batch` matches, or [`NO_MATCH`].
    fn look_up(&self, rows: &dyn Rows, batch: Range<usize>, found: &mut [u32]) -> Result<()> {
        let (width, step) = (rows.width(), self.lookups_per_task().min(batch.len()));
        let (mut cells, mut stored) = (memory::zeroed_grid(step, width)?, vec![0.0; width]);
        for block in ranges(batch.len(), step) {
            rows.read(batch.start + block.start..batch.start + block.end, &mut cells[..block.len() * width])?;
            for (group, row) in found[block].iter_mut().zip(cells.chunks_exact(width)) {
                *group = self.slots[self.slot(row, &mut stored)];
            }
        }
        Ok(())
    }

    /// The group that each row matches, or [`NO_MATCH`].
    pub fn matches(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<u32>> {
        let (step, mut found) = (self.lookups_per_task(), memory::zeroed(rows.rows())?);
        for_each_batch(rows.rows(), step, found.chunks_mut(step), context, |batch, found| {
            context.advance(batch.len());
            self.look_up(rows, batch, found)
        })?;
        Ok(found)
    }

    /// The user's numbers of a group's rows.
    pub fn rows_of(&self, group: u32) -> Result<Vec<u32>> {
        let rows = if group == NO_MATCH { &[] } else { self.groups.rows(group as usize) };
        memory::collect(rows.iter().map(|&row| self.examples.row_number(row)))
    }

    /// Gives these rows the class shares of all training rows.
    fn answer_with_priors(&self, rows: &[usize], answers: &mut Answers) {
        let (totals, sizes) = (&self.class_totals, &self.vote.class_sizes);
        let all = fsum(totals.iter().copied());
        let winner =
            (0..totals.len()).max_by_key(|&class| (totals[class].to_bits(), sizes[class], !class)).unwrap_or(0);
        let shares = || (0..=u16::MAX).zip(totals).map(|(class, total)| Share { class, probability: total / all });
        rows.iter().for_each(|&row| answers.write(row, winner as u16, shares));
    }
}

impl<Fallback: Predict> Predict for Rote<Fallback> {
    fn batch_size(&self, rows: &dyn Rows, context: &Context) -> usize {
        self.fallback.as_ref().map_or(self.lookups_per_task(), |fallback| fallback.batch_size(rows, context))
    }

    fn answer_batch(
        &self,
        rows: &dyn Rows,
        batch: Range<usize>,
        mut answers: Answers,
        context: &Context,
    ) -> Result<()> {
        let mut found = memory::zeroed(batch.len())?;
        self.look_up(rows, batch.clone(), &mut found)?;
        let mut tally = Tally::default();
        for (row, &point) in found.iter().enumerate().filter(|(_, group)| **group != NO_MATCH) {
            let only = Match { distance: 0.0, segment: 0, point, rows: self.groups.size(point as usize) as u32 };
            let votes = tally.count(&[only], 1, Weighting::Uniform, |_| self.ballots.of(point as usize))?;
            self.vote.write(votes, row, &mut answers);
        }
        let unmatched = memory::collect((0..found.len()).filter(|&row| found[row] == NO_MATCH))?;
        let Some(fallback) = self.fallback.as_ref().filter(|_| !unmatched.is_empty()) else {
            self.answer_with_priors(&unmatched, &mut answers);
            context.advance(batch.len());
            return Ok(());
        };
        context.advance(batch.len() - unmatched.len());
        // Only the rows that matched nothing pay for the fallback's engines.
        fallback.prepare(unmatched.len(), &context.single_threaded())?;
        let others = Others { rows, first: batch.start, numbers: &unmatched };
        let answered =
            answers.scatter(&unmatched, |answers| fallback.answer_batch(&others, 0..others.rows(), answers, context));
        // These rows were all read above, so an error is the fallback's own, and counts among the others.
        answered.map_err(|error| error.renumbered(|row| batch.start + unmatched.get(row).unwrap_or(&0)))
    }
}

/// The rows that matched nothing.
struct Others<'a> {
    rows: &'a dyn Rows,
    first: usize,
    /// Counted from `first`.
    numbers: &'a [usize],
}

impl Rows for Others<'_> {
    fn rows(&self) -> usize {
        self.numbers.len()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.numbers[rows]
            .iter()
            .zip(out.chunks_exact_mut(self.width()))
            .try_for_each(|(&row, out)| self.rows.read(self.first + row..self.first + row + 1, out))
    }
}
