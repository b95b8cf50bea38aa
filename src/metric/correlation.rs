//! The correlation distance: the cosine distance between rows less their means. A constant row is a zero row there.

use std::sync::Arc;

use super::cosine::{Cosine, UnitLength, unit_of};
use super::definition::{Definition, Properties, Stored};
use super::form::{Form, Mapping, PanelMapping};
use crate::error::Result;
use crate::numeric::unit_for;
use crate::simd::{Backend, Lanes, centre_panel};

pub(super) struct Correlation;

impl Definition for Correlation {
    fn properties(&self) -> Properties {
        Properties { name: "correlation", ..Cosine.properties() }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        let total = stored.axes.iter().fold(0.0, |total, axis| total + axis.weight);
        let shares = stored.axes.iter().map(|axis| axis.weight / total).collect();
        let mapping = Centred { shares, unit_length: UnitLength::new(stored.axes) };
        Ok(Form { mapping: Some(Arc::new(mapping)), ..Cosine.form(stored)? })
    }
}

#[derive(Debug)]
struct Centred {
    /// Each column's part of the weight.
    shares: Vec<f64>,
    unit_length: UnitLength,
}

impl Mapping for Centred {
    fn embedding_width(&self) -> usize {
        0
    }

    fn apply(&self, embedding: &mut [f64], prepared: &mut [f64]) {
        Backend::current().vectorize(
            #[inline(always)]
            || centre(prepared, &self.shares),
        );
        self.unit_length.apply(embedding, prepared);
    }

    fn by_panel(&self) -> Option<&dyn PanelMapping> {
        Some(self)
    }
}

impl PanelMapping for Centred {
    fn apply_to_panel(&self, backend: Backend, panel: &mut [Lanes]) {
        centre_panel(backend, panel, &self.shares, unit_for);
        self.unit_length.apply_to_panel(backend, panel);
    }
}

/// The first value is taken away first, so that a constant row becomes zeros however its mean would round.
#[inline(always)]
fn centre(row: &mut [f64], shares: &[f64]) {
    let Some(unit) = unit_of(row) else { return };
    let first = row[0] * unit;
    row.iter_mut().for_each(|value| *value = *value * unit - first);
    let mean = row.iter().zip(shares).fold(0.0, |sum, (value, share)| sum + share * value);
    row.iter_mut().for_each(|value| *value -= mean);
}
