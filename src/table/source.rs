//! Matching one given column to its field.

use std::borrow::Cow;

use super::arrow::{ArrowColumn, utf8};
use super::grammar::ThousandsEvidence;
use super::{Cell, CellReader, Coded, Column, Flags, Float, Kind, Note, Numbers, Strided, Table, Topic, Unseen};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};

/// Reading a number from text costs about as much as this many cell operations.
pub(super) const CELLS_PER_PARSE: usize = 16;

/// Where the encoded cells of a column come from.
pub(super) enum Source<'a> {
    Numbers(Numbers<'a>),
    /// Numbers that are converted as they are read, which is fast only for runs of rows.
    Streamed {
        column: &'a Column<'a>,
        marks: Vec<f64>,
    },
    /// `encoded[code]` is the encoded form of that code's value.
    Lookup {
        column: Cow<'a, Coded>,
        encoded: Vec<f64>,
    },
    /// `encoded` is the encoded form of false and of true.
    Flags {
        column: &'a Flags,
        encoded: [f64; 2],
    },
    Gaps,
}

impl Source<'_> {
    /// The same cells, fast in any order.
    pub fn settled(self, rows: usize, context: &Context) -> Result<Self> {
        let Self::Streamed { column, marks } = &self else { return Ok(self) };
        Ok(if column.is_narrow() {
            owned(column.numbers::<f32>(rows, marks, context)?)
        } else {
            owned(column.numbers::<f64>(rows, marks, context)?)
        })
    }

    /// Unchecked.
    #[inline]
    pub fn cell(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(numbers) => numbers.get(row),
            Self::Streamed { column, marks } => {
                let mut cell = [0.0];
                column.copy_numbers(row, marks, &mut cell);
                cell[0]
            }
            Self::Lookup { column, encoded } => encoded[column.codes[row] as usize],
            Self::Flags { column, encoded } => encoded[usize::from(column.get(row))],
            Self::Gaps => f64::NAN,
        }
    }

    /// Whether its cells are the user's own numbers, which nothing has checked yet.
    pub fn is_unchecked(&self) -> bool {
        matches!(self, Self::Numbers(_) | Self::Streamed { .. })
    }

    pub fn fits_f32(&self) -> bool {
        let all_fit = |cells: &[f64]| cells.iter().all(|&cell| cell.is_nan() || f64::from(cell as f32) == cell);
        match self {
            Self::Numbers(numbers) => matches!(numbers, Numbers::Narrow(_)),
            Self::Streamed { column, .. } => column.is_narrow(),
            Self::Lookup { encoded, .. } => all_fit(encoded),
            Self::Flags { encoded, .. } => all_fit(encoded),
            Self::Gaps => true,
        }
    }
}

fn owned<'a, T: Float>(numbers: Vec<T>) -> Source<'a> {
    Source::Numbers(T::numbers(Strided { data: numbers.into(), stride: 1 }))
}

/// Makes the sources of a table's columns, and keeps what it notices on the way.
pub(super) struct Matcher<'a, 'b> {
    pub reader: &'b CellReader<'a>,
    pub table: &'a Table<'a>,
    pub context: &'b Context<'b>,
    pub unseen: Vec<Unseen>,
    /// Each with its column.
    pub notes: Vec<(usize, Note)>,
}

