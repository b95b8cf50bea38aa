//! The rote classifier: exact matches vote, and any other row goes to a fallback.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::answers::Share;
use super::votes::{Ballots, Tally};
use super::{Answers, Model, Predictor, Weighting};
use crate::error::{Result, ensure};
use crate::neighbors::Hit;
use crate::numeric::fsum;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::{Groups, Matrix, Rows, Schema};
use crate::target::Examples;

pub const NO_MATCH: u32 = u32::MAX;

pub struct Rote {
    pub rows: Matrix,
    pub examples: Examples,
    /// It has the same schema.
    pub fallback: Option<Arc<Model>>,
    groups: Groups,
    ballots: Ballots,
    hasher: foldhash::quality::RandomState,
    /// An open-addressed table of groups.
    slots: Vec<u32>,
}

/// One pattern for equal cells: zeros of either sign, and all gaps.
fn bits(cell: f64) -> u64 {
    if cell.is_nan() { u64::MAX } else { (cell + 0.0).to_bits() }
}

impl Rote {
    pub fn fit(
        schema: Arc<Schema>,
        mut rows: Matrix,
        examples: Examples,
        fallback: Option<Arc<Model>>,
        context: &Context,
    ) -> Result<Model> {
        let class_count = examples.target.classes()?.count;
        if let Some(fallback) = &fallback {
            ensure!(
                fallback.class_count == class_count && fallback.schema == schema,
                "the fallback was fitted on other data"
            );
        }
        rows.unify_equal_cells();
        let groups = Groups::of(&rows, context)?;
        let (ballots, slots) = (
            Ballots::new(&groups, &examples, context)?,
            memory::filled(NO_MATCH, (2 * groups.count()).next_power_of_two())?,
        );
        let mut rote = Self { rows, examples, fallback, groups, ballots, hasher: Default::default(), slots };
        let (mut row, mut stored) = (vec![0.0; schema.width()], vec![0.0; schema.width()]);
        for group in 0..rote.groups.count() {
            if group % 1024 == 0 {
                context.check()?;
            }
            rote.rows.widen(rote.groups.rows(group)[0] as usize, 0, &mut row);
            let slot = rote.slot(&row, &mut stored);
            rote.slots[slot] = group as u32;
        }
        Ok(Model { schema, class_count, predictor: Predictor::Rote(rote) })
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

    /// The group that each row matches, or [`NO_MATCH`].
    pub fn matches(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<u32>> {
        let (width, mut found) = (rows.width(), memory::zeroed(rows.rows())?);
        let step = items_per_task(8 * width + 64);
        context.for_each(ranges(rows.rows(), step).zip(found.chunks_mut(step)), |(batch, found)| {
            let (mut cells, mut stored) = (memory::zeroed_grid(batch.len(), width)?, vec![0.0; width]);
            rows.read(batch, &mut cells)?;
            found
                .iter_mut()
                .zip(cells.chunks_exact(width))
                .for_each(|(group, row)| *group = self.slots[self.slot(row, &mut stored)]);
            Ok(())
        })?;
        Ok(found)
    }

    pub fn rows_of(&self, group: u32) -> &[u32] {
        if group == NO_MATCH { &[] } else { self.groups.rows(group as usize) }
    }

    pub(super) fn answer(&self, rows: &dyn Rows, mut answers: Answers, context: &Context) -> Result<()> {
        let found = self.matches(rows, context)?;
        let mut tally = Tally::default();
        for (row, &point) in found.iter().enumerate().filter(|(_, group)| **group != NO_MATCH) {
            context.check_now_and_then(row)?;
            tally.count(&[Hit { distance: 0.0, point }], 1, Weighting::Uniform, &self.groups, &self.ballots)?;
            tally.write(row, &self.ballots, &mut answers);
        }
        let others = Others { rows, numbers: memory::collect((0..found.len()).filter(|&row| found[row] == NO_MATCH))? };
        match (&self.fallback, answers) {
            _ if others.numbers.is_empty() => {}
            (None, mut answers) => {
                let (totals, sizes) = (&self.ballots.class_totals, &self.ballots.class_sizes);
                let all = fsum(totals.iter().copied());
                let winner =
                    (0..totals.len()).max_by_key(|&class| (totals[class].to_bits(), sizes[class], !class)).unwrap_or(0);
                let shares =
                    || (0..=u16::MAX).zip(totals).map(|(class, total)| Share { class, probability: total / all });
                others.numbers.iter().for_each(|&row| answers.write(row, winner as u16, shares));
            }
            (Some(fallback), Answers::Classes(classes)) => {
                let mut theirs = memory::zeroed(others.rows())?;
                fallback.answer(&others, Answers::Classes(&mut theirs), context)?;
                others.numbers.iter().zip(theirs).for_each(|(&row, class)| classes[row] = class);
            }
            (Some(fallback), Answers::Probabilities { cells, class_count }) => {
                let mut theirs = memory::zeroed_grid(others.rows(), class_count)?;
                fallback.answer(&others, Answers::Probabilities { cells: &mut theirs, class_count }, context)?;
                for (&row, shares) in others.numbers.iter().zip(theirs.chunks_exact(class_count)) {
                    cells[row * class_count..][..class_count].copy_from_slice(shares);
                }
            }
        }
        Ok(())
    }
}

/// The rows that matched nothing.
struct Others<'a> {
    rows: &'a dyn Rows,
    numbers: Vec<usize>,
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
            .try_for_each(|(&row, out)| self.rows.read(row..row + 1, out))
    }
}
