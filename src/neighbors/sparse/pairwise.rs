//! The full matrix of distances between sparse rows.

use super::postings::Postings;
use crate::error::Result;
use crate::metric::{SparseSpace, SparseTerm};
use crate::runtime::{Context, items_per_task, ranges};
use crate::table::SparseRows;

/// Writes the distance from each row of `a` to each row of `b`, or of `a` itself, row by row.
pub fn sparse_pairwise_distances(
    space: &SparseSpace,
    a: &SparseRows,
    b: Option<&SparseRows>,
    out: &mut [f64],
    context: &Context,
) -> Result<()> {
    let targets = b.unwrap_or(a);
    let columns = targets.rows();
    if columns == 0 {
        return Ok(());
    }
    let postings = Postings::new(space, targets, context)?;
    let step = items_per_task(columns + targets.entries().len());
    context.expect(a.rows());
    context.for_each(ranges(a.rows(), step).zip(out.chunks_mut(step * columns)), |(rows, out)| {
        let (mut query, mut target) = (Vec::new(), Vec::new());
        for (row, out) in rows.clone().zip(out.chunks_exact_mut(columns)) {
            space.coordinates(a.row(row), row, &mut query)?;
            postings.keys(space, &query, out)?;
            if out.iter().fold(false, |any, key| any | key.is_infinite()) {
                let other = out.iter().position(|key| key.is_infinite()).unwrap_or(0);
                space.coordinates(targets.row(other), other, &mut target)?;
                return Err(space.overflow(&query, &target, row, ("target row", other)));
            }
            space.finish(out);
            // A zero row is at 1 from every row but itself.
            if b.is_none() && space.term == SparseTerm::UnitSquare {
                out[row] = 0.0;
            }
        }
        context.advance(rows.len());
        Ok(())
    })
}
