//! The most central row of a class.
//!
//! A row's *energy* is its weighted sum of distances to the class. By the triangle inequality, two rows' energies differ
//! by at most the class's weight times their distance, so each row that is measured rules out those around it.
//! Rounded distances obey it only roughly: under a singular Mahalanobis matrix, a distance can be nothing but rounding.
//!
//! Rows that share no column are at infinity. Their weight is counted apart and comes first, since one row of gaps would
//! otherwise make every energy infinite.

use std::cmp::Ordering;
use std::sync::Mutex;

use crate::error::Result;
use crate::metric::{Metric, Space};
use crate::neighbors::{Queries, Targets};
use crate::numeric::fsum;
use crate::runtime::{Context, items_per_task, lock, memory};
use crate::simd::Backend;
use crate::table::{Grid, Groups, Matrix, Rows};
use crate::target::Examples;

/// Far more than the relative rounding in any distance or sum.
const SLACK: f64 = 1e-6;
/// A bound rests on two distances from the measured row, and on one from another row, whose error can be twice theirs.
const ERRORS_IN_A_BOUND: f64 = 4.0;
/// Below this, distances may have underflowed, and obey no inequality.
const TINY: f64 = 1e-140;
/// The rows that share one pass over the class.
const TOGETHER: usize = 4;

#[derive(Clone, Copy)]
struct Cost {
    /// The weight of the rows that share no column with this one.
    unshared: f64,
    /// From the other rows.
    energy: f64,
}

impl Cost {
    fn of(distances: &[f64], weights: &[f64]) -> Self {
        let rows =
            |is_shared| distances.iter().zip(weights).filter(move |(distance, _)| distance.is_finite() == is_shared);
        let energy = fsum(rows(true).map(|(distance, weight)| weight * distance));
        let unshared = fsum(rows(false).map(|(_, weight)| *weight));
        Self { unshared, energy: if energy.is_finite() { energy } else { f64::INFINITY } }
    }

    /// The energy from all rows.
    fn whole(self) -> f64 {
        if self.unshared > 0.0 { f64::INFINITY } else { self.energy }
    }

    fn compare(self, other: Self) -> Ordering {
        self.unshared.total_cmp(&other.unshared).then(self.energy.total_cmp(&other.energy))
    }
}

pub fn find(space: &Space, metric: &Metric, rows: &Matrix, examples: &Examples, context: &Context) -> Result<usize> {
    let count = rows.rows();
    let groups = Groups::of(rows, context)?;
    let targets = Targets::new(space.clone(), rows.copy(context)?, context)?;
    let weights = memory::collect((0..count).map(|row| examples.weight(row)))?;
    let total = fsum(weights.iter().copied());
    let may_skip = metric.obeys_triangle_inequality() && !space.has_stored_gaps();
    // Sorted rows would approach the centre too slowly to rule anything out.
    let mut candidates = memory::collect((0..groups.count()).map(|group| groups.rows(group)[0]))?;
    candidates.sort_unstable_by_key(|row| row.wrapping_mul(0x9E37_79B1));

    let best = Mutex::new((Cost { unshared: f64::INFINITY, energy: f64::INFINITY }, candidates[0] as usize));
    let shares = context.threads().min(candidates.len().div_ceil(items_per_task(count * rows.width)));
    // Each share of the candidates has bounds of its own, so the threads have only the best energy in common.
    context.for_each(0..shares, |share| {
        let mut bounds = memory::filled(f64::NEG_INFINITY, count)?;
        let mut all = memory::zeroed_grid::<f64>(TOGETHER, count)?;
        let mut waiting = candidates.iter().copied().skip(share).step_by(shares);
        loop {
            let least = lock(&best).0.whole();
            let batch: Vec<u32> =
                waiting.by_ref().filter(|&row| bounds[row as usize] <= least).take(TOGETHER).collect();
            if batch.is_empty() {
                return Ok(());
            }
            let all = &mut all[..batch.len() * count];
            let coordinates = targets.coordinates(&Queries::Stored(batch.clone()), 0..batch.len())?;
            targets.distances(0, &coordinates, all, context)?;
            let measured = coordinates.chunks_exact(space.width()).zip(all.chunks_exact(count));
            for (row, (point, distances)) in batch.into_iter().map(|row| row as usize).zip(measured) {
                let margin = TINY * (1.0 + total) + ERRORS_IN_A_BOUND * total * space.absolute_error(point);
                let rough = Backend::current().vectorize(
                    #[inline(always)]
                    || raise_bounds(distances, &weights, total, margin, if may_skip { &mut bounds } else { &mut [] }),
                );
                // Where distances of both signs cancel, the rough sum can be far out.
                if space.can_be_negative() || rough * (1.0 - SLACK) <= least + TINY {
                    let (cost, mut best) = (Cost::of(distances, &weights), lock(&best));
                    if cost.compare(best.0).then_with(|| rows.compare_rows(row, best.1)).then(row.cmp(&best.1)).is_lt()
                    {
                        *best = (cost, row);
                    }
                }
            }
        }
    })?;
    Ok(lock(&best).1)
}

/// Returns one row's energy, roughly, and raises the bounds of the others from it, less `margin`.
#[inline(always)]
fn raise_bounds(distances: &[f64], weights: &[f64], total: f64, margin: f64, bounds: &mut [f64]) -> f64 {
    const LANES: usize = 16;
    let mut sums = [0.0; LANES];
    let ((chunks, rest), (weight_chunks, rest_weights)) =
        (distances.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
    for (distances, weights) in chunks.iter().zip(weight_chunks) {
        (0..LANES).for_each(|lane| sums[lane] += distances[lane] * weights[lane]);
    }
    let energy = sums.iter().sum::<f64>()
        + rest.iter().zip(rest_weights).map(|(distance, weight)| distance * weight).sum::<f64>();
    if energy.is_finite() {
        for (bound, distance) in bounds.iter_mut().zip(distances) {
            let reach = total * distance;
            let least = (energy - reach).abs() - SLACK * (energy + reach) - margin;
            *bound = if least > *bound { least } else { *bound };
        }
    }
    energy
}
