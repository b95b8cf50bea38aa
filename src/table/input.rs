//! A table as the user gave it, borrowed where possible.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::Float64Array;
use foldhash::HashMap;

use super::arrow::{ArrowColumn, Meaning};
use super::coded::BLOCK_ROWS;
use super::grammar::Spelling;
use super::limits::{MAX_COLUMNS, MAX_DENSIFIED_CELLS, MAX_ROWS};
use super::{
    BitRows, Cell, Coded, FlagType, Flags, Float, Numbers, SparseColumn, SparseColumns, SparseRows, Strided, Value,
};
use crate::error::{ColumnName, Result, ensure, ensure_input, invalid};
use crate::numeric::LARGEST_EXACT_INTEGER;
use crate::runtime::{Context, items_per_task, memory, ranges};

#[derive(Clone, Debug)]
pub enum Column<'a> {
    Numbers(Numbers<'a>),
    Arrow(Arc<ArrowColumn>),
    Coded(Coded),
    Flags(Flags),
    Sparse(SparseColumn),
    /// A column that there is no use for, and that was not converted.
    Unread,
}

impl Column<'_> {
    /// Whether [`Self::copy_numbers`] applies.
    pub(super) fn is_numeric(&self) -> bool {
        match self {
            Self::Numbers(_) | Self::Sparse(_) => true,
            Self::Arrow(column) => column.is_numeric(),
            Self::Flags(flags) => flags.given_as == FlagType::Number,
            Self::Coded(_) | Self::Unread => false,
        }
    }

    pub(super) fn is_time(&self) -> bool {
        matches!(self, Self::Arrow(column) if column.is_time())
    }

    /// Whether float32 holds its numbers.
    pub(super) fn is_narrow(&self) -> bool {
        matches!(self, Self::Numbers(Numbers::Narrow(_)) | Self::Flags(_))
            || matches!(self, Self::Arrow(column) if column.is_narrow())
            || matches!(self, Self::Sparse(column) if column.is_narrow())
    }

    /// Copies the numbers from row `first` on, with NaN for a gap and for each of the `marks`.
    pub(super) fn copy_numbers(&self, first: usize, marks: &[f64], out: &mut [f64]) {
        match self {
            Self::Numbers(numbers) => (first..).zip(&mut *out).for_each(|(row, out)| *out = numbers.get(row)),
            Self::Arrow(column) => column.copy_numbers(first, out),
            Self::Flags(flags) => flags.table.column(flags.position, first, out),
            Self::Sparse(column) => column.copy(first, out),
            Self::Coded(_) | Self::Unread => unreachable!("the column is not numeric"),
        }
        for mark in marks {
            out.iter_mut().for_each(|number| *number = if number == mark { f64::NAN } else { *number });
        }
    }

    /// All the `rows` of [`Self::copy_numbers`].
    pub(super) fn numbers<T: Float>(&self, rows: usize, marks: &[f64], context: &Context) -> Result<Vec<T>> {
        let (mut numbers, step) = (memory::zeroed::<T>(rows)?, items_per_task(1));
        context.for_each(ranges(rows, step).zip(numbers.chunks_mut(step)), |(rows, out)| {
            let mut block = [0.0; BLOCK_ROWS];
            for (first, out) in rows.step_by(BLOCK_ROWS).zip(out.chunks_mut(BLOCK_ROWS)) {
                self.copy_numbers(first, marks, &mut block[..out.len()]);
                out.iter_mut().zip(block).for_each(|(out, number)| *out = T::from_f64(number));
            }
            Ok(())
        })?;
        Ok(numbers)
    }

    /// Whether any of [`Self::copy_numbers`] passes the `test`.
    pub(super) fn has_number(&self, rows: usize, marks: &[f64], test: impl Fn(f64) -> bool) -> bool {
        // The first row mostly decides, and an array's column is costly to copy.
        let mut block = [0.0; BLOCK_ROWS];
        ranges(rows.min(1), 1).chain(ranges(rows, BLOCK_ROWS)).any(|rows| {
            self.copy_numbers(rows.start, marks, &mut block[..rows.len()]);
            block[..rows.len()].iter().any(|&number| test(number))
        })
    }

    /// Whether it has integers whose floats may have lost digits.
    pub(super) fn has_huge_integers(&self, rows: usize) -> bool {
        match self {
            Self::Arrow(column) if column.has_wide_integers() => {
                self.has_number(rows, &[], |number| number.abs() >= LARGEST_EXACT_INTEGER)
            }
            Self::Coded(coded) => {
                // Python's integers that are too wide for a cell have already become floats.
                let too_wide = i128::MAX as f64..f64::INFINITY;
                let is_too_wide = |value: &Value| matches!(value, Value::Real(real) if too_wide.contains(&real.abs()));
                coded.values.iter().any(|value| value.is_huge_integer() || is_too_wide(value))
            }
            _ => false,
        }
    }

    pub(super) fn coded(&self, rows: usize, context: &Context) -> Result<Cow<'_, Coded>> {
        Ok(Cow::Owned(match self {
            Self::Coded(coded) => return Ok(Cow::Borrowed(coded)),
            Self::Arrow(column) => column.coded(context)?,
            Self::Flags(flags) => flags.coded()?,
            Self::Numbers(_) | Self::Sparse(_) => {
                let copy = |first, out: &mut [f64]| self.copy_numbers(first, &[], out);
                Coded::of_numbers(rows, copy, |_, number| Ok((Cell::real(number).owned(), true)), context)?
            }
            Self::Unread => Coded { values: vec![Value::Missing], codes: memory::zeroed(rows)?, ..Coded::default() },
        }))
    }

    fn take(&self, all: usize, rows: &[u32], context: &Context) -> Result<Column<'static>> {
        Ok(match self {
            Self::Unread => Column::Unread,
            Self::Numbers(numbers) => Column::Numbers(numbers.take(rows)?),
            Self::Sparse(_) => {
                let data = memory::gather(&self.numbers::<f64>(all, &[], context)?, rows)?.into();
                Column::Numbers(Numbers::Wide(Strided { data, stride: 1 }))
            }
            Self::Arrow(column) if column.is_numeric() && !self.has_huge_integers(all) => {
                let taken = Float64Array::from(memory::gather(&self.numbers::<f64>(all, &[], context)?, rows)?);
                let meaning = if column.is_time() { Meaning::Seconds } else { Meaning::Themselves };
                Column::Arrow(ArrowColumn::of_array(Arc::new(taken), meaning).into())
            }
            _ => Column::Coded(self.coded(all, context)?.take(rows)?),
        })
    }
}

