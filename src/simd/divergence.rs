//! The Jensen-Shannon divergence, doubled: the sum of `p ln(p / m) + q ln(q / m)`, where `m` is the mean of `p` and `q`.
//!
//! The logarithm is made of additions, products and one division, so every level gives the same bits.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;

use super::exact::{Lanes, PANEL};
use super::level::{Backend, with_simd};

/// 2⁻⁹⁰⁰. A share is 0 or at least this, which keeps every step clear of subnormal numbers.
pub const LEAST_SHARE: f64 = f64::from_bits((EXPONENT_BIAS - 900) << FRACTION_BITS);

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: u64 = 1023;
const EXPONENT_FIELD: u64 = 0x7FF << FRACTION_BITS;
/// The fraction bits of this float count in ones.
const WHOLE: f64 = (1u64 << FRACTION_BITS) as f64;

/// Of the series of `(2 atanh(z) - 2 z) / z³` in `z²`. For `z` within ±0.21, the rest is below 10⁻¹⁴ of a term.
const SERIES: [f64; 9] =
    [2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0, 2.0 / 17.0, 2.0 / 19.0];

/// The divergence of one row of shares from each row of a panel.
pub fn divergences(backend: Backend, shares: &[f64], panel: &[Lanes]) -> [f64; PANEL] {
    let mut totals = [0.0; PANEL];
    with_simd!(backend, simd => for (&share, column) in shares.iter().zip(panel) {
        let mut terms = [0.0; PANEL];
        if share == 0.0 {
            // The same bits, at a small part of the cost. Counts of words or of species are mostly zeros.
            terms.iter_mut().zip(&column.0).for_each(|(term, other)| *term = other * LN_2);
        } else {
            fill_terms(simd, &[share; PANEL], &column.0, &mut terms);
        }
        totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
    });
    totals
}

/// The same bits for one pair. The lanes hold columns here, so their terms are added one by one.
pub fn divergence(backend: Backend, a: &[f64], b: &[f64]) -> f64 {
    let padded = |shares: &[f64]| std::array::from_fn(|at| shares.get(at).copied().unwrap_or(0.0));
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<PANEL>(), b.as_chunks::<PANEL>());
    let rest = (!a_rest.is_empty()).then(|| (padded(a_rest), padded(b_rest)));
    let (mut total, mut terms) = (0.0, [0.0; PANEL]);
    with_simd!(backend, simd => for (a, b) in a.iter().zip(b).chain(rest.iter().map(|(a, b)| (a, b))) {
        fill_terms(simd, a, b, &mut terms);
        total = terms.iter().fold(total, |total, term| total + term);
    });
    total
}

#[inline(always)]
fn fill_terms<S: Simd>(simd: S, a: &[f64; PANEL], b: &[f64; PANEL], terms: &mut [f64; PANEL]) {
    let lanes = S::f64s::LEN;
    for first in (0..PANEL).step_by(lanes) {
        let p = S::f64s::from_slice(simd, &a[first..first + lanes]);
        let q = S::f64s::from_slice(simd, &b[first..first + lanes]);
        let (low, high) = (p.min(q), p.max(q));
        let (raised_low, raised_high) = (low.max(LEAST_SHARE), high.max(LEAST_SHARE));
        let mean = (raised_low + raised_high) * 0.5;
        // Between shares a few ulp apart, the mean's rounding would add its square over the mean, as much as the term.
        let rounding = ((raised_low - mean) + (raised_high - mean)) * 0.5;
        let term = excess::<S>(raised_low, mean, rounding) + excess::<S>(raised_high, mean, rounding);
        low.simd_eq(0.0).select(high * LN_2, term).store_slice(&mut terms[first..first + lanes]);
    }
}

/// `x ln(x / mean) - (x - mean)`. What is taken away adds up to 0 over two shares, and is just what would cancel
/// between them, so nearly equal rows keep their digits. `rounding` is the true mean less `mean`.
#[inline(always)]
fn excess<S: Simd>(x: S::f64s, mean: S::f64s, rounding: S::f64s) -> S::f64s {
    // Bits grow nearly as the binary logarithm does, so their difference gives a power of two within 1.5 of the ratio.
    let power = (bits_of::<S>(x) + 1.5_f64.to_bits() - bits_of::<S>(mean)) & EXPONENT_FIELD;
    let exponent = floats_of::<S>((power >> FRACTION_BITS) | WHOLE.to_bits()) - (WHOLE + EXPONENT_BIAS as f64);
    let near = mean * floats_of::<S>(power);
    // ln(x / near) is 2 atanh(z), and x times its first term is (x - near) (1 + z).
    let z = (x - near) / (x + near);
    let square = z * z;
    // Estrin's scheme: one chain of nine steps would leave the CPU waiting.
    let (c, fourth) = (SERIES, square * square);
    let low = (square * c[1] + c[0]) + (square * c[3] + c[2]) * fourth;
    let high = (square * c[5] + c[4]) + ((square * c[7] + c[6]) + fourth * c[8]) * fourth;
    let series = low + high * (fourth * fourth);
    (x * (exponent * LN_2 + z * square * series) + (x - near - rounding) * z) + (mean - near)
}

/// The vectors' own `to_bits` and `from_bits` are not always inlined, and a call would spill every register.
#[inline(always)]
fn bits_of<S: Simd>(floats: S::f64s) -> S::u64s {
    floats.bitcast()
}

#[inline(always)]
fn floats_of<S: Simd>(bits: S::u64s) -> S::f64s {
    bits.bitcast()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::level::Level;

    fn term(p: f64, q: f64) -> f64 {
        let (sum, lean) = (p + q, (p - q) / (p + q));
        match lean.abs() {
            _ if p == 0.0 || q == 0.0 => sum * LN_2,
            ..0.5 => sum * (lean * libm::atanh(lean) + libm::log1p(-lean * lean) / 2.0),
            _ => p * libm::log(2.0 * p / sum) + q * libm::log(2.0 * q / sum),
        }
    }

    proptest! {
        #[test]
        fn every_level_has_the_same_bits_and_keeps_the_digits(
            pairs in prop::collection::vec(
                (1e-9..1.0, prop_oneof![Just(0.0), 1e-3..4.0, 0.999_999..1.000_001, Just(1.0 + f64::EPSILON), Just(1e-200)], any::<bool>()),
                1..40,
            ),
        ) {
            let pair = |&(p, ratio, swaps): &(f64, f64, bool)| if swaps { (p * ratio, p) } else { (p, p * ratio) };
            let (a, b): (Vec<f64>, Vec<f64>) = pairs.iter().map(pair).unzip();
            let panel: Vec<Lanes> = b.iter().map(|&share| Lanes([share; PANEL])).collect();
            let found = divergence(Backend::at_most(Level::Portable), &a, &b);
            let expected: f64 = a.iter().zip(&b).map(|(&p, &q)| term(p, q)).sum();
            prop_assert!((found - expected).abs() <= 1e-13 * expected, "{found} is not {expected}");
            for backend in Level::available().map(Backend::at_most) {
                prop_assert_eq!(divergence(backend, &b, &a), found);
                prop_assert_eq!(divergences(backend, &a, &panel), [found; PANEL]);
            }
        }
    }
}
