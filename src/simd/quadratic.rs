//! The exact quadratic form of the difference `d` of two rows: `sum(d[i] * sum(M[i][j] * d[j] for j) for i)`.
//!
//! Every sum runs from 0.0 in that order, with no fused multiply-add. Lanes hold different sums, never parts of one.

use fearless_simd::prelude::*;

use super::exact::{Lanes, PANEL};
use super::level::{Backend, with_simd};

/// The inner sums that advance together against a panel. With two vectors of rows, they leave every level some registers.
const INNER_SUMS: usize = 4;

/// A square matrix, as panels of its rows.
#[derive(Clone, Copy, Debug)]
pub struct QuadraticForm<'a> {
    pub width: usize,
    pub panels: &'a [Lanes],
}

impl QuadraticForm<'_> {
    pub fn cell(&self, row: usize, column: usize) -> f64 {
        self.panels[row / PANEL * self.width + column].0[row % PANEL]
    }

    /// The form of one pair. The lanes hold its inner sums.
    pub fn of_pair(&self, backend: Backend, a: &[f64], b: &[f64]) -> f64 {
        backend.vectorize(
            #[inline(always)]
            || {
                let mut total = 0.0;
                for (panel, first) in self.panels.chunks_exact(self.width).zip((0..).step_by(PANEL)) {
                    let mut inner = [0.0; PANEL];
                    for ((column, a), b) in panel.iter().zip(a).zip(b) {
                        let difference = a - b;
                        for lane in 0..PANEL {
                            inner[lane] += column.0[lane] * difference;
                        }
                    }
                    for ((a, b), inner) in a[first..].iter().zip(&b[first..]).zip(inner) {
                        total += (a - b) * inner;
                    }
                }
                total
            },
        )
    }

    /// The forms of `a` with each row of a panel. `differences` is scratch space, as long as the panel.
    #[inline(always)]
    pub fn of_panel(&self, backend: Backend, a: &[f64], rows: &[Lanes], differences: &mut [Lanes]) -> [f64; PANEL] {
        debug_assert!([a.len(), rows.len(), differences.len()] == [self.width; 3]);
        with_simd!(backend, simd => {
            for ((difference, column), a) in differences.iter_mut().zip(rows).zip(a) {
                for lane in 0..PANEL {
                    difference.0[lane] = a - column.0[lane];
                }
            }
            self.of_differences(simd, differences)
        })
    }

    #[inline(always)]
    fn of_differences<S: Simd>(&self, simd: S, differences: &[Lanes]) -> [f64; PANEL] {
        let (lanes, zero) = (S::f64s::LEN, S::f64s::splat(simd, 0.0));
        let mut forms = [0.0; PANEL];
        for first in (0..PANEL).step_by(2 * lanes) {
            let mut totals = [zero; 2];
            for (row, outer) in (0..).step_by(INNER_SUMS).zip(differences.chunks(INNER_SUMS)) {
                let mut inner = [[zero; 2]; INNER_SUMS];
                for (column, difference) in self.panels[row / PANEL * self.width..].iter().zip(differences) {
                    let cells = &column.0.as_chunks::<INNER_SUMS>().0[row % PANEL / INNER_SUMS];
                    let difference = load(simd, difference, first);
                    for at in 0..INNER_SUMS {
                        for half in 0..2 {
                            inner[at][half] += difference[half] * cells[at];
                        }
                    }
                }
                for (difference, inner) in outer.iter().zip(inner) {
                    let difference = load(simd, difference, first);
                    for half in 0..2 {
                        totals[half] += difference[half] * inner[half];
                    }
                }
            }
            for half in 0..2 {
                totals[half].store_slice(&mut forms[first + half * lanes..][..lanes]);
            }
        }
        forms
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, column: &Lanes, first: usize) -> [S::f64s; 2] {
    let (low, high) = column.0[first..][..2 * S::f64s::LEN].split_at(S::f64s::LEN);
    [S::f64s::from_slice(simd, low), S::f64s::from_slice(simd, high)]
}
