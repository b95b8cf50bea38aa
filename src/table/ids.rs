//! When a column's values are varied enough to be ids.

use super::grammar::IdName;

/// Fewer values may all differ by chance, or be categories that recur elsewhere.
const FEWEST_VARIED_ROWS: usize = 50;
/// Real ids have a few repeats, and a category that so seldom recurs teaches nothing.
const DISTINCT_TENTHS: usize = 9;

/// The fewest distinct texts that make so many rows ids, whatever their name.
pub(super) fn fewest_texts(rows: usize) -> Option<usize> {
    (rows >= FEWEST_VARIED_ROWS).then(|| (rows * DISTINCT_TENTHS).div_ceil(10))
}

/// The fewest distinct values that make so many whole numbers ids, given their name and their extremes.
pub(super) fn fewest_numbers(name: IdName, rows: usize, (least, most): (f64, f64)) -> Option<usize> {
    let counts_rows = (least == 0.0 || least == 1.0) && most - least + 1.0 == rows as f64;
    match name {
        // Row numbers repeat where rows were copied, or two tables joined end to end.
        IdName::StoredIndex | IdName::RowNumber => Some(rows.div_ceil(2).max(2)),
        IdName::Id => Some(fewest_texts(rows).unwrap_or(rows.max(2))),
        IdName::Placeholder => (counts_rows && rows >= FEWEST_VARIED_ROWS).then_some(rows),
    }
}
