//! Finding a column that follows from others but for their rounding errors.

use super::covariance;
use super::linear_algebra::{invert, invert_rounded};
use super::rounding::{error_bound, error_share};
use super::statistics::mean_and_deviation;
use crate::error::{Error, Result, invalid};
use crate::runtime::Context;

/// A column's mean and standard deviation, and its rounding error in such deviations.
pub fn standard(column: &[f64]) -> (f64, f64, f64) {
    let (mean, deviation) = mean_and_deviation(column);
    (mean, deviation, error_share(column, mean / deviation))
}

/// `singular` makes the error for the first column that follows from those before it. An overflow is left to the caller.
pub fn check(mut columns: Vec<Vec<f64>>, singular: impl Fn(usize) -> Error, context: &Context) -> Result<()> {
    let mut errors = Vec::new();
    for column in &mut columns {
        context.check()?;
        let (mean, deviation, error) = standard(column);
        errors.push(error);
        column.iter_mut().for_each(|value| *value = (*value - mean) / deviation);
    }
    let Some(matrix) = scatter(&columns, columns[0].len(), context)? else { return Ok(()) };
    invert_rounded(matrix, &errors, singular, context).map(drop)
}

/// Whether a `sample` of the `rows` proves that no combination of columns with these extremes is only rounding.
///
/// More rows can only add to a combination's sum of squares, and `(Σ |b| e)²` is at most `width * Σ (b e)²`. So it is
/// enough that the sample's part of the covariance stays positive definite with `width * e²` off its diagonal.
pub fn is_clear(mut sample: Vec<Vec<f64>>, extremes: &[(f64, f64)], rows: usize, context: &Context) -> Result<bool> {
    for (column, (least, most)) in sample.iter_mut().zip(extremes) {
        column.iter_mut().for_each(|value| *value = (*value - least) / (most - least));
    }
    scatter(&sample, rows, context)?.map_or(Ok(false), |matrix| is_clear_covariance(matrix, extremes, context))
}

/// As [`is_clear`], from the finite covariance of the columns, each divided by its range.
pub fn is_clear_covariance(mut matrix: Vec<f64>, extremes: &[(f64, f64)], context: &Context) -> Result<bool> {
    let width = extremes.len();
    for (at, &(least, most)) in extremes.iter().enumerate() {
        let error = error_bound(least, most) / (most - least);
        matrix[at * width + at] -= width as f64 * error * error;
    }
    let indefinite = || invalid!("the matrix is not positive definite");
    match invert(matrix, width, |_| indefinite(), context) {
        Err(error) if error == indefinite() => Ok(false),
        other => other.map(|_| true),
    }
}

/// The sums of the centred columns' products, divided as for the covariance of `rows` rows. None unless all are finite.
fn scatter(columns: &[Vec<f64>], rows: usize, context: &Context) -> Result<Option<Vec<f64>>> {
    let means = covariance::means(&covariance::column_sums(columns), columns[0].len());
    let matrix = covariance::matrix(&covariance::product_sums(columns, &means, context)?, columns.len(), rows)?;
    Ok(matrix.iter().all(|cell| cell.is_finite()).then_some(matrix))
}
