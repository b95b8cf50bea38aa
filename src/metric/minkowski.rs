//! The Minkowski distance for a general power. The kernel gives the Chebyshev distance, as a bound.

use std::sync::Arc;

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep, Refinement};
use crate::error::{Result, ensure};
use crate::simd::{QuadraticForm, Recipe, Term};

/// Covers the rounding of `pow`.
const POWER_ERROR: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub(super) struct Minkowski {
    pub p: f64,
}

impl Definition for Minkowski {
    fn properties(&self) -> Properties {
        Properties {
            name: "minkowski",
            term: Term::Largest,
            takes_categories: true,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: self.p >= 1.0,
            can_be_negative: false,
            is_minkowski: true,
            needs_every_column: false,
            constants_count: false,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form {
            axes: stored.axes.to_vec(),
            mapping: None,
            refinement: Some(Arc::new(*self)),
            last_step: LastStep::Identity,
        })
    }

    fn check(&self, _: usize) -> Result<()> {
        ensure!(self.p > 0.0 && self.p.is_finite(), "p must be positive, not {}", self.p);
        Ok(())
    }
}

impl Refinement for Minkowski {
    fn key(&self, recipe: &Recipe, a: &[f64], b: &[f64], limit: f64) -> f64 {
        distance(recipe, self.p, a, b, limit)
    }

    fn factor_and_margin(&self, recipe: &Recipe, _: &[f64]) -> (f64, f64) {
        // The largest difference alone makes the distance at least its own size times this root.
        let lightest = recipe.axes.iter().map(|axis| axis.weight).fold(1.0, f64::min);
        (if lightest < 1.0 { libm::pow(lightest, -1.0 / self.p) * (1.0 + POWER_ERROR) } else { 1.0 }, 0.0)
    }

    fn stretch(&self) -> Option<f64> {
        None
    }

    fn term(&self, recipe: &Recipe, position: usize, a: f64, b: f64) -> f64 {
        let (axis, apart) = (&recipe.axes[position], (a - b).abs());
        if axis.categorical { Term::Absolute.of(axis, apart) } else { axis.weight * libm::pow(apart, self.p) }
    }

    fn quadratic_form(&self) -> Option<QuadraticForm<'_>> {
        None
    }
}

/// Infinite where it overflows, or where the rows share no column. Beyond `limit`, a lower bound may stand in.
fn distance(recipe: &Recipe, p: f64, a: &[f64], b: &[f64], limit: f64) -> f64 {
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
