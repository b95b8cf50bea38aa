//! The categories of one column, numbered by value so that the order of the rows cannot matter.

use foldhash::HashMap;

use super::grammar::{clean, plain_number};
use super::{Cell, Value};
use crate::error::{Error, Result, ensure};
use crate::runtime::memory;

#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary {
    categories: Vec<Value>,
    by_text: HashMap<String, u32>,
    /// Lower-case spellings; `None` where several categories share one.
    by_spelling: HashMap<String, Option<u32>>,
    /// The same for the numbers that text categories spell, as a CSV reader may turn "2.50" into 2.5.
    by_number: HashMap<String, Option<u32>>,
}

impl Vocabulary {
    /// From cells in any order, with repeats and gaps.
    pub fn of<'a>(cells: impl Iterator<Item = Cell<'a>>) -> Result<Self> {
        let mut values = memory::collect(cells.filter(|cell| *cell != Cell::Missing).map(category))?;
        // Of `true` and 1 the boolean stands, so that both spellings find it.
        let is_bool = |value: &Value| matches!(value, Value::Bool(_));
        values.sort_unstable_by(|a, b| a.cell().compare(b.cell()).then(is_bool(b).cmp(&is_bool(a))));
        values.dedup_by(|a, b| a.cell().compare(b.cell()).is_eq());
        values.shrink_to_fit();
        values.try_into()
    }

    pub fn categories(&self) -> &[Value] {
        &self.categories
    }

    /// The code of the category that a cell is, or is an unambiguous spelling of. It does not clean text.
    pub fn code(&self, cell: Cell) -> Option<u32> {
        let as_number = || match cell {
            Cell::Text(text) => self.exact(plain_number(text)?),
            number => *self.by_number.get(&folded(number))?,
        };
        self.exact(cell).or_else(|| self.by_spelling.get(&folded(cell)).copied().unwrap_or_else(as_number))
    }

    #[inline]
    pub(super) fn exact_text(&self, text: &str) -> Option<u32> {
        self.by_text.get(text).copied()
    }

    fn exact(&self, cell: Cell) -> Option<u32> {
        match cell.canonical() {
            Cell::Text(text) => self.exact_text(text),
            other => self.categories.binary_search_by(|known| known.cell().compare(other)).ok().map(|at| at as u32),
        }
    }

    /// Categories are in order of their type, with text last.
    pub fn has_text(&self) -> bool {
        matches!(self.categories.last(), Some(Value::Text(_)))
    }

    pub fn has_only_times(&self) -> bool {
        matches!(self.categories.first(), Some(Value::Time(_))) && !self.has_text()
    }

    /// The categories that another one matches but for letter case.
    pub fn lookalikes(&self) -> impl Iterator<Item = Cell<'_>> {
        let any = self.by_spelling.len() < self.categories.len();
        self.categories.iter().map(Value::cell).filter(move |cell| any && self.by_spelling[&folded(*cell)].is_none())
    }
}

/// The one value that stands for all cells that are the same category.
pub(super) fn category(cell: Cell) -> Value {
    match cell.canonical() {
        Cell::Text(text) => Value::Text(clean(text).into_owned()),
        other => other.owned(),
    }
}

/// A cell as plain lower-case text.
fn folded(cell: Cell) -> String {
    match cell.canonical() {
        Cell::Text(text) => text.to_lowercase(),
        other => other.to_string().to_lowercase(),
    }
}

impl TryFrom<Vec<Value>> for Vocabulary {
    type Error = Error;

    fn try_from(categories: Vec<Value>) -> Result<Self> {
        let ascending = categories.is_sorted_by(|a, b| a.cell().compare(b.cell()).is_lt());
        let canonical =
            categories.iter().map(Value::cell).all(|cell| cell != Cell::Missing && cell == cell.canonical());
        ensure!(ascending && canonical, "a column's categories are not distinct and in order");
        let (mut by_text, mut by_spelling, mut by_number) =
            (HashMap::default(), HashMap::default(), HashMap::default());
        let room = by_text.try_reserve(categories.len()).and(by_spelling.try_reserve(categories.len()));
        room.map_err(|_| memory::exhausted::<String>(categories.len()))?;
        for (category, code) in categories.iter().zip(0..) {
            if let Value::Text(text) = category {
                by_text.insert(text.clone(), code);
                if let Some(number) = plain_number(text) {
                    by_number.entry(folded(number)).and_modify(|only| *only = None).or_insert(Some(code));
                }
            }
            by_spelling.entry(folded(category.cell())).and_modify(|only| *only = None).or_insert(Some(code));
        }
        Ok(Self { categories, by_text, by_spelling, by_number })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn categories_are_known_by_value() {
        let cells = [Cell::Text("b"), Cell::Real(1.0), Cell::Missing, Cell::Bool(true), Cell::Real(-0.5)];
        let vocabulary = Vocabulary::of(cells.into_iter()).unwrap();
        assert_eq!(vocabulary.categories(), [Value::Real(-0.5), Value::Bool(true), Value::Text("b".into())]);
        assert_eq!(vocabulary.code(Cell::Text("1.0")), Some(1));
    }

    #[test]
    fn letter_case_is_folded_only_where_that_is_unambiguous() {
        let vocabulary = Vocabulary::of(["Ab", "aB", "Cd"].into_iter().map(Cell::Text)).unwrap();
        assert_eq!(["aB", "ab", "CD"].map(|text| vocabulary.code(Cell::Text(text))), [Some(2), None, Some(1)]);
        assert_eq!(vocabulary.lookalikes().count(), 2);
    }
}
