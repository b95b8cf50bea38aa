//! Columns of text that were probably meant as something else. Nothing is guessed: each is refused, or gets a note.

use super::census::{Census, Entry, count_rows, has_distinct};
use super::grammar::Spelling;
use super::grammar::lookalikes::{
    is_like_a_date, is_like_a_gap, is_like_a_number, is_like_a_quantity, is_like_part_of_a_time,
};
use super::{Cell, Topic};
use crate::error::{ColumnName, Error, InputKind, Result, listed};
use crate::runtime::{Context, memory};

/// So few values do well as categories, whatever they look like.
const MOST_HARMLESS_CATEGORIES: usize = 20;

pub(super) struct Doubt {
    pub topic: Topic,
    /// Follows the column's name in a sentence.
    pub predicate: String,
    /// The first row that kept the column from being what it looks like, if that is reason to refuse it.
    refused_row: Option<usize>,
}

impl Doubt {
    /// The doubt about a column whose cells are not all of one type, or are words.
    pub fn about(census: &Census, spelling: &Spelling, context: &Context) -> Result<Option<Self>> {
        let is_varied = has_distinct(census.cells(), MOST_HARMLESS_CATEGORIES + 1, context)?;
        if !spelling.is_file && !is_varied {
            return Ok(None);
        }
        if census.are_all(|entry| entry.is_number() || entry.is_code()) {
            let is_mixed = spelling.is_file && census.values().any(Entry::is_number);
            let code = census.values().filter(|entry| entry.is_code()).find(|_| is_mixed);
            let predicate = |code: &Entry| format!("is read as text, since {} has a leading zero", code.cell);
            return Ok(code.map(|code| Self { topic: Topic::Codes, predicate: predicate(code), refused_row: None }));
        }
        let counted = memory::collect(census.values().filter(|entry| !entry.word().is_some_and(is_like_a_gap)))?;
        let is_plain = |entry: &Entry| entry.is_number();
        let is_number = |entry: &Entry| entry.is_number() || entry.word().is_some_and(is_like_a_number);
        let is_time = |entry: &Entry| matches!(entry.spelt, Cell::Time(_));
        let is_date = |entry: &Entry| is_time(entry) || entry.word().is_some_and(is_like_a_date);
        let is_quantity = |entry: &Entry| is_number(entry) || entry.word().is_some_and(is_like_a_quantity);
        let have = |tenths, test: &dyn Fn(&Entry) -> bool| have_share(&counted, tenths, test, context);

        let (topic, subject, fits, refuses): (_, _, &dyn Fn(&Entry) -> bool, _) = if have(9, &is_date)? {
            (Topic::DatesAsText, "holds text that looks like dates, but is not ISO 8601", &is_time, spelling.is_file)
        } else if have(9, &is_number)? {
            (Topic::NumbersAsText, "holds numbers as text", &is_plain, true)
        } else if have(5, &is_number)? {
            (Topic::NumbersAsText, "is read as text, since not all its cells are numbers", &is_plain, false)
        } else if is_varied && have(9, &|entry| entry.word().is_some_and(is_like_part_of_a_time))? {
            (Topic::DatesAsText, "holds text that looks like months, times of day or durations", &is_time, false)
        } else if is_varied && have(9, &is_quantity)? {
            (Topic::Units, "holds text that looks like numbers with units", &is_plain, false)
        } else {
            let mark = census.entries.iter().filter(|_| spelling.is_file).find(|entry| entry.spelt == Cell::Missing);
            let predicate = |mark: &Entry| format!("has {}, which is taken for a category", mark.cell);
            return Ok(mark.map(|mark| Self { topic: Topic::GapMark, predicate: predicate(mark), refused_row: None }));
        };
        let misfits = memory::collect(census.values().filter(|entry| !fits(entry)))?;
        let is_misfit = |code| misfits.binary_search_by_key(&code, |entry| entry.code).is_ok();
        Ok(Some(Self {
            topic,
            predicate: format!("{subject} ({})", listed(misfits.iter().map(|entry| entry.cell))),
            refused_row: refuses.then(|| census.coded.first_row(is_misfit)).flatten(),
        }))
    }

    /// Fails if the doubt is strong enough.
    pub fn check(&self, column: ColumnName) -> Result<()> {
        let Some(row) = self.refused_row else { return Ok(()) };
        let kind = if self.topic == Topic::DatesAsText { InputKind::DatesAsText } else { InputKind::NumbersAsText };
        let cause = format!("{column} {}", self.predicate);
        Err(Error::in_cell(kind, column, row, cause))
    }
}

/// Whether there are entries, and at least so many `tenths` of their rows pass the `test`.
fn have_share(entries: &[&Entry], tenths: usize, test: &dyn Fn(&Entry) -> bool, context: &Context) -> Result<bool> {
    let (all, mut failed) = (count_rows(entries.iter().copied()), 0);
    for (at, entry) in entries.iter().enumerate() {
        context.check_now_and_then(at)?;
        failed += if test(entry) { 0 } else { entry.rows as usize };
        if failed * 10 > all * (10 - tenths) {
            return Ok(false);
        }
    }
    Ok(all > 0)
}
