//! The rows of a forest in content order, and the bootstrap samples that are drawn from them.
//!
//! A bootstrap draws *units*. Most are one row. A group that the user names is one unit, and so are copies of a row
//! that chance cannot explain, since each would give the others away out of bag.

use super::content_order::without_copies;
use super::content_sort::sorted_by_content;
use super::group_order::groups_by_content;
use super::observations::case_counts;
use super::{Examples, Target};
use crate::error::Result;
use crate::runtime::{Context, Generator, memory};
use crate::table::{Matrix, Schema};

/// Weights that count cases become that many rows, in all up to this many, or as many as the table has.
const MOST_LISTED_CASES: f64 = (1 << 17) as f64;

/// Rows by class, and in an order that no shuffle of the table changes.
pub struct Cases {
    /// The encoder's number of each row.
    pub sources: Vec<u32>,
    pub examples: Examples,
    /// The share of an observation that each row is, if some are copies.
    pub observations: Option<Vec<f64>>,
    pub units: Units,
}

pub struct Units {
    /// Each row's.
    numbers: Vec<u32>,
    count: usize,
    independent_rows: usize,
}

impl Cases {
    /// `groups` has one for each of the `examples`.
    pub fn new(
        (schema, rows): (&Schema, &Matrix),
        examples: &Examples,
        groups: Option<&[u32]>,
        context: &Context,
    ) -> Result<Self> {
        let mut order = sorted_by_content(rows, examples, context)?;
        let groups = groups.map(|groups| groups_by_content(rows, examples, groups, &mut order, context)).transpose()?;
        let counts = match examples.target {
            Target::Classes(_) => case_counts(rows, examples, context)?,
            Target::Values(_) => None,
        };
        let mut cases = match counts {
            Some(counts) => Self::listed(&order, examples, &counts)?,
            None => Self::with_copies_together(order, (schema, rows), examples, context)?,
        };
        let count = groups.iter().flatten().max().map_or(0, |&last| last as usize + 1);
        // Groups of one row each say nothing, and must not part a row from its copies.
        if let Some(groups) = groups.filter(|groups| count < groups.len()) {
            cases.units = Units { numbers: memory::gather(&groups, &cases.sources)?, count, ..cases.units };
        }
        Ok(cases)
    }

    /// Lists each row as often as it counts, or in proportion to that.
    fn listed(order: &[u32], examples: &Examples, counts: &[f64]) -> Result<Self> {
        let share = (MOST_LISTED_CASES.max(order.len() as f64) / counts.iter().sum::<f64>()).min(1.0);
        let (mut sources, mut weights) = (Vec::new(), Vec::new());
        for &row in order {
            let times = (counts[row as usize] * share).ceil() as usize;
            memory::reserve(&mut sources, times)?;
            memory::reserve(&mut weights, times)?;
            sources.extend(std::iter::repeat_n(row, times));
            weights.extend(std::iter::repeat_n(examples.weight(row as usize) / times as f64, times));
        }
        let count = sources.len();
        let units = Units { numbers: memory::collect(0..count as u32)?, count, independent_rows: count };
        let weights = Some(weights).filter(|weights| weights.iter().any(|weight| *weight != 1.0));
        Ok(Self { examples: Examples { weights, ..examples.take(&sources)? }, sources, observations: None, units })
    }

    fn with_copies_together(
        order: Vec<u32>,
        (schema, rows): (&Schema, &Matrix),
        examples: &Examples,
        context: &Context,
    ) -> Result<Self> {
        let all = memory::collect(order.iter().copied())?;
        let originals = without_copies(schema, rows, &examples.target, all, context)?;
        // Each original is followed by its copies.
        let mut count = 0;
        let numbers = memory::collect(order.iter().map(|row| {
            count += usize::from(originals.get(count) == Some(row));
            count as u32 - 1
        }))?;
        let mut observations = None;
        if count < order.len() {
            let shares = observations.insert(memory::with_capacity(order.len())?);
            for copies in numbers.chunk_by(|a, b| a == b) {
                shares.extend(std::iter::repeat_n(1.0 / copies.len() as f64, copies.len()));
            }
        }
        Ok(Self {
            examples: examples.take(&order)?,
            sources: order,
            observations,
            units: Units { numbers, count, independent_rows: count },
        })
    }
}

impl Units {
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows but for their copies, whatever their groups.
    pub fn independent_rows(&self) -> usize {
        self.independent_rows
    }

    /// How often each row is drawn, in `size` draws of a unit with replacement.
    pub fn draw(&self, size: usize, generator: &mut Generator, context: &Context) -> Result<Vec<u8>> {
        let mut draws = memory::zeroed::<u8>(self.count)?;
        for step in 0..size {
            context.check_now_and_then(step)?;
            let own = &mut draws[generator.below(self.count)];
            *own = own.saturating_add(1);
        }
        memory::gather(&draws, &self.numbers)
    }
}