impl<'a> Matcher<'a, '_> {
    pub fn source(&mut self, column: usize, given: &'a Column<'a>) -> Result<Source<'a>> {
        if let Column::Flags(flags) = given
            && let Some(source) = self.known_flags(column, flags)
        {
            return Ok(source);
        }
        let kind = &self.reader.schema.fields[column].kind;
        let holds_numbers = matches!(kind, Kind::Number | Kind::Boolean | Kind::Time);
        let source = match given {
            _ if holds_numbers && given.is_numeric() && given.is_time() == matches!(kind, Kind::Time) => {
                return Ok(self.numbers(given));
            }
            Column::Arrow(texts) if holds_numbers && texts.is_text() => self.parse(column, texts),
            _ => given.coded(self.table.rows, self.context).and_then(|coded| self.look_up(column, coded)),
        };
        let place = |row| self.table.row_number(row);
        source.map_err(|error| error.of_column(|| self.reader.schema.label(column)).renumbered(place))
    }

    /// None if a flag is refused or unseen, which the other sources know how to report.
    fn known_flags(&self, column: usize, flags: &'a Flags) -> Option<Source<'a>> {
        let encode = |flag| self.reader.encode(column, flags.cell(flag), || 0).ok().filter(|found| !found.is_unseen);
        let [least, greatest] = flags.extremes();
        Some(Source::Flags { column: flags, encoded: [encode(least)?.cell, encode(greatest)?.cell] })
    }

    fn numbers(&self, given: &'a Column<'a>) -> Source<'a> {
        let marks = self.reader.marks.among_numbers(given.is_time());
        let in_place = match given {
            Column::Numbers(numbers) => Some(numbers.borrowed()),
            Column::Arrow(column) => column.in_place(),
            Column::Coded(_) | Column::Flags(_) | Column::Sparse(_) | Column::Unread => None,
        };
        let streamed = || Source::Streamed { column: given, marks: marks.to_vec() };
        in_place.filter(|_| marks.is_empty()).map_or_else(streamed, Source::Numbers)
    }

    /// Numbers and times mostly differ from row to row, so looking each text up would cost more than reading it.
    fn parse(&mut self, column: usize, texts: &ArrowColumn) -> Result<Source<'a>> {
        let (reader, rows, step) = (self.reader, self.table.rows, items_per_task(CELLS_PER_PARSE));
        let (mut numbers, is_time) = (memory::zeroed(rows)?, reader.schema.fields[column].kind == Kind::Time);
        let evidence = self.context.map(ranges(rows, step).zip(numbers.chunks_mut(step)), |(rows, out)| {
            let mut evidence = ThousandsEvidence::new(reader.spelling);
            out.fill(f64::NAN);
            texts.for_each_text(rows.clone(), |row, bytes| {
                let out = &mut out[row - rows.start];
                if !is_time && let Some(number) = reader.short_number(bytes) {
                    *out = number;
                    evidence.observe(bytes);
                } else {
                    let cell = Cell::text(utf8(bytes, row)?);
                    *out = reader.encode(column, cell, || row)?.cell;
                    observe(&mut evidence, cell, *out);
                }
                Ok(())
            })?;
            Ok(evidence)
        })?;
        self.doubt_thousands(column, evidence.into_iter().reduce(ThousandsEvidence::merged));
        Ok(owned(numbers))
    }

    fn look_up(&mut self, column: usize, given: Cow<'a, Coded>) -> Result<Source<'a>> {
        let mut encoded = memory::zeroed(given.values.len())?;
        let (mut unseen, mut refused) = (Vec::new(), Vec::new());
        let mut evidence = ThousandsEvidence::new(self.reader.spelling);
        for (code, out) in (0..).zip(&mut encoded) {
            self.context.check_now_and_then(code as usize + 1)?;
            match self.reader.encode(column, given.cell(code), || 0) {
                Ok(found) if found.is_unseen => {
                    *out = found.cell;
                    memory::push(&mut unseen, code)?;
                }
                Ok(found) => *out = found.cell,
                Err(_) => memory::push(&mut refused, code)?,
            }
            observe(&mut evidence, given.cell(code), *out);
        }
        // A value that no row has is no fault.
        if !refused.is_empty()
            && let Some(row) = given.first_row(|code| refused.binary_search(&code).is_ok())
        {
            self.reader.encode(column, given.cell(given.codes[row]), || row)?;
        }
        self.keep_unseen(column, &given, &unseen)?;
        self.doubt_thousands(column, Some(evidence));
        Ok(Source::Lookup { column: given, encoded })
    }

    fn keep_unseen(&mut self, column: usize, given: &Coded, codes: &[u32]) -> Result<()> {
        let counts = if codes.is_empty() { Vec::new() } else { given.counts()? };
        let used = codes.iter().filter(|&&code| counts[code as usize] > 0);
        let mut cells = memory::collect(used.map(|&code| given.cell(code).canonical()))?;
        cells.sort_unstable_by(|a, b| a.compare(*b));
        cells.dedup();
        if !cells.is_empty() {
            self.unseen.push(Unseen { column, values: memory::collect(cells.into_iter().map(Cell::owned))? });
        }
        Ok(())
    }

    fn doubt_thousands(&mut self, column: usize, evidence: Option<ThousandsEvidence>) {
        let schema = self.reader.schema;
        let doubtful = evidence.and_then(|evidence| evidence.doubtful_cell(self.reader.spelling));
        if let Some(cell) = doubtful.filter(|_| schema.fields[column].kind == Kind::Number) {
            let predicate =
                format!("has numbers like '{cell}', which are read as decimals, but the point may separate thousands");
            self.notes.push((column, Note::new(Topic::Thousands, schema.label(column), &predicate)));
        }
    }
}

#[inline]
fn observe(evidence: &mut ThousandsEvidence, cell: Cell, encoded: f64) {
    if let (Cell::Text(text), false) = (cell, encoded.is_nan()) {
        evidence.observe(text.as_bytes());
    }
}
