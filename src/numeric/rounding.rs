//! Telling a column's rounding errors from its variation.
//!
//! A sum of shares is 1 give or take a few units in the last place. Scaling would make those as large as any other
//! column's differences. The rule reads only the two extremes, so neither the container's type, nor the order of the
//! rows, nor their division into blocks can matter.

use super::units::power_of_two;

/// 128 epsilons hold sums of ten thousand shares. A millisecond in today's Unix seconds is twenty times as much.
const DOUBLE_ERROR: f64 = power_of_two(-45);
/// 16 epsilons of float32 hold sums of a few hundred shares. More would reach into six-digit measurements.
const SINGLE_ERROR: f64 = power_of_two(-19);
/// Up to here a float holds every whole number, so a difference of 1 may be a count's.
const LARGEST_COUNT: f64 = power_of_two(53);

/// Whether values from `least` to `most` are equal but for rounding.
pub fn is_constant(least: f64, most: f64) -> bool {
    let (range, magnitude) = (most - least, most.max(-least));
    let is_single = [least, most].iter().all(|&value| f64::from(value as f32) == value);
    let error = if is_single { SINGLE_ERROR } else { DOUBLE_ERROR };
    range <= error * magnitude && (range < 1.0 || magnitude > LARGEST_COUNT)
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
    fn small_differences_are_not_rounding() {
        let counts = [(LARGEST_COUNT - 1.0, LARGEST_COUNT), (16_777_215.0, 16_777_216.0)];
        let others = [(1.7e9, 1.7e9 + 0.001), (1e-20, 2e-20), (1.0, 1.0 + 1e-9), (f64::MIN, f64::MAX)];
        assert!(!counts.iter().chain(&others).any(|&(least, most)| is_constant(least, most)));
    }
}
