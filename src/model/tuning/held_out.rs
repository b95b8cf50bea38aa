//! Finding the neighbours of a sample's rows, among the rows that may tell of them.

use super::sample::Sample;
use crate::error::Result;
use crate::neighbors::{Algorithm, AnyIndex, AnySpace, Hit, Queries, Wanted};
use crate::runtime::{Context, memory, ranges};

/// One row's neighbours.
pub struct Found<'a> {
    pub row: u32,
    /// Absent where the row is not among those searched.
    pub own_point: Option<u32>,
    pub hits: &'a [Hit],
}

pub struct HeldOutSearch<'a> {
    sample: &'a Sample,
    /// The rows of the index: all, of which each is left out in turn, or those of other groups.
    pub voters: Vec<u32>,
    pub index: AnyIndex,
}

impl<'a> HeldOutSearch<'a> {
    pub fn new(sample: &'a Sample, fold: usize, space: AnySpace, context: &Context) -> Result<Self> {
        let voters = if sample.folds.are_groups { sample.folds.outside(fold) } else { sample.all_rows() };
        let index = AnyIndex::new(space, sample.rows.take(&voters, context)?, Algorithm::Auto, context)?;
        Ok(Self { sample, voters, index })
    }

    /// Finds `k` other rows for the row of each slot, and lets `fill` have them, with scratch space.
    pub fn run<Slot: Send, Scratch: Default>(
        &self,
        slots: &mut [(u32, Slot)],
        k: usize,
        context: &Context,
        fill: impl Fn(Found, &mut Slot, &mut Scratch) -> Result<()> + Sync,
    ) -> Result<()> {
        let Self { sample, ref index, .. } = *self;
        let scored: Vec<u32> = slots.iter().map(|&(row, _)| row).collect();
        let (held_out, points);
        let queries = if sample.folds.are_groups {
            (held_out, points) = (sample.rows.take(&scored, context)?, None);
            Queries::Rows(&held_out)
        } else {
            let own = memory::gather(&index.groups().group_of_each_row()?, &scored)?;
            points = Some(own.clone());
            Queries::Stored(own)
        };
        let k = k + usize::from(points.is_some());
        index.prepare(slots.len(), k, context)?;
        let step = index.batch_size(slots.len(), k, context);
        context.for_each(ranges(slots.len(), step).zip(slots.chunks_mut(step)), |(batch, slots)| {
            let mut scratch = Scratch::default();
            index.search((&queries, batch.clone()), (&|_| Wanted::Nearest(k), None), context, &mut |query, hits| {
                let (row, slot) = &mut slots[query - batch.start];
                let own_point = points.as_ref().map(|points| points[query]);
                fill(Found { row: *row, own_point, hits }, slot, &mut scratch)
            })
        })
    }
}
