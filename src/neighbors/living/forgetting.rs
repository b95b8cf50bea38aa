//! Freeing the categories that only removed rows had.

use super::index::{LivingIndex, contents};
use crate::error::Result;
use crate::neighbors::planner;
use crate::runtime::Context;
use crate::table::{Field, Recoding, Schema, Vocabulary};
use crate::transform::FittedColumn;

fn category_count(schema: &Schema) -> usize {
    schema.fields.iter().filter_map(Field::vocabulary).map(Vocabulary::count).sum()
}

impl LivingIndex {
    /// Notes that so many rows have just gone. Once enough have to pay for a pass over the rest, it drops the categories
    /// that no row has. The others then get new codes, so all rows are indexed again, as one segment.
    pub(super) fn forgetting(mut self, removed: usize, context: &Context) -> Result<Self> {
        self.unswept_removals += removed;
        let (count, known) = (self.count(), category_count(&self.schema));
        if removed == 0 || known == 0 || !planner::rebuilds(count, count + self.unswept_removals) {
            return Ok(self);
        }
        self.unswept_removals = 0;
        let (mut rows, numbers) = self.joined(contents(&self.segments, context)?, context)?;
        let recoding = Recoding::apply(&self.schema, &mut rows, context)?;
        if category_count(&recoding.schema) == known {
            return Ok(self);
        }
        self.columns = FittedColumn::all_recoded(&self.columns, &recoding)?.into();
        self.schema = recoding.schema.into();
        if count > 0 {
            self.segments = vec![self.segment_of((rows, numbers), self.requested, context)?];
        }
        Ok(self)
    }
}
