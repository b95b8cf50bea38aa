//! Reading a table through a fitted schema.

use std::ops::Range;
use std::sync::Arc;

use super::coded::{BLOCK_ROWS, prefetch_after};
use super::matrix::convert;
use super::source::{Matcher, Source};
use super::two_valued::is_bit;
use super::{
    BitRows, Cell, CellReader, Cells, Column, Float, Grid, Kind, Matrix, Missing, Note, Numbers, Rows, Schema,
    SparseRows, Table, Topic, TwoValued, Unseen,
};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};

/// So many cells stay in the first cache while one column after another is written to them.
const BLOCK_CELLS: usize = 4096;
/// Fewer rows would not repay finding them in each column.
const FEWEST_BLOCK_ROWS: usize = 64;
/// Narrower rows are as small in float32, or nearly, as in a word of their own.
const FEWEST_PACKED_COLUMNS: usize = 8;

/// A table matched to a schema. Rows are encoded when they are read, so scoring needs no copy of the table.
pub struct Encoder<'a> {
    schema: &'a Schema,
    table: &'a Table<'a>,
    reader: CellReader<'a>,
    sources: Vec<Source<'a>>,
    needed: Vec<bool>,
    /// The table's own cells, where they are already in encoded order.
    row_major: Option<&'a Numbers<'a>>,
    /// The encoded rows, where the table is made of bits and they are bits too.
    bits: Option<Arc<BitRows>>,
    /// The encoded rows, where the schema is sparse. There are no `sources` then.
    sparse: Option<Arc<SparseRows>>,
    pub unseen: Vec<Unseen>,
    /// Each with its column.
    pub notes: Vec<(usize, Note)>,
}

impl<'a> Encoder<'a> {
    /// For fitting, which reads every column, and its cells in any order.
    pub fn new(schema: &'a Schema, table: &'a Table<'a>, context: &Context) -> Result<Self> {
        let mut encoder = Self::for_scoring(schema, table, schema.all_needed(), false, context)?;
        let settled = encoder.sources.drain(..).map(|source| source.settled(table.rows, context));
        encoder.sources = memory::try_collect(settled)?;
        Ok(encoder)
    }

    /// A column that is not `needed` may be absent or hold anything, and so may its encoded cells. With `shows_all`
    /// they are the column's own where it can be read, and otherwise gaps.
    pub fn for_scoring(
        schema: &'a Schema,
        table: &'a Table<'a>,
        needed: Vec<bool>,
        shows_all: bool,
        context: &Context,
    ) -> Result<Self> {
        if schema.is_sparse() {
            return Self::of_sparse_rows(schema, table, context);
        }
        let positions = schema.locate(table.names.as_deref(), table.columns.len(), &needed)?;
        let reader = CellReader::new(schema, table.spelling);
        let mut matcher = Matcher { reader: &reader, table, context, unseen: Vec::new(), notes: Vec::new() };
        let mut sources = memory::with_capacity(schema.width())?;
        for (column, (field, position)) in schema.fields.iter().zip(&positions).enumerate() {
            sources.push(match position.map(|position| &table.columns[position]) {
                Some(given) if needed[column] => matcher.source(column, given)?,
                Some(given) if shows_all && field.is_read() => match matcher.source(column, given) {
                    Err(error) if error.is_refusal() => Source::Gaps,
                    source => source?,
                },
                _ => Source::Gaps,
            });
        }
        let Matcher { unseen, notes, .. } = matcher;
        let are_in_place = |suits: fn(&Source) -> bool| {
            let is_own = |(column, source): (usize, &Source)| {
                let may_hold_anything = !needed[column] && !shows_all && schema.fields[column].is_read();
                positions[column] == Some(column) && (may_hold_anything || suits(source))
            };
            table.columns.len() == sources.len() && sources.iter().enumerate().all(is_own)
        };
        let row_major =
            table.row_major.as_ref().filter(|_| are_in_place(|source| matches!(source, Source::Numbers(_))));
        let recode = |column: usize| match sources[column] {
            Source::Flags { encoded, .. } => encoded.map(|cell| cell == 1.0),
            _ => [false, true],
        };
        let stays_bits =
            |source: &Source| matches!(source, Source::Flags { encoded, .. } if encoded.map(is_bit) == [true; 2]);
        let flags = table.flags().filter(|_| are_in_place(stays_bits));
        let bits = flags.map(|flags| flags.table.recoded(recode, context)).transpose()?;
        Ok(Self { schema, table, reader, sources, needed, row_major, bits, sparse: None, unseen, notes })
    }

