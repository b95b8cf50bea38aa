//! Encoded rows, kept in float32 or as bits where that loses nothing, or sparse as they came.

use std::ops::Range;
use std::sync::Arc;

use super::{BitRows, Float, Grid, Rows, SparseRows, map_columns};
use crate::error::{Result, ensure};
use crate::runtime::{Context, items_per_task, memory};

#[derive(Clone, Debug)]
pub enum Cells {
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
    /// Every cell is 0 or 1.
    Bits(Arc<BitRows>),
    Sparse(Arc<SparseRows>),
}

/// Runs the same code on either kind of floats, and other code on bits and on sparse rows.
macro_rules! with_cells {
    ($cells:expr, $slice:ident => $body:expr, $bits:pat => $on_bits:expr, $sparse:pat => $on_sparse:expr) => {
        match $cells {
            $crate::table::Cells::Narrow($slice) => $body,
            $crate::table::Cells::Wide($slice) => $body,
            $crate::table::Cells::Bits($bits) => $on_bits,
            $crate::table::Cells::Sparse($sparse) => $on_sparse,
        }
    };
}

/// Rows of at least one column, one after another.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub cells: Cells,
    pub width: usize,
}

impl From<Arc<SparseRows>> for Matrix {
    fn from(rows: Arc<SparseRows>) -> Self {
        Self { width: rows.width(), cells: Cells::Sparse(rows) }
    }
}

impl Matrix {
    /// Equal rows have equal bytes, once their cells are [unified](Self::unify_equal_cells).
    #[inline(always)]
    pub fn bytes_of(&self, row: usize) -> &[u8] {
        with_cells!(
            &self.cells,
            cells => bytemuck::cast_slice(&cells[row * self.width..][..self.width]),
            bits => bytemuck::cast_slice(bits.row(row)),
            sparse => bytemuck::cast_slice(sparse.row(row))
        )
    }

    /// From the bytes of floats.
    pub fn from_bytes(bytes: &[u8], narrow: bool, width: usize) -> Result<Self> {
        let cells =
            if narrow { Cells::Narrow(memory::from_bytes(bytes)?) } else { Cells::Wide(memory::from_bytes(bytes)?) };
        let matrix = Self { cells, width };
        ensure!(!bytes.is_empty() && bytes.len().is_multiple_of(matrix.row_bytes()), "the stored rows are incomplete");
        Ok(matrix)
    }

    /// Whether it takes no more than float32.
    pub fn is_narrow(&self) -> bool {
        matches!(self.cells, Cells::Narrow(_) | Cells::Bits(_))
    }

    pub fn bits(&self) -> Option<&Arc<BitRows>> {
        if let Cells::Bits(bits) = &self.cells { Some(bits) } else { None }
    }

    /// On average.
    pub fn row_bytes(&self) -> usize {
        match &self.cells {
            Cells::Narrow(_) => self.width * size_of::<f32>(),
            Cells::Wide(_) => self.width * size_of::<f64>(),
            Cells::Bits(bits) => bits.row_words() * size_of::<u64>(),
            Cells::Sparse(rows) => size_of_val(rows.entries()).div_ceil(rows.rows().max(1)),
        }
    }

    /// Widens the cells of `row` from `column` on.
    #[inline(always)]
    pub fn widen(&self, row: usize, column: usize, out: &mut [f64]) {
        let start = row * self.width + column;
        with_cells!(
            &self.cells,
            cells => convert(&cells[start..start + out.len()], out),
            bits => bits.unpack(row, column, out),
            sparse => sparse.unpack(row, column, out)
        );
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        let mut cells = vec![0.0; self.width];
        self.widen(row, 0, &mut cells);
        cells
    }

    /// Gives all zeros the same bits, and all gaps.
    pub fn unify_equal_cells(&mut self) {
        with_cells!(&mut self.cells, cells => for cell in cells {
            *cell = if cell.is_nan() { Float::from_f64(f64::NAN) } else { *cell + 0.0 };
        }, _ => {}, _ => {});
    }

    /// Gives each gap its column's cell of `row`, which the cells' type must be able to hold.
    pub fn fill_gaps(&mut self, row: &[f64]) {
        with_cells!(&mut self.cells, cells => for (cell, &fill) in cells.iter_mut().zip(row.iter().cycle()) {
            if cell.is_nan() {
                *cell = Float::from_f64(fill);
            }
        }, _ => {}, _ => {});
    }

    pub fn has_gaps(&self) -> bool {
        with_cells!(
            &self.cells,
            cells => cells.iter().fold(false, |any, cell| any | cell.is_nan()),
            _ => false,
            sparse => sparse.find(f64::is_nan).is_some()
        )
    }

