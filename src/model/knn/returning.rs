//! Columns that a fit left out as constant return once added rows vary in them, where they need no statistic for that.

use super::predictor::Knn;
use crate::error::Result;
use crate::metric::{Metric, Preparation};
use crate::runtime::{Context, memory};
use crate::table::{Kind, Matrix, Rows};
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
        let field = &self.index.schema.fields[source];
        // The two values of a boolean are 1 apart, which is a fair unit under any scale.
        let has_unit = (scale.is_none() || field.kind == Kind::Boolean) && !metric.properties().divides_by_range;
        !is_learnt && if field.vocabulary().is_some() { !vdm } else { has_unit }
    }

    /// Whether any sparse row, stored or `added`, has an entry in a column that is left out. All such columns then
    /// return at once, and unscaled, since building the index again for each new word would take quadratic time.
    pub(super) fn regains_sparse_columns(&self, added: &Matrix, context: &Context) -> Result<bool> {
        let keeps_all = self.index.columns.last().is_some_and(|column| column.source == added.width());
        if keeps_all || added.rows() == 0 || added.sparse().is_none() {
            return Ok(false);
        }
        let has_entry = |rows: &Matrix| {
            rows.sparse().is_some_and(|rows| rows.entries().iter().any(|entry| self.lacks(entry.column as usize)))
        };
        // A column that all the first rows have varies where an added row lacks it. Only the first call need look.
        let is_first_call = self.index.count() == self.first_fit.rows;
        Ok(has_entry(added) || (is_first_call && has_entry(&self.index.rows(context)?)))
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
