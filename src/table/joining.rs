//! Making one matrix from the rows of others.

use super::matrix::convert;
use super::{BitRows, Cells, Float, Matrix, Rows, SparseRows};
use crate::error::Result;
use crate::runtime::{Context, memory};

impl Matrix {
    /// No rows, in the form that a schema's rows have.
    pub fn empty(width: usize, is_sparse: bool) -> Self {
        let cells = if is_sparse { Cells::Sparse(SparseRows::empty(width).into()) } else { Cells::Narrow(Vec::new()) };
        Self { cells, width }
    }

    /// The rows of at least one table of one schema, in the smallest form that holds them all.
    pub fn joined(mut tables: Vec<Self>, context: &Context) -> Result<Self> {
        if tables.len() == 1 {
            return Ok(tables.remove(0));
        }
        let width = tables[0].width;
        let cells = if tables[0].sparse().is_some() {
            let mut all = SparseRows::empty(width);
            tables.iter().filter_map(Rows::sparse).try_for_each(|own| all.extend(own, 0..own.rows()))?;
            Cells::Sparse(all.into())
        } else if let Some(bits) = tables.iter().map(|table| Some(&**table.bits()?)).collect::<Option<Vec<_>>>() {
            Cells::Bits(BitRows::joined(&bits)?.into())
        } else {
            return Self::rewritten(&tables, tables.iter().all(Self::is_narrow), |_| {}, context);
        };
        Ok(Self { cells, width })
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
