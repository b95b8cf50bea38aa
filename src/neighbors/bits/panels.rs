//! The bits of the points, column by column, in the order of how many ones they have.

use crate::error::Result;
use crate::runtime::{Aligned, Context, items_per_task, memory, ranges};
use crate::simd::{Backend, BitColumn, SLICE_ROWS, SLICE_WORDS, WORD_BITS, count_ones, prefetch_row, transpose_bits};
use crate::table::BitRows;

/// A *slot* is a point's place in that order. Neighbouring slots have about as many ones, so one bound on their counts
/// serves them all, whatever the metric.
pub struct BitPanels {
    /// For each [`SLICE_ROWS`] slots, their columns and then one of zeros.
    columns: Aligned<BitColumn>,
    width: usize,
    /// The point in each slot.
    pub points: Vec<u32>,
    /// The ones of each slot. They ascend.
    pub ones: Vec<u32>,
}

impl BitPanels {
    pub fn new(bits: &BitRows, context: &Context) -> Result<Self> {
        let (backend, width) = (Backend::current(), bits.width());
        let ones = ones_of_rows(bits, context)?;
        let points = ascending(&ones, width, context)?;
        let mut columns = Aligned::<BitColumn>::zeroed(points.len().div_ceil(SLICE_ROWS).saturating_mul(width + 1))?;
        let step = items_per_task(SLICE_ROWS * bits.row_words());
        let tasks = points.chunks(step * SLICE_ROWS).zip(columns.chunks_mut(step * (width + 1)));
        context.for_each(tasks, |(points, panels)| {
            for (points, panel) in points.chunks(SLICE_ROWS).zip(panels.chunks_exact_mut(width + 1)) {
                let rows: Vec<&[u64]> = points.iter().map(|&point| bits.row(point as usize)).collect();
                rows.iter().for_each(|row| prefetch_row(row));
                for (word, columns) in panel[..width].chunks_mut(WORD_BITS).enumerate() {
                    let mut squares = [[0; SLICE_WORDS]; WORD_BITS];
                    for (lane, rows) in rows.chunks(WORD_BITS).enumerate() {
                        squares.iter_mut().zip(rows).for_each(|(slice, row)| slice[lane] = row[word]);
                    }
                    transpose_bits(backend, &mut squares);
                    columns.iter_mut().zip(squares).for_each(|(column, slice)| column.0 = slice);
                }
            }
            Ok(())
        })?;
        Ok(Self { columns, width, ones: memory::gather(&ones, &points)?, points })
    }

    /// The panel that holds a slot.
    pub fn panel(&self, slot: usize) -> &[BitColumn] {
        &self.columns[slot / SLICE_ROWS * (self.width + 1)..][..=self.width]
    }

    /// The column that adds nothing to any count.
    pub fn column_of_zeros(&self) -> u32 {
        self.width as u32
    }
}

pub(super) fn ones_of_rows(bits: &BitRows, context: &Context) -> Result<Vec<u32>> {
    let (mut ones, step) = (memory::zeroed(bits.rows())?, items_per_task(bits.row_words()));
    context.for_each(ranges(bits.rows(), step).zip(ones.chunks_mut(step)), |(rows, out)| {
        Backend::current().vectorize(
            #[inline(always)]
            || {
                for (row, out) in rows.zip(out) {
                    *out = count_ones(bits.row(row).iter().copied());
                }
            },
        );
        Ok(())
    })?;
    Ok(ones)
}

/// The positions of `counts`, from the least count on. None is above `most`.
fn ascending(counts: &[u32], most: usize, context: &Context) -> Result<Vec<u32>> {
    let mut next = memory::zeroed::<u32>(most + 2)?;
    counts.iter().for_each(|&count| next[count as usize + 1] += 1);
    (1..next.len()).for_each(|count| next[count] += next[count - 1]);
    let mut order = memory::zeroed(counts.len())?;
    for (position, &count) in counts.iter().enumerate() {
        context.check_now_and_then(position)?;
        order[next[count as usize] as usize] = position as u32;
        next[count as usize] += 1;
    }
    Ok(order)
}
