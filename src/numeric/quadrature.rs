//! Gauss–Legendre quadrature on the unit interval. Its points are the roots of a Legendre polynomial, found by Newton's
//! method from the usual cosine estimate.

use std::f64::consts::PI;

/// The estimate is off by about a hundredth of the distance between two roots, and each step doubles the digits.
const NEWTON_STEPS: usize = 5;

/// The place and weight of one of `count` points, which together integrate polynomials below degree `2 * count`
/// exactly.
pub fn gauss_legendre(point: usize, count: usize) -> (f64, f64) {
    debug_assert!(point < count);
    let mut root = libm::cos(PI * (point as f64 + 0.75) / (count as f64 + 0.5));
    for _ in 0..NEWTON_STEPS {
        let (value, slope) = legendre(count, root);
        root -= value / slope;
    }
    let (_, slope) = legendre(count, root);
    ((1.0 - root) / 2.0, 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope))
}

/// The polynomial of this degree at `x`, and its derivative.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut lower, mut value) = (1.0, x);
    for n in (2..=degree).map(|n| n as f64) {
        (lower, value) = (value, ((2.0 * n - 1.0) * x * value - (n - 1.0) * lower) / n);
    }
    (value, degree as f64 * (lower - x * value) / ((1.0 - x) * (1.0 + x)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_power_that_it_promises_is_integrated() {
        for count in [1, 2, 3, 8, 21, 300] {
            let points: Vec<_> = (0..count).map(|point| gauss_legendre(point, count)).collect();
            for power in 0..2 * count as i32 {
                let integral: f64 = points.iter().map(|(place, weight)| weight * place.powi(power)).sum();
                assert!((integral * f64::from(power + 1) - 1.0).abs() < 1e-12, "{count} points, power {power}");
            }
        }
    }
}
