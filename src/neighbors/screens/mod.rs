//! Screens: cheap scans with proven bounds, which leave few points to be measured exactly.
//!
//! A query that floods one screen moves on to the next more precise one. `docs/architecture.md` derives the bounds.

mod bytes;
mod float;
mod ledger;
mod rounding;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(super) use bytes::ByteScreen;
pub(super) use float::FloatScreen;
pub(super) use ledger::Ledger;

use super::points::Points;
use crate::numeric::power_of_two;
use crate::simd::{Geometry, Term};

/// How many queries each screen has answered in this process. Tests use these to prove that they reach the screens.
pub static BY_BYTES: AtomicU64 = AtomicU64::new(0);
pub static BY_FLOATS: AtomicU64 = AtomicU64::new(0);

/// Benchmarks turn the screens off, to time the plain exact scan; tests force them on small tables.
pub static ENABLED: AtomicBool = AtomicBool::new(true);
pub static FORCED: AtomicBool = AtomicBool::new(false);

/// Whether a search is large enough, and selective enough, for any screen.
pub(super) fn may_pay(points: &Points, k: usize) -> bool {
    let outweighs_survivors = points.count() * (points.width() + 8) >= 4096 * (k.min(64) + 6) || FORCED.load(Relaxed);
    points.count() >= 256 && k <= points.count() / 16 && outweighs_survivors && ENABLED.load(Relaxed)
}

/// The geometry of the metric's sum of terms, and what each coordinate is multiplied by to make that sum a plain
/// distance: 0 for a category.
fn geometry(points: &Points) -> Option<(Geometry, Vec<f64>)> {
    let recipe = points.space.recipe();
    let geometry = match recipe.term {
        Term::Square => Geometry::Euclidean,
        Term::Absolute | Term::Ranged => Geometry::Manhattan,
        _ => return None,
    };
    let units =
        recipe.axes.iter().map(|axis| if axis.categorical { 0.0 } else { geometry.root(axis.weight) / axis.range });
    let bounded = !points.space.has_stored_gaps() && recipe.axes.iter().all(|axis| is_moderate(axis.weight));
    bounded.then(|| (geometry, units.collect()))
}

/// With such multipliers, no float64 step overflows in a distance that a screen has bounded.
fn is_moderate(multiplier: f64) -> bool {
    (power_of_two(-300)..power_of_two(300)).contains(&multiplier)
}

/// The power of two that brings a typical magnitude near 1.
fn unit_of(typical: f64) -> f64 {
    if typical.is_normal() { power_of_two(-libm::ilogb(typical).clamp(-200, 200)) } else { 1.0 }
}

/// The finite value that this share of them lie below, or 0 without any.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    let at = ((values.len() as f64 * share) as usize).min(values.len().saturating_sub(1));
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(at, f64::total_cmp).1 }
}

#[inline(always)]
fn lane_sum<T: Copy + std::ops::AddAssign>(mut lanes: [T; 16]) -> T {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            let other = lanes[lane + half];
            lanes[lane] += other;
        }
    }
    lanes[0]
}