    fn of_sparse_rows(schema: &'a Schema, table: &'a Table<'a>, context: &Context) -> Result<Self> {
        schema.check_width(table.width())?;
        let rows = match &table.sparse {
            Some(rows) => rows.clone(),
            None => {
                let dense = schema.densified()?;
                let cells = Encoder::for_scoring(&dense, table, dense.all_needed(), false, context)?;
                SparseRows::from_dense(&cells, context)?.into()
            }
        };
        let reader = CellReader::new(schema, table.spelling);
        if let Some((row, entry)) = rows.find(|cell| schema.refuses(cell)) {
            reader.encode(entry.column as usize, Cell::real(entry.value), || table.row_number(row))?;
        }
        let (sources, needed, unseen, notes) = Default::default();
        Ok(Self {
            schema,
            table,
            reader,
            sources,
            needed,
            row_major: None,
            bits: None,
            sparse: Some(rows),
            unseen,
            notes,
        })
    }

    fn fill<T: Float>(&self, rows: Range<usize>, out: &mut [T]) -> Result<()> {
        self.fill_unchecked(rows.clone(), out);
        if self.bits.is_some() { Ok(()) } else { self.check(rows.start, out) }
    }

    fn fill_unchecked<T: Float>(&self, rows: Range<usize>, out: &mut [T]) {
        if let Some(bits) = &self.bits {
            return bits.unpack_rows(rows, out);
        }
        let width = self.sources.len();
        let cells = rows.start * width..rows.end * width;
        match self.row_major {
            Some(Numbers::Narrow(all)) => convert(&all.data[cells], out),
            Some(Numbers::Wide(all)) => convert(&all.data[cells], out),
            None => {
                let step = (BLOCK_CELLS / width).clamp(FEWEST_BLOCK_ROWS, BLOCK_ROWS);
                for (start, out) in rows.clone().step_by(step).zip(out.chunks_mut(step * width)) {
                    self.transpose(start, out);
                }
            }
        }
    }

    fn transpose<T: Float>(&self, start: usize, out: &mut [T]) {
        fn write<T: Float>(out: &mut [T], width: usize, column: usize, cell: impl Fn(usize) -> f64) {
            out.chunks_exact_mut(width).enumerate().for_each(|(row, out)| out[column] = T::from_f64(cell(row)));
        }
        let (width, mut block) = (self.sources.len(), [0.0; BLOCK_ROWS]);
        let block = &mut block[..out.len() / width];
        for (at, source) in self.sources.iter().enumerate() {
            match source {
                Source::Numbers(Numbers::Narrow(column)) => write(out, width, at, |row| column.get(start + row).into()),
                Source::Numbers(Numbers::Wide(column)) => write(out, width, at, |row| column.get(start + row)),
                Source::Streamed { column, marks } => {
                    column.copy_numbers(start, marks, block);
                    write(out, width, at, |row| block[row]);
                }
                Source::Lookup { column, encoded } => {
                    prefetch_after(&column.codes, start..start + block.len());
                    let codes = &column.codes[start..start + block.len()];
                    write(out, width, at, |row| encoded[codes[row] as usize]);
                }
                Source::Flags { column, encoded } => {
                    write(out, width, at, |row| encoded[usize::from(column.get(start + row))]);
                }
                Source::Gaps => write(out, width, at, |_| f64::NAN),
            }
        }
    }

