//! Bounds on Bray and Curtis's denominator, the *pool*, which make their distance a Manhattan distance to the engines.
//!
//! The pool of two rows is at least the sum of their totals, and at most that of their sizes. A *total* is a row's
//! weighted sum, and a *size* that of its magnitudes. Where neither row has a sign, the bounds meet.

use super::definition::Stored;
use super::proxy::Proxy;
use crate::error::Result;
use crate::simd::{Axis, Backend};
use crate::table::Rows;

/// Among the stored rows.
#[derive(Clone, Debug)]
pub struct Pools {
    weights: Vec<f64>,
    least_total: f64,
    greatest_size: f64,
    /// No total is farther below its size.
    shortfall: f64,
}

/// What a query adds to its pool with any stored row, moved outward by all the rounding of that pool.
#[derive(Clone, Copy, Debug)]
pub struct QueryPool {
    least: f64,
    greatest: f64,
}

impl Pools {
    pub(super) fn new(Stored { columns, axes, rows, context, .. }: &Stored) -> Result<Self> {
        let weights = axes.iter().map(|&Axis { weight, .. }| weight).collect();
        let mut pools = Self { weights, least_total: f64::INFINITY, greatest_size: 0.0, shortfall: 0.0 };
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
                    pools.shortfall = pools.shortfall.max(size - total);
                }
                Ok(pools)
            },
        )
    }

    /// Whether a query without signs has a pool above 0 with every stored row.
    pub(super) fn are_positive(&self) -> bool {
        self.least_total >= 0.0
    }

    #[inline(always)]
    pub fn size(&self, row: &[f64]) -> f64 {
        self.total_and_size(row).1
    }

    pub fn of_query(&self, query: &[f64]) -> QueryPool {
        let (total, size) = self.total_and_size(query);
        // For the rounding and the underflow of these sums, and of the kernel's.
        let terms = (self.weights.len() + 16) as f64;
        let error = terms * (2.0 * f64::EPSILON * (size + self.greatest_size) + f64::MIN_POSITIVE);
        QueryPool { least: total - error, greatest: size + error }
    }

    /// For a query and every stored row.
    pub(super) fn proxy(&self, query: QueryPool) -> Proxy {
        self.proxy_within(query.least + self.least_total, query.greatest + self.greatest_size)
    }

    /// For a query and one stored row. Its gate grows by the limit for each unit of that row's `size`.
    #[inline(always)]
    pub fn proxy_of_row(&self, query: QueryPool, size: f64) -> Proxy {
        self.proxy_within(query.least + (size - self.shortfall).max(self.least_total), query.greatest + size)
    }

    #[inline(always)]
    fn proxy_within(&self, least: f64, greatest: f64) -> Proxy {
        // What underflow can take from the quotient, and from each term of its numerator.
        let margin = (greatest + self.weights.len() as f64) * f64::MIN_POSITIVE;
        Proxy::new(self.weights.len(), (greatest, greatest / if least > 0.0 { least } else { 0.0 }), margin)
    }

    #[inline(always)]
    fn total_and_size(&self, row: &[f64]) -> (f64, f64) {
        const LANES: usize = 8;
        let (mut totals, mut sizes) = ([0.0; LANES], [0.0; LANES]);
        let ((values, rest), (weights, rest_weights)) = (row.as_chunks::<LANES>(), self.weights.as_chunks::<LANES>());
        for (values, weights) in values.iter().zip(weights) {
            for lane in 0..LANES {
                totals[lane] += weights[lane] * values[lane];
                sizes[lane] += weights[lane] * values[lane].abs();
            }
        }
        let sums = (totals.iter().sum(), sizes.iter().sum());
        let terms = rest.iter().zip(rest_weights).map(|(value, weight)| weight * value);
        terms.fold(sums, |(total, size), term| (total + term, size + term.abs()))
    }
}
