//! The inverse and the Cholesky factor of a small square matrix, stored row by row.
//!
//! Every operation has a fixed order and none is fused, so every machine gets the same bits, which no BLAS promises.

use crate::error::{Error, Result};
use crate::runtime::{Context, memory};

/// A pivot that is a smaller share of its diagonal cell than this is rounding error.
const LEAST_PIVOT_SHARE: f64 = 1e-12;

/// The inverse of a finite, positive definite matrix, by Gauss-Jordan elimination without exchanges.
/// `singular` makes the error for the first row that follows from those before it.
pub fn invert(
    matrix: Vec<f64>,
    width: usize,
    singular: impl Fn(usize) -> Error,
    context: &Context,
) -> Result<Vec<f64>> {
    invert_rounded(matrix, &vec![0.0; width], singular, context)
}

/// As [`invert`], for the covariance of columns that have these rounding `errors`. A column also follows from those
/// before it if its residual's deviation is within its own error plus each of theirs times its coefficient.
pub fn invert_rounded(
    matrix: Vec<f64>,
    errors: &[f64],
    singular: impl Fn(usize) -> Error,
    context: &Context,
) -> Result<Vec<f64>> {
    let width = errors.len();
    debug_assert!(matrix.len() == width * width && matrix.iter().all(|cell| cell.is_finite()));
    let mut joined = memory::zeroed_grid::<f64>(width, 2 * width)?;
    for (i, row) in joined.chunks_exact_mut(2 * width).enumerate() {
        row[..width].copy_from_slice(&matrix[i * width..][..width]);
        row[width + i] = 1.0;
    }
    for i in 0..width {
        context.check()?;
        let pivot = joined[i * 2 * width + i];
        // Above the pivot are the coefficients of the columns before it.
        let inexact = (0..i).filter(|&j| errors[j] > 0.0);
        let error = errors[i] + inexact.map(|j| joined[j * 2 * width + i].abs() * errors[j]).sum::<f64>();
        let is_pivot = pivot > LEAST_PIVOT_SHARE * matrix[i * width + i] && pivot > error * error;
        if !is_pivot {
            return Err(singular(i));
        }
        let unit_row: Vec<f64> = joined[i * 2 * width..][..2 * width].iter().map(|cell| cell / pivot).collect();
        for (other, row) in joined.chunks_exact_mut(2 * width).enumerate() {
            let factor = row[i];
            row.iter_mut()
                .zip(&unit_row)
                .for_each(|(cell, unit)| *cell = if other == i { *unit } else { *cell - factor * unit });
        }
    }
    let mut inverse = matrix;
    inverse
        .chunks_exact_mut(width)
        .zip(joined.chunks_exact(2 * width))
        .for_each(|(to, row)| to.copy_from_slice(&row[width..]));
    Ok(inverse)
}

/// A lower triangle `L` with `L * Lᵀ` close to the symmetric part of the matrix, whose diagonal has the square `roots`.
///
/// The matrix is scaled to a unit diagonal, so that no step can overflow or underflow, and `lift` is added to that
/// diagonal. `indefinite` makes the error for the first row at which it is still not positive definite.
pub fn cholesky(
    matrix: &[f64],
    roots: &[f64],
    lift: f64,
    indefinite: impl Fn(usize) -> Error,
    context: &Context,
) -> Result<Vec<f64>> {
    let width = roots.len();
    debug_assert_eq!(matrix.len(), width * width);
    let scaled = |i: usize, j: usize| match matrix[i * width + j] {
        0.0 => 0.0,
        cell => cell / roots[i] / roots[j],
    };
    let mut factor = memory::zeroed_grid::<f64>(width, width)?;
    for i in 0..width {
        context.check()?;
        for j in 0..=i {
            let known: f64 = factor[i * width..][..j].iter().zip(&factor[j * width..]).map(|(a, b)| a * b).sum();
            let rest = (scaled(i, j) + scaled(j, i)) / 2.0 - known;
            factor[i * width + j] = if i == j { (rest + lift).sqrt() } else { rest / factor[j * width + j] };
        }
        let is_positive = factor[i * width + i] > 0.0;
        if !is_positive {
            return Err(indefinite(i));
        }
    }
    factor.iter_mut().enumerate().for_each(|(at, cell)| *cell *= roots[at / width]);
    Ok(factor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::invalid;

    fn at_row(row: usize) -> Error {
        invalid!("row {row}")
    }

    #[test]
    fn a_definite_matrix_has_an_inverse_and_a_factor() {
        let (matrix, context) = ([4.0, 2.0, 2.0, 2.0], Context::new(1, None));
        assert_eq!(invert(matrix.to_vec(), 2, at_row, &context), Ok(vec![0.5, -0.5, -0.5, 1.0]));
        let factor = cholesky(&matrix, &[2.0, 2.0_f64.sqrt()], 0.0, at_row, &context).unwrap();
        assert!(factor.iter().zip([2.0, 0.0, 1.0, 1.0]).all(|(found, expected)| (found - expected).abs() < 1e-15));
    }

    #[test]
    fn the_first_row_at_fault_is_named() {
        let context = Context::new(1, None);
        assert_eq!(invert(vec![1.0, 2.0, 2.0, 4.0], 2, at_row, &context), Err(at_row(1)));
        assert_eq!(cholesky(&[1.0, 2.0, 2.0, 1.0], &[1.0, 1.0], 0.0, at_row, &context), Err(at_row(1)));
    }
}
