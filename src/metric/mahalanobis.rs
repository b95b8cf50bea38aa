//! The Mahalanobis form, and the whitened coordinates that bound it.

use super::Covariance;
use crate::error::{ColumnName, Result, ensure, ensure_input};
use crate::numeric::{ExactSum, fsum, power_of_two};
use crate::runtime::{Context, items_per_task, memory};

#[derive(Clone, Debug)]
pub(super) struct Mahalanobis {
    width: usize,
    /// `VI`, column by column.
    inverse: Vec<f64>,
    /// A lower triangle `L`, row by row, with `L * Lᵀ` close to the symmetric part of `VI`.
    factor: Vec<f64>,
    centre: Vec<f64>,
    /// Square roots of the diagonal of `VI`.
    roots: Vec<f64>,
    /// The greatest reach of a stored row.
    stored_reach: f64,
    /// The error of the whitened form is at most this times the square of the two rows' reach.
    tolerance: f64,
}

impl Mahalanobis {
    /// `columns` holds the stored rows, scaled, column by column.
    pub fn fit(
        covariance: &Covariance,
        columns: &[Vec<f64>],
        label: &dyn Fn(usize) -> ColumnName,
        context: &Context,
    ) -> Result<Self> {
        let width = columns.len();
        let rows = columns[0].len();
        let centre: Vec<f64> = columns.iter().map(|column| fsum(column.iter().copied()) / rows as f64).collect();
        let flat = |matrix: &[Vec<f64>]| {
            let square = matrix.len() == width && matrix.iter().all(|row| row.len() == width);
            ensure!(square, "metric 'mahalanobis' needs a {width} x {width} matrix for {width} columns");
            memory::collect(matrix.concat())
        };
        let inverse = match covariance {
            Covariance::Inverse(matrix) => flat(matrix)?,
            Covariance::Given(matrix) => invert(flat(matrix)?, width, label, context)?,
            Covariance::OfStoredRows => {
                ensure_input!(rows > 1, Shape, "metric 'mahalanobis' needs a covariance, which 1 sample does not give");
                invert(sample_covariance(columns, &centre, context)?, width, label, context)?
            }
        };
        for (at, cell) in inverse.iter().enumerate() {
            ensure_input!(
                cell.is_finite(),
                Overflow,
                label = label(at / width),
                "the inverse covariance of {label} overflows"
            );
        }

        let roots: Vec<f64> = (0..width).map(|i| inverse[i * width + i].sqrt()).collect();
        // Raising the diagonal by more than Cholesky's own error lets a semi-definite matrix through.
        let lift = ((width + 4) * (width + 4)) as f64 * power_of_two(-50);
        let factor = cholesky(&inverse, &roots, lift, label, context)?;
        let relative = |at: usize| inverse[at].abs() / (roots[at / width] * roots[at % width]);
        let skew = (0..inverse.len()).map(relative).fold(1.0, f64::max);
        let mut reaches = memory::zeroed::<f64>(rows)?;
        for ((column, centre), root) in columns.iter().zip(&centre).zip(&roots) {
            reaches.iter_mut().zip(column).for_each(|(reach, value)| *reach += root * (value - centre).abs());
        }
        let stored_reach =
            reaches.into_iter().fold(0.0, |most, reach| if reach <= most { most } else { reach.min(f64::INFINITY) });
        let transposed = memory::collect((0..inverse.len()).map(|at| inverse[at % width * width + at / width]))?;
        Ok(Self { width, inverse: transposed, factor, centre, roots, stored_reach, tolerance: 4.0 * lift * skew })
    }

    pub fn inverse(&self) -> Vec<Vec<f64>> {
        (0..self.width).map(|row| self.inverse[row..].iter().step_by(self.width).copied().collect()).collect()
    }

    #[inline(always)]
    pub fn whiten(&self, row: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        for (i, factors) in self.factor.chunks_exact(self.width).enumerate() {
            let centred = row[i] - self.centre[i];
            for (out, factor) in out.iter_mut().zip(&factors[..=i]) {
                *out += factor * centred;
            }
        }
    }

