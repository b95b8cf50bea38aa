//! What each column means, as learnt at fit.

use foldhash::{HashMap, HashSet};

use super::{Cell, MAX_COLUMNS, MAX_ROWS, Matrix, Rows, Value, Vocabulary};
use crate::error::{ColumnName, Error, InputKind, Result, ensure, ensure_input, invalid, listed};

/// The code of a category that training never saw.
pub const UNSEEN: f64 = -1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Missing {
    Impute,
    Ignore,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Number,
    /// UTC seconds.
    Time,
    Category(Vocabulary),
    /// All missing in training.
    Empty,
    /// Text that names each row.
    Id,
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Time => "time",
            Self::Category(_) => "category",
            Self::Empty => "empty",
            Self::Id => "id",
        }
    }

    /// The inverse of [`Self::name`]. `categories` must be distinct and in order.
    pub fn from_name(name: &str, categories: Vec<Value>) -> Result<Self> {
        ensure!(categories.is_empty() || name == "category", "a column of type {name:?} has no categories");
        Ok(match name {
            "number" => Self::Number,
            "time" => Self::Time,
            "category" => Self::Category(categories.try_into()?),
            "empty" => Self::Empty,
            "id" => Self::Id,
            _ => return Err(invalid!("{name:?} is not a type of column")),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Option<String>,
    pub kind: Kind,
}

impl Field {
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        if let Kind::Category(vocabulary) = &self.kind { Some(vocabulary) } else { None }
    }

    /// Whether the column held dates, as numbers or as categories.
    pub fn holds_times(&self) -> bool {
        // Categories are in order of their type.
        let is_time = |value: Option<&Value>| matches!(value, Some(Value::Time(_)));
        let all_times = |known: &Vocabulary| is_time(known.categories().first()) && is_time(known.categories().last());
        matches!(self.kind, Kind::Time) || self.vocabulary().is_some_and(all_times)
    }

    /// Whether the cells of this column can matter. The others are encoded as gaps.
    pub fn is_read(&self) -> bool {
        !matches!(self.kind, Kind::Empty | Kind::Id)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    pub fields: Vec<Field>,
    pub missing: Missing,
}

impl Schema {
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// For a schema that comes from outside.
    pub fn checked(fields: Vec<Field>, missing: Missing) -> Result<Self> {
        ensure!((1..=MAX_COLUMNS).contains(&fields.len()), "the schema has {} columns", fields.len());
        let names: HashSet<&String> = fields.iter().filter_map(|field| field.name.as_ref()).collect();
        ensure!(names.is_empty() || names.len() == fields.len(), "the columns need distinct names, or none");
        Ok(Self { fields, missing })
    }

    /// For stored rows that come from outside.
    pub fn check_rows(&self, rows: &Matrix) -> Result<()> {
        ensure!(rows.rows() <= MAX_ROWS, "there are too many rows");
        let mut cells = vec![0.0; self.width()];
        for row in 0..rows.rows() {
            rows.widen(row, 0, &mut cells);
            let is_valid = |(field, &cell): (&Field, &f64)| match &field.kind {
                Kind::Empty | Kind::Id => cell.is_nan(),
                _ if cell.is_nan() => self.missing != Missing::Error,
                Kind::Number | Kind::Time => cell.is_finite(),
                Kind::Category(known) => cell == f64::from(cell as u32) && (cell as usize) < known.categories().len(),
            };
            if let Some(column) = self.fields.iter().zip(&cells).position(|cell| !is_valid(cell)) {
                return Err(invalid!("{}, row {row}: {} is not a valid cell", self.label(column), cells[column]));
            }
        }
        Ok(())
    }

    pub fn is_named(&self) -> bool {
        self.fields.iter().all(|field| field.name.is_some())
    }

    pub fn label(&self, column: usize) -> ColumnName {
        ColumnName::new(self.fields[column].name.as_deref(), column)
    }

    /// For each field, its position among `width` given columns. An id column may be absent.
    pub fn locate(&self, names: Option<&[String]>, width: usize) -> Result<Vec<Option<usize>>> {
        let Some(names) = names.filter(|_| self.is_named()) else {
            let expected = self.width();
            ensure_input!(
                width == expected,
                Shape,
                "X has {width} features, but nearwood is expecting {expected} features as input"
            );
            return Ok((0..width).map(Some).collect());
        };
        let mut positions: HashMap<&str, Vec<usize>> = HashMap::default();
        names.iter().enumerate().for_each(|(position, name)| positions.entry(name).or_default().push(position));
        let (mut located, mut absent) = (Vec::new(), Vec::new());
        for (column, field) in self.fields.iter().enumerate() {
            let found = field.name.as_deref().and_then(|name| positions.remove(name)).unwrap_or_default();
            ensure_input!(found.len() <= 1, Column, label = self.label(column), "{label} occurs more than once");
            if found.is_empty() && !matches!(field.kind, Kind::Id) {
                absent.push(self.label(column));
            }
            located.push(found.first().copied());
        }
        if absent.is_empty() {
            return Ok(located);
        }
        let extra =
            listed(names.iter().filter(|name| positions.contains_key(name.as_str())).map(|name| Cell::Text(name)));
        let hint = if extra.is_empty() { extra } else { format!("; it has {extra}, which the fit did not") };
        let cause = format!("the input lacks {}, present at fit{hint}", listed(&absent));
        Err(Error::input(InputKind::Column, absent.into_iter().next(), None, cause))
    }

    /// Encodes one cell. `row` is asked for only to place an error.
    #[inline]
    pub fn encode(&self, column: usize, cell: Cell, row: impl Fn() -> usize) -> Result<f64> {
        let refuse = |kind, cause: &str| Err(Error::in_cell(kind, self.label(column), row(), cause));
        match (&self.fields[column].kind, cell) {
            (Kind::Id, _) => Ok(f64::NAN),
            (_, Cell::Missing) if self.missing == Missing::Error => refuse(
                InputKind::Missing,
                "a value is missing (NaN, None or blank). Fill it, or allow gaps: missing='impute' for an estimator, metric='gower' for distances",
            ),
            (_, Cell::Real(number) | Cell::Time(number)) if number.is_infinite() => {
                refuse(InputKind::Infinite, "infinity is not allowed")
            }
            (_, Cell::Missing) | (Kind::Empty, _) => Ok(f64::NAN),
            (Kind::Category(vocabulary), _) => Ok(vocabulary.code(cell).map_or(UNSEEN, f64::from)),
            (Kind::Number, Cell::Time(_)) => {
                refuse(InputKind::Type, "this is a date, but the column held numbers at fit")
            }
            (Kind::Number, _) => {
                let spelt = || if let Cell::Text(text) = cell { Cell::parse_number(text)?.number() } else { None };
                let number = cell.number().or_else(spelt);
                number.map_or_else(
                    || refuse(InputKind::Type, &format!("{cell} is not a number, but the column held numbers at fit")),
                    Ok,
                )
            }
            (Kind::Time, Cell::Time(time)) => Ok(time),
            (Kind::Time, _) => refuse(
                InputKind::Type,
                &format!("{cell} is neither a date nor ISO 8601 text, but the column held dates at fit"),
            ),
        }
    }

    /// One message for each column whose categories differ only by letter case.
    pub fn lookalike_warnings(&self) -> Vec<String> {
        let warning = |(column, field): (usize, &Field)| {
            let values = listed(field.vocabulary()?.lookalikes());
            let label = self.label(column);
            (!values.is_empty())
                .then(|| format!("{label} has categories that differ only by letter case, and stay apart: {values}"))
        };
        self.fields.iter().enumerate().filter_map(warning).collect()
    }
}
