//! How a key relates to the plain sum of terms that boxes and screens can bound.

use crate::numeric::power_of_two;

/// For one query: `key * factor` lies between the sum of terms and `stretch` times that, in real numbers, once the sum
/// is moved outward by `sum * slack + margin`.
#[derive(Clone, Copy, Debug)]
pub struct Proxy {
    factor: f64,
    stretch: f64,
    slack: f64,
    margin: f64,
}

impl Proxy {
    /// `margin` covers whatever is not relative to the sum. Rounding over `columns` terms, and here, is added to it.
    pub(super) fn new(columns: usize, (factor, stretch): (f64, f64), margin: f64) -> Self {
        let margin = if margin.is_nan() { f64::INFINITY } else { margin };
        debug_assert!(factor > 0.0 && margin >= 0.0, "a factor of {factor}, and a margin of {margin}");
        Self { factor, stretch, slack: (columns + 32) as f64 * power_of_two(-51), margin }
    }

    /// No row whose sum is above this has a key of `limit` or less.
    #[inline(always)]
    pub fn gate(&self, limit: f64) -> f64 {
        (limit * self.factor + self.margin) * (1.0 + self.slack)
    }

    /// The least key of a row whose sum is `sum` or more.
    #[inline(always)]
    pub fn least_key(&self, sum: f64) -> f64 {
        (sum * (1.0 - self.slack) - self.margin) / self.factor
    }

    /// The greatest key of a row without gaps whose sum is `sum` or less.
    #[inline(always)]
    pub fn greatest_key(&self, sum: f64) -> f64 {
        (sum * (1.0 + self.slack) + self.margin) / self.factor * self.stretch
    }
}
