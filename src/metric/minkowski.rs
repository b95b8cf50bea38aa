//! The Minkowski distance for a general power.

use crate::simd::{Recipe, Term};

/// Infinite where it overflows, or where the rows share no column. Beyond `limit`, a lower bound may stand in.
pub fn distance(recipe: &Recipe, p: f64, a: &[f64], b: &[f64], limit: f64) -> f64 {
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
    let terms = || {
        shared().map(|(axis, apart)| {
            (if axis.categorical { axis.weight * 2.0 } else { axis.weight }, Term::Largest.of(axis, apart) / peak)
        })
    };
    let root = |sum: f64| peak * libm::pow(sum * (recipe.total_weight / weight), 1.0 / p);
    let whole = p as u32;
    if whole <= 8 && f64::from(whole) == p {
        // Products are many times faster than `pow`, and within a few ulp of it.
        return root(
            terms().fold(0.0, |sum, (weight, base)| sum + weight * (1..whole).fold(base, |product, _| product * base)),
        );
    }
    if limit.is_finite() && (0.1..100.0).contains(&p) {
        // The system's float32 power is within 1e-4 for these bases and powers, and only ever rules a row out.
        let rough = |base: f64| f64::from((base as f32).powf(p as f32)) - 1e-30;
        let sum: f64 = terms().filter(|(_, base)| *base > 1e-30).map(|(weight, base)| weight * rough(base)).sum();
        let least = root(sum * (1.0 - 1e-4));
        if least > limit {
            return least;
        }
    }
    root(terms().fold(0.0, |sum, (weight, base)| sum + weight * libm::pow(base, p)))
}