    /// How far the squared distance between whitened rows can be from the form, for this query and any stored row.
    pub fn margin(&self, query: &[f64]) -> f64 {
        let terms = query.iter().zip(&self.centre).zip(&self.roots);
        let reach = self.stored_reach + terms.map(|((value, centre), root)| root * (value - centre).abs()).sum::<f64>();
        self.tolerance * reach * reach
    }

    /// The squared distance; infinite where it overflows.
    pub fn form(&self, a: &[f64], b: &[f64]) -> f64 {
        // Eight of the inner sums advance together, each still in column order.
        const STRIP: usize = 8;
        let mut total = 0.0;
        for first in (0..self.width).step_by(STRIP) {
            let last = self.width.min(first + STRIP);
            let mut inner = [0.0; STRIP];
            for ((column, a), b) in self.inverse.chunks_exact(self.width).zip(a).zip(b) {
                inner.iter_mut().zip(&column[first..last]).for_each(|(sum, cell)| *sum += cell * (a - b));
            }
            (first..last).for_each(|i| total += (a[i] - b[i]) * inner[i - first]);
        }
        if total.is_finite() { total.max(0.0) } else { f64::INFINITY }
    }
}

fn sample_covariance(columns: &[Vec<f64>], means: &[f64], context: &Context) -> Result<Vec<f64>> {
    let (width, rows) = (columns.len(), columns[0].len());
    let mut matrix = memory::zeroed_grid::<f64>(width, width)?;
    let step = items_per_task(rows * width);
    context.for_each(matrix.chunks_mut(step * width).enumerate(), |(task, cells)| {
        for (at, cell) in (task * step * width..).zip(cells).filter(|(at, _)| at % width <= at / width) {
            let (i, j) = (at / width, at % width);
            context.check()?;
            let products = columns[i].iter().zip(&columns[j]).map(|(x, y)| (x - means[i]) * (y - means[j]));
            *cell = products.collect::<ExactSum>().total() / (rows - 1) as f64;
        }
        Ok(())
    })?;
    for (i, j) in (0..width).flat_map(|i| (0..i).map(move |j| (i, j))) {
        matrix[j * width + i] = matrix[i * width + j];
    }
    Ok(matrix)
}

/// Gauss-Jordan elimination in a fixed order, so that every machine gets the same bits.
fn invert(matrix: Vec<f64>, width: usize, label: &dyn Fn(usize) -> ColumnName, context: &Context) -> Result<Vec<f64>> {
    let mut joined = memory::zeroed_grid::<f64>(width, 2 * width)?;
    for (i, row) in joined.chunks_exact_mut(2 * width).enumerate() {
        row[..width].copy_from_slice(&matrix[i * width..][..width]);
        ensure_input!(
            row.iter().all(|cell| cell.is_finite()),
            Overflow,
            label = label(i),
            "the covariance of {label} overflows"
        );
        row[width + i] = 1.0;
    }
    for i in 0..width {
        context.check()?;
        let pivot = joined[i * 2 * width + i];
        ensure_input!(
            pivot > 1e-12 * matrix[i * width + i] && pivot > 0.0,
            Column,
            label = label(i),
            "the covariance is singular: {label} is constant, or follows from the columns before it. Drop it, or give VI in \
             metric_params"
        );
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

/// Factors the matrix scaled to a unit diagonal, so that no step can overflow or underflow, and scales the result back.
fn cholesky(
    matrix: &[f64],
    roots: &[f64],
    lift: f64,
    label: &dyn Fn(usize) -> ColumnName,
    context: &Context,
) -> Result<Vec<f64>> {
    let width = roots.len();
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
        ensure!(factor[i * width + i] > 0.0, "the inverse covariance is not positive semi-definite at {}", label(i));
    }
    factor.iter_mut().enumerate().for_each(|(at, cell)| *cell *= roots[at / width]);
    Ok(factor)
}