    pub fn has_gaps_in(&self, columns: impl Iterator<Item = usize>) -> bool {
        let columns: Vec<usize> = columns.collect();
        let may_have_gaps = !columns.is_empty() && self.bits().is_none();
        may_have_gaps && (0..self.rows()).any(|row| columns.iter().any(|&column| self.cell(row, column).is_nan()))
    }

    /// A copy of some rows.
    pub fn take(&self, rows: &[u32], context: &Context) -> Result<Self> {
        fn take<T: Float>(cells: &[T], width: usize, rows: &[u32], context: &Context) -> Result<Vec<T>> {
            let (mut taken, step) = (memory::zeroed_grid(rows.len(), width)?, items_per_task(width + 8));
            context.for_each(rows.chunks(step).zip(taken.chunks_mut(step * width)), |(rows, out)| {
                for (&row, out) in rows.iter().zip(out.chunks_exact_mut(width)) {
                    out.copy_from_slice(&cells[row as usize * width..][..width]);
                }
                Ok(())
            })?;
            Ok(taken)
        }
        let cells = match &self.cells {
            Cells::Narrow(cells) => Cells::Narrow(take(cells, self.width, rows, context)?),
            Cells::Wide(cells) => Cells::Wide(take(cells, self.width, rows, context)?),
            Cells::Bits(bits) => Cells::Bits(bits.take(rows, context)?.into()),
            Cells::Sparse(sparse) => Cells::Sparse(sparse.take(rows)?.into()),
        };
        Ok(Self { cells, width: self.width })
    }

    /// A copy of all rows, which unlike `clone` can fail.
    pub fn copy(&self, context: &Context) -> Result<Self> {
        self.take(&memory::collect(0..self.rows() as u32)?, context)
    }

    /// Keeps only `rows`, which ascend.
    pub fn retain(&mut self, rows: impl ExactSizeIterator<Item = usize>, context: &Context) -> Result<()> {
        let (width, kept) = (self.width, rows.len());
        with_cells!(&mut self.cells, cells => {
            rows.enumerate().for_each(|(to, from)| cells.copy_within(from * width..(from + 1) * width, to * width));
            cells.truncate(kept * width);
            cells.shrink_to_fit();
        },
        bits => *bits = bits.take(&memory::collect(rows.map(|row| row as u32))?, context)?.into(),
        sparse => *sparse = sparse.take(&memory::collect(rows.map(|row| row as u32))?)?.into());
        Ok(())
    }

    /// [`map_columns`] on these rows.
    pub fn map_columns<T: Send, S: Default>(
        &self,
        columns: &[usize],
        context: &Context,
        task: impl Fn(usize, &mut Vec<f64>, &mut S) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let read = |column, first, out: &mut [f64]| {
            self.column(column, first, out);
            Ok(())
        };
        map_columns(self.rows(), (columns, columns.len().div_ceil(2)), context, read, task)
    }

    /// Copies the cells of one column from row `first` on.
    pub fn column(&self, column: usize, first: usize, out: &mut [f64]) {
        fn copy<T: Float>(cells: &[T], width: usize, column: usize, out: &mut [f64]) {
            out.iter_mut().zip(cells.chunks_exact(width)).for_each(|(to, row)| *to = row[column].into());
        }
        with_cells!(
            &self.cells,
            cells => copy(&cells[first * self.width..], self.width, column, out),
            bits => bits.column(column, first, out),
            sparse => (first..).zip(out).for_each(|(row, out)| *out = sparse.cell(row, column))
        );
    }
}

#[inline(always)]
pub(super) fn convert<From: Float, To: Float>(cells: &[From], out: &mut [To]) {
    out.iter_mut().zip(cells).for_each(|(to, &from)| *to = To::from_f64(from.into()));
}

impl Grid for Matrix {
    #[inline]
    fn cell(&self, row: usize, column: usize) -> f64 {
        with_cells!(
            &self.cells,
            cells => cell_of(cells, row * self.width + column),
            bits => bits.get(row, column).into(),
            sparse => sparse.cell(row, column)
        )
    }
}

#[inline(always)]
fn cell_of<T: Float>(cells: &[T], at: usize) -> f64 {
    cells[at].into()
}

impl Rows for Matrix {
    fn rows(&self) -> usize {
        with_cells!(&self.cells, cells => cells.len() / self.width, bits => bits.rows(), sparse => sparse.rows())
    }

    fn width(&self) -> usize {
        self.width
    }

    fn sparse(&self) -> Option<&SparseRows> {
        if let Cells::Sparse(rows) = &self.cells { Some(rows) } else { None }
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        with_cells!(
            &self.cells,
            _cells => self.widen(rows.start, 0, out),
            bits => bits.unpack_rows(rows, out),
            sparse => sparse.read(rows, out)?
        );
        Ok(())
    }
}
