//! Columns that a fit left out as constant return once added rows vary in them, where they need no statistic for that.

use super::predictor::Knn;
use crate::error::Result;
use crate::metric::{Metric, Preparation};
use crate::runtime::{Context, memory};
use crate::table::{Matrix, Rows};
use crate::transform::FittedColumn;

impl Knn {
    /// The dense columns that are read and have a weight, but are not in the distance.
    pub(super) fn left_out(&self) -> impl Iterator<Item = usize> {
        let fields = self.index.schema.fields.iter().enumerate();
        fields.filter(|(source, field)| field.is_read() && self.lacks(*source)).map(|(source, _)| source)
    }

    fn lacks(&self, source: usize) -> bool {
        let columns = &self.index.columns;
        self.options.preparation.weight(source) > 0.0
            && columns.binary_search_by_key(&source, |column| column.source).is_err()
    }

    /// Whether a constant column can join the distance as it is.
    pub(super) fn needs_no_statistic(&self, source: usize) -> bool {
        let Preparation { metric, scale, vdm, .. } = &self.options.preparation;
        let is_learnt = self.options.is_learned || matches!(metric, Metric::Mahalanobis(_) | Metric::Seuclidean(_));
        let is_category = self.index.schema.fields[source].vocabulary().is_some();
        !is_learnt && if is_category { !vdm } else { scale.is_none() && !metric.properties().divides_by_range }
    }

    /// Whether sparse rows have an entry in a column that is left out. All such columns then return at once, and
    /// unscaled, since building the index again for each new word would take quadratic time.
    pub(super) fn meets_new_sparse_column(&self, added: &Matrix) -> bool {
        let keeps_all = self.index.columns.last().is_some_and(|column| column.source == added.width());
        let entries = added.sparse().map_or(&[][..], |rows| rows.entries());
        !keeps_all && entries.iter().any(|entry| self.lacks(entry.column as usize))
    }

    /// The same model, with the constant columns that `returns` names.
    pub(super) fn with_constants(self, returns: impl Fn(usize) -> bool, context: &Context) -> Result<Self> {
        let (schema, rows) = (self.index.schema.clone(), self.index.rows(context)?);
        let first_rows = rows.take(&memory::collect(0..self.first_fit.rows as u32)?, context)?;
        let keeping = Preparation { drops_constants: false, ..self.options.preparation.clone() };
        let mut columns: Vec<FittedColumn> = keeping.fit(&schema, &first_rows, context)?;
        if !schema.is_sparse() {
            columns.retain(|column| returns(column.source));
            memory::reserve(&mut columns, self.index.columns.len())?;
            columns.extend(self.index.columns.iter().cloned());
            columns.sort_by_key(|column| column.source);
        }
        let (measure, stored) = ((&*self.index.metric, columns.into()), (rows, self.examples()?));
        Ok(Self { first_fit: self.first_fit, ..Self::assemble(self.options, measure, schema, stored, context)? })
    }
}
