//! Making one matrix from the rows of others.

use std::ops::Range;
use std::sync::Arc;

use super::matrix::convert;
use super::{BitRows, Cells, Float, Matrix, Rows, SparseRows, TwoValued};
use crate::error::Result;
use crate::runtime::{Context, memory};

impl Matrix {
    /// No rows, in the form that a schema's rows have.
    pub fn empty(width: usize, is_sparse: bool) -> Self {
        let cells = if is_sparse { Cells::Sparse(SparseRows::empty(width).into()) } else { Cells::Narrow(Vec::new()) };
        Self { cells, width }
    }

    /// The rows of at least one table of one schema, in the smallest of their forms that holds them all. The cells decide
    /// that, since an index gives its rows back in float64 once it keeps only their coordinates.
    pub fn joined(mut tables: Vec<Self>, context: &Context) -> Result<Self> {
        if tables.len() == 1 {
            return Ok(tables.remove(0));
        }
        let width = tables[0].width;
        let cells = if tables[0].sparse().is_some() {
            let mut all = SparseRows::empty(width);
            tables.iter().filter_map(Rows::sparse).try_for_each(|own| all.extend(own, 0..own.rows()))?;
            Cells::Sparse(all.into())
        } else if let Some(bits) = Self::all_as_bits(&tables, context)? {
            Cells::Bits(BitRows::joined(&bits)?.into())
        } else {
            let is_narrow = tables.iter().any(Self::is_narrow) && tables.iter().all(Self::fits_f32);
            return Self::rewritten(&tables, is_narrow, |_| {}, context);
        };
        Ok(Self { cells, width })
    }

    fn fits_f32(&self) -> bool {
        let Cells::Wide(cells) = &self.cells else { return true };
        cells.iter().all(|&cell| cell.is_nan() || f64::from(cell as f32) == cell)
    }

    /// `None` unless some of the dense tables are bits, and the others can be.
    fn all_as_bits(tables: &[Self], context: &Context) -> Result<Option<Vec<Arc<BitRows>>>> {
        if tables.iter().all(|table| table.bits().is_none()) {
            return Ok(None);
        }
        tables.iter().map(|table| table.as_bits(context).transpose()).collect::<Option<Result<_>>>().transpose()
    }

    fn as_bits(&self, context: &Context) -> Result<Option<Arc<BitRows>>> {
        if let Some(bits) = self.bits() {
            return Ok(Some(bits.clone()));
        }
        let read = |rows: Range<usize>, out: &mut [f64]| {
            rows.zip(out.chunks_exact_mut(self.width)).for_each(|(row, out)| self.widen(row, 0, out));
        };
        TwoValued::zeros_and_ones((self.rows(), self.width), read, context)
    }

    /// The rows of some dense tables as floats, each after an `edit`.
    pub(super) fn rewritten(
        tables: &[Self],
        is_narrow: bool,
        edit: impl Fn(&mut [f64]),
        context: &Context,
    ) -> Result<Self> {
        let cells = if is_narrow {
            Cells::Narrow(rewrite(tables, edit, context)?)
        } else {
            Cells::Wide(rewrite(tables, edit, context)?)
        };
        Ok(Self { cells, width: tables[0].width })
    }
}

fn rewrite<T: Float>(tables: &[Matrix], edit: impl Fn(&mut [f64]), context: &Context) -> Result<Vec<T>> {
    let (rows, width) = (tables.iter().map(Rows::rows).sum(), tables[0].width);
    let (mut cells, mut row) = (memory::zeroed_grid(rows, width)?, memory::zeroed(width)?);
    let sources = tables.iter().flat_map(|table| (0..table.rows()).map(move |at| (table, at)));
    for ((table, at), out) in sources.zip(cells.chunks_exact_mut(width)) {
        context.check_now_and_then(at)?;
        table.widen(at, 0, &mut row);
        edit(&mut row);
        convert(&row, out);
    }
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_rows_take_the_smallest_form_that_loses_nothing() {
        let context = Context::new(1, None);
        let wide = |cell: f64| Matrix { cells: Cells::Wide(vec![1.0, cell]), width: 2 };
        let narrow = Matrix { cells: Cells::Narrow(vec![1.0, 0.0]), width: 2 };
        let bits = Matrix { cells: Cells::Bits(narrow.as_bits(&context).unwrap().unwrap()), width: 2 };
        for (first, cell, is_bits, is_narrow) in [
            (&bits, 0.0, true, true),
            (&bits, 0.5, false, true),
            (&bits, 0.1, false, false),
            (&narrow, 1.0, false, true),
            (&narrow, f64::NAN, false, true),
            (&narrow, 1e300, false, false),
            (&wide(0.0), 1.0, false, false),
        ] {
            let joined = Matrix::joined(vec![first.clone(), wide(cell)], &context).unwrap();
            assert_eq!((joined.bits().is_some(), joined.is_narrow()), (is_bits, is_narrow), "{cell}");
            assert_eq!(format!("{:?}", [joined.row(0), joined.row(1)]), format!("{:?}", [[1.0, 0.0], [1.0, cell]]));
        }
    }
}
