//! pandas stores a period as its ordinal, which counts periods from the one that holds the first day of 1970.

use jiff::civil::Date;

use crate::table::grammar::{midnight, seconds};

const DAY: f64 = 86_400.0;
const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
/// 1970 began on a Thursday, so many days after Monday.
const FIRST_WEEKDAY: i64 = 3;

#[derive(Clone, Copy, Debug)]
pub enum Frequency {
    /// Ordinal 0 starts `first` months after January 1970.
    Months {
        length: i64,
        first: i64,
    },
    /// Ordinal 0 starts `first` seconds into 1970.
    Seconds {
        length: f64,
        first: f64,
    },
    PerSecond(i64),
    BusinessDays,
}

impl Frequency {
    pub const DAYS: Self = Self::Seconds { length: DAY, first: 0.0 };

    /// From pandas' name, such as `M`, `15min` or `Q-DEC`. A multiple does not change the ordinals.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches(|character: char| character.is_ascii_digit());
        let (unit, end) = name.split_once('-').unwrap_or((name, ""));
        let place = |names: &[&str]| names.iter().position(|name| *name == end).map(|at| at as i64);
        let months = |length| Some(Self::Months { length, first: place(&MONTHS)? - 11 });
        let every = |length| Some(Self::Seconds { length, first: 0.0 });
        match unit {
            "Y" | "A" => months(12),
            "Q" => months(3),
            "M" => Some(Self::Months { length: 1, first: 0 }),
            // Week 1 starts on Monday 29 December 1969 if weeks end on Sunday, and otherwise in the six days after.
            "W" => {
                Some(Self::Seconds { length: 7.0 * DAY, first: (place(&WEEKDAYS)? - FIRST_WEEKDAY - 7) as f64 * DAY })
            }
            "B" => Some(Self::BusinessDays),
            "D" => Some(Self::DAYS),
            "h" | "H" => every(3600.0),
            "min" | "T" => every(60.0),
            "s" | "S" => every(1.0),
            "ms" | "L" => Some(Self::PerSecond(1_000)),
            "us" | "U" => Some(Self::PerSecond(1_000_000)),
            "ns" | "N" => Some(Self::PerSecond(1_000_000_000)),
            _ => None,
        }
    }

    /// In UTC seconds. A month outside the calendar is infinitely far, so that it is refused.
    pub fn start(self, ordinal: i64) -> f64 {
        match self {
            Self::Months { length, first } => {
                let month = ordinal.saturating_mul(length).saturating_add(first);
                let year = i16::try_from(1970 + month.div_euclid(12)).ok();
                let date = year.and_then(|year| Date::new(year, month.rem_euclid(12) as i8 + 1, 1).ok());
                date.map_or(f64::INFINITY, |date| midnight(date) as f64)
            }
            Self::Seconds { length, first } => ordinal as f64 * length + first,
            Self::PerSecond(ticks) => seconds(ordinal, ticks),
            Self::BusinessDays => {
                let from_monday = ordinal.saturating_add(FIRST_WEEKDAY);
                (from_monday.div_euclid(5) as f64 * 7.0 + (from_monday.rem_euclid(5) - FIRST_WEEKDAY) as f64) * DAY
            }
        }
    }
}
