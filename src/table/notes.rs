//! What the reader has to tell the user, short of an error.

use super::{Schema, Value};
use crate::error::{ColumnName, listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Id,
    OnlyIds,
    NumbersAsText,
    DatesAsText,
    Units,
    Codes,
    GapMark,
    Thousands,
    RoundedIntegers,
    FirstRows,
}

/// A doubt about one column. Python adds the advice, which differs between the library and the command line.
#[derive(Clone, Debug)]
pub struct Note {
    pub topic: Topic,
    pub column: ColumnName,
    pub cause: String,
}

impl Note {
    /// `predicate` continues a sentence that starts with the column's name.
    pub fn new(topic: Topic, column: ColumnName, predicate: &str) -> Self {
        Self { topic, cause: format!("{column} {predicate}"), column }
    }

    /// One note for several that say the same, each of its own column.
    pub fn merged(notes: Vec<Self>) -> Option<Self> {
        let mut notes = notes.into_iter();
        let mut first = notes.next()?;
        if notes.len() > 0 {
            first.cause += &format!(". The same holds for {}", listed(notes.map(|note| note.column)));
        }
        Some(first)
    }
}

/// The values of one column that training never saw.
#[derive(Clone, Debug)]
pub struct Unseen {
    pub column: usize,
    pub values: Vec<Value>,
}

impl Unseen {
    /// `is_last` says that these columns will not be reported again.
    pub fn warning(all: &[Self], schema: &Schema, is_last: bool) -> Option<String> {
        let describe = |unseen: &Self| {
            format!("{} has {}", schema.label(unseen.column), listed(unseen.values.iter().map(Value::cell)))
        };
        let columns: Vec<String> = all.iter().map(describe).collect();
        let note = if is_last { ". Further ones there will not be reported" } else { "" };
        (!all.is_empty()).then(|| format!("categories not seen at fit: {}{note}", columns.join("; ")))
    }
}
