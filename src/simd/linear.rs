//! Linear functions of a few rows at a time, each summed in column order with no fused multiply-add.

use fearless_simd::{f64x8, prelude::*};

use super::level::{Backend, with_simd};

/// The functions, and the rows, whose sums advance together.
pub const FUNCTIONS: usize = 8;
pub const LINEAR_ROWS: usize = 4;

/// Adds `slope * cell` for each column to `sums`, which has one entry for each strip of functions in each row.
/// `slopes` holds, for each strip, those of each column. The number of rows is a multiple of [`LINEAR_ROWS`].
pub fn add_linear_terms(
    backend: Backend,
    cells: &[f64],
    width: usize,
    slopes: &[[f64; FUNCTIONS]],
    sums: &mut [[f64; FUNCTIONS]],
) {
    debug_assert!(cells.len().is_multiple_of(LINEAR_ROWS * width) && slopes.len().is_multiple_of(width));
    with_simd!(backend, simd => add(simd, cells, width, slopes, sums));
}

#[inline(always)]
fn add<S: Simd>(simd: S, cells: &[f64], width: usize, slopes: &[[f64; FUNCTIONS]], sums: &mut [[f64; FUNCTIONS]]) {
    let strips = slopes.len() / width;
    for (rows, sums) in cells.chunks_exact(LINEAR_ROWS * width).zip(sums.chunks_exact_mut(LINEAR_ROWS * strips)) {
        for (strip, slopes) in slopes.chunks_exact(width).enumerate() {
            let mut totals = [f64x8::splat(simd, 0.0); LINEAR_ROWS];
            for row in 0..LINEAR_ROWS {
                totals[row] = f64x8::from_slice(simd, &sums[row * strips + strip]);
            }
            for (column, slopes) in slopes.iter().enumerate() {
                for row in 0..LINEAR_ROWS {
                    totals[row] += f64x8::from_slice(simd, slopes) * rows[row * width + column];
                }
            }
            for row in 0..LINEAR_ROWS {
                totals[row].store_slice(&mut sums[row * strips + strip]);
            }
        }
    }
}
