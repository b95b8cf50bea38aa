//! Keeping nearly blank rows from being everyone's neighbours.
//!
//! Filling a row's gaps puts it in the middle of the table, which in many columns is nearer to most rows than any real
//! row is. A further coordinate moves such rows out by the mean distance of the rows from that middle. They are then
//! about as far from a row as a stranger is.

use super::catalogue::Metric;
use crate::error::Result;
use crate::numeric::ExactSum;
use crate::runtime::{Context, memory};
use crate::simd::{Axis, Term};
use crate::table::{Grid, Matrix, Missing, Rows, Schema};
use crate::transform::{FittedColumn, Scaler, Transform, is_nearly_blank};

/// Which rows of a table are nearly blank.
pub struct BlankRows {
    /// How many cells a row usually has that are no gaps.
    pub usual_cells: u32,
    pub is_blank: Vec<bool>,
}

impl BlankRows {
    /// Only the cells of `columns` count. There must be a row.
    pub fn of(rows: &Matrix, columns: &[FittedColumn]) -> Result<Self> {
        let present = |row: usize| columns.iter().filter(|column| !rows.cell(row, column.source).is_nan()).count();
        let counts = memory::collect((0..rows.rows()).map(present))?;
        // The upper quartile: neither columns that few rows fill, nor a majority of blank rows, can move it far.
        let usual_cells = *memory::collect(counts.iter().copied())?.select_nth_unstable(3 * rows.rows() / 4).1 as u32;
        let is_blank = memory::collect(counts.into_iter().map(|count| is_nearly_blank(count, usual_cells)))?;
        Ok(Self { usual_cells, is_blank })
    }
}

/// The `columns`, and the flag too if any of the `rows` needs it and the metric sums its columns' terms.
pub fn with_blank_flag(
    mut columns: Vec<FittedColumn>,
    metric: &Metric,
    (schema, rows): (&Schema, &Matrix),
    context: &Context,
) -> Result<Vec<FittedColumn>> {
    let term = metric.properties().term;
    let can_flag = metric.is_minkowski() && matches!(term, Term::Square | Term::Absolute);
    if !(can_flag && schema.missing == Missing::Impute && !schema.is_sparse() && rows.has_gaps()) {
        return Ok(columns);
    }
    let BlankRows { usual_cells, is_blank } = BlankRows::of(rows, &columns)?;
    if !is_blank.contains(&true) {
        return Ok(columns);
    }
    let (transform, mut sum) = (Transform::new(&columns), ExactSum::default());
    let (mut middle, mut own) = (memory::zeroed(columns.len())?, memory::zeroed(columns.len())?);
    transform.apply(|_, out| out.fill(f64::NAN), &mut middle);
    for row in 0..rows.rows() {
        context.check_now_and_then(row)?;
        transform.apply(|column, out| rows.widen(row, column, out), &mut own);
        let terms = columns.iter().zip(&own).zip(&middle).map(|((column, a), b)| term.of(&column.axis, (a - b).abs()));
        sum.add(terms.fold(0.0, |total, term| total + term));
    }
    let axis = Axis { weight: sum.total() / rows.rows() as f64, ..Axis::PLAIN };
    let flag =
        FittedColumn { source: columns[0].source, fill: Some(0.0), scaler: Scaler::IsBlank { usual_cells }, axis };
    // No row differs from the middle, or their distances overflow anyway.
    columns.extend(flag.check(schema).is_ok().then_some(flag));
    Ok(columns)
}
