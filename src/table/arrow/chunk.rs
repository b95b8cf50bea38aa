//! The cells of one Arrow array.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array, downcast_temporal_array};
use arrow_schema::{DataType, IntervalUnit};

use super::meaning::Meaning;
use super::text::{bytes_at, is_text, utf8};
use crate::error::{Error, InputKind, Result};
use crate::numeric::LARGEST_EXACT_INTEGER;
use crate::table::coded::prefetch_after;
use crate::table::grammar::{NANOSECONDS, seconds};
use crate::table::{Cell, Value};

/// The powers of ten up to this one are floats exactly.
const MOST_EXACT_DIGITS: i8 = 22;
/// As DuckDB counts the seconds of an interval.
const DAYS_A_MONTH: f64 = 30.0;

pub(super) fn is_numeric(data_type: &DataType, meaning: Meaning) -> bool {
    let is_span = matches!(data_type, DataType::Interval(IntervalUnit::MonthDayNano));
    let has_number = data_type.is_numeric() || (data_type.is_temporal() && !matches!(data_type, DataType::Interval(_)));
    (has_number || is_span) && !matches!(meaning, Meaning::Unknown)
}

pub(super) fn has_64_bit_ticks(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Timestamp(..) | DataType::Duration(_))
}

/// Copies the numbers of a [numeric](is_numeric) array from row `first` on, with NaN for a null.
pub(super) fn copy_numbers(array: &dyn Array, meaning: Meaning, first: usize, out: &mut [f64]) {
    #[inline(always)]
    fn convert<T: Copy>(values: &[T], first: usize, out: &mut [f64], number: impl Fn(T) -> f64) {
        prefetch_after(values, first..first + out.len());
        out.iter_mut().zip(&values[first..]).for_each(|(out, &value)| *out = number(value));
    }
    fn values<T: ArrowPrimitiveType>(array: &dyn Array) -> &[T::Native] {
        array.as_primitive::<T>().values()
    }
    let ticks = |stored: i64| meaning.of_integer(stored);
    match (array.data_type(), meaning) {
        (DataType::Float64, _) => convert(values::<Float64Type>(array), first, out, |value| value),
        (DataType::Float32, _) => convert(values::<Float32Type>(array), first, out, f64::from),
        (DataType::Float16, _) => convert(values::<Float16Type>(array), first, out, f64::from),
        (&DataType::Decimal32(_, scale), _) => {
            convert(values::<Decimal32Type>(array), first, out, |digits| decimal(digits.into(), scale));
        }
        (&DataType::Decimal64(_, scale), _) => {
            convert(values::<Decimal64Type>(array), first, out, |digits| decimal(digits.into(), scale));
        }
        (&DataType::Decimal128(_, scale), _) => {
            convert(values::<Decimal128Type>(array), first, out, |digits| decimal(digits, scale));
        }
        (&DataType::Decimal256(_, scale), _) => {
            convert(values::<Decimal256Type>(array), first, out, |digits| spelt_decimal(digits, scale));
        }
        (DataType::Interval(_), _) => convert(values::<IntervalMonthDayNanoType>(array), first, out, span),
        (DataType::Int64, Meaning::Ticks { .. } | Meaning::Periods(_)) => {
            convert(values::<Int64Type>(array), first, out, ticks)
        }
        (DataType::Duration(_), _) => convert(array.to_data().buffer::<i64>(0), first, out, ticks),
        (data_type, _) if data_type.is_integer() => downcast_integer_array!(
            array => convert(array.values(), first, out, |value| value as f64),
            _ => unreachable!()
        ),
        #[allow(clippy::useless_conversion, reason = "some of these types have 32 bits")]
        _ => downcast_temporal_array!(
            array => convert(array.values(), first, out, |value| ticks(value.into())),
            other => unreachable!("{other} is not numeric")
        ),
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        for (row, out) in (first..).zip(out) {
            *out = if nulls.is_valid(row) { *out } else { f64::NAN };
        }
    }
}

