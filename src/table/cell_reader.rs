//! Encoding one cell through a fitted schema.

use std::borrow::Cow;

use super::grammar::{
    BOOLEAN_WORDS, GapMarks, Spelling, boolean, boolean_word, clean, is_usual_gap_mark, plain_number,
};
use super::vocabulary::category;
use super::{Cell, Kind, Missing, Schema, UNSEEN, Value, Vocabulary};
use crate::error::{Error, InputKind, Result};

const GAP_IS_REFUSED: &str = "a value is missing (NaN, None or blank). Fill it, or allow gaps: missing='impute' for an estimator, metric='gower' for distances";

/// Reads the cells of a table that has some spelling.
pub struct CellReader<'a> {
    pub(super) schema: &'a Schema,
    pub(super) spelling: &'a Spelling,
    /// The schema's and the table's.
    pub(super) marks: Cow<'a, GapMarks>,
}

#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    pub cell: f64,
    /// It is a category or a level that training never saw.
    pub is_unseen: bool,
}

impl<'a> CellReader<'a> {
    #[inline]
    pub fn new(schema: &'a Schema, spelling: &'a Spelling) -> Self {
        Self { schema, spelling, marks: schema.missing_values.for_table(spelling) }
    }

    /// `row` is asked for only to place an error.
    #[inline]
    pub fn encode(&self, column: usize, cell: Cell, row: impl Fn() -> usize) -> Result<Encoded> {
        let refuse = |kind, cause: &str| Err(Error::in_cell(kind, self.schema.label(column), row(), cause));
        let known = |cell| Ok(Encoded { cell, is_unseen: false });
        let gap = || match self.schema.missing {
            Missing::Error => refuse(InputKind::Missing, GAP_IS_REFUSED),
            Missing::Impute | Missing::Ignore => known(f64::NAN),
        };
        let is_mark = || matches!(cell, Cell::Text(text) if is_usual_gap_mark(text));
        // Sparse rows have no fields.
        match (self.schema.fields.get(column).map_or(&Kind::Number, |field| &field.kind), cell) {
            (Kind::Id | Kind::Ignored, _) => known(f64::NAN),
            _ if cell == Cell::Missing || self.marks.contains(cell, self.spelling) => gap(),
            (_, Cell::Real(number) | Cell::Time(number)) if number.is_infinite() => {
                refuse(InputKind::Infinite, "infinity is not allowed")
            }
            (Kind::Empty, _) => known(f64::NAN),
            (Kind::Category(vocabulary), _) => match self.code(vocabulary, cell) {
                Some(code) => known(code.into()),
                None if self.schema.cleans_text && !vocabulary.has_text() && is_mark() => gap(),
                None => Ok(Encoded { cell: UNSEEN, is_unseen: true }),
            },
            (Kind::Ordered(levels), _) => match self.code(levels.vocabulary(), cell) {
                Some(code) => known(levels.position(code).into()),
                None if !levels.vocabulary().has_text() && is_mark() => gap(),
                None if self.schema.missing == Missing::Error => refuse(
                    InputKind::Missing,
                    &format!("{cell} is not among the column's levels, so it counts as a gap"),
                ),
                None => Ok(Encoded { cell: f64::NAN, is_unseen: true }),
            },
            (Kind::Number | Kind::Boolean, Cell::Time(_)) => {
                refuse(InputKind::Type, "this is a date, but the column held numbers at fit")
            }
            (Kind::Number | Kind::Boolean, _) => match self.number(cell) {
                Some(number) => known(number),
                None if is_mark() => gap(),
                None => refuse(InputKind::Type, &format!("{cell} is not a number, but the column held numbers at fit")),
            },
            (Kind::Time, _) => match self.time(cell) {
                Some(time) => known(time),
                None if is_mark() => gap(),
                None => refuse(
                    InputKind::Type,
                    &format!("{cell} is neither a date nor ISO 8601 text, but the column held dates at fit"),
                ),
            },
        }
    }

    /// Whether a cell may mean a gap in a column of some type.
    pub(super) fn is_gap(&self, cell: Cell) -> bool {
        let is_mark = matches!(cell, Cell::Text(text) if is_usual_gap_mark(text));
        cell == Cell::Missing || is_mark || self.marks.contains(cell, self.spelling)
    }

