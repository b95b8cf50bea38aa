//! What the stored numbers of a column stand for.

use arrow_schema::{DataType, Field, TimeUnit};

use super::periods::Frequency;
use crate::table::grammar::seconds;

#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    Themselves,
    /// Integers that count from 1970 if `is_time`, and otherwise a duration. The least one is NumPy's NaT.
    Ticks {
        per_second: i64,
        is_time: bool,
    },
    Periods(Frequency),
    /// Floats that are UTC seconds.
    Seconds,
    /// pandas' intervals, with the brackets that it prints round them.
    Intervals([char; 2]),
    Uuids,
    /// The stored values would mislead.
    Unknown,
}

impl Meaning {
    /// For the `values` of a field, which a dictionary or runs may wrap.
    pub fn of(field: &Field, values: &DataType) -> Self {
        // pandas' parameters are JSON of one level, with text in quotes.
        let parameter = |key: &str| {
            let mut quoted = field.extension_type_metadata()?.split('"').skip(1).step_by(2);
            quoted.find(|text| *text == key).and_then(|_| quoted.next())
        };
        let ticks = |unit: &TimeUnit, is_time| {
            let per_second = match unit {
                TimeUnit::Second => 1,
                TimeUnit::Millisecond => 1_000,
                TimeUnit::Microsecond => 1_000_000,
                TimeUnit::Nanosecond => 1_000_000_000,
            };
            Self::Ticks { per_second, is_time }
        };
        match (field.extension_type_name(), values) {
            (Some("pandas.period"), _) => {
                parameter("freq").and_then(Frequency::named).map_or(Self::Unknown, Self::Periods)
            }
            (Some("pandas.interval"), _) => Self::Intervals(match parameter("closed") {
                Some("left") => ['[', ')'],
                Some("both") => ['[', ']'],
                Some("neither") => ['(', ')'],
                _ => ['(', ']'],
            }),
            (Some("arrow.uuid"), _) => Self::Uuids,
            (_, DataType::Timestamp(unit, _)) => ticks(unit, true),
            (_, DataType::Date64) => ticks(&TimeUnit::Millisecond, true),
            (_, DataType::Date32) => Self::Periods(Frequency::DAYS),
            (_, DataType::Duration(unit) | DataType::Time32(unit) | DataType::Time64(unit)) => ticks(unit, false),
            _ => Self::Themselves,
        }
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Ticks { is_time: true, .. } | Self::Periods(_) | Self::Seconds)
    }

    /// The number or the seconds that an integer stands for.
    #[inline]
    pub(super) fn of_integer(self, stored: i64) -> f64 {
        match self {
            Self::Ticks { .. } if stored == i64::MIN => f64::NAN,
            Self::Ticks { per_second, .. } => seconds(stored, per_second),
            Self::Periods(frequency) => frequency.start(stored),
            _ => stored as f64,
        }
    }
}
