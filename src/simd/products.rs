//! Float32 products of rows. Their last bits depend on the level, so they may only steer a search.

use fearless_simd::{f32x16, prelude::*};

use super::level::{Backend, with_simd};

/// Rows are padded with zeros to a multiple of this.
pub const PRODUCT_LANES: usize = 16;
/// The rows of `a` that share one pass over `b`.
pub const PRODUCT_ROWS: usize = 4;

/// Writes the product of row `i` of `a` and row `j` of `b` to place `j` of row `i` of `out`.
pub fn row_products(backend: Backend, a: [&[f32]; PRODUCT_ROWS], b: &[f32], mut out: [&mut [f32]; PRODUCT_ROWS]) {
    let width = a[0].len();
    debug_assert!(width.is_multiple_of(PRODUCT_LANES) && b.len().is_multiple_of(width));
    let a = a.map(|row| &row.as_chunks::<PRODUCT_LANES>().0[..width / PRODUCT_LANES]);
    with_simd!(backend, simd => for (j, row) in b.chunks_exact(width).enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); PRODUCT_ROWS];
        for (at, cells) in row.as_chunks::<PRODUCT_LANES>().0.iter().enumerate() {
            let cells = f32x16::from_slice(simd, cells);
            for i in 0..PRODUCT_ROWS {
                sums[i] = cells.mul_add(f32x16::from_slice(simd, &a[i][at]), sums[i]);
            }
        }
        for i in 0..PRODUCT_ROWS {
            out[i][j] = sums[i].reduce_sum();
        }
    });
}
