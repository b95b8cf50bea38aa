//! Rows at length 1, for the cosine distance.

use crate::numeric::unit_for;

/// A zero row becomes NaN. A row that is already infinite is left for the caller to refuse.
#[inline(always)]
pub fn normalise(row: &mut [f64], root_weights: &[f64]) {
    let Some(unit) = unit_of(row) else { return };
    row.iter_mut().zip(root_weights).for_each(|(value, root)| *value = *value * unit * root);
    let unit = unit_of(row).unwrap_or(1.0);
    let norm = row.iter().fold(0.0, |sum, value| sum + (value * unit) * (value * unit)).sqrt();
    row.iter_mut().for_each(|value| *value = *value * unit / norm);
}

#[inline(always)]
fn unit_of(row: &[f64]) -> Option<f64> {
    // Magnitudes order as their bits do, and an integer maximum vectorises.
    let peak = f64::from_bits(row.iter().fold(0, |peak, value| value.abs().to_bits().max(peak)));
    peak.is_finite().then(|| unit_for(peak))
}
