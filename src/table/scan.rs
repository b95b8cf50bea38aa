//! What inference asks of a column whose values mostly differ, in one pass instead of a census.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::arrow::{ArrowColumn, utf8};
use super::coded::BLOCK_ROWS;
use super::grammar::{GapMarks, Spelling};
use super::source::CELLS_PER_PARSE;
use super::{Cell, Kind};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, ranges};

// What the cells so far have spelt.
const NUMBERS: u8 = 1;
const TIMES: u8 = 2;
const OTHERS: u8 = 4;

/// The type of a text column that spells only numbers, or only times, apart from gaps.
pub(super) fn spelt_kind(
    texts: &ArrowColumn,
    marks: &GapMarks,
    spelling: &Spelling,
    context: &Context,
) -> Result<Option<Kind>> {
    let is_mixed = |found: u8| found > TIMES;
    let class_of = |cell: Cell| match spelling.value(cell) {
        _ if marks.contains(cell, spelling) => 0,
        Cell::Missing => 0,
        _ if spelling.is_formatted_time(cell) => TIMES,
        Cell::Time(_) => TIMES,
        spelt @ (Cell::Int(_) | Cell::Real(_)) if !spelt.is_huge_integer() => NUMBERS,
        _ => OTHERS,
    };
    let all_found = AtomicU8::new(0);
    let tasks =
        ranges(texts.rows(), items_per_task(CELLS_PER_PARSE)).take_while(|_| !is_mixed(all_found.load(Relaxed)));
    context.for_each(tasks, |rows| {
        let mut found = all_found.load(Relaxed);
        for first in rows.clone().step_by(BLOCK_ROWS) {
            texts.for_each_text(first..rows.end.min(first + BLOCK_ROWS), |row, bytes| {
                if found != NUMBERS || spelling.short_number(bytes).is_none() {
                    found |= class_of(Cell::text(utf8(bytes, row)?));
                }
                Ok(())
            })?;
            if is_mixed(found) {
                break;
            }
        }
        all_found.fetch_or(found, Relaxed);
        Ok(())
    })?;
    Ok(match all_found.into_inner() {
        NUMBERS => Some(Kind::Number),
        TIMES => Some(Kind::Time),
        _ => None,
    })
}

/// `numbers` have no gaps.
pub(super) fn count_distinct(mut numbers: Vec<f64>, context: &Context) -> Result<usize> {
    if !numbers.is_sorted() {
        context.sort(&mut numbers, f64::total_cmp)?;
    }
    Ok(numbers.chunk_by(|a, b| a == b).count())
}