#[derive(Clone, Debug)]
pub enum ColumnRef {
    Position(i64),
    Name(String),
}

impl ColumnRef {
    /// The position of this column among `width`. `option` is the parameter that named it.
    fn position(&self, positions: &HashMap<&str, usize>, width: usize, option: &str) -> Result<usize> {
        match self {
            Self::Position(position) => {
                let width = width as i64;
                ensure!(
                    (-width..width).contains(position),
                    "{option} has position {position}, but X has {width} columns"
                );
                Ok(position.rem_euclid(width) as usize)
            }
            Self::Name(name) => (positions.get(name.as_str()).copied())
                .ok_or_else(|| invalid!("{option} names column {}, which X does not have", Cell::Text(name))),
        }
    }

    /// For each of a table's columns, whether it is among `columns`.
    pub(super) fn mask(columns: &[Self], names: Option<&[String]>, width: usize, option: &str) -> Result<Vec<bool>> {
        let names = names.filter(|_| !columns.is_empty()).unwrap_or_default();
        let (positions, mut mask) = (names.iter().map(String::as_str).zip(0..).collect(), vec![false; width]);
        for column in columns {
            mask[column.position(&positions, width, option)?] = true;
        }
        Ok(mask)
    }
}

#[derive(Debug)]
pub struct Table<'a> {
    pub(super) rows: usize,
    pub(super) names: Option<Vec<String>>,
    pub(super) columns: Vec<Column<'a>>,
    /// All the cells in row order, where the table is one such array.
    pub(super) row_major: Option<Numbers<'a>>,
    /// The rows of a table that stays sparse. It then has no `columns`.
    pub(super) sparse: Option<Arc<SparseRows>>,
    pub(super) spelling: &'a Spelling,
    /// The user's number of each row, where some were removed.
    row_numbers: Option<&'a [u32]>,
}

impl<'a> Table<'a> {
    pub fn check_shape(rows: usize, columns: usize) -> Result<()> {
        ensure_input!(rows <= MAX_ROWS, Shape, "the table has {rows} rows; the limit is {MAX_ROWS}");
        ensure_input!(columns <= MAX_COLUMNS, Shape, "the table has {columns} columns; the limit is {MAX_COLUMNS}");
        Ok(())
    }

    /// Each column must hold `rows` cells.
    pub fn new(rows: usize, names: Option<Vec<String>>, columns: Vec<Column<'a>>) -> Result<Self> {
        Self::check_shape(rows, columns.len())?;
        ensure_input!(
            names.as_ref().is_none_or(|names| names.len() == columns.len()),
            Shape,
            "each column needs one name"
        );
        let fits = |column: &Column| match column {
            Column::Coded(coded) => coded.codes.len() == rows,
            Column::Arrow(column) => column.rows() == rows,
            Column::Flags(flags) => flags.table.rows() == rows,
            Column::Numbers(_) | Column::Sparse(_) | Column::Unread => true,
        };
        ensure_input!(columns.iter().all(fits), Shape, "the columns differ in length");
        Ok(Self { rows, names, columns, row_major: None, sparse: None, spelling: Spelling::plain(), row_numbers: None })
    }

    pub fn spelt(self, spelling: &'a Spelling) -> Self {
        Self { spelling, ..self }
    }

