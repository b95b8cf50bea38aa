//! The sample covariance, from exact sums that merge.
//!
//! It takes two passes over the rows: [`column_sums`] give the [`means`], and [`product_sums`] about those give the
//! [`matrix`]. Each sum is rounded once, at the end, so rows that are summed in blocks and then put through [`merge`]
//! give the bits of one pass, however they are divided.

use super::exact_sum::{ExactSum, sum_of_pairs};
use crate::error::{ColumnName, Result, ensure_input};
use crate::runtime::{Context, items_per_task, memory};
use crate::simd::Backend;

/// Names a column by its position, for an error.
pub type Label<'a> = &'a dyn Fn(usize) -> ColumnName;

pub fn column_sums(columns: &[impl AsRef<[f64]>]) -> Vec<ExactSum> {
    columns.iter().map(|column| column.as_ref().iter().copied().collect()).collect()
}

/// The sums of the products of centred columns: one for each cell of the lower triangle, row by row.
pub fn product_sums(columns: &[impl AsRef<[f64]> + Sync], means: &[f64], context: &Context) -> Result<Vec<ExactSum>> {
    debug_assert_eq!(columns.len(), means.len());
    let rows = columns.first().map_or(0, |column| column.as_ref().len());
    let mut sums = memory::filled(ExactSum::default(), triangle_size(means.len()))?;
    let mut pairs = lower_triangle(means.len());
    let tasks = sums.chunks_mut(items_per_task(rows)).map(move |sums| {
        let own_pairs = pairs.clone();
        pairs.nth(sums.len() - 1);
        sums.iter_mut().zip(own_pairs)
    });
    context.for_each(tasks, |task| {
        for (sum, (i, j)) in task {
            let (xs, ys, x_mean, y_mean) = (columns[i].as_ref(), columns[j].as_ref(), means[i], means[j]);
            *sum = Backend::current().vectorize(
                #[inline(always)]
                || sum_of_pairs(xs, ys, |x, y| (x - x_mean) * (y - y_mean)),
            );
        }
        Ok(())
    })?;
    Ok(sums)
}

/// Adds the sums of another block of rows.
pub fn merge(sums: &mut [ExactSum], others: &[ExactSum]) {
    debug_assert_eq!(sums.len(), others.len());
    sums.iter_mut().zip(others).for_each(|(sum, other)| sum.merge(other));
}

/// Not finite where a sum overflowed.
pub fn means(column_sums: &[ExactSum], rows: usize) -> Vec<f64> {
    column_sums.iter().map(|sum| sum.total() / rows as f64).collect()
}

/// The covariance of two rows or more, row by row.
pub fn matrix(product_sums: &[ExactSum], width: usize, rows: usize) -> Result<Vec<f64>> {
    debug_assert!(rows > 1 && product_sums.len() == triangle_size(width));
    let mut matrix = memory::zeroed_grid(width, width)?;
    for (sum, (i, j)) in product_sums.iter().zip(lower_triangle(width)) {
        let cell = sum.total() / (rows - 1) as f64;
        (matrix[i * width + j], matrix[j * width + i]) = (cell, cell);
    }
    Ok(matrix)
}

/// Refuses the first column whose statistics overflowed. `statistics` holds `per_column` of them for each.
pub fn check_finite(statistics: &[f64], per_column: usize, label: Label) -> Result<()> {
    for (column, own) in statistics.chunks(per_column).enumerate() {
        let is_finite = own.iter().all(|value| value.is_finite());
        ensure_input!(is_finite, Overflow, label = label(column), "the covariance of {label} overflows");
    }
    Ok(())
}

/// How many product sums this many columns have.
pub fn triangle_size(width: usize) -> usize {
    width * (width + 1) / 2
}

fn lower_triangle(width: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..width).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn of_blocks(blocks: &[Vec<&[f64]>]) -> Vec<f64> {
        let (width, rows) = (blocks[0].len(), blocks.iter().map(|block| block[0].len()).sum());
        let mut sums = vec![ExactSum::default(); width];
        blocks.iter().for_each(|block| merge(&mut sums, &column_sums(block)));
        let (means, context) = (means(&sums, rows), Context::new(1, None));
        let mut sums = vec![ExactSum::default(); triangle_size(width)];
        blocks.iter().for_each(|block| merge(&mut sums, &product_sums(block, &means, &context).unwrap()));
        matrix(&sums, width, rows).unwrap()
    }

    #[test]
    fn long_columns_are_paired_rightly_across_tasks() {
        let rows = items_per_task(1) / 2 + 1;
        let column =
            |slope: f64| (0..rows).map(|row| slope * if row == 0 { 0.0 } else { [1.0, -1.0][row % 2] }).collect();
        let columns: [Vec<f64>; 3] = [1.0, 2.0, -3.0].map(column);
        let expected = [1.0, 2.0, -3.0, 2.0, 4.0, -6.0, -3.0, -6.0, 9.0];
        assert_eq!(of_blocks(&[columns.iter().map(Vec::as_slice).collect()]), expected);
    }

    proptest! {
        #[test]
        fn no_division_into_blocks_changes_a_bit(
            cells in prop::collection::vec((-1.0..1.0, -40..40), 3 * 20),
            cut in 0..=20usize,
        ) {
            let cells: Vec<f64> = cells.iter().map(|&(digits, exponent)| digits * f64::powi(10.0, exponent)).collect();
            let (first, second) = cells.chunks(20).map(|column| column.split_at(cut)).unzip();
            prop_assert_eq!(of_blocks(&[second, first]), of_blocks(&[cells.chunks(20).collect()]));
        }
    }
}
