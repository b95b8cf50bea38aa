//! The directions in which a sample spreads most, by subspace iteration. They need not be accurate.

use super::word_rows::WordRows;
use crate::error::Result;
use crate::neighbors::engines::screening::{LANES, lane_sum};
use crate::runtime::{Context, Generator, items_per_task, memory};
use crate::simd::{Backend, PRODUCT_LANES, PRODUCT_ROWS, row_products};

/// From a random start, a fourth round adds less than 1 % to the variance that the axes of images hold.
const ROUNDS: usize = 3;

/// The vector kernel takes this many products in the time that `items_per_task` counts as one operation.
const PRODUCTS_PER_OPERATION: usize = 32;

/// `count` rows of `columns` cells, roughly from the widest spread down. They are orthonormal, or else zero.
pub fn principal_axes(sample: &WordRows, columns: usize, count: usize, context: &Context) -> Result<Vec<Vec<f32>>> {
    let (width, height) = (columns.next_multiple_of(PRODUCT_LANES), sample.count().next_multiple_of(PRODUCT_LANES));
    let mut means = vec![0.0; columns];
    for row in 0..sample.count() {
        means.iter_mut().zip(sample.row(row)).for_each(|(sum, &word)| *sum += f32::from(word));
    }
    means.iter_mut().for_each(|sum| *sum /= sample.count() as f32);
    let (mut by_row, mut by_column) = (memory::zeroed_grid(height, width)?, memory::zeroed_grid(columns, height)?);
    for (row, out) in by_row.chunks_exact_mut(width).take(sample.count()).enumerate() {
        for ((out, &word), mean) in out.iter_mut().zip(sample.row(row)).zip(&means) {
            *out = f32::from(word) - mean;
        }
    }
    for (strip, rows) in by_row.chunks_exact(PRODUCT_LANES * width).enumerate() {
        context.check()?;
        for (column, out) in by_column.chunks_exact_mut(height).enumerate() {
            let out = &mut out[strip * PRODUCT_LANES..];
            out.iter_mut().zip(rows.chunks_exact(width)).for_each(|(out, row)| *out = row[column]);
        }
    }

    let (mut generator, padded_count) = (Generator::new(0), count.next_multiple_of(PRODUCT_ROWS));
    let mut axes = memory::collect((0..padded_count * width).map(|_| generator.below(256) as f32 - 127.5))?;
    for _ in 0..ROUNDS {
        let scores = multiply((&axes, width), &by_row, context)?;
        axes = multiply((&scores, height), &by_column, context)?;
        orthonormalise(&mut axes, width, context)?;
    }
    // What is left of a direction that cancelled is mostly rounding, and not yet orthogonal.
    orthonormalise(&mut axes, width, context)?;
    Ok(axes.chunks_exact(width).take(count).map(|axis| axis[..columns].to_vec()).collect())
}

/// The product of each row of `a` with each row of `b`, in padded rows.
fn multiply((a, width): (&[f32], usize), b: &[f32], context: &Context) -> Result<Vec<f32>> {
    let out_width = (b.len() / width).next_multiple_of(PRODUCT_LANES);
    let mut out = memory::zeroed_grid(a.len() / width, out_width)?;
    let step = items_per_task(b.len() / PRODUCTS_PER_OPERATION).next_multiple_of(PRODUCT_ROWS);
    context.for_each(a.chunks(step * width).zip(out.chunks_mut(step * out_width)), |(a, out)| {
        for (a, out) in a.chunks_exact(PRODUCT_ROWS * width).zip(out.chunks_exact_mut(PRODUCT_ROWS * out_width)) {
            let mut out = out.chunks_exact_mut(out_width);
            let out = std::array::from_fn(|_| out.next().unwrap_or_default());
            row_products(Backend::current(), std::array::from_fn(|row| &a[row * width..][..width]), b, out);
        }
        Ok(())
    })?;
    Ok(out)
}

/// Modified Gram-Schmidt.
fn orthonormalise(axes: &mut [f32], width: usize, context: &Context) -> Result<()> {
    for at in 0..axes.len() / width {
        context.check()?;
        let (earlier, axis) = axes[..(at + 1) * width].split_at_mut(at * width);
        Backend::current().vectorize(
            #[inline(always)]
            || {
                for earlier in earlier.chunks_exact(width) {
                    let shared = product(earlier, axis) as f32;
                    axis.iter_mut().zip(earlier).for_each(|(cell, earlier)| *cell -= shared * earlier);
                }
                let length = product(axis, axis).sqrt();
                let factor = if length > 0.0 { 1.0 / length } else { 0.0 };
                axis.iter_mut().for_each(|cell| *cell = (f64::from(*cell) * factor) as f32);
            },
        );
    }
    Ok(())
}

#[inline(always)]
fn product(a: &[f32], b: &[f32]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += f64::from(a[lane]) * f64::from(b[lane]);
        }
    }
    lane_sum(sums)
}