    pub(super) fn name(&self, position: usize) -> Option<&str> {
        self.names.as_ref().map(|names| names[position].as_str())
    }

    pub(super) fn label(&self, position: usize) -> ColumnName {
        ColumnName::new(self.name(position), position)
    }

    /// A contiguous array of floats, in row order or else in column order.
    pub fn dense<T: Float>(
        cells: &'a [T],
        (rows, width): (usize, usize),
        in_row_order: bool,
        names: Option<Vec<String>>,
    ) -> Result<Self> {
        let (step, stride) = if in_row_order { (1, width) } else { (rows, 1) };
        let from = |start: usize, stride| T::numbers(Strided { data: cells[start.min(cells.len())..].into(), stride });
        let columns = memory::collect((0..width).map(|column| Column::Numbers(from(column * step, stride))))?;
        Ok(Self { row_major: in_row_order.then(|| from(0, 1)), ..Self::new(rows, names, columns)? })
    }

    /// A table that is all booleans, or all zeros and ones.
    pub fn of_bits(bits: BitRows, given_as: FlagType, names: Option<Vec<String>>) -> Result<Self> {
        let table = Arc::new(bits);
        let column = |position| Column::Flags(Flags { table: table.clone(), position, given_as });
        Self::new(table.rows(), names, memory::collect((0..table.width()).map(column))?)
    }

    pub fn of_sparse_rows(rows: SparseRows) -> Result<Self> {
        let columnless = Self::new(rows.rows(), None, Vec::new())?;
        Ok(Self { sparse: Some(rows.into()), ..columnless })
    }

    /// A sparse table as ordinary columns, whose zeros are written as they are read.
    pub fn of_sparse_columns(rows: &SparseRows, context: &Context) -> Result<Self> {
        Self::check_shape(rows.rows(), rows.width())?;
        let table = Arc::new(SparseColumns::of(rows.iter(), rows.width(), context)?);
        let column = |position| Column::Sparse(SparseColumn::new(table.clone(), position));
        Self::new(rows.rows(), None, memory::collect((0..rows.width()).map(column))?)
    }

    /// Refuses a sparse table that is too large to be held with all its zeros.
    pub fn check_densified(rows: usize, columns: usize) -> Result<()> {
        ensure_input!(
            rows.saturating_mul(columns) <= MAX_DENSIFIED_CELLS && columns <= MAX_COLUMNS,
            Shape,
            "the sparse table is too large: this needs all its {rows} x {columns} cells, zeros included, and the limit \
             is {MAX_DENSIFIED_CELLS} cells in {MAX_COLUMNS} columns. Give categories as they are, not one-hot encoded, \
             or keep fewer columns. Distances and neighbours keep rows sparse under the metrics 'euclidean', \
             'manhattan', 'cosine', 'inner_product' and 'jaccard', unless another option needs dense columns"
        );
        Ok(())
    }

    pub fn width(&self) -> usize {
        self.sparse.as_ref().map_or(self.columns.len(), |rows| rows.width())
    }

    /// Whether [`Self::packed`] applies.
    pub fn has_only_arrow_booleans(&self) -> bool {
        let is_boolean = |column: &Column| matches!(column, Column::Arrow(column) if column.is_boolean_without_nulls());
        !self.columns.is_empty() && self.columns.iter().all(is_boolean)
    }

    /// The same table, as rows of bits.
    pub fn packed(self, context: &Context) -> Result<Self> {
        let bits = BitRows::of_columns((self.rows, self.columns.len()), context, |position, rows, out| {
            let Column::Arrow(column) = &self.columns[position] else { unreachable!("the column is not Arrow's") };
            column.copy_bits(rows, out);
        })?;
        Ok(Self::of_bits(bits, FlagType::Boolean, self.names)?.spelt(self.spelling))
    }

    /// The first column of a table that is [made of bits](Self::of_bits).
    pub(super) fn flags(&self) -> Option<&Flags> {
        if let Some(Column::Flags(flags)) = self.columns.first() { Some(flags) } else { None }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn row_number(&self, row: usize) -> usize {
        self.row_numbers.map_or(row, |numbers| numbers[row] as usize)
    }

    /// A copy of some rows, which messages still call by their numbers in this table.
    pub fn take<'b>(&'b self, rows: &'b [u32], context: &Context) -> Result<Table<'b>> {
        let take = |(position, column): (usize, &Column)| {
            column.take(self.rows, rows, context).map_err(|error| error.of_column(|| self.label(position)))
        };
        let names = self.names.clone();
        let taken = match (self.flags(), &self.sparse) {
            (_, Some(sparse)) => Table::of_sparse_rows(sparse.take(rows)?)?,
            (Some(flags), _) => Table::of_bits(flags.table.take(rows, context)?, flags.given_as, names)?,
            _ => Table::new(rows.len(), names, memory::try_collect(self.columns.iter().enumerate().map(take))?)?,
        };
        Ok(Table { row_numbers: Some(rows), ..taken.spelt(self.spelling) })
    }
}
