//! Bounds on Bray and Curtis's denominator, the *pool*, which make their distance a Manhattan distance to the engines.
//!
//! The pool of two rows is at least the sum of their totals, and at most that of their sizes. A *total* is a row's
//! weighted sum, and a *size* that of its magnitudes. Where all rows have the same total and no sign, the bounds meet.

use super::definition::Stored;
use crate::error::Result;
use crate::simd::{Axis, Backend};
use crate::table::Rows;

/// Among the stored rows.
#[derive(Clone, Debug)]
pub(super) struct Pools {
    weights: Vec<f64>,
    least_total: f64,
    greatest_size: f64,
}

impl Pools {
    pub fn new(Stored { columns, axes, rows, context, .. }: &Stored) -> Result<Self> {
        let weights = axes.iter().map(|&Axis { weight, .. }| weight).collect();
        let mut pools = Self { weights, least_total: f64::INFINITY, greatest_size: 0.0 };
        let mut values = vec![0.0; axes.len()];
        Backend::current().vectorize(
            #[inline(always)]
            || {
                for row in 0..rows.rows() {
                    context.check_now_and_then(row)?;
                    columns.apply(|column, out| rows.widen(row, column, out), &mut values);
                    let (total, size) = pools.total_and_size(&values);
                    pools.least_total = pools.least_total.min(total);
                    pools.greatest_size = pools.greatest_size.max(size);
                }
                Ok(pools)
            },
        )
    }

    /// Whether a query without signs has a pool above 0 with every stored row.
    pub fn are_positive(&self) -> bool {
        self.least_total >= 0.0
    }

    /// At least the query's pool with any stored row, and how many times less a pool can be.
    pub fn greatest_and_stretch(&self, query: &[f64]) -> (f64, f64) {
        let (total, size) = self.total_and_size(query);
        let greatest = size + self.greatest_size;
        // For the rounding and the underflow of these sums, and of the kernel's.
        let error = (self.weights.len() + 8) as f64 * (2.0 * f64::EPSILON * greatest + f64::MIN_POSITIVE);
        (greatest + error, (greatest + error) / (total + self.least_total - error).max(0.0))
    }

    #[inline(always)]
    fn total_and_size(&self, row: &[f64]) -> (f64, f64) {
        const LANES: usize = 8;
        let (mut totals, mut sizes) = ([0.0; LANES], [0.0; LANES]);
        let mut add = |values: &[f64], weights: &[f64]| {
            for (lane, (value, weight)) in values.iter().zip(weights).enumerate() {
                totals[lane] += weight * value;
                sizes[lane] += weight * value.abs();
            }
        };
        let ((values, rest), (weights, rest_weights)) = (row.as_chunks::<LANES>(), self.weights.as_chunks::<LANES>());
        values.iter().zip(weights).for_each(|(values, weights)| add(values, weights));
        add(rest, rest_weights);
        (totals.iter().sum(), sizes.iter().sum())
    }
}
