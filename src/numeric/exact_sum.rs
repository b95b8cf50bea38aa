//! Exactly rounded sums, which no order of the terms can change.

/// A sum held without error as `high + low + spill`. Most sums never spill, and so never allocate.
#[derive(Clone, Debug, Default)]
pub struct ExactSum {
    high: f64,
    low: f64,
    /// Non-overlapping partial sums in ascending magnitude (Shewchuk's expansion).
    spill: Vec<f64>,
}

/// The rounded sum and its exact rounding error.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

#[cold]
fn grow(expansion: &mut Vec<f64>, mut carry: f64) {
    expansion.retain_mut(|part| {
        (carry, *part) = two_sum(carry, *part);
        *part != 0.0 && part.is_finite()
    });
    expansion.push(carry);
}

fn round(mut expansion: Vec<f64>) -> f64 {
    let (mut total, mut error) = (0.0, 0.0);
    while error == 0.0 {
        let Some(part) = expansion.pop() else { return total };
        (total, error) = two_sum(total, part);
    }
    // An error of exactly half an ulp was rounded to even; smaller parts on its side tip it over.
    let tipped = total + 2.0 * error;
    let same_side = expansion.last().is_some_and(|part| (*part < 0.0) == (error < 0.0));
    if same_side && tipped - total == 2.0 * error { tipped } else { total }
}

impl ExactSum {
    #[inline(always)]
    pub fn add(&mut self, term: f64) {
        let (carry, rest);
        (self.high, carry) = two_sum(self.high, term);
        (self.low, rest) = two_sum(self.low, carry);
        if rest != 0.0 {
            grow(&mut self.spill, rest);
        }
    }

    /// Adds another sum, without rounding.
    pub fn merge(&mut self, other: &Self) {
        other.parts().for_each(|part| self.add(part));
    }

    /// Floats whose exact sum is this sum.
    pub fn parts(&self) -> impl Iterator<Item = f64> + '_ {
        [self.high, self.low].into_iter().chain(self.spill.iter().copied()).filter(|part| *part != 0.0)
    }

    /// Not finite if a partial sum overflowed.
    #[inline]
    pub fn total(&self) -> f64 {
        if self.spill.is_empty() {
            return self.high + self.low;
        }
        let mut expansion = self.spill.clone();
        grow(&mut expansion, self.low);
        grow(&mut expansion, self.high);
        round(expansion)
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}

/// A way to add floats.
pub trait Summation: Default {
    fn add(&mut self, term: f64);

    fn total(&self) -> f64;

    #[inline(always)]
    fn of(terms: impl Iterator<Item = f64>) -> f64 {
        let mut sum = Self::default();
        terms.for_each(|term| sum.add(term));
        sum.total()
    }
}

impl Summation for ExactSum {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        self.add(term);
    }

    #[inline]
    fn total(&self) -> f64 {
        self.total()
    }
}

/// Several times faster, and as repeatable where the terms always come in one order.
#[derive(Default)]
pub struct OrderedSum(f64);

impl Summation for OrderedSum {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        self.0 += term;
    }

    #[inline(always)]
    fn total(&self) -> f64 {
        self.0
    }
}

/// Python's `math.fsum`.
pub fn fsum(terms: impl IntoIterator<Item = f64>) -> f64 {
    terms.into_iter().collect::<ExactSum>().total()
}

/// [`fsum`] of `term(value)`, several times faster on a long slice, since it keeps independent sums in vector lanes.
pub fn fsum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    sum_of_pairs(values, values, |value, _| term(value)).total()
}

/// The sum of `term(x, y)` along two slices of one length, in vector lanes.
#[inline(always)]
pub fn sum_of_pairs(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64) -> ExactSum {
    const LANES: usize = 4;
    const BLOCK: usize = 64;
    debug_assert_eq!(xs.len(), ys.len());
    let ((xs, last_xs), (ys, last_ys)) = (xs.as_chunks::<LANES>(), ys.as_chunks::<LANES>());
    let mut sum: ExactSum = last_xs.iter().zip(last_ys).map(|(&x, &y)| term(x, y)).collect();
    let (mut high, mut low) = ([0.0; LANES], [0.0; LANES]);
    for (xs, ys) in xs.chunks(BLOCK).zip(ys.chunks(BLOCK)) {
        let (before, mut lost) = ((high, low), [0.0; LANES]);
        for (x, y) in xs.iter().zip(ys) {
            for lane in 0..LANES {
                let (carry, rest);
                (high[lane], carry) = two_sum(high[lane], term(x[lane], y[lane]));
                (low[lane], rest) = two_sum(low[lane], carry);
                lost[lane] += rest.abs();
            }
        }
        // Two floats could not hold this block exactly, so it is summed again the slow way.
        if lost != [0.0; LANES] {
            (high, low) = before;
            xs.as_flattened().iter().zip(ys.as_flattened()).for_each(|(&x, &y)| sum.add(term(x, y)));
        }
    }
    high.into_iter().chain(low).for_each(|part| sum.add(part));
    sum
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::numeric::power_of_two;

    #[test]
    fn a_tiny_term_breaks_a_rounding_tie() {
        let half_ulp = power_of_two(-53);
        assert_eq!(fsum([1.0, half_ulp]), 1.0);
        assert_eq!(fsum([1.0, half_ulp, 1e-200]), 1.0_f64.next_up());
        assert_eq!(fsum([1e100, 1.0, 1e-100, -1e100, -1.0]), 1e-100);
    }

    #[test]
    fn overflow_is_not_finite() {
        assert!(!fsum([f64::MAX, f64::MAX, 1.0]).is_finite());
    }

    proptest! {
        #[test]
        fn matches_integer_arithmetic(terms in prop::collection::vec((any::<i32>(), 0..88u32), 0..200)) {
            let integers = terms.iter().map(|&(digits, shift)| i128::from(digits) << shift);
            let floats: Vec<f64> = integers.clone().map(|term| term as f64).collect();
            let expected = integers.sum::<i128>() as f64;
            prop_assert_eq!((fsum(floats.iter().copied()), fsum_of(&floats, |term| term)), (expected, expected));
        }
    }
}
