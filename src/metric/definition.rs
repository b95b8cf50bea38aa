//! What every metric must state.

use super::form::Form;
use super::limits::Limit;
use crate::error::{ColumnName, Result};
use crate::runtime::{Context, memory};
use crate::simd::{Axis, Term};
use crate::table::{Matrix, Rows, Schema};
use crate::transform::{FittedColumn, Transform};

pub(super) trait Definition {
    fn properties(&self) -> Properties;

    /// The form on at least one column.
    fn form(&self, stored: &Stored) -> Result<Form>;

    /// Refuses a parameter, or a number of columns, that the metric has no meaning for.
    fn check(&self, _columns: usize) -> Result<()> {
        Ok(())
    }

    /// What the column at this position among those in use may hold.
    fn limit(&self, _position: usize) -> Option<Limit> {
        None
    }

    /// Changes the fitted columns by what the metric learns from the rows, so that no form has to learn it.
    fn learn(&self, _: &Schema, _: &mut [FittedColumn], _: &Matrix, _: &Context) -> Result<()> {
        Ok(())
    }

    /// Refuses rows that the metric cannot learn from. Loading a model does not ask.
    fn check_training(&self, _: &Schema, _: &[FittedColumn], _: &Matrix, _: &Context) -> Result<()> {
        Ok(())
    }
}

/// What a metric can do. There are no defaults: a new metric, or a new field, does not compile until all is stated.
#[derive(Clone, Copy, Debug)]
pub struct Properties {
    pub name: &'static str,
    /// What the exact kernel adds for one column of coordinates.
    pub term: Term,
    pub takes_categories: bool,
    pub takes_weights: bool,
    pub scaling: Scaling,
    /// A column can be left out of just the pairs that have a gap in it.
    pub can_ignore_gaps: bool,
    /// Plain distances, which have no `missing` option, do so.
    pub ignores_gaps_by_default: bool,
    pub obeys_triangle_inequality: bool,
    /// Distances may be below 0, so their ratios mean nothing.
    pub can_be_negative: bool,
    /// It is a power of a norm of the differences, so a category can be replaced by its class shares.
    pub is_minkowski: bool,
    /// Columns have their meaning by position, so none can be dropped.
    pub needs_every_column: bool,
    /// An unscaled column that is the same in every row still changes distances.
    pub constants_count: bool,
    pub divides_by_range: bool,
    /// The distance to the mean of a number column means something.
    pub has_centroid_of_numbers: bool,
    /// The distance to the shares of a category column means something.
    pub has_centroid_of_categories: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Scaling {
    Allowed,
    /// The cells have a unit of their own. `cells` says what they are, for the error.
    Refused {
        cells: &'static str,
    },
}

/// The table that a form is fitted to.
pub(super) struct Stored<'a> {
    pub schema: &'a Schema,
    pub columns: &'a Transform,
    /// One for each prepared column.
    pub axes: &'a [Axis],
    pub rows: &'a Matrix,
    pub context: &'a Context<'a>,
}

impl Stored<'_> {
    /// The name of a prepared column.
    pub fn label(&self, position: usize) -> ColumnName {
        self.schema.label(self.columns.sources[position])
    }

    /// The rows, filled and scaled, column by column.
    pub fn prepared_columns(&self) -> Result<Vec<Vec<f64>>> {
        let Self { columns, rows, context, .. } = self;
        let mut prepared =
            (0..columns.width()).map(|_| memory::zeroed(rows.rows())).collect::<Result<Vec<Vec<f64>>>>()?;
        let mut values = vec![0.0; columns.width()];
        for row in 0..rows.rows() {
            if row % 256 == 0 {
                context.check()?;
            }
            columns.apply(|column, out| rows.widen(row, column, out), &mut values);
            prepared.iter_mut().zip(&values).for_each(|(column, value)| column[row] = *value);
        }
        Ok(prepared)
    }
}
