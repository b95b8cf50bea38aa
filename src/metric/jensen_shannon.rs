//! The Jensen-Shannon distance between rows as shares of their sums. A row of zeros stays zeros.
//!
//! Coordinates are the shares' square roots, then the shares. The kernel's squared distance between the roots, which is
//! Hellinger's, bounds the key: each column adds to the key between ln 2 and 1 times what it adds to that.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::cosine::unit_of;
use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep, Mapping, PanelKeys, Refinement};
use super::limits::Limit;
use crate::error::Result;
use crate::numeric::power_of_two;
use crate::simd::{Axis, Backend, LEAST_SHARE, Lanes, PANEL, QuadraticForm, Recipe, Term, divergence, divergences};

/// Far more than the relative error of a term.
const TERM_ERROR: f64 = power_of_two(-36);
/// Rounding the roots moves their squared distance by at most 2⁻⁵⁰.
const ROOT_ERROR: f64 = power_of_two(-48);

pub(super) struct JensenShannon;

impl Definition for JensenShannon {
    fn properties(&self) -> Properties {
        Properties {
            name: "jensenshannon",
            term: Term::Square,
            takes_categories: false,
            takes_weights: false,
            scaling: Scaling::Refused { cells: "counts or shares" },
            can_ignore_gaps: false,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: true,
            can_be_negative: false,
            is_minkowski: false,
            needs_every_column: false,
            // A constant is part of a row's sum.
            constants_count: true,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        let shares = Arc::new(Shares { width: stored.axes.len() });
        Ok(Form {
            axes: vec![Axis::PLAIN; shares.width],
            mapping: Some(shares.clone()),
            refinement: Some(shares),
            last_step: LastStep::RootOfHalf,
        })
    }

    fn limit(&self, _: usize) -> Option<Limit> {
        let rule = "metric 'jensenshannon' takes counts or shares, which are not negative";
        Some(Limit { least: 0.0, most: f64::INFINITY, most_weight: f64::INFINITY, rule })
    }
}

#[derive(Debug)]
struct Shares {
    width: usize,
}

impl Shares {
    /// A computed key is within this factor of the true one.
    fn outward(&self) -> f64 {
        1.0 + TERM_ERROR + self.width as f64 * f64::EPSILON
    }
}

impl Mapping for Shares {
    fn embedding_width(&self) -> usize {
        self.width
    }

    fn apply(&self, roots: &mut [f64], prepared: &mut [f64]) {
        Backend::current().vectorize(
            #[inline(always)]
            || {
                let Some(unit) = unit_of(prepared) else { return };
                let sum = prepared.iter().fold(0.0, |sum, value| sum + value * unit);
                for (value, root) in prepared.iter_mut().zip(roots) {
                    // The NaN of a row of zeros fails this test too.
                    let share = *value * unit / sum;
                    *value = if share >= LEAST_SHARE { share } else { 0.0 };
                    *root = value.sqrt();
                }
            },
        );
    }
}

impl Refinement for Shares {
    fn key(&self, _: &Recipe, a: &[f64], b: &[f64], _: f64) -> f64 {
        divergence(Backend::current(), a, b)
    }

    fn factor_and_margin(&self, _: &Recipe, _: &[f64]) -> (f64, f64) {
        (self.outward() / LN_2, ROOT_ERROR)
    }

    fn stretch(&self) -> Option<f64> {
        Some(self.outward() * self.outward() / LN_2)
    }

    fn term(&self, _: &Recipe, _: usize, a: f64, b: f64) -> f64 {
        divergence(Backend::current(), &[a], &[b])
    }

    fn quadratic_form(&self) -> Option<QuadraticForm<'_>> {
        None
    }

    fn panel_keys(&self) -> Option<&dyn PanelKeys> {
        Some(self)
    }
}

impl PanelKeys for Shares {
    fn keys(&self, backend: Backend, a: &[f64], panel: &[Lanes], _: &mut [Lanes]) -> [f64; PANEL] {
        divergences(backend, a, panel)
    }
}
