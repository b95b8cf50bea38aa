//! Rows of zeros and ones, at a bit a cell.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::Float;
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, SLICE_ROWS, SLICE_WORDS, Slice, WORD_BITS, pack_bytes, transpose_bits};

/// Packing takes this many bytes in the time that `items_per_task` counts as one operation.
const BYTES_PER_OPERATION: usize = 8;

/// Cells are unpacked this many at a time, from a table that takes 512 bytes.
const NIBBLE: usize = 4;

const NIBBLE_CELLS: [[f64; NIBBLE]; 1 << NIBBLE] = {
    let (mut cells, mut at) = ([[0.0; NIBBLE]; 1 << NIBBLE], 0);
    while at < NIBBLE << NIBBLE {
        cells[at / NIBBLE][at % NIBBLE] = ((at / NIBBLE) >> (at % NIBBLE) & 1) as f64;
        at += 1;
    }
    cells
};

/// At least one column. Each row takes whole words, and its spare bits are zeros.
#[derive(Debug)]
pub struct BitRows {
    words: Vec<u64>,
    width: usize,
    extremes: OnceLock<[Vec<u64>; 2]>,
}

#[inline(always)]
fn bit(words: &[u64], at: usize) -> bool {
    words[at / WORD_BITS] >> (at % WORD_BITS) & 1 == 1
}

impl BitRows {
    pub(super) fn new(words: Vec<u64>, width: usize) -> Self {
        debug_assert!(width > 0 && words.len().is_multiple_of(width.div_ceil(WORD_BITS)));
        Self { words, width, extremes: OnceLock::new() }
    }

    /// `fill` writes the words of `step` rows at a time.
    fn filled(
        (rows, width): (usize, usize),
        step: usize,
        context: &Context,
        fill: impl Fn(Range<usize>, &mut [u64]) + Sync,
    ) -> Result<Self> {
        let row_words = width.div_ceil(WORD_BITS);
        let mut words = memory::zeroed_grid(rows, row_words)?;
        context.for_each(ranges(rows, step).zip(words.chunks_mut(step * row_words)), |(rows, out)| {
            fill(rows, out);
            Ok(())
        })?;
        Ok(Self::new(words, width))
    }

    /// From a contiguous array in row order or else in column order. A byte that is not zero is a one.
    pub fn of_bytes(
        bytes: &[u8],
        (rows, width): (usize, usize),
        in_row_order: bool,
        context: &Context,
    ) -> Result<Self> {
        let backend = Backend::current();
        if in_row_order {
            return Self::filled((rows, width), items_per_task(width / BYTES_PER_OPERATION), context, |own, out| {
                pack_bytes(backend, &bytes[own.start * width..], width, out);
            });
        }
        Self::of_columns((rows, width), context, |column, own, out| {
            pack_bytes(
                backend,
                &bytes[column * rows + own.start..],
                own.len(),
                &mut out[..own.len().div_ceil(WORD_BITS)],
            );
        })
    }

    /// `read(column, rows, out)` sets the ones of at most [`SLICE_ROWS`] rows, from the first bit of `out` on.
    pub(super) fn of_columns(
        (rows, width): (usize, usize),
        context: &Context,
        read: impl Fn(usize, Range<usize>, &mut Slice) + Sync,
    ) -> Result<Self> {
        let (backend, row_words) = (Backend::current(), width.div_ceil(WORD_BITS));
        let step = items_per_task(width / BYTES_PER_OPERATION).next_multiple_of(SLICE_ROWS);
        Self::filled((rows, width), step, context, |rows, out| {
            for (word, columns) in ranges(width, WORD_BITS).enumerate() {
                for (first, out) in rows.clone().step_by(SLICE_ROWS).zip(out.chunks_mut(SLICE_ROWS * row_words)) {
                    let mut squares = [[0; SLICE_WORDS]; WORD_BITS];
                    for (column, slice) in columns.clone().zip(&mut squares) {
                        read(column, first..rows.end.min(first + SLICE_ROWS), slice);
                    }
                    transpose_bits(backend, &mut squares);
                    for (row, out) in out.chunks_exact_mut(row_words).enumerate() {
                        out[word] = squares[row % WORD_BITS][row / WORD_BITS];
                    }
                }
            }
        })
    }

    /// The rows of several tables of one width.
    pub(super) fn joined(tables: &[Arc<Self>]) -> Result<Self> {
        let mut words = memory::with_capacity(tables.iter().map(|table| table.words.len()).sum())?;
        tables.iter().for_each(|table| words.extend_from_slice(&table.words));
        Ok(Self::new(words, tables[0].width))
    }

