//! Refusing cells that a metric has no meaning for.

use crate::error::{ColumnName, Error, InputKind, Result, ensure};
use crate::simd::Backend;
use crate::table::{Matrix, Rows, Schema};
use crate::transform::{FittedColumn, Scaler};

/// What one column may hold, both before and after it is scaled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub least: f64,
    pub most: f64,
    pub most_weight: f64,
    /// A sentence for the error.
    pub rule: &'static str,
}

impl Limit {
    const NONE: Self = Self::within(f64::INFINITY, "");

    /// No sum of the products of a weight and two such cells overflows. Where a sum of differences does, its row is
    /// among the farthest; under a metric that has this limit, it could be the nearest.
    pub const MODERATE: Self = Self {
        most_weight: 1e100,
        ..Self::within(1e100, "this metric takes values within ±1e100, before and after scaling")
    };

    pub const fn within(magnitude: f64, rule: &'static str) -> Self {
        Self { least: -magnitude, most: magnitude, most_weight: f64::INFINITY, rule }
    }

    /// `metric` is the name for the error.
    pub fn check_weight(self, metric: &str, schema: &Schema, column: &FittedColumn) -> Result<()> {
        let (weight, most) = (column.axis.weight, self.most_weight);
        ensure!(
            weight <= most,
            "the weight of {} is {weight:e}, but metric '{metric}' takes at most {most:e}",
            schema.label(column.source)
        );
        Ok(())
    }

    /// For one cell of a fitted column. A gap passes.
    pub fn check_cell(
        self,
        scaler: &Scaler,
        cell: f64,
        (column, row): (impl FnOnce() -> ColumnName, usize),
    ) -> Result<()> {
        let Self { least, most, rule, .. } = self.before(scaler);
        if cell < least || cell > most { Err(out_of_range(cell, rule, column(), row)) } else { Ok(()) }
    }

    /// On the cells of a column that has this scaler.
    fn before(self, scaler: &Scaler) -> Self {
        let &Scaler::Linear { centre, spread } = scaler else { return self };
        let (least, most) = (centre + self.least * spread, centre + self.most * spread);
        Self { least: self.least.max(least), most: self.most.min(most), ..self }
    }
}

fn out_of_range(cell: f64, rule: &str, column: ColumnName, row: usize) -> Error {
    Error::in_cell(InputKind::Range, column, row, format!("{cell:?} is out of range: {rule}"))
}

/// The limits of each column of the schema, or of none.
#[derive(Clone, Debug, Default)]
pub(super) struct Limits {
    least: Vec<f64>,
    most: Vec<f64>,
    rules: Vec<&'static str>,
}

impl Limits {
    /// `limit` takes a position in `columns`.
    pub fn new(limit: impl Fn(usize) -> Option<Limit>, schema: &Schema, columns: &[FittedColumn]) -> Self {
        let mut all = Vec::new();
        for (column, limit) in columns.iter().enumerate().filter_map(|(at, column)| Some((column, limit(at)?))) {
            all.resize(schema.width(), Limit::NONE);
            all[column.source] = limit.before(&column.scaler);
        }
        Self {
            least: all.iter().map(|limit| limit.least).collect(),
            most: all.iter().map(|limit| limit.most).collect(),
            rules: all.iter().map(|limit| limit.rule).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// For an encoded row. A gap passes.
    #[inline(always)]
    pub fn check_row(&self, schema: &Schema, row: usize, cells: &[f64]) -> Result<()> {
        let ranges = self.least.iter().zip(&self.most);
        let mut are_beyond = ranges.zip(cells).map(|((least, most), cell)| (cell < least) | (cell > most));
        if !are_beyond.clone().fold(false, |any, is_beyond| any | is_beyond) {
            return Ok(());
        }
        let column = are_beyond.position(|is_beyond| is_beyond).unwrap_or(0);
        Err(out_of_range(cells[column], self.rules[column], schema.label(column), row))
    }

    pub fn check_rows(&self, schema: &Schema, rows: &Matrix) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let mut cells = vec![0.0; schema.width()];
        Backend::current().vectorize(
            #[inline(always)]
            || {
                for row in 0..rows.rows() {
                    rows.widen(row, 0, &mut cells);
                    self.check_row(schema, row, &cells)?;
                }
                Ok(())
            },
        )
    }
}