    /// What [`Self::encode`] gives for a finite number in a number column, unless it marks a gap.
    #[inline(always)]
    pub fn usual_number(&self, column: usize, number: f64) -> Option<f64> {
        let is_usual = matches!(self.schema.fields[column].kind, Kind::Number | Kind::Boolean) && number.is_finite();
        (is_usual && !self.marks.contains(Cell::Real(number), self.spelling)).then_some(number)
    }

    /// What [`Self::encode`] gives for a text that needs no trimming or cleaning to be a category, unless it marks a gap.
    #[inline(always)]
    pub fn usual_text(&self, column: usize, text: &str) -> Option<f64> {
        let Kind::Category(vocabulary) = &self.schema.fields[column].kind else { return None };
        let bytes = text.as_bytes();
        let is_clean = bytes.first()?.is_ascii_graphic() && bytes.last()?.is_ascii_graphic() && text.is_ascii();
        if !is_clean || self.marks.contains(Cell::Text(text), self.spelling) {
            return None;
        }
        vocabulary.exact_text(text).map(f64::from)
    }

    /// What [`Self::encode`] gives in a number column, for the commonest texts: short plain decimals that are no gap.
    #[inline(always)]
    pub(super) fn short_number(&self, bytes: &[u8]) -> Option<f64> {
        self.spelling.short_number(bytes).filter(|number| !self.marks.among_numbers(false).contains(number))
    }

    #[inline]
    fn number(&self, cell: Cell) -> Option<f64> {
        let Cell::Text(text) = cell else { return cell.number() };
        self.spelling.number(text).or_else(|| boolean(text).or_else(|| boolean_word(text)).map(Cell::Bool))?.number()
    }

    fn time(&self, cell: Cell) -> Option<f64> {
        match cell {
            Cell::Time(time) => Some(time),
            Cell::Text(text) => self.spelling.time(text),
            _ => None,
        }
    }

    #[inline]
    fn code(&self, vocabulary: &Vocabulary, cell: Cell) -> Option<u32> {
        self.spelt_code(vocabulary, cell).or_else(|| self.schema.cleans_text.then(|| boolean_code(vocabulary, cell))?)
    }

    /// The category that an added row brings with this cell, if it is a new one. As at the fit, letter case counts.
    pub(super) fn new_category(&self, column: usize, vocabulary: &Vocabulary, cell: Cell) -> Option<Value> {
        let found = self.encode(column, cell, || 0).ok().filter(|found| !found.cell.is_nan())?;
        let value = match cell {
            Cell::Text(_) if vocabulary.has_only_times() => self.time(cell).map_or(cell, Cell::Time),
            Cell::Text(text) if !vocabulary.has_text() => self.spelling.number(text).unwrap_or(cell),
            _ => cell,
        };
        let value = if self.schema.cleans_text { category(value) } else { value.canonical().owned() };
        let differs_by_case = || {
            let is_word = matches!(&value, Value::Text(text) if plain_number(text).is_none());
            is_word && vocabulary.has_text() && vocabulary.exact(value.cell()).is_none()
        };
        (found.is_unseen || differs_by_case()).then_some(value).filter(|new| vocabulary.exact(new.cell()).is_none())
    }

    #[inline]
    fn spelt_code(&self, vocabulary: &Vocabulary, cell: Cell) -> Option<u32> {
        match cell {
            Cell::Text(_) if vocabulary.has_only_times() => vocabulary.code(Cell::Time(self.time(cell)?)),
            // Under another spelling, `1.500` is not the number that the vocabulary would take it for.
            Cell::Text(text) if !vocabulary.has_text() => vocabulary.code(self.spelling.number(text).unwrap_or(cell)),
            Cell::Text(text) if self.schema.cleans_text => vocabulary.code(Cell::Text(&clean(text))),
            _ => vocabulary.code(cell),
        }
    }
}

/// The one category that a boolean is a word for, or the boolean category that a word stands for.
fn boolean_code(vocabulary: &Vocabulary, cell: Cell) -> Option<u32> {
    match cell {
        Cell::Bool(flag) => {
            let mut codes =
                BOOLEAN_WORDS[usize::from(flag)].iter().filter_map(|word| vocabulary.code(Cell::Text(word)));
            codes.next().filter(|_| codes.next().is_none())
        }
        Cell::Text(text) => {
            let flag = boolean_word(text)?;
            vocabulary.code(Cell::Bool(flag)).filter(|&code| vocabulary.is_boolean(code, flag))
        }
        _ => None,
    }
}
