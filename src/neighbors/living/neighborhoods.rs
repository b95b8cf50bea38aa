//! The answers of a radius search, whose sizes are known only at its end.

use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory};

/// Packed, since a wide radius spends much of its time in touching these for the first time.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Neighbor {
    pub distance: f64,
    pub number: u32,
}

/// The neighbours of all queries, one query after another.
#[derive(Debug, Default)]
pub struct Neighborhoods {
    pub distances: Vec<f64>,
    pub rows: Vec<i64>,
    /// How many neighbours each query has.
    pub counts: Vec<i64>,
}

impl Neighborhoods {
    /// From a list for each query.
    pub(super) fn joined(mut lists: Vec<Vec<Neighbor>>, context: &Context) -> Result<Self> {
        let size = |lists: &[Vec<Neighbor>]| lists.iter().map(Vec::len).sum::<usize>();
        let (total, counts) = (size(&lists), memory::collect(lists.iter().map(|list| list.len() as i64))?);
        let (mut distances, mut rows) = (memory::zeroed(total)?, memory::zeroed(total)?);
        let step = items_per_task(total / lists.len().max(1));
        let mut rest = (&mut distances[..], &mut rows[..]);
        let parts = lists.chunks_mut(step).map(|lists| {
            let own = ..size(lists);
            let places = rest.0.split_off_mut(own).zip(rest.1.split_off_mut(own));
            (lists, places.expect("the buffers have a place for each neighbour"))
        });
        context.for_each(parts, |(lists, (distances, rows))| {
            let mut places = distances.iter_mut().zip(rows);
            for list in lists.iter_mut().map(std::mem::take) {
                for (neighbor, (distance, row)) in list.iter().zip(&mut places) {
                    (*distance, *row) = (neighbor.distance, neighbor.number.into());
                }
            }
            Ok(())
        })?;
        Ok(Self { distances, rows, counts })
    }
}
