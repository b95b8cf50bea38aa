//! Taking the rounding errors out of constant columns, for code that sorts, bins or compares the cells themselves.

use crate::error::Result;
use crate::numeric::{extremes, is_constant};
use crate::runtime::Context;
use crate::table::{Cells, Float, Matrix, Rows};

/// A copy in which each column that varies only by rounding has its least value throughout, if there is such a column.
pub fn levelled(rows: &Matrix, context: &Context) -> Result<Option<Matrix>> {
    if rows.sparse().is_some() {
        return Ok(None);
    }
    let columns: Vec<usize> = (0..rows.width).collect();
    let levels = rows.map_columns(&columns, context, |column, values, (): &mut ()| {
        let (least, most) = extremes(values);
        Ok((least < most && is_constant(least, most)).then_some((column, least)))
    })?;
    let levels: Vec<(usize, f64)> = levels.into_iter().flatten().collect();
    if levels.is_empty() {
        return Ok(None);
    }
    let mut copy = rows.copy(context)?;
    match &mut copy.cells {
        Cells::Narrow(cells) => level(cells, rows.width, &levels),
        Cells::Wide(cells) => level(cells, rows.width, &levels),
        Cells::Bits(_) | Cells::Sparse(_) => unreachable!("bits and sparse rows have no level columns"),
    }
    Ok(Some(copy))
}

/// Gaps stay.
fn level<T: Float>(cells: &mut [T], width: usize, levels: &[(usize, f64)]) {
    for row in cells.chunks_exact_mut(width) {
        for &(column, value) in levels {
            if !row[column].into().is_nan() {
                row[column] = T::from_f64(value);
            }
        }
    }
}
