//! Turning rows of coordinates into the columns of a panel.

use fearless_simd::{f64x4, prelude::*};

use super::exact::Lanes;

/// The rows that fill one cache line of each column.
pub const TRANSPOSED_ROWS: usize = 8;

/// Writes [`TRANSPOSED_ROWS`] rows to a panel, from lane `first` on.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, cells: &[f64], first: usize, panel: &mut [Lanes]) {
    let width = panel.len();
    let (squares, rest) = panel.as_chunks_mut::<4>();
    for (at, columns) in squares.iter_mut().enumerate() {
        for row in [0, 4] {
            let mut rows = [f64x4::splat(simd, 0.0); 4];
            for i in 0..4 {
                rows[i] = f64x4::from_slice(simd, &cells[(row + i) * width + 4 * at..][..4]);
            }
            let (even, odd) = (rows[0].interleave(rows[2]), rows[1].interleave(rows[3]));
            let (left, right) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            // Indexed, since an array's iterator can stay on the stack, where reading it back stalls.
            let transposed = [left.0, left.1, right.0, right.1];
            for i in 0..4 {
                transposed[i].store_slice(&mut columns[i].0[first + row..][..4]);
            }
        }
    }
    for (at, column) in (width / 4 * 4..).zip(rest) {
        for row in 0..TRANSPOSED_ROWS {
            column.0[first + row] = cells[row * width + at];
        }
    }
}
