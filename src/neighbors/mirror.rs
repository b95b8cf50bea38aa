//! Completing a symmetric matrix from its upper part.

use crate::error::Result;
use crate::runtime::{Context, memory};

/// A square of this side reads and writes whole cache lines.
const SIDE: usize = 8;

/// The rows of a square matrix come in bands of `band_rows`, each of which is filled from the column of its first row
/// on. This fills the columns before.
pub fn mirror(matrix: &mut [f64], size: usize, band_rows: usize, context: &Context) -> Result<()> {
    debug_assert!(matrix.len() == size * size && band_rows.is_multiple_of(SIDE));
    let (mut empty, mut filled) = (memory::with_capacity(size)?, memory::with_capacity(size)?);
    for (row, cells) in matrix.chunks_exact_mut(size).enumerate() {
        let (before, after) = cells.split_at_mut(row / band_rows * band_rows);
        empty.push(before);
        filled.push(&*after);
    }
    // The longest bands come first, so that the threads end together.
    context.for_each(empty.chunks_mut(band_rows).enumerate().skip(1).rev(), |(band, rows)| {
        let first_row = band * band_rows;
        for (sources, column) in filled[..first_row].as_chunks::<SIDE>().0.iter().zip((0..).step_by(SIDE)) {
            // A filled part ends where its row does.
            let start = sources[0].len() - (size - first_row);
            let sources = sources.map(|source| &source[start..][..rows.len()]);
            for (at, row) in rows.iter_mut().enumerate() {
                row[column..column + SIDE].copy_from_slice(&sources.map(|source| source[at]));
            }
        }
        Ok(())
    })
}
