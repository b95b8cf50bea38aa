//! The covariance of a table that is held in blocks. Sums cross as lists of floats, so that they pickle.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::call::run;
use crate::error::{ColumnName, Result, ensure};
use crate::metric::singular_covariance;
use crate::numeric::linear_algebra::invert_rounded;
use crate::numeric::{ExactSum, collinearity, covariance};
use crate::runtime::{Context, memory};

/// For each sum, floats that add up to it exactly.
type Parts = Vec<Vec<f64>>;

/// `columns` holds one block, column by column.
#[pyfunction]
pub fn column_sums(py: Python, columns: PyReadonlyArray2<f64>) -> PyResult<Parts> {
    sum_block(py, &columns, |columns, _| Ok(covariance::column_sums(columns)))
}

#[pyfunction]
pub fn product_sums(py: Python, columns: PyReadonlyArray2<f64>, means: Vec<f64>) -> PyResult<Parts> {
    ensure!(means.len() == columns.shape()[0], "each column needs a mean");
    sum_block(py, &columns, |columns, context| covariance::product_sums(columns, &means, context))
}

/// From the [`column_sums`] of all blocks.
#[pyfunction]
pub fn merged_means(py: Python, blocks: Vec<Parts>, rows: usize, width: usize) -> PyResult<Vec<f64>> {
    let means = run(py, Some(1), |context| Ok(covariance::means(&merged(&blocks, width, context)?, rows)))?;
    covariance::check_finite(&means, 1, &ColumnName::Position)?;
    Ok(means)
}

/// From the [`product_sums`] of all blocks.
#[pyfunction]
pub fn merged_covariance(py: Python, blocks: Vec<Parts>, rows: usize, width: usize) -> PyResult<Bound<PyArray2<f64>>> {
    ensure!(rows > 1 && width > 0, "a covariance needs two rows and a column");
    let matrix = run(py, Some(1), |context| {
        covariance::matrix(&merged(&blocks, covariance::triangle_size(width), context)?, width, rows)
    })?;
    covariance::check_finite(&matrix, width, &ColumnName::Position)?;
    PyArray1::from_vec(py, matrix).reshape([width, width])
}

#[pyfunction]
pub fn is_constant(least: f64, most: f64) -> bool {
    crate::numeric::is_constant(least, most)
}

/// Whether the `covariance` of varying columns with these `extremes` proves that none is collinear but for rounding.
#[pyfunction]
pub fn is_clear_of_rounding(
    py: Python,
    covariance: PyReadonlyArray2<f64>,
    extremes: Vec<(f64, f64)>,
) -> PyResult<bool> {
    let (mut matrix, width) = (square(&covariance, extremes.len())?, extremes.len());
    let range = |at: usize| extremes[at].1 - extremes[at].0;
    matrix.iter_mut().enumerate().for_each(|(at, cell)| *cell = *cell / range(at / width) / range(at % width));
    let is_finite = matrix.iter().all(|cell| cell.is_finite());
    Ok(is_finite && run(py, Some(1), |context| collinearity::is_clear_covariance(matrix, &extremes, context))?)
}

/// A whole column's mean and standard deviation, and its rounding error in such deviations.
#[pyfunction]
pub fn column_standard(py: Python, column: PyReadonlyArray1<f64>) -> PyResult<(f64, f64, f64)> {
    let column = column.as_slice()?;
    run(py, Some(1), |_| Ok(collinearity::standard(column)))
}

/// Refuses a collinear column as Mahalanobis does, given the `covariance` and `errors` of the standardised columns.
#[pyfunction]
pub fn refuse_collinear(py: Python, covariance: PyReadonlyArray2<f64>, errors: Vec<f64>) -> PyResult<()> {
    let matrix = square(&covariance, errors.len())?;
    let singular_at = |at| singular_covariance(ColumnName::Position(at));
    run(py, Some(1), |context| invert_rounded(matrix, &errors, singular_at, context).map(drop))
}

fn square(matrix: &PyReadonlyArray2<f64>, width: usize) -> Result<Vec<f64>> {
    ensure!(width > 0 && matrix.shape() == [width, width], "the covariance must be {width} x {width}");
    memory::collect(matrix.as_array().iter().copied())
}

/// On one thread, since the caller runs blocks side by side.
fn sum_block(
    py: Python,
    columns: &PyReadonlyArray2<f64>,
    sum: impl FnOnce(&[&[f64]], &Context) -> Result<Vec<ExactSum>> + Send,
) -> PyResult<Parts> {
    ensure!(columns.is_c_contiguous() && !columns.is_empty(), "a block must have cells, column after column");
    let columns: Vec<&[f64]> = columns.as_slice()?.chunks(columns.shape()[1]).collect();
    run(py, Some(1), |context| memory::collect(sum(&columns, context)?.iter().map(|sum| sum.parts().collect())))
}

fn merged(blocks: &[Parts], count: usize, context: &Context) -> Result<Vec<ExactSum>> {
    let mut sums = memory::filled(ExactSum::default(), count)?;
    for block in blocks {
        context.check()?;
        ensure!(block.len() == count, "a block has {} sums, not {count}", block.len());
        let own = memory::collect(block.iter().map(|parts| parts.iter().copied().collect()))?;
        covariance::merge(&mut sums, &own);
    }
    Ok(sums)
}
