//! The cosine distance: half the squared distance between rows at length 1. The coordinates of a zero row are NaN.

use std::sync::Arc;

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep, Mapping, PanelMapping};
use crate::error::Result;
use crate::numeric::unit_for;
use crate::simd::{Axis, Backend, Lanes, Term, normalise_panel};

pub(super) struct Cosine;

impl Definition for Cosine {
    fn properties(&self) -> Properties {
        Properties {
            name: "cosine",
            term: Term::Square,
            takes_categories: false,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: false,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: false,
            can_be_negative: false,
            is_minkowski: false,
            needs_every_column: false,
            // A constant is part of a row's angle.
            constants_count: true,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form {
            axes: vec![Axis::PLAIN; stored.axes.len()],
            mapping: Some(Arc::new(UnitLength::new(stored.axes))),
            refinement: None,
            last_step: LastStep::Half,
        })
    }
}

#[derive(Debug)]
pub(super) struct UnitLength {
    root_weights: Vec<f64>,
}

impl UnitLength {
    pub fn new(axes: &[Axis]) -> Self {
        Self { root_weights: axes.iter().map(|axis| axis.weight.sqrt()).collect() }
    }
}

impl Mapping for UnitLength {
    fn embedding_width(&self) -> usize {
        0
    }

    fn apply(&self, _: &mut [f64], prepared: &mut [f64]) {
        Backend::current().vectorize(
            #[inline(always)]
            || normalise(prepared, &self.root_weights),
        );
    }

    fn by_panel(&self) -> Option<&dyn PanelMapping> {
        Some(self)
    }
}

impl PanelMapping for UnitLength {
    fn apply_to_panel(&self, backend: Backend, panel: &mut [Lanes]) {
        normalise_panel(backend, panel, &self.root_weights, unit_for);
    }
}

/// A zero row becomes NaN. A row that is already infinite is left for the caller to refuse.
#[inline(always)]
pub(super) fn normalise(row: &mut [f64], root_weights: &[f64]) {
    let Some(unit) = unit_of(row) else { return };
    row.iter_mut().zip(root_weights).for_each(|(value, root)| *value = *value * unit * root);
    let unit = unit_of(row).unwrap_or(1.0);
    let norm = row.iter().fold(0.0, |sum, value| sum + (value * unit) * (value * unit)).sqrt();
    row.iter_mut().for_each(|value| *value = *value * unit / norm);
}

/// None for a row that is not finite.
#[inline(always)]
pub(super) fn unit_of(row: &[f64]) -> Option<f64> {
    // Magnitudes order as their bits do, and an integer maximum vectorises.
    let peak = f64::from_bits(row.iter().fold(0, |peak, value| value.abs().to_bits().max(peak)));
    peak.is_finite().then(|| unit_for(peak))
}
