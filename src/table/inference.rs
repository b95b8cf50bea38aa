//! Deciding from the training table what each column is.

use std::borrow::Cow;

use foldhash::HashSet;

use super::census::{Census, Entry, count_rows, has_distinct};
use super::doubts::Doubt;
use super::grammar::{GapMarks, IdName, Spelling, is_id_name};
use super::{
    Cell, Coded, Column, ColumnRef, Dtype, Field, Kind, Levels, Missing, Note, Schema, Table, Topic, Value, Vocabulary,
};
use super::{ids, scan};
use crate::error::{ColumnName, Error, InputKind, Result, ensure_input};
use crate::numeric::extremes;
use crate::runtime::{Context, memory};

const COUNTS_ROWS: &str = "it counts the rows";

#[derive(Clone, Debug)]
pub enum Ignored {
    Ids,
    Listed(Vec<ColumnRef>),
}

#[derive(Clone, Debug)]
pub struct Inference {
    pub categorical: Vec<ColumnRef>,
    pub ignored: Ignored,
    pub missing: Missing,
    pub missing_values: Vec<Value>,
    pub booleans_are_numbers: bool,
    /// Integers that floats would merge are categories, for a model that only asks whether cells are equal.
    pub keeps_huge_integers: bool,
    /// Whole numbers under an id's name are categories, for a model that would otherwise take their mean.
    pub keys_are_categories: bool,
    /// The model can work on sparse rows.
    pub takes_sparse_rows: bool,
}

impl Inference {
    /// Keeps every column, as what it holds.
    pub fn plain(missing: Missing) -> Self {
        Self {
            categorical: Vec::new(),
            ignored: Ignored::Listed(Vec::new()),
            missing,
            missing_values: Vec::new(),
            booleans_are_numbers: false,
            keeps_huge_integers: false,
            keys_are_categories: false,
            takes_sparse_rows: false,
        }
    }

    /// Whether a sparse table stays so: only if its columns are all plain numbers, and 0 is no gap.
    pub fn keeps_sparse_rows(&self) -> bool {
        let lists_columns = matches!(&self.ignored, Ignored::Listed(columns) if !columns.is_empty());
        let are_plain = self.categorical.is_empty()
            && !lists_columns
            && self.missing_values.iter().all(|mark| *mark == Value::Missing);
        self.takes_sparse_rows && are_plain && self.missing != Missing::Ignore
    }

    /// For each of the table's columns, whether the user has left it out.
    pub fn listed_as_ignored(&self, names: Option<&[String]>, width: usize) -> Result<Vec<bool>> {
        let listed = if let Ignored::Listed(columns) = &self.ignored { &columns[..] } else { &[] };
        ColumnRef::mask(listed, names, width, "ignore_features")
    }

    /// The schema, and the doubts that its columns raise.
    pub fn schema(&self, table: &Table, context: &Context) -> Result<(Schema, Vec<Note>)> {
        check_shape_and_names(table)?;
        if table.sparse.is_some() {
            return Ok((Schema::of_sparse_rows(table.width(), self.missing)?, Vec::new()));
        }
        let (names, width) = (table.names.as_deref(), table.columns.len());
        let categorical = ColumnRef::mask(&self.categorical, names, width, "categorical_features")?;
        let ignored = self.listed_as_ignored(names, width)?;
        let missing_values = GapMarks::new(&self.missing_values);
        let marks = missing_values.for_table(table.spelling);
        let (mut fields, mut notes) = (memory::with_capacity(width)?, Vec::new());
        for position in 0..width {
            context.check()?;
            let is_categorical = categorical[position];
            let id_name = table.name(position).filter(|_| matches!(self.ignored, Ignored::Ids)).and_then(IdName::of);
            let mut column = Candidate {
                options: self,
                table,
                position,
                is_categorical,
                id_name,
                marks: &marks,
                context,
                note: None,
            };
            let kind = if ignored[position] { Ok(Kind::Ignored) } else { column.kind() };
            let kind = kind
                .map_err(|error| error.of_column(|| table.label(position)).renumbered(|row| table.row_number(row)))?;
            notes.extend(column.note);
            fields.push(Field { name: table.name(position).map(str::to_owned), kind });
        }
        if let Some(id) = fields.iter().position(|field| field.kind == Kind::Id)
            && fields.iter().all(|field| field.kind.is_left_out())
        {
            notes.retain(|note| note.topic != Topic::Id);
            let predicate = "is left out as an id, and no other column is left to learn from";
            notes.push(Note::new(Topic::OnlyIds, table.label(id), predicate));
        }
        drop(marks);
        Ok((Schema { fields, missing: self.missing, missing_values, cleans_text: true, sparse_width: None }, notes))
    }
}

