//! Reading a table through a fitted schema.

use std::borrow::Cow;
use std::ops::Range;

use super::matrix::convert;
use super::{
    Cell, Cells, Coded, Column, Float, Grid, Kind, Matrix, Missing, Numbers, Rows, Schema, Table, UNSEEN, Value,
};
use crate::error::{Result, listed};
use crate::runtime::{Context, items_per_task, memory, ranges};

enum Source<'a> {
    Numbers(&'a Numbers<'a>),
    /// `encoded[code]` is the encoded form of that code's value.
    Lookup {
        column: Cow<'a, Coded>,
        encoded: Vec<f64>,
    },
    Gaps,
}

/// The values of one column that training never saw.
#[derive(Clone, Debug)]
pub struct Unseen {
    pub column: usize,
    pub values: Vec<Value>,
}

impl Unseen {
    /// `is_last` says that these columns will not be reported again.
    pub fn warning(all: &[Self], schema: &Schema, is_last: bool) -> Option<String> {
        let describe = |unseen: &Self| {
            format!("{} has {}", schema.label(unseen.column), listed(unseen.values.iter().map(Value::cell)))
        };
        let columns: Vec<String> = all.iter().map(describe).collect();
        let note = if is_last { ". Further ones there will not be reported" } else { "" };
        (!all.is_empty()).then(|| format!("categories not seen at fit: {}{note}", columns.join("; ")))
    }
}

/// A table matched to a schema. Rows are encoded when they are read, so scoring needs no copy of the table.
pub struct Encoder<'a> {
    schema: &'a Schema,
    table: &'a Table<'a>,
    sources: Vec<Source<'a>>,
    /// The table's own cells, where they are already in encoded order.
    row_major: Option<&'a Numbers<'a>>,
    pub unseen: Vec<Unseen>,
}

impl<'a> Encoder<'a> {
    pub fn new(schema: &'a Schema, table: &'a Table<'a>, context: &Context) -> Result<Self> {
        let positions = schema.locate(table.names.as_deref(), table.columns.len())?;
        let mut encoder = Self { schema, table, sources: Vec::new(), row_major: None, unseen: Vec::new() };
        for (column, (field, position)) in schema.fields.iter().zip(&positions).enumerate() {
            let source = match (&field.kind, position.map(|position| &table.columns[position])) {
                (Kind::Id, _) | (_, None) => Source::Gaps,
                (Kind::Number, Some(Column::Numbers(numbers))) | (Kind::Time, Some(Column::Times(numbers))) => {
                    Source::Numbers(numbers)
                }
                (_, Some(given)) => {
                    context.check()?;
                    encoder.lookup(column, given.coded(table.rows)?)?
                }
            };
            encoder.sources.push(source);
        }
        let in_place = positions.into_iter().eq((0..table.columns.len()).map(Some));
        if in_place && encoder.sources.iter().all(|source| matches!(source, Source::Numbers(_))) {
            encoder.row_major = table.row_major.as_ref();
        }
        Ok(encoder)
    }

