//! Noticing when added rows vary in a column that has so far been constant, and so adds nothing to any distance.

use std::sync::Arc;

use super::extent::Extent;
use super::index::LivingIndex;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::{Grid, Matrix, Missing, Note, Rows, Topic};
use crate::transform::{MISSING_CATEGORY, Scaler};

impl LivingIndex {
    /// Returns the columns that the `added` rows are the first to vary in, among those that are flat or `left_out`.
    /// It reads the stored rows on the first call alone, so `left_out` must be the same in each.
    pub fn newly_varying(
        &mut self,
        left_out: impl Iterator<Item = usize>,
        added: &Matrix,
        context: &Context,
    ) -> Result<Vec<usize>> {
        let mut extents = match &self.constants {
            Some(extents) => memory::collect(extents.iter().copied())?,
            None => self.constant_extents(left_out, context)?,
        };
        self.extend(&mut extents, added, context)?;
        let varying = memory::collect(extents.iter().filter(|own| !own.is_constant()).map(|own| own.source))?;
        extents.retain(Extent::is_constant);
        self.constants = Some(Arc::new(extents));
        Ok(varying)
    }

    /// For a column that [`Self::newly_varying`] gave, and that still adds nothing.
    pub fn note_on_constant(&self, source: usize) -> Note {
        let predicate = "was constant in the first rows, so distances do not follow it, but the added rows vary in it";
        Note::new(Topic::FirstRows, self.schema.label(source), predicate)
    }

    fn constant_extents(&self, left_out: impl Iterator<Item = usize>, context: &Context) -> Result<Vec<Extent>> {
        let flat = self.columns.iter().filter(|column| column.scaler == Scaler::Flat).map(|column| column.source);
        let empty = |source| Extent { source, least: f64::INFINITY, most: f64::NEG_INFINITY };
        let mut extents = memory::collect(flat.chain(left_out).map(empty))?;
        if !extents.is_empty() {
            self.extend(&mut extents, &self.rows(context)?, context)?;
        }
        extents.retain(Extent::is_constant);
        Ok(extents)
    }

    fn extend(&self, extents: &mut [Extent], rows: &Matrix, context: &Context) -> Result<()> {
        for own in extents {
            context.check()?;
            let counts_gaps =
                self.schema.missing == Missing::Impute && self.schema.fields[own.source].vocabulary().is_some();
            for cell in (0..rows.rows()).map(|row| rows.cell(row, own.source)) {
                let cell = if cell.is_nan() && counts_gaps { MISSING_CATEGORY } else { cell };
                (own.least, own.most) = (own.least.min(cell), own.most.max(cell));
            }
        }
        Ok(())
    }
}
