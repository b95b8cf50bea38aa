//! The weighted mean and deviation of values of any magnitude.
//!
//! Values and weights are first shifted by powers of two, which changes no digit of an ordinary result, but leaves room
//! for squares of 1e200 and for products of tiny weights with tiny values.

use super::exact_sum::{ExactSum, Summation};
use super::units::Shift;

/// The greatest value and the total weight get this exponent, so a weight times a square stays below 2⁹¹⁰.
const EXPONENT: i32 = 300;

/// The shifts under which some values and weights can be multiplied and summed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units {
    pub values: Shift,
    weights: Shift,
}

impl Units {
    pub fn new(least: f64, greatest: f64, total_weight: f64) -> Self {
        Self {
            values: Shift::to_exponent(greatest.max(-least), EXPONENT),
            weights: Shift::to_exponent(total_weight, EXPONENT),
        }
    }

    /// It stays positive, however light it is beside the total.
    #[inline(always)]
    pub fn weight(&self, weight: f64) -> f64 {
        self.weights.apply(weight).max(f64::MIN_POSITIVE)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub weight: f64,
    /// Never outside the values, so that of equal values is their own.
    pub mean: f64,
    /// The root of the mean squared difference from the mean. It is 0 only if all values are equal.
    pub deviation: f64,
    units: Units,
}

impl Moments {
    /// From at least one finite value, each with a positive weight.
    pub fn of(weighted: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        Self::summed_by::<ExactSum>(weighted)
    }

    #[inline]
    pub fn summed_by<Sum: Summation>(weighted: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let mut weights = Sum::default();
        let (least, greatest) =
            weighted.clone().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, greatest), (value, weight)| {
                weights.add(weight);
                (if value < least { value } else { least }, if value > greatest { value } else { greatest })
            });
        debug_assert!(least.is_finite() && greatest.is_finite());
        let weight = weights.total();
        let units = Units::new(least, greatest, weight);
        if least == greatest {
            return Self { weight, mean: least, deviation: 0.0, units };
        }
        let shifted = weighted.map(|(value, weight)| (units.values.apply(value), units.weight(weight)));
        let total = units.weight(weight);
        let mean = Sum::of(shifted.clone().map(|(value, weight)| weight * value)) / total;
        let (mut excess, mut squares) = (Sum::default(), Sum::default());
        for (value, weight) in shifted {
            excess.add(weight * (value - mean));
            squares.add(weight * (value - mean) * (value - mean));
        }
        // Under a large offset, the rounding of the mean is a fair part of the differences from it.
        let rounding = excess.total() / total;
        let variance = (squares.total() / total - rounding * rounding).max(0.0);
        let deviation = units.values.undo(variance.sqrt()).clamp(0.0_f64.next_up(), f64::MAX);
        Self { weight, mean: units.values.undo(mean).clamp(least, greatest), deviation, units }
    }

    /// How many deviations a value lies above the mean: 0 if all values are equal.
    pub fn standardise(&self, value: f64) -> f64 {
        let shift = self.units.values;
        if self.deviation == 0.0 {
            0.0
        } else {
            (shift.apply(value) - shift.apply(self.mean)) / shift.apply(self.deviation)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_survive_any_unit() {
        for (unit, weight) in [(1.0, 1.0), (1e-300, 1e-300), (1e200, 1e270), (f64::MAX, 3.0)] {
            let moments = Moments::of([(-unit, weight), (unit, weight)].into_iter());
            assert_eq!(moments.mean, 0.0);
            assert!((moments.deviation / unit - 1.0).abs() < 1e-15 && (moments.standardise(unit) - 1.0).abs() < 1e-15);
        }
    }

    #[test]
    fn a_mean_that_no_float_holds_does_not_widen_the_deviation() {
        let (low, high) = (1.7e9, 1.7e9_f64.next_up());
        assert_eq!(Moments::of([(low, 1.0), (high, 1.0)].into_iter()).deviation, (high - low) / 2.0);
    }
}
