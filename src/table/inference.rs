//! Deciding from the training table what each column is.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Cell, Column, Encoder, Field, Kind, Matrix, Missing, Numbers, Schema, Table, Vocabulary};
use crate::error::{ColumnName, Error, InputKind, Result, ensure, ensure_input, invalid, listed};
use crate::runtime::Context;

const ID_MIN_ROWS: usize = 50;
const NUMBER_LIKE_MAX_CATEGORIES: usize = 20;

#[derive(Clone, Debug)]
pub enum ColumnRef {
    Position(i64),
    Name(String),
}

impl ColumnRef {
    /// The position of this column in `table`. `option` is the parameter that named it.
    pub fn position(&self, table: &Table, option: &str) -> Result<usize> {
        let width = table.columns.len() as i64;
        match self {
            Self::Position(position) => {
                ensure!(
                    (-width..width).contains(position),
                    "{option} has position {position}, but X has {width} columns"
                );
                Ok(position.rem_euclid(width) as usize)
            }
            Self::Name(name) => (table.names.iter().flatten().position(|known| known == name))
                .ok_or_else(|| invalid!("{option} names column {}, which X does not have", Cell::Text(name))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inference<'a> {
    pub categorical: &'a [ColumnRef],
    pub missing: Missing,
    pub drops_ids: bool,
    /// For metrics that take no categories.
    pub booleans_are_numbers: bool,
}

impl Inference<'_> {
    /// The schema of a table, and its rows as that schema encodes them.
    pub fn encode(&self, table: &Table, context: &Context) -> Result<(Arc<Schema>, Matrix)> {
        let schema = self.schema(table, context)?;
        let rows = Encoder::new(&schema, table, context)?.matrix(context)?;
        Ok((Arc::new(schema), rows))
    }

    pub fn schema(&self, table: &Table, context: &Context) -> Result<Schema> {
        let shape = (table.rows, table.columns.len());
        ensure_input!(shape.0 > 0, Shape, "X has 0 sample(s) (shape={shape:?}) while a minimum of 1 is required.");
        ensure_input!(shape.1 > 0, Shape, "X has 0 feature(s) (shape={shape:?}) while a minimum of 1 is required.");
        let mut seen = HashSet::default();
        for name in table.names.iter().flatten() {
            ensure_input!(
                seen.insert(name),
                Column,
                label = ColumnName::Name(name.clone()),
                "{label} occurs more than once"
            );
        }
        let mut forced = vec![false; shape.1];
        for column in self.categorical {
            forced[column.position(table, "categorical_features")?] = true;
        }
        let field = |(position, column)| {
            context.check()?;
            let name = table.names.as_ref().map(|names: &Vec<String>| &names[position]).cloned();
            let label = || ColumnName::new(name.as_deref(), position);
            Ok(Field { kind: self.kind(column, table.rows, forced[position], label)?, name })
        };
        Ok(Schema {
            fields: table.columns.iter().enumerate().map(field).collect::<Result<_>>()?,
            missing: self.missing,
        })
    }

    fn kind(&self, column: &Column, rows: usize, forced: bool, label: impl Fn() -> ColumnName) -> Result<Kind> {
        let unless_empty = |numbers: &Numbers, kind| {
            Ok(if (0..rows).all(|row| numbers.get(row).is_nan()) { Kind::Empty } else { kind })
        };
        let coded = match column {
            Column::Numbers(numbers) if !forced => return unless_empty(numbers, Kind::Number),
            Column::Times(times) if !forced => return unless_empty(times, Kind::Time),
            _ => column.coded(rows)?,
        };
        let mut used = coded.used()?;
        used.retain(|(_, cell, _)| *cell != Cell::Missing);
        let cells = || used.iter().map(|&(_, cell, _)| cell);
        if used.is_empty() {
            return Ok(Kind::Empty);
        }
        if forced || coded.declared {
            return Ok(Kind::Category(Vocabulary::of(cells())?));
        }
        let is_number = |cell| match cell {
            Cell::Bool(_) => self.booleans_are_numbers,
            other => matches!(other, Cell::Int(_) | Cell::Real(_)),
        };
        if cells().all(is_number) {
            return Ok(Kind::Number);
        }
        if cells().all(|cell| matches!(cell, Cell::Time(_))) {
            return Ok(Kind::Time);
        }

        let distinct = used.len();
        let present: usize = used.iter().map(|(_, _, count)| count).sum();
        let number_like: usize =
            used.iter().filter(|(_, cell, _)| looks_numeric(*cell)).map(|(_, _, count)| count).sum();
        // Numbers among the text may be listed more than once, so they are counted by value.
        let is_varied = || {
            cells()
                .map(|cell| cell.canonical().to_string())
                .filter(seen_first())
                .nth(NUMBER_LIKE_MAX_CATEGORIES)
                .is_some()
        };
        if number_like * 10 >= present * 9 && is_varied() {
            // The cells that are least like numbers are the likely reason why the column is text.
            let mut examples: Vec<Cell> = cells().filter(|cell| matches!(cell, Cell::Text(_))).collect();
            examples.sort_by_key(|cell| matches!(cell, Cell::Text(text) if Cell::parse_number(text).is_some()));
            return Err(Error::in_column(InputKind::NumbersAsText, label(), |label| {
                format!("{label} holds numbers as text ({})", listed(examples))
            }));
        }
        let all_text = || cells().all(|cell| matches!(cell, Cell::Text(_)));
        let is_id = self.drops_ids && present >= ID_MIN_ROWS && distinct == present && all_text();
        Ok(if is_id { Kind::Id } else { Kind::Category(Vocabulary::of(cells())?) })
    }
}

fn seen_first() -> impl FnMut(&String) -> bool {
    let mut seen = HashSet::default();
    move |text| seen.insert(text.clone())
}

/// Whether a cell is a number as people write them: `12`, `1,5`, `-$3.50`, `95K`, `40 %`. `007` is a code.
fn looks_numeric(cell: Cell) -> bool {
    const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
    let Cell::Text(text) = cell else { return matches!(cell, Cell::Int(_) | Cell::Real(_)) };
    if text.starts_with(|c: char| c.is_alphabetic()) {
        return false;
    }
    let digits = text
        .trim_start_matches(|c: char| "+-−".contains(c) || CURRENCIES.contains(&c) || c.is_whitespace())
        .trim_end_matches(|c: char| "%kKM".contains(c) || CURRENCIES.contains(&c) || c.is_whitespace());
    let leading_zero = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let grouped = digits.chars().all(|c| c.is_ascii_digit() || ".,'\u{a0}\u{202f} ".contains(c));
    let plain = || Cell::parse_number(digits).is_some();
    !leading_zero && digits.contains(|c: char| c.is_ascii_digit()) && (grouped && has_number_groups(digits) || plain())
}

/// Between separators a number has groups of three digits (or two, in India), unlike an address or a dotted date.
fn has_number_groups(digits: &str) -> bool {
    let groups: Vec<&str> = digits.split(|c: char| !c.is_ascii_digit()).collect();
    let inner = groups.get(1..groups.len() - 1).unwrap_or_default();
    let indian = || digits.contains(',') && inner.iter().all(|group| matches!(group.len(), 2 | 3));
    inner.iter().all(|group| group.len() == 3) || indian()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_told_from_codes() {
        for text in ["12", "1,5", "95K", "-$3.50", "40 %", "1,234,567.8", "1 234,5", "0.5", "1e-3", "0", "12,34,567"] {
            assert!(looks_numeric(Cell::Text(text)), "{text}");
        }
        for text in ["007", "A12", "12A", "2024-01-05", "31.12.2024", "10.0.0.1", "K", "-", "inf", "1-2"] {
            assert!(!looks_numeric(Cell::Text(text)), "{text}");
        }
    }
}
