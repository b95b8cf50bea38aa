//! Refusing cells that a metric has no meaning for.

use crate::error::{Error, InputKind, Result};
use crate::table::{Grid, Matrix, Rows, Schema};
use crate::transform::FittedColumn;

/// What one column may hold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub magnitude: f64,
    /// A sentence for the error.
    pub rule: &'static str,
}

/// Each limit, after its column's position in the schema.
#[derive(Clone, Debug, Default)]
pub(super) struct Limits(Vec<(usize, Limit)>);

impl Limits {
    pub fn new(limits: &[Limit], columns: &[FittedColumn]) -> Self {
        Self(columns.iter().map(|column| column.source).zip(limits.iter().copied()).collect())
    }

    /// `cell` reads an encoded row. A gap passes.
    #[inline]
    pub fn check_row(&self, schema: &Schema, row: usize, cell: impl Fn(usize) -> f64) -> Result<()> {
        self.0.iter().find(|(column, limit)| cell(*column).abs() > limit.magnitude).map_or(
            Ok(()),
            |&(column, limit)| {
                let cause = format!("{:?} is out of range: {}", cell(column), limit.rule);
                Err(Error::in_cell(InputKind::Range, schema.label(column), row, cause))
            },
        )
    }

    pub fn check_rows(&self, schema: &Schema, rows: &Matrix) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        (0..rows.rows()).try_for_each(|row| self.check_row(schema, row, |column| rows.cell(row, column)))
    }
}