/// The nearest float, as Python's `float` gives it.
#[inline]
fn decimal(digits: i128, scale: i8) -> f64 {
    match i64::try_from(digits).map(|digits| digits as f64) {
        Ok(exact) if exact.abs() < LARGEST_EXACT_INTEGER && (0..=MOST_EXACT_DIGITS).contains(&scale) => {
            exact / (0..scale).fold(1.0, |power, _| power * 10.0)
        }
        _ => spelt_decimal(digits, scale),
    }
}

fn spelt_decimal(digits: impl std::fmt::Display, scale: i8) -> f64 {
    format!("{digits}e{}", -i32::from(scale)).parse().expect("digits and an exponent are a number")
}

/// Databases give large integers, and sums of integers, as decimals.
fn whole_decimal(array: &dyn Array, row: usize) -> Option<i128> {
    let (digits, scale) = match *array.data_type() {
        DataType::Decimal64(_, scale) => (array.as_primitive::<Decimal64Type>().value(row).into(), scale),
        DataType::Decimal128(_, scale) => (array.as_primitive::<Decimal128Type>().value(row), scale),
        DataType::Decimal256(_, scale) => (array.as_primitive::<Decimal256Type>().value(row).to_i128()?, scale),
        _ => return None,
    };
    let unit = 10i128.checked_pow(scale.unsigned_abs().into())?;
    if scale < 0 { digits.checked_mul(unit) } else { (digits % unit == 0).then_some(digits / unit) }
}

fn span(span: IntervalMonthDayNano) -> f64 {
    let days = f64::from(span.months) * DAYS_A_MONTH + f64::from(span.days);
    let whole = days * 86_400.0 + span.nanoseconds.div_euclid(NANOSECONDS) as f64;
    whole + seconds(span.nanoseconds.rem_euclid(NANOSECONDS), NANOSECONDS)
}

/// One cell of an array of any type. Integers are exact, and text is not trimmed.
pub(super) fn value_at(array: &dyn Array, meaning: Meaning, row: usize) -> Result<Value> {
    let data_type = array.data_type();
    Ok(match meaning {
        _ if data_type.is_null() || array.is_null(row) => Value::Missing,
        Meaning::Themselves if data_type.is_integer() => {
            downcast_integer_array!(array => Value::Int(array.value(row).into()), _ => unreachable!())
        }
        Meaning::Themselves if has_64_bit_ticks(data_type) => Value::Int(array.to_data().buffer::<i64>(0)[row].into()),
        _ if is_numeric(data_type, meaning) => {
            if let Some(whole) = whole_decimal(array, row) {
                return Ok(Value::Int(whole));
            }
            let mut number = [0.0];
            copy_numbers(array, meaning, row, &mut number);
            if meaning.is_time() { Cell::time(number[0]) } else { Cell::real(number[0]) }.owned()
        }
        _ if is_text(data_type) => Value::Text(utf8(bytes_at(array, row), row)?.to_owned()),
        _ if *data_type == DataType::Boolean => Value::Bool(array.as_boolean().value(row)),
        Meaning::Uuids if *data_type == DataType::FixedSizeBinary(16) => uuid(array.as_fixed_size_binary().value(row)),
        Meaning::Themselves if matches!(data_type, DataType::FixedSizeBinary(_)) => {
            Value::Text(utf8(array.as_fixed_size_binary().value(row), row)?.to_owned())
        }
        Meaning::Intervals([open, close]) if has_two_numbers(data_type) => {
            let end = |side| value_at(array.as_struct().column(side), Meaning::Themselves, row).map(as_python_prints);
            Value::Text(format!("{open}{}, {}{close}", end(0)?, end(1)?))
        }
        _ => {
            let cause = format!("a cell must be a string, a number, a boolean or a date, not Arrow's {data_type}");
            return Err(Error::input(InputKind::Unreadable, None, Some(row), cause));
        }
    })
}

/// Python gives an exponent a sign and two digits.
fn as_python_prints(number: Value) -> String {
    let text = number.cell().to_string();
    let parts = text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    parts.map_or_else(|| text.clone(), |(digits, exponent)| format!("{digits}e{exponent:+03}"))
}

fn has_two_numbers(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Struct(ends) if ends.len() == 2 && ends.iter().all(|end| end.data_type().is_numeric()))
}

fn uuid(bytes: &[u8]) -> Value {
    let hex = |part: &[u8]| part.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    Value::Text([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-"))
}
