//! The one loop that takes a table through a model: in batches, on all threads.

use std::ops::Range;

use super::answers::Answers;
use crate::error::Result;
use crate::runtime::{Context, ranges};
use crate::table::Rows;

/// What each kind of model must do.
pub trait Predict: Send + Sync {
    /// Hears of the rows that are about to be answered, before any batch.
    fn prepare(&self, _rows: usize, _: &Context) -> Result<()> {
        Ok(())
    }

    /// How many of these rows make one task.
    fn batch_size(&self, rows: &dyn Rows, context: &Context) -> usize;

    /// Answers some rows on this thread, and advances the context by as many. `answers` start at the batch's first row.
    fn answer_batch(&self, rows: &dyn Rows, batch: Range<usize>, answers: Answers, context: &Context) -> Result<()>;
}

/// Calls `task` with each batch of `step` among `rows` rows, and with that batch's part of the `outputs`.
pub fn for_each_batch<Outputs: ExactSizeIterator + Send>(
    rows: usize,
    step: usize,
    outputs: Outputs,
    context: &Context,
    task: impl Fn(Range<usize>, Outputs::Item) -> Result<()> + Sync,
) -> Result<()> {
    debug_assert_eq!(outputs.len(), rows.div_ceil(step));
    context.expect(rows);
    context.for_each(ranges(rows, step).zip(outputs), |(batch, output)| task(batch, output))
}