    pub fn rows(&self) -> usize {
        self.words.len() / self.row_words()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn row_words(&self) -> usize {
        self.width.div_ceil(WORD_BITS)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.row_words()..][..self.row_words()]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> bool {
        bit(&self.words, row * self.row_words() * WORD_BITS + column)
    }

    /// The least and the greatest cell of a column. Without rows, they are the wrong way round.
    pub fn extremes(&self, column: usize) -> [bool; 2] {
        self.extreme_rows().each_ref().map(|row| bit(row, column))
    }

    fn extreme_rows(&self) -> &[Vec<u64>; 2] {
        self.extremes.get_or_init(|| {
            let (mut least, mut greatest) = (vec![u64::MAX; self.row_words()], vec![0; self.row_words()]);
            for row in self.words.chunks_exact(self.row_words()) {
                for at in 0..row.len() {
                    least[at] &= row[at];
                    greatest[at] |= row[at];
                }
            }
            [least, greatest]
        })
    }

    /// How many rows have a one in each column.
    pub fn ones_of_columns(&self, context: &Context) -> Result<Vec<u32>> {
        let mut ones = memory::zeroed::<[u32; WORD_BITS]>(self.row_words())?;
        for rows in self.words.chunks(items_per_task(self.width) * self.row_words()) {
            context.check()?;
            Backend::current().vectorize(
                #[inline(always)]
                || {
                    for row in rows.chunks_exact(ones.len()) {
                        for (ones, word) in ones.iter_mut().zip(row) {
                            (0..WORD_BITS).for_each(|bit| ones[bit] += (word >> bit & 1) as u32);
                        }
                    }
                },
            );
        }
        let mut ones = ones.into_flattened();
        ones.truncate(self.width);
        Ok(ones)
    }

    /// Writes the cells of `row` from `column` on.
    #[inline(always)]
    pub fn unpack<T: Float>(&self, row: usize, column: usize, out: &mut [T]) {
        let words = self.row(row);
        for (first, out) in (column..).step_by(WORD_BITS).zip(out.chunks_mut(WORD_BITS)) {
            let next = words.get(first / WORD_BITS + 1).copied().unwrap_or(0);
            let both = u128::from(next) << WORD_BITS | u128::from(words[first / WORD_BITS]);
            let mut word = (both >> (first % WORD_BITS)) as u64;
            let (nibbles, rest) = out.as_chunks_mut::<NIBBLE>();
            for out in nibbles {
                let cells = &NIBBLE_CELLS[word as usize % NIBBLE_CELLS.len()];
                (0..NIBBLE).for_each(|at| out[at] = T::from_f64(cells[at]));
                word >>= NIBBLE;
            }
            rest.iter_mut()
                .zip(NIBBLE_CELLS[word as usize % NIBBLE_CELLS.len()])
                .for_each(|(out, cell)| *out = T::from_f64(cell));
        }
    }

    /// Writes some rows one after another.
    pub fn unpack_rows<T: Float>(&self, rows: Range<usize>, out: &mut [T]) {
        rows.zip(out.chunks_exact_mut(self.width)).for_each(|(row, out)| self.unpack(row, 0, out));
    }

    /// Writes the cells of one column from row `first` on.
    pub fn column(&self, column: usize, first: usize, out: &mut [f64]) {
        let rows = self.words[first * self.row_words()..].chunks_exact(self.row_words());
        out.iter_mut().zip(rows).for_each(|(out, row)| *out = NIBBLE_CELLS[usize::from(bit(row, column))][0]);
    }

    /// A copy of some rows.
    pub fn take(&self, rows: &[u32], context: &Context) -> Result<Self> {
        Self::filled((rows.len(), self.width), items_per_task(self.row_words()), context, |own, out| {
            for (&row, out) in rows[own].iter().zip(out.chunks_exact_mut(self.row_words())) {
                out.copy_from_slice(self.row(row as usize));
            }
        })
    }

    /// The rows in which a column's zeros and ones have become the two of `recode(column)`.
    pub fn recoded(self: &Arc<Self>, recode: impl Fn(usize) -> [bool; 2], context: &Context) -> Result<Arc<Self>> {
        let (mut kept, mut flipped) = (vec![0u64; self.row_words()], vec![0u64; self.row_words()]);
        let mut changes = false;
        for column in 0..self.width {
            let [zero, one] = recode(column);
            kept[column / WORD_BITS] |= u64::from(zero != one) << (column % WORD_BITS);
            flipped[column / WORD_BITS] |= u64::from(zero) << (column % WORD_BITS);
            changes |= self.extremes(column).iter().any(|&cell| cell != if cell { one } else { zero });
        }
        if !changes {
            return Ok(self.clone());
        }
        let recoded =
            Self::filled((self.rows(), self.width), items_per_task(self.row_words()), context, |rows, out| {
                for (row, out) in rows.zip(out.chunks_exact_mut(self.row_words())) {
                    for (((out, word), kept), flipped) in out.iter_mut().zip(self.row(row)).zip(&kept).zip(&flipped) {
                        *out = (word & kept) ^ flipped;
                    }
                }
            });
        recoded.map(Arc::new)
    }
}
