//! Telling a column's rounding errors from its variation.
//!
//! A sum of shares is 1 give or take a few units in the last place. Scaling would make those as large as any other
//! column's differences. The rule reads only the two extremes, so neither the container's type, nor the order of the
//! rows, nor their division into blocks can matter.
//!
//! Rounding can also be all that is left of a combination of columns, such as shares without their total.
//! [`error_share`] says how much each column may add to that.

use super::units::power_of_two;

/// 128 epsilons hold sums of ten thousand shares. A millisecond in today's Unix seconds is twenty times as much.
const DOUBLE_ERROR: f64 = power_of_two(-45);
/// 16 epsilons of float32 hold sums of a few hundred shares. More would reach into six-digit measurements.
const SINGLE_ERROR: f64 = power_of_two(-19);
/// The exponents of the last place: from that of a float64 share of a sixteenth, to that of a float32 1.
const RESIDUE_UNITS: (i32, i32) = (-56, -23);
/// As many as [`DOUBLE_ERROR`] allows a sum just below 1.
const MOST_UNITS: f64 = 256.0;
/// Up to here a float holds every whole number, so a difference of 1 may be a count's.
pub const LARGEST_EXACT_INTEGER: f64 = power_of_two(53);
/// Two epsilons a cell hold shares that were divided by a sum of a few hundred terms.
const SINGLE_PRECISION: f64 = power_of_two(-22);
const DOUBLE_PRECISION: f64 = power_of_two(-51);
/// Rounding to float32 sets one of these last binary digits in three values of four. Halves and quarters set none.
const LAST_DIGITS: u32 = 0b11;
/// A column that is not constant counts, unless others explain nearly all of it.
const LARGEST_ERROR_SHARE: f64 = 1.0 / 16.0;

fn is_single(value: f64) -> bool {
    f64::from(value as f32) == value
}

fn is_count(value: f64) -> bool {
    // From here on every float is whole, so adding it rounds a smaller one. Unlike `fract`, this needs no call.
    const WHOLE: f64 = LARGEST_EXACT_INTEGER / 2.0;
    let size = value.abs();
    (size <= LARGEST_EXACT_INTEGER) & ((size >= WHOLE) | (size + WHOLE - WHOLE == size))
}

/// It stops only between chunks, so that it is vectorised.
fn all(values: &[f64], holds: impl Fn(f64) -> bool) -> bool {
    values.chunks(256).all(|chunk| chunk.iter().fold(true, |all, &value| all & holds(value)))
}

/// Whether values from `least` to `most` are equal but for rounding.
pub fn is_constant(least: f64, most: f64) -> bool {
    let (range, magnitude) = (most - least, most.max(-least));
    let error = if is_single(least) && is_single(most) { SINGLE_ERROR } else { DOUBLE_ERROR };
    let is_within_error = range <= error * magnitude && (range < 1.0 || magnitude > LARGEST_EXACT_INTEGER);
    is_within_error || is_residue(least, most)
}

/// Whether values are what is left of a difference such as 1 less a sum of shares: a few of the units in the last
/// place that the larger numbers had. A measurement as small has digits far below that.
fn is_residue(least: f64, most: f64) -> bool {
    let are_units =
        |unit: f64| [least, most].iter().all(|value| (value / unit).fract() == 0.0 && value.abs() <= MOST_UNITS * unit);
    let (finest, coarsest) = RESIDUE_UNITS;
    most.max(-least) <= SINGLE_ERROR && (finest..=coarsest).any(|exponent| are_units(power_of_two(exponent)))
}

/// The relative error that rounding may have left in the values.
pub fn precision(values: &[f64]) -> f64 {
    if all(values, is_count) {
        return 0.0;
    }
    let uses_last_digits = || !all(values, |value| (value as f32).to_bits() & LAST_DIGITS == 0);
    if all(values, is_single) && uses_last_digits() { SINGLE_PRECISION } else { DOUBLE_PRECISION }
}

/// A column's rounding error in standard deviations, where its mean is `offset` of them from 0.
pub fn error_share(values: &[f64], offset: f64) -> f64 {
    (precision(values) * (1.0 + offset * offset).sqrt()).min(LARGEST_ERROR_SHARE)
}

/// No column with these extremes has a larger rounding error, in its own units.
pub fn error_bound(least: f64, most: f64) -> f64 {
    most.max(-least) * if is_single(least) && is_single(most) { SINGLE_PRECISION } else { DOUBLE_PRECISION }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_is_constant_in_any_unit() {
        for value in [0.0, 1.0, -100.0, 1e-300, 1e300_f64] {
            assert!(is_constant(value, value));
            assert_eq!(is_constant(value.next_down(), value.next_up()), value != 0.0);
        }
        assert!(is_constant(1.0_f32.next_down().into(), 1.0_f32.next_up().into()));
    }

    #[test]
    fn precision_follows_from_the_values() {
        let third = f64::from(1.0_f32 / 3.0);
        assert_eq!(precision(&[2001.0, 16_777_215.0, -LARGEST_EXACT_INTEGER]), 0.0);
        assert_eq!(precision(&[0.5, third]), SINGLE_PRECISION);
        for values in [[0.5, 2000.25], [0.1, third], [1.0, 1e300]] {
            assert_eq!(precision(&values), DOUBLE_PRECISION);
        }
    }

    #[test]
    fn small_differences_are_not_rounding() {
        let counts = [(LARGEST_EXACT_INTEGER - 1.0, LARGEST_EXACT_INTEGER), (16_777_215.0, 16_777_216.0)];
        let others = [
            (1.7e9, 1.7e9 + 0.001),
            (1e-20, 2e-20),
            (0.0, 1e-12),
            (0.0, power_of_two(-600)),
            (0.0, power_of_two(-10)),
            (1.0, 1.0 + 1e-9),
            (f64::MIN, f64::MAX),
        ];
        assert!(!counts.iter().chain(&others).any(|&(least, most)| is_constant(least, most)));
    }
}
