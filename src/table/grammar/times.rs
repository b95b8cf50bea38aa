//! Times as UTC seconds.

use jiff::civil::{Date, ISOWeekDate, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;

const EPOCH: Date = Date::constant(1970, 1, 1);
pub const NANOSECONDS: i64 = 1_000_000_000;
/// `%Y` also takes fewer digits, which would put `01/02/24` in the first century.
const FIRST_FULL_YEAR: i16 = 1000;

/// Whole seconds plus a fraction, which is the same float in any unit.
#[inline]
pub fn seconds(ticks: i64, per_second: i64) -> f64 {
    ticks.div_euclid(per_second) as f64 + ticks.rem_euclid(per_second) as f64 / per_second as f64
}

pub fn midnight(date: Date) -> i64 {
    date.duration_since(EPOCH).as_secs()
}

fn instant(date: Date, time: Time, offset_seconds: i32) -> f64 {
    let whole = midnight(date) + time.duration_since(Time::midnight()).as_secs() - i64::from(offset_seconds);
    whole as f64 + seconds(time.subsec_nanosecond().into(), NANOSECONDS)
}

/// Whether text starts as `YYYY-MM-DD` does. The shorter forms of ISO 8601 could as well be numbers or codes.
pub(super) fn has_full_date(text: &str) -> bool {
    matches!(text.as_bytes(), [_, _, _, _, b'-', b'0'..=b'9', _, b'-', _, _, ..])
}

/// The time that ISO 8601 text spells. Without an offset it is UTC.
pub fn iso_time(text: &str) -> Option<f64> {
    Pieces::parse(text).map_or_else(|_| instant_of(&Pieces::parse(&respelt(text)?).ok()?), |pieces| instant_of(&pieces))
}

fn instant_of(pieces: &Pieces) -> Option<f64> {
    let offset = match pieces.to_numeric_offset() {
        Some(offset) => offset.seconds(),
        None if pieces.time_zone_annotation().is_some() => return None,
        None => 0,
    };
    Some(instant(pieces.date(), pieces.time().unwrap_or(Time::midnight()), offset))
}

/// Text without what the parser does not take: a week's date, a space before the zone, and digits below nanoseconds.
fn respelt(text: &str) -> Option<String> {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "00"));
    let date = match date.split_once('W') {
        Some((year, rest)) => {
            let rest = rest.replace('-', "");
            let (week, day) = rest.split_at_checked(2)?;
            let day = if day.is_empty() { "1" } else { day };
            format!("{}-W{week}-{day}", year.trim_end_matches('-')).parse::<ISOWeekDate>().ok()?.date().to_string()
        }
        None => date.to_owned(),
    };
    let (clock, zone) = time.split_at(time.find([' ', '+', '-', 'Z', 'z']).unwrap_or(time.len()));
    let nanoseconds_end = clock.find(['.', ',']).map_or(clock.len(), |mark| clock.len().min(mark + 10));
    let (clock, finer) = clock.split_at_checked(nanoseconds_end)?;
    let zone = if zone == " UTC" { "Z" } else { zone.strip_prefix(' ').unwrap_or(zone) };
    let is_zone = zone.is_empty() || zone.starts_with(['+', '-', 'Z', 'z']);
    (is_zone && finer.bytes().all(|byte| byte.is_ascii_digit())).then(|| format!("{date}T{clock}{zone}"))
}

/// The time that text spells in a `strptime` format. An absent year is 1970, and an absent day or month the first.
pub(super) fn formatted_time(format: &str, text: &str) -> Option<f64> {
    let mut fields = BrokenDownTime::parse(format, text).ok()?;
    fields.set_year(fields.year().or(Some(EPOCH.year()))).ok()?;
    if fields.day().is_none() && fields.to_date().is_err() {
        fields.set_day(Some(1)).ok()?;
        fields.set_month(fields.month().or(Some(1))).ok()?;
    }
    let moment = fields.to_datetime().ok().filter(|moment| moment.year() >= FIRST_FULL_YEAR)?;
    Some(instant(moment.date(), moment.time(), fields.offset().map_or(0, |offset| offset.seconds())))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW_YEAR: f64 = 1_704_067_200.0;

    #[test]
    fn iso_times() {
        for text in [
            "2024-01-01",
            "20240101",
            "2024-W01-1",
            "2024W01",
            "2024-W01-1T01:00+01",
            "2024-01-01T00:00:00.0000000001",
            "2024-01-01 02:00 +0200",
            "2024-01-01 00:00:00 UTC",
        ] {
            assert_eq!(iso_time(text), Some(NEW_YEAR), "{text}");
        }
        assert_eq!(iso_time("1969-12-31T23:59:59.75Z"), Some(-0.25));
        for text in
            ["2024-02-30", "01/02/2024", "2024-01-01T00:00[Europe/Oslo]", "2024-01-01 soon", "2024-01-01 10:00 05"]
        {
            assert_eq!(iso_time(text), None, "{text}");
        }
    }

    #[test]
    fn formatted_times() {
        assert_eq!(formatted_time("%d/%m/%Y", "2/1/2024"), Some(NEW_YEAR + 86_400.0));
        assert_eq!(formatted_time("%H:%M", "01:30"), Some(5400.0));
        assert_eq!(formatted_time("%b %Y", "Jan 2024"), Some(NEW_YEAR));
        assert_eq!(formatted_time("%d/%m/%Y", "01/01/24"), None);
    }
}