fn check_shape_and_names(table: &Table) -> Result<()> {
    let shape = (table.rows, table.width());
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
    Ok(())
}

fn is_whole(entry: &Entry) -> bool {
    matches!(entry.spelt.canonical(), Cell::Int(_)) || entry.is_code()
}

/// One column, whose type is to be decided.
struct Candidate<'a> {
    options: &'a Inference,
    table: &'a Table<'a>,
    position: usize,
    is_categorical: bool,
    /// What its name says, where ids are left out.
    id_name: Option<IdName>,
    marks: &'a GapMarks,
    context: &'a Context<'a>,
    note: Option<Note>,
}

impl Candidate<'_> {
    fn spelling(&self) -> &Spelling {
        self.table.spelling
    }

    fn finds_ids(&self) -> bool {
        matches!(self.options.ignored, Ignored::Ids)
    }

    fn has_id_name(&self) -> bool {
        self.id_name.is_some_and(|name| name != IdName::Placeholder)
    }

    fn may_be_keys(&self) -> bool {
        self.options.keys_are_categories && self.table.name(self.position).is_some_and(is_id_name)
    }

    fn has_index_name(&self) -> bool {
        self.id_name == Some(IdName::StoredIndex)
    }

    /// An id, with a note unless its name says so.
    fn id(&mut self, reason: &str) -> Kind {
        let note =
            || Note::new(Topic::Id, self.table.label(self.position), &format!("is left out as an id, since {reason}"));
        self.note = (!self.has_id_name()).then(note);
        Kind::Id
    }

    fn kind(&mut self) -> Result<Kind> {
        let (column, rows) = (&self.table.columns[self.position], self.table.rows);
        if let Some(kind) = self.obvious_kind(column)? {
            return Ok(kind);
        }
        let coded = match column {
            // Only the search for ids asks how many rows have each value.
            Column::Flags(flags) if self.id_name.is_none() => Cow::Owned(flags.summary()?),
            _ => column.coded(rows, self.context)?,
        };
        let census = Census::of(&coded, self.marks, self.spelling(), self.context)?;
        if census.entries.is_empty() {
            Ok(Kind::Empty)
        } else if self.is_categorical || coded.dtype == Dtype::Categorical {
            Ok(Kind::Category(Vocabulary::of(census.cells())?))
        } else if coded.dtype == Dtype::Ordered {
            self.levels(&coded).map(Kind::Ordered)
        } else if self.has_index_name() || self.spell_numbered_ids(&census)? {
            Ok(self.id(COUNTS_ROWS))
        } else if let Some(kind) = self.common_kind(&census)? {
            Ok(kind)
        } else {
            self.kind_of_text(&census)
        }
    }

    /// What [`Self::kind`] would find for numbers and times, which need not be counted value by value.
    fn obvious_kind(&mut self, column: &Column) -> Result<Option<Kind>> {
        let (rows, marks) = (self.table.rows, self.marks.among_numbers(column.is_time()));
        let needs_exact_integers = self.options.keeps_huge_integers || self.has_id_name();
        if self.is_categorical || self.may_be_keys() || (needs_exact_integers && column.has_huge_integers(rows)) {
            return Ok(None);
        }
        Ok(match column {
            Column::Arrow(texts) if texts.is_text() && self.id_name.is_none() => {
                scan::spelt_kind(texts, self.marks, self.spelling(), self.context)?
            }
            _ if !column.is_numeric() => None,
            _ if !column.has_number(rows, marks, |number| !number.is_nan()) => Some(Kind::Empty),
            _ if self.has_index_name() => Some(Kind::Id),
            _ if column.is_time() => Some(Kind::Time),
            _ if self.are_numbered_ids(column, marks)? => Some(self.id(COUNTS_ROWS)),
            _ => Some(Kind::Number),
        })
    }

    fn levels(&self, coded: &Coded) -> Result<Levels> {
        let list = |codes: &std::ops::Range<usize>| {
            let cells = codes.clone().map(|code| coded.cell(code as u32));
            // A row that has an infinite level is refused later.
            let cells = cells.filter(|cell| cell.number().is_none_or(f64::is_finite));
            memory::collect(cells.filter(|&cell| !self.marks.contains(cell, self.spelling())))
        };
        Levels::shared_by(&memory::try_collect(coded.level_lists.iter().map(list))?)?.ok_or_else(|| {
            Error::in_column(InputKind::Column, self.table.label(self.position), |label| {
                format!(
                    "{label} is ordered, but its chunks have different levels, and none lists them all in one order"
                )
            })
        })
    }

    fn are_numbered_ids(&self, column: &Column, marks: &[f64]) -> Result<bool> {
        let has_fractions =
            || column.has_number(self.table.rows, marks, |number| !number.is_nan() && number.fract() != 0.0);
        let Some(name) = self.id_name.filter(|_| !has_fractions()) else { return Ok(false) };
        let mut numbers = column.numbers::<f64>(self.table.rows, marks, self.context)?;
        numbers.retain(|number| !number.is_nan());
        let Some(fewest) = ids::fewest_numbers(name, numbers.len(), extremes(&numbers)) else { return Ok(false) };
        Ok(scan::count_distinct(numbers, self.context)? >= fewest)
    }

    /// [`Self::are_numbered_ids`] for cells of any type.
    fn spell_numbered_ids(&self, census: &Census) -> Result<bool> {
        let Some(name) = self.id_name.filter(|_| census.are_all(is_whole)) else { return Ok(false) };
        let values = || census.values().map(|entry| entry.spelt);
        // Codes count no rows.
        let numbers = memory::collect(values().map(|value| value.number().unwrap_or(f64::INFINITY)))?;
        let fewest = ids::fewest_numbers(name, count_rows(census.values()), extremes(&numbers));
        fewest.map_or(Ok(false), |fewest| has_distinct(values(), fewest, self.context))
    }

    /// The type that all cells have or spell, if there is one.
    fn common_kind(&self, census: &Census) -> Result<Option<Kind>> {
        let of_spelt = || Vocabulary::of(census.values().map(|entry| entry.spelt)).map(Kind::Category);
        let is_time =
            |entry: &Entry| matches!(entry.spelt, Cell::Time(_)) || self.spelling().is_formatted_time(entry.cell);
        Ok(Some(if census.are_all(is_time) {
            Kind::Time
        } else if census.are_all(|entry| matches!(entry.spelt, Cell::Bool(_))) {
            if self.options.booleans_are_numbers { Kind::Boolean } else { of_spelt()? }
        } else if census.are_all(|entry| entry.is_number() || matches!(entry.cell, Cell::Bool(_))) {
            let is_exact =
                self.options.keeps_huge_integers && census.values().any(|entry| entry.spelt.is_huge_integer());
            if is_exact || (self.may_be_keys() && census.are_all(is_whole)) { of_spelt()? } else { Kind::Number }
        } else {
            return Ok(None);
        }))
    }

    fn kind_of_text(&mut self, census: &Census) -> Result<Kind> {
        let (rows, label) = (count_rows(&census.entries), self.table.label(self.position));
        let is_text = census.cells().all(|cell| matches!(cell, Cell::Text(_)));
        let fewest = ids::fewest_texts(rows).filter(|_| self.finds_ids() && is_text);
        let is_id = fewest.map_or(Ok(false), |fewest| has_distinct(census.cells(), fewest, self.context))?;
        if is_id && self.has_id_name() {
            return Ok(Kind::Id);
        }
        let doubt = Doubt::about(census, self.spelling(), self.context)?;
        doubt.iter().try_for_each(|doubt| doubt.check(label.clone()))?;
        self.note = match doubt {
            Some(Doubt {
                topic: topic @ (Topic::NumbersAsText | Topic::DatesAsText | Topic::Units),
                predicate,
                ..
            }) if is_id => Some(Note::new(
                topic,
                label,
                &format!("{predicate}, and is left out, since nearly all its values differ"),
            )),
            _ if is_id => return Ok(self.id("nearly all its values differ")),
            doubt => doubt.map(|doubt| Note::new(doubt.topic, label, &doubt.predicate)),
        };
        Ok(if is_id { Kind::Id } else { Kind::Category(Vocabulary::of(census.cells())?) })
    }
}