    fn lookup(&mut self, column: usize, given: Cow<'a, Coded>) -> Result<Source<'a>> {
        let mut encoded = memory::zeroed(given.values.len())?;
        let mut unseen = Vec::new();
        let is_category = self.schema.fields[column].vocabulary().is_some();
        for (code, cell, _) in given.used()? {
            let first_row = || self.table.row_number(given.codes.iter().position(|&c| c == code).unwrap_or(0));
            encoded[code as usize] = self.schema.encode(column, cell, first_row)?;
            if is_category && encoded[code as usize] == UNSEEN {
                memory::push(&mut unseen, cell.canonical())?;
            }
        }
        if !unseen.is_empty() {
            unseen.sort_unstable_by(|a, b| a.compare(*b));
            unseen.dedup();
            self.unseen.push(Unseen { column, values: memory::collect(unseen.into_iter().map(Cell::owned))? });
        }
        Ok(Source::Lookup { column: given, encoded })
    }

    fn fill<T: Float>(&self, rows: Range<usize>, out: &mut [T]) -> Result<()> {
        let width = self.sources.len();
        let cells = rows.start * width..rows.end * width;
        match self.row_major {
            Some(Numbers::Narrow(all)) => convert(&all.data[cells], out),
            Some(Numbers::Wide(all)) => convert(&all.data[cells], out),
            None => {
                // Short blocks keep the rows being written in cache from one column to the next.
                const BLOCK: usize = 64;
                for (start, out) in rows.clone().step_by(BLOCK).zip(out.chunks_mut(BLOCK * width)) {
                    self.transpose(start, out);
                }
            }
        }
        self.check(rows.start, out)
    }

    fn transpose<T: Float>(&self, start: usize, out: &mut [T]) {
        fn write<T: Float>(out: &mut [T], width: usize, column: usize, cell: impl Fn(usize) -> f64) {
            out.chunks_exact_mut(width).enumerate().for_each(|(row, out)| out[column] = T::from_f64(cell(row)));
        }
        let width = self.sources.len();
        for (at, source) in self.sources.iter().enumerate() {
            match source {
                Source::Numbers(Numbers::Narrow(column)) => write(out, width, at, |row| column.get(start + row).into()),
                Source::Numbers(Numbers::Wide(column)) => write(out, width, at, |row| column.get(start + row)),
                Source::Lookup { column, encoded } => {
                    write(out, width, at, |row| encoded[column.codes[start + row] as usize]);
                }
                Source::Gaps => write(out, width, at, |_| f64::NAN),
            }
        }
    }

    pub fn schema(&self) -> &Schema {
        self.schema
    }

    /// Copies some rows, unchecked.
    pub fn take(&self, rows: &[u32], out: &mut [f64]) {
        let width = self.sources.len();
        for (row, out) in rows.iter().map(|&row| row as usize).zip(out.chunks_exact_mut(width)) {
            match self.row_major {
                Some(Numbers::Narrow(all)) => convert(&all.data[row * width..], out),
                Some(Numbers::Wide(all)) => convert(&all.data[row * width..], out),
                None => out.iter_mut().enumerate().for_each(|(column, out)| *out = self.cell(row, column)),
            }
        }
    }

    /// Copies some cells of one column.
    pub fn gather(&self, column: usize, rows: &[u32], out: &mut [f64]) -> Result<()> {
        fn copy(rows: &[u32], out: &mut [f64], cell: impl Fn(usize) -> f64) {
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out = cell(row as usize));
        }
        match &self.sources[column] {
            Source::Numbers(Numbers::Narrow(numbers)) => copy(rows, out, |row| numbers.get(row).into()),
            Source::Numbers(Numbers::Wide(numbers)) => copy(rows, out, |row| numbers.get(row)),
            _ => copy(rows, out, |row| self.cell(row, column)),
        }
        if !self.is_clean(out) {
            for (&cell, &row) in out.iter().zip(rows).filter(|(cell, _)| !cell.is_finite()) {
                self.schema.encode(column, Cell::real(cell), || self.table.row_number(row as usize))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_clean<T: Float>(&self, cells: &[T]) -> bool {
        let (lowest, highest) = (T::from_f64(f64::NEG_INFINITY), T::from_f64(f64::INFINITY));
        if self.schema.missing == Missing::Error {
            cells.iter().fold(true, |clean, &cell| clean & (cell > lowest) & (cell < highest))
        } else {
            cells.iter().fold(true, |clean, &cell| clean & (cell != lowest) & (cell != highest))
        }
    }

    /// Numbers are checked after they are copied, so that another thread cannot change them in between.
    fn check<T: Float>(&self, first_row: usize, cells: &[T]) -> Result<()> {
        if self.is_clean(cells) {
            return Ok(());
        }
        let width = self.sources.len();
        for (at, &cell) in cells.iter().enumerate() {
            if !cell.is_finite() && matches!(self.sources[at % width], Source::Numbers(_)) {
                let row = || self.table.row_number(first_row + at / width);
                self.schema.encode(at % width, Cell::real(cell.into()), row)?;
            }
        }
        Ok(())
    }

    /// A copy of all rows.
    pub fn matrix(&self, context: &Context) -> Result<Matrix> {
        let fits_f32 = |source: &Source| match source {
            Source::Numbers(numbers) => matches!(numbers, Numbers::Narrow(_)),
            Source::Lookup { encoded, .. } => {
                encoded.iter().all(|&cell| cell.is_nan() || f64::from(cell as f32) == cell)
            }
            Source::Gaps => true,
        };
        let narrow = self.sources.iter().all(fits_f32);
        let cells = if narrow { Cells::Narrow(self.copy(context)?) } else { Cells::Wide(self.copy(context)?) };
        Ok(Matrix { cells, width: self.sources.len() })
    }

    fn copy<T: Float>(&self, context: &Context) -> Result<Vec<T>> {
        let width = self.sources.len();
        let mut cells = memory::zeroed_grid(self.table.rows, width)?;
        let step = items_per_task(width);
        let blocks = ranges(self.table.rows, step).zip(cells.chunks_mut(step * width));
        context.for_each(blocks, |(rows, out)| self.fill(rows, out))?;
        Ok(cells)
    }
}

impl Grid for Encoder<'_> {
    #[inline]
    fn cell(&self, row: usize, column: usize) -> f64 {
        match &self.sources[column] {
            Source::Numbers(numbers) => numbers.get(row),
            Source::Lookup { column, encoded } => encoded[column.codes[row] as usize],
            Source::Gaps => f64::NAN,
        }
    }
}

impl Rows for Encoder<'_> {
    fn rows(&self) -> usize {
        self.table.rows
    }

    fn width(&self) -> usize {
        self.sources.len()
    }

    fn in_place(&self) -> Option<&Numbers<'_>> {
        self.row_major
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.fill(rows, out)
    }
}
