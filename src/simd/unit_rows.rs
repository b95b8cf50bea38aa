//! Centring a panel's rows, and bringing them to length 1. Each lane takes the steps of a single finite row.

use fearless_simd::prelude::*;

use super::exact::{Lanes, PANEL};
use super::level::{Backend, with_simd};

/// Gives the power of two that a row is first multiplied by, from its largest magnitude.
pub trait UnitFor: Fn(f64) -> f64 + Copy {}

impl<F: Fn(f64) -> f64 + Copy> UnitFor for F {}

/// Takes each row's first value away, and then its mean under the columns' `shares`.
pub fn centre_panel(backend: Backend, panel: &mut [Lanes], shares: &[f64], unit_for: impl UnitFor) {
    with_simd!(backend, simd => for first in first_lanes(simd) {
        let unit = units(simd, panel, first, unit_for);
        let (origin, mut mean) = (load(simd, &panel[0], first) * unit, splat(simd, 0.0));
        for (column, &share) in panel.iter().zip(shares) {
            mean += (load(simd, column, first) * unit - origin) * share;
        }
        for column in &mut *panel {
            store(simd, load(simd, column, first) * unit - origin - mean, column, first);
        }
    })
}

pub fn normalise_panel(backend: Backend, panel: &mut [Lanes], root_weights: &[f64], unit_for: impl UnitFor) {
    with_simd!(backend, simd => for first in first_lanes(simd) {
        let unit = units(simd, panel, first, unit_for);
        for (column, &root) in panel.iter_mut().zip(root_weights) {
            store(simd, load(simd, column, first) * unit * root, column, first);
        }
        let (unit, mut sum) = (units(simd, panel, first, unit_for), splat(simd, 0.0));
        for column in &*panel {
            let value = load(simd, column, first) * unit;
            sum += value * value;
        }
        let norm = sum.sqrt();
        for column in &mut *panel {
            store(simd, load(simd, column, first) * unit / norm, column, first);
        }
    })
}

#[inline(always)]
fn units<S: Simd>(simd: S, panel: &[Lanes], first: usize, unit_for: impl UnitFor) -> S::f64s {
    let (mut peak, mut units) = (splat(simd, 0.0), Lanes([0.0; PANEL]));
    for column in panel {
        peak = peak.max(load(simd, column, first).abs());
    }
    store(simd, peak, &mut units, 0);
    units.0[..S::f64s::LEN].iter_mut().for_each(|peak| *peak = unit_for(*peak));
    load(simd, &units, 0)
}

#[inline(always)]
fn first_lanes<S: Simd>(_: S) -> impl Iterator<Item = usize> {
    (0..PANEL).step_by(S::f64s::LEN)
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f64) -> S::f64s {
    S::f64s::splat(simd, value)
}

#[inline(always)]
fn load<S: Simd>(simd: S, column: &Lanes, first: usize) -> S::f64s {
    S::f64s::from_slice(simd, &column.0[first..first + S::f64s::LEN])
}

#[inline(always)]
fn store<S: Simd>(_: S, values: S::f64s, column: &mut Lanes, first: usize) {
    values.store_slice(&mut column.0[first..first + S::f64s::LEN]);
}
