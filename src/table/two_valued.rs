//! Finding out that no column has more than two values, and packing such rows.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::BitRows;
use crate::error::Result;
use crate::runtime::{Context, items_per_task, lock, memory, ranges};
use crate::simd::{Backend, WORD_BITS, pack_bytes};

/// Most tables show a third value in so few rows, before anything is allocated for all of them.
const PROBED_ROWS: usize = 8;

/// A negative zero is not, since a bit would lose its sign.
pub(super) fn is_bit(cell: f64) -> bool {
    cell.to_bits() == 0 || cell == 1.0
}

/// Rows of numbers, as a bit a cell and what it stands for.
pub struct TwoValued {
    pub bits: Arc<BitRows>,
    /// For each column, the value of a zero and that of a one. They are the same if the column is constant.
    pub values: Vec<[f64; 2]>,
}

impl TwoValued {
    /// `read` writes some rows one after another. None if a column has a third value, or one that is not `allowed`.
    pub fn find(
        (rows, width): (usize, usize),
        read: impl Fn(Range<usize>, &mut [f64]) + Sync,
        allowed: impl Fn(f64) -> bool,
        context: &Context,
    ) -> Result<Option<Self>> {
        if rows == 0 {
            return Ok(None);
        }
        let mut first = memory::zeroed(width)?;
        read(0..1, &mut first);
        if !first.iter().all(|&cell| allowed(cell)) {
            return Ok(None);
        }
        let mut probe = Block::new(&first, rows.min(PROBED_ROWS))?;
        let are_allowed = |values: &[f64]| values.iter().all(|&cell| allowed(cell));
        if !probe.compare(0..rows.min(PROBED_ROWS), &read) || !are_allowed(&probe.second) {
            return Ok(None);
        }

        let (step, row_words) = (items_per_task(width), width.div_ceil(WORD_BITS));
        let mut words = memory::zeroed_grid(rows, row_words)?;
        let (second, has_third) = (Mutex::new(probe.second), AtomicBool::new(false));
        let tasks = ranges(rows, step).zip(words.chunks_mut(step * row_words)).take_while(|_| !has_third.load(Relaxed));
        context.for_each_with(
            tasks,
            || Block::new(&first, step.min(rows)),
            |block, (rows, out)| {
                if block.compare(rows, &read) && merge(&first, &mut lock(&second), &block.second, &mut block.unused) {
                    pack_bytes(Backend::current(), &block.differs, width, out);
                } else {
                    has_third.store(true, Relaxed);
                }
                Ok(())
            },
        )?;
        let second = lock(&second);
        if has_third.into_inner() || !are_allowed(&second) {
            return Ok(None);
        }
        let values = memory::collect(first.iter().zip(&*second).map(|(&first, &second)| [first, second]))?;
        Ok(Some(Self { bits: BitRows::new(words, width).into(), values }))
    }

    /// The rows that `read` writes, if every cell is 0 or 1.
    pub(super) fn zeros_and_ones(
        shape: (usize, usize),
        read: impl Fn(Range<usize>, &mut [f64]) + Sync,
        context: &Context,
    ) -> Result<Option<Arc<BitRows>>> {
        let found = Self::find(shape, read, is_bit, context)?;
        found.map(|found| found.ones_where(|_, cell| cell == 1.0, context)).transpose()
    }

    /// The rows with a one wherever `is_one(column, value)`.
    pub fn ones_where(&self, is_one: impl Fn(usize, f64) -> bool, context: &Context) -> Result<Arc<BitRows>> {
        self.bits.recoded(|column| self.values[column].map(|value| is_one(column, value)), context)
    }
}

/// Some rows, compared with the table's first.
struct Block<'a> {
    first: &'a [f64],
    /// Each column's other value, or its first while there is no other.
    second: Vec<f64>,
    cells: Vec<f64>,
    differs: Vec<u8>,
    /// For a row whose differences are of no interest.
    unused: Vec<u8>,
}

impl<'a> Block<'a> {
    fn new(first: &'a [f64], rows: usize) -> Result<Self> {
        Ok(Self {
            first,
            second: memory::collect(first.iter().copied())?,
            cells: memory::zeroed_grid(rows, first.len())?,
            differs: memory::zeroed_grid(rows, first.len())?,
            unused: memory::zeroed(first.len())?,
        })
    }

    /// False if a column has a third value.
    fn compare(&mut self, rows: Range<usize>, read: impl Fn(Range<usize>, &mut [f64])) -> bool {
        let width = self.first.len();
        let cells = &mut self.cells[..rows.len() * width];
        read(rows, cells);
        self.second.copy_from_slice(self.first);
        Backend::current().vectorize(
            #[inline(always)]
            || {
                for (row, differs) in cells.chunks_exact(width).zip(self.differs.chunks_exact_mut(width)) {
                    if !merge(self.first, &mut self.second, row, differs) {
                        return false;
                    }
                }
                true
            },
        )
    }
}

/// Enters the cells of a `row` that differ from the `first` as the `second` values. False if any is a third.
/// Values are told apart by their bits, so that packing loses nothing.
#[inline(always)]
fn merge(first: &[f64], second: &mut [f64], row: &[f64], differs: &mut [u8]) -> bool {
    let mut thirds = 0;
    for (((first, second), cell), differs) in first.iter().zip(second).zip(row).zip(differs) {
        let (own, other) = (cell.to_bits() ^ first.to_bits(), second.to_bits() ^ first.to_bits());
        let merged = own | other;
        thirds |= if own == 0 || other == 0 { 0 } else { own ^ other };
        *second = f64::from_bits(first.to_bits() ^ merged);
        *differs = u8::from(own != 0);
    }
    thirds == 0
}
