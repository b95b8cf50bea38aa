//! Learning each column's fill, scaling and range. None of these looks at the target.

use std::cmp::Ordering;

use super::scaling::IsConstant;
use super::{FittedColumn, MISSING_CATEGORY, Scale, Scaler};
use crate::error::{Result, ensure_input};
use crate::numeric::{extremes, median};
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::{Matrix, Missing, Rows, Schema, SparseColumns};

/// With more zeros than this for each entry, both quartiles of a sparse column are 0, and so is all around them.
const ZEROS_PER_ENTRY: usize = 7;
/// What a sparse column costs besides its entries, in cells. An estimate, which sizes tasks.
const CELLS_PER_SPARSE_COLUMN: usize = 64;

/// What the user and the metric ask of the columns.
#[derive(Clone, Copy, Debug)]
pub struct ColumnRules {
    pub scale: Option<Scale>,
    pub is_constant: IsConstant,
    pub drops_constants: bool,
    /// A column without values is an error, where it would otherwise be left out.
    pub refuses_empty: bool,
    /// Differences are shares of the column's range.
    pub measures_range: bool,
}

impl ColumnRules {
    /// Gives [plain](FittedColumn::plain) columns their statistics, and leaves out those that cannot matter.
    pub fn fit(
        &self,
        schema: &Schema,
        plain: &[FittedColumn],
        rows: &Matrix,
        context: &Context,
    ) -> Result<Vec<FittedColumn>> {
        if let Some(bits) = rows.bits().filter(|_| self.scale.is_none()) {
            let ones = bits.ones_of_columns(context)?;
            let fit = |column: &FittedColumn| {
                let mut values = few_like(ones[column.source] as usize, rows.rows());
                let count = values.len();
                self.fit_column(schema, column.clone(), &mut values, (count, 0), context)
            };
            return memory::collect(memory::try_collect(plain.iter().map(fit))?.into_iter().flatten());
        }
        let sources: Vec<usize> = plain.iter().map(|column| column.source).collect();
        debug_assert!(sources.is_sorted());
        let fit = |source, values: &mut Vec<f64>, (): &mut ()| {
            let column = plain[sources.partition_point(|other| *other < source)].clone();
            self.fit_column(schema, column, values, (rows.rows(), 0), &context.single_threaded())
        };
        Ok(rows.map_columns(&sources, context, fit)?.into_iter().flatten().collect())
    }

    /// [`Self::fit`] for the columns of sparse rows that have any entry. `plain` gives those that are in use.
    pub fn fit_sparse(
        &self,
        schema: &Schema,
        plain: impl Fn(usize) -> Option<FittedColumn> + Sync,
        (table, rows): (&SparseColumns, usize),
        context: &Context,
    ) -> Result<Vec<FittedColumn>> {
        let fit = |at: usize, values: &mut Vec<f64>| {
            let Some(column) = plain(table.occupied[at] as usize) else { return Ok(None) };
            let stored = &table.values[table.starts[at]..table.starts[at + 1]];
            let zeros = rows - stored.len();
            // One zero more than the entries makes the median 0, and the scaler hears of the rest.
            let written = if zeros > ZEROS_PER_ENTRY * stored.len() { stored.len() + 1 } else { zeros };
            values.clear();
            memory::reserve(values, stored.len() + written)?;
            values.extend(stored.iter().chain(std::iter::repeat_n(&0.0, written)));
            self.fit_column(schema, column, values, (values.len(), zeros - written), &context.single_threaded())
        };
        let step = items_per_task(CELLS_PER_SPARSE_COLUMN + table.values.len() / table.occupied.len().max(1));
        let blocks = context.map(ranges(table.occupied.len(), step), |block| {
            let mut values = Vec::new();
            memory::try_collect(block.filter_map(|at| fit(at, &mut values).transpose()))
        })?;
        let mut columns = memory::with_capacity(blocks.iter().map(Vec::len).sum())?;
        columns.extend(blocks.into_iter().flatten());
        Ok(columns)
    }

    /// `values` are the cells of so many `rows`. The column has so many further `zeros`.
    fn fit_column(
        &self,
        schema: &Schema,
        mut column: FittedColumn,
        values: &mut Vec<f64>,
        (rows, zeros): (usize, usize),
        context: &Context,
    ) -> Result<Option<FittedColumn>> {
        if values.iter().fold(false, |any, value| any | value.is_nan()) {
            values.retain(|value| !value.is_nan());
        }
        let label = || schema.label(column.source);
        if values.is_empty() {
            ensure_input!(!self.refuses_empty, Column, label = label(), "{label} has no values");
            return Ok(None);
        }
        if schema.missing == Missing::Impute {
            let fill = if column.axis.categorical { MISSING_CATEGORY } else { median(values) };
            values.resize(rows, fill);
            column.fill = Some(fill);
        }
        let (least, most) = extremes(values);
        let varies = !(self.is_constant)(least, most);
        if !varies && self.drops_constants {
            return Ok(None);
        }
        if column.axis.categorical {
            return Ok(Some(column));
        }
        if let Some(scale) = self.scale.filter(|_| varies) {
            ensure_input!(
                (most - least).is_finite(),
                Overflow,
                label = label(),
                "the range of {label} overflows: {least:e} to {most:e}"
            );
            column.scaler = match zeros {
                0 => Scaler::fit(scale, values, self.is_constant, context)?,
                _ => Scaler::fit_mostly_zeros(scale, values, zeros, context)?,
            };
        }
        let (low, high) = (column.scaler.apply(least), column.scaler.apply(most));
        ensure_input!(
            low.is_finite() && high.is_finite(),
            Overflow,
            label = label(),
            "{label} overflows when scaled: {least:e} to {most:e}"
        );
        if self.measures_range && varies && low < high {
            column.axis.range = high - low;
            ensure_input!(
                column.axis.range.is_finite(),
                Overflow,
                label = label(),
                "the range of {label} overflows: {least:e} to {most:e}"
            );
        } else if self.measures_range {
            // The column adds nothing, but still counts.
            column.scaler = Scaler::Flat;
        }
        Ok(Some(column))
    }
}

/// A few values with the extremes and the median of a column of bits. Only a scaling asks for more.
fn few_like(ones: usize, rows: usize) -> Vec<f64> {
    match (2 * ones).cmp(&rows) {
        _ if ones == 0 => vec![0.0],
        _ if ones == rows => vec![1.0],
        Ordering::Less => vec![0.0, 0.0, 1.0],
        Ordering::Equal => vec![0.0, 1.0],
        Ordering::Greater => vec![0.0, 1.0, 1.0],
    }
}