    /// A note for each number column of the training table that has integers too large for a float.
    pub fn rounding_notes(&self) -> Vec<Note> {
        let predicate = "has integers beyond 2⁵³, which are rounded, so that different ones may match";
        let columns = self.table.columns.iter().zip(&self.schema.fields).enumerate();
        let rounded = columns
            .filter(|(_, (column, field))| field.kind == Kind::Number && column.has_huge_integers(self.table.rows));
        rounded.map(|(position, _)| Note::new(Topic::RoundedIntegers, self.schema.label(position), predicate)).collect()
    }

    pub fn schema(&self) -> &Schema {
        self.schema
    }

    /// Copies some rows, unchecked.
    pub fn take(&self, rows: &[u32], out: &mut [f64]) {
        let width = self.sources.len();
        for (row, out) in rows.iter().map(|&row| row as usize).zip(out.chunks_exact_mut(width)) {
            match (self.row_major, &self.bits) {
                (Some(Numbers::Narrow(all)), _) => convert(&all.data[row * width..], out),
                (Some(Numbers::Wide(all)), _) => convert(&all.data[row * width..], out),
                (None, Some(bits)) => bits.unpack(row, 0, out),
                (None, None) => out.iter_mut().enumerate().for_each(|(column, out)| *out = self.cell(row, column)),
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
            Source::Flags { column, encoded } => copy(rows, out, |row| encoded[usize::from(column.get(row))]),
            _ => copy(rows, out, |row| self.cell(row, column)),
        }
        if !self.is_clean(out) {
            for (&cell, &row) in out.iter().zip(rows).filter(|(cell, _)| !cell.is_finite()) {
                self.reader.encode(column, Cell::real(cell), || self.table.row_number(row as usize))?;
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
            if !cell.is_finite() && self.needed[at % width] && self.sources[at % width].is_unchecked() {
                let row = || self.table.row_number(first_row + at / width);
                self.reader.encode(at % width, Cell::real(cell.into()), row)?;
            }
        }
        Ok(())
    }

    /// A copy of all rows.
    pub fn matrix(&self, context: &Context) -> Result<Matrix> {
        if let Some(rows) = &self.sparse {
            return Ok(rows.clone().into());
        }
        if matches!(self.table.columns.first(), Some(Column::Sparse(_))) {
            Table::check_densified(self.rows(), self.width())?;
        }
        let cells = match self.packed(context)? {
            Some(bits) => Cells::Bits(bits),
            None if self.sources.iter().all(Source::fits_f32) => Cells::Narrow(self.copy(context)?),
            None => Cells::Wide(self.copy(context)?),
        };
        Ok(Matrix { cells, width: self.sources.len() })
    }

    /// The rows as bits, if every cell is one. Such cells need no check.
    fn packed(&self, context: &Context) -> Result<Option<Arc<BitRows>>> {
        if self.width() < FEWEST_PACKED_COLUMNS {
            return Ok(None);
        } else if self.bits.is_some() {
            return Ok(self.bits.clone());
        }
        let read = |rows, out: &mut [f64]| self.fill_unchecked(rows, out);
        TwoValued::zeros_and_ones((self.rows(), self.width()), read, context)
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
        self.sources[column].cell(row)
    }
}

impl Rows for Encoder<'_> {
    fn rows(&self) -> usize {
        self.table.rows
    }

    fn width(&self) -> usize {
        self.schema.width()
    }

    fn sparse(&self) -> Option<&SparseRows> {
        self.sparse.as_deref()
    }

    fn in_place(&self) -> Option<&Numbers<'_>> {
        self.row_major
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        match &self.sparse {
            Some(sparse) => sparse.read(rows, out),
            None => self.fill(rows, out),
        }
    }
}
