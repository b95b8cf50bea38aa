//! A table as the user gave it, borrowed where possible.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{Cell, Float, Numbers, Strided, Value};
use crate::error::{Result, ensure_input};
use crate::runtime::memory;

pub const MAX_ROWS: usize = u32::MAX as usize;
pub const MAX_COLUMNS: usize = 1_000_000;

impl Numbers<'_> {
    fn coded(&self, rows: usize, cell: fn(f64) -> Cell<'static>) -> Result<Coded> {
        let mut seen: HashMap<u64, u32> = HashMap::default();
        let mut coded = Coded { values: Vec::new(), codes: memory::with_capacity(rows)?, declared: false };
        for number in (0..rows).map(|row| self.get(row)) {
            seen.try_reserve(1).map_err(|_| memory::exhausted::<(u64, u32)>(seen.len()))?;
            let code = *seen.entry(number.to_bits()).or_insert(coded.values.len() as u32);
            if code as usize == coded.values.len() {
                memory::push(&mut coded.values, cell(number).owned())?;
            }
            coded.codes.push(code);
        }
        Ok(coded)
    }
}

/// Cells of any type, as positions in a list of values. The list may hold unused values, and repeats of any but text.
#[derive(Clone, Debug)]
pub struct Coded {
    pub values: Vec<Value>,
    pub codes: Vec<u32>,
    /// The column has a categorical dtype.
    pub declared: bool,
}

impl Coded {
    /// Each value that occurs: its code, itself, and the number of its rows.
    pub fn used(&self) -> Result<Vec<(u32, Cell<'_>, usize)>> {
        let mut counts = memory::zeroed::<usize>(self.values.len())?;
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        let all = (0..).zip(&self.values).zip(counts);
        memory::collect(all.filter(|(_, count)| *count > 0).map(|((code, value), count)| (code, value.cell(), count)))
    }
}

#[derive(Clone, Debug)]
pub enum Column<'a> {
    Numbers(Numbers<'a>),
    /// UTC seconds.
    Times(Numbers<'a>),
    Coded(Coded),
    /// A column that the fitted schema has no use for, and that was not converted.
    Unread,
}

impl Column<'_> {
    pub(super) fn coded(&self, rows: usize) -> Result<Cow<'_, Coded>> {
        Ok(match self {
            Self::Numbers(numbers) => Cow::Owned(numbers.coded(rows, Cell::real)?),
            Self::Times(times) => Cow::Owned(times.coded(rows, Cell::time)?),
            Self::Coded(coded) => Cow::Borrowed(coded),
            Self::Unread => {
                Cow::Owned(Coded { values: vec![Value::Missing], codes: memory::zeroed(rows)?, declared: false })
            }
        })
    }
}

#[derive(Debug)]
pub struct Table<'a> {
    pub(super) rows: usize,
    pub(super) names: Option<Vec<String>>,
    pub(super) columns: Vec<Column<'a>>,
    /// All the cells in row order, where the table is one such array.
    pub(super) row_major: Option<Numbers<'a>>,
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
        let uneven = columns.iter().any(|column| matches!(column, Column::Coded(coded) if coded.codes.len() != rows));
        ensure_input!(!uneven, Shape, "the columns differ in length");
        Ok(Self { rows, names, columns, row_major: None, row_numbers: None })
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

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn row_number(&self, row: usize) -> usize {
        self.row_numbers.map_or(row, |numbers| numbers[row] as usize)
    }

    /// A copy of some rows, which messages still call by their numbers in this table.
    pub fn take<'b>(&self, rows: &'b [u32]) -> Result<Table<'b>> {
        let take = |column: &Column| {
            Ok(match column {
                Column::Numbers(numbers) => Column::Numbers(numbers.take(rows)?),
                Column::Times(times) => Column::Times(times.take(rows)?),
                Column::Coded(coded) => Column::Coded(Coded {
                    values: memory::collect(coded.values.iter().cloned())?,
                    codes: memory::collect(rows.iter().map(|&row| coded.codes[row as usize]))?,
                    declared: coded.declared,
                }),
                Column::Unread => Column::Unread,
            })
        };
        let columns = self.columns.iter().map(take).collect::<Result<_>>()?;
        Ok(Table { rows: rows.len(), names: self.names.clone(), columns, row_major: None, row_numbers: Some(rows) })
    }
}
