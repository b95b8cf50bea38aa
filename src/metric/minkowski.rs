//! The Minkowski distance for a general power.

use crate::simd::{Recipe, Term};

/// Infinite where it overflows, or where the rows share no column.
pub fn distance(recipe: &Recipe, p: f64, a: &[f64], b: &[f64]) -> f64 {
    let shared =
        || recipe.axes.iter().zip(a.iter().zip(b).map(|(a, b)| (a - b).abs())).filter(|(_, apart)| !apart.is_nan());
    let (peak, weight) = shared().fold((0.0, 0.0), |(peak, weight), (axis, apart)| {
        (Term::Largest.of(axis, apart).max(peak), weight + axis.weight)
    });
    if weight == 0.0 || peak.is_infinite() {
        return f64::INFINITY;
    } else if peak == 0.0 {
        return 0.0;
    }
    let sum = shared().fold(0.0, |sum, (axis, apart)| {
        let weight = if axis.categorical { axis.weight * 2.0 } else { axis.weight };
        sum + weight * power(Term::Largest.of(axis, apart) / peak, p)
    });
    peak * libm::pow(sum * (recipe.total_weight / weight), 1.0 / p)
}

/// Small whole powers are products, which are many times faster than `pow` and within a few ulp of it.
#[inline]
fn power(base: f64, p: f64) -> f64 {
    let whole = p as u32;
    if whole <= 8 && f64::from(whole) == p {
        (1..whole).fold(base, |product, _| product * base)
    } else {
        libm::pow(base, p)
    }
}
