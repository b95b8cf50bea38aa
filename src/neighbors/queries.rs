//! Where queries come from.

use std::ops::Range;

use super::planner::ENCODED_QUERIES;
use super::points::Points;
use crate::error::Result;
use crate::runtime::memory;
use crate::simd::Backend;
use crate::table::Rows;

pub enum Queries<'a> {
    Rows(&'a dyn Rows),
    /// The stored rows themselves, as the point of each.
    Stored(Vec<u32>),
}

impl Queries<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.rows(),
            Self::Stored(points) => points.len(),
        }
    }

    pub(super) fn coordinates(&self, points: &Points, range: Range<usize>) -> Result<Vec<f64>> {
        let (space, width) = (&points.space, points.width());
        let mut all = memory::zeroed_grid(range.len(), width)?;
        match self {
            Self::Stored(stored) => {
                let stored = stored[range].iter().zip(all.chunks_exact_mut(width));
                stored.for_each(|(&point, out)| points.coordinates(points.place(point), out));
            }
            Self::Rows(rows) if space.changes_nothing() && !space.has_limits() => rows.read(range, &mut all)?,
            Self::Rows(rows) => {
                let columns = space.schema().width();
                let mut encoded = memory::zeroed_grid(ENCODED_QUERIES.min(range.len()), columns)?;
                for (first, out) in range.step_by(ENCODED_QUERIES).zip(all.chunks_mut(ENCODED_QUERIES * width)) {
                    let count = out.len() / width;
                    rows.read(first..first + count, &mut encoded[..count * columns])?;
                    Backend::current().vectorize(
                        #[inline(always)]
                        || {
                            for (at, (row, out)) in
                                encoded.chunks_exact(columns).zip(out.chunks_exact_mut(width)).enumerate()
                            {
                                space.coordinates(
                                    |column, out| out.copy_from_slice(&row[column..column + out.len()]),
                                    out,
                                );
                                space.check(row, out, first + at)?;
                            }
                            Ok(())
                        },
                    )?;
                }
            }
        }
        space.forget_later_categories(&mut all);
        Ok(all)
    }
}
