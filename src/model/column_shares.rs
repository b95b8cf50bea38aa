//! Which columns a distance comes from, for explanations.

use crate::metric::Space;

/// Each user column's share of the terms between two rows of coordinates. `special` gives the term of an axis that has its own.
pub fn column_shares(space: &Space, a: &[f64], b: &[f64], special: impl Fn(usize, usize) -> Option<f64>) -> Vec<f64> {
    let mut shares = vec![0.0; space.schema().width()];
    for (axis, (source, term)) in space.terms(a, b).enumerate() {
        shares[source] += special(axis, source).unwrap_or(term).max(0.0);
    }
    as_shares(shares)
}

pub fn as_shares(mut terms: Vec<f64>) -> Vec<f64> {
    let total: f64 = terms.iter().sum();
    terms.iter_mut().for_each(|term| *term = if total.is_normal() { *term / total } else { 0.0 });
    terms
}
