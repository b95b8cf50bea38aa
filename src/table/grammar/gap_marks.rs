//! The cells that a user has declared to mean a gap.

use std::borrow::Cow;

use foldhash::HashSet;

use super::spelling::Spelling;
use super::text::clean;
use crate::numeric::LARGEST_EXACT_INTEGER;
use crate::table::{Cell, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GapMarks {
    /// As the model file keeps them. JSON has no infinity, so that is text.
    values: Vec<Value>,
    texts: HashSet<String>,
    booleans: Vec<bool>,
    numbers: Vec<f64>,
    times: Vec<f64>,
}

impl GapMarks {
    pub fn new(values: &[Value]) -> Self {
        Self::default().with(values, Spelling::plain())
    }

    /// These marks, and those of a table that has this spelling.
    #[inline]
    pub fn for_table(&self, spelling: &Spelling) -> Cow<'_, Self> {
        if spelling.gaps.is_empty() && (self.values.is_empty() || spelling.is_plain()) {
            return Cow::Borrowed(self);
        }
        // A mark that is text also means what it spells in this table.
        Cow::Owned(self.clone().with(&self.values, spelling).with(&spelling.gaps, spelling))
    }

    fn with(mut self, values: &[Value], spelling: &Spelling) -> Self {
        for value in values.iter().filter(|value| **value != Value::Missing) {
            let value = match value {
                Value::Real(number) if number.is_infinite() => Value::Text(number.to_string()),
                other => other.clone(),
            };
            if let Value::Text(text) = &value {
                self.texts.insert(clean(text).into_owned());
            }
            match spelling.value(value.cell()) {
                Cell::Bool(flag) => self.booleans.push(flag),
                Cell::Time(time) => self.times.push(time),
                other => self.add_number(number_or_infinity(other)),
            }
            self.values.push(value);
        }
        self
    }

    fn add_number(&mut self, number: Option<f64>) {
        let Some(number) = number else { return };
        self.numbers.push(number);
        // A float32 column holds -9.9 rounded. But 99,999,999 would round to a whole number that may be meant.
        let narrowed = f64::from(number as f32);
        let is_inexact = number.fract() != 0.0 || number.abs() > LARGEST_EXACT_INTEGER;
        if is_inexact && narrowed != number && narrowed.is_normal() {
            self.numbers.push(narrowed);
        }
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The marks for a column of times, or of other numbers.
    pub fn among_numbers(&self, are_times: bool) -> &[f64] {
        if are_times { &self.times } else { &self.numbers }
    }

    #[inline]
    pub fn contains(&self, cell: Cell, spelling: &Spelling) -> bool {
        !self.values.is_empty() && self.matches(cell, spelling)
    }

    fn matches(&self, cell: Cell, spelling: &Spelling) -> bool {
        if matches!(cell, Cell::Text(text) if self.texts.contains(&*clean(text))) {
            return true;
        }
        match spelling.value(cell) {
            Cell::Bool(flag) => self.booleans.contains(&flag),
            Cell::Time(time) => self.times.contains(&time),
            other => number_or_infinity(other).is_some_and(|number| self.numbers.contains(&number)),
        }
    }
}

fn number_or_infinity(cell: Cell) -> Option<f64> {
    match cell {
        Cell::Text(text) => text.parse().ok().filter(|number: &f64| number.is_infinite()),
        other => other.number(),
    }
}
