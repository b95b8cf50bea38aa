//! Spellings that mean the same everywhere.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::table::Cell;

/// What R, pandas, spreadsheets and databases write for a gap. A dash is not among them: accountants mean 0 by it.
/// Letter case counts only for `None`, since `none` is as likely to be a count of 0.
pub const USUAL_GAP_MARKS: [&str; 13] =
    ["?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", r"\n", "None"];

/// Unicode's space separators, which all look like a plain space.
pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() && !character.is_control() && !matches!(character, '\u{2028}' | '\u{2029}')
}

/// One form for trimmed texts that look the same.
pub fn clean(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfc().map(|character| if is_space(character) { ' ' } else { character }).collect::<String>().into()
}

/// Whether this text is a gap where it stands among numbers, times or booleans.
pub fn is_usual_gap_mark(text: &str) -> bool {
    let matches = |mark: &&str| if *mark == "None" { *mark == text } else { mark.eq_ignore_ascii_case(text) };
    USUAL_GAP_MARKS.iter().any(matches)
}

pub fn boolean(text: &str) -> Option<bool> {
    [("false", false), ("true", true)]
        .into_iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(text))
        .map(|(_, flag)| flag)
}

/// The words for false and for true that some readers of files turn into booleans, and others leave as text.
pub const BOOLEAN_WORDS: [[&str; 3]; 2] = [["no", "n", "f"], ["yes", "y", "t"]];

/// The boolean that one of [`BOOLEAN_WORDS`] stands for.
pub fn boolean_word(text: &str) -> Option<bool> {
    let spells = |words: &[&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    BOOLEAN_WORDS.iter().position(spells).map(|flag| flag == 1)
}

/// Digits with a leading zero, which a quantity would not have.
pub fn is_code(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The finite number that `text` spells, with a decimal point and no separators.
#[inline]
pub fn plain_number(text: &str) -> Option<Cell<'static>> {
    if let Ok(small) = text.parse::<i64>() {
        return Some(Cell::Int(small.into()));
    }
    match text.parse::<f64>() {
        Ok(real) if real.abs() < i64::MAX as f64 => Some(Cell::Real(real)),
        Ok(real) => real.is_finite().then(|| text.parse().map_or(Cell::Real(real), Cell::Int)),
        Err(_) => text.contains('−').then(|| plain_number(&text.replace('−', "-")))?,
    }
}
