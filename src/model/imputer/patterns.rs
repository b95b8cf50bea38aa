//! Receivers with the same gaps, in an index of the columns that they have.
//!
//! A query with a gap can use no tree, so it meets every row. Where the indexed rows have no gaps, its distances follow
//! from the sums over its own columns, in which it is a whole row.

use std::cmp::Ordering;
use std::sync::atomic::Ordering::Relaxed;

use super::receivers::Receivers;
use crate::error::Result;
use crate::metric::{Metric, Space};
use crate::neighbors::{Algorithm, Index, screens};
use crate::runtime::{Context, memory};
use crate::table::Grid;
use crate::transform::FittedColumn;

/// An index and its tree cost about as much as this many scans of its rows. An estimate, which changes only the speed.
const FEWEST_RECEIVERS: usize = 1024;

/// A number of neighbours, and the receiver that asks for them.
pub type Request = (usize, u32);

pub struct Patterns<'a> {
    pub receivers: &'a Receivers,
    pub measured: &'a [FittedColumn],
    pub context: &'a Context<'a>,
}

impl Patterns<'_> {
    fn has(&self, receiver: u32, column: &FittedColumn) -> bool {
        !self.receivers.rows.cell(receiver as usize, column.source).is_nan()
    }

    fn compare(&self, a: &Request, b: &Request) -> Ordering {
        let pattern = |receiver| self.measured.iter().map(move |column| self.has(receiver, column));
        pattern(a.1).cmp(pattern(b.1))
    }

    /// The requests of each pattern that repays an index of its own, and then all the others.
    pub fn split(&self, index: &Index, mut requests: Vec<Request>) -> Result<(Vec<Vec<Request>>, Vec<Request>)> {
        let fewest = if screens::FORCED.load(Relaxed) { 2 } else { FEWEST_RECEIVERS };
        if requests.len() < fewest || index.space().has_stored_gaps() {
            return Ok((Vec::new(), requests));
        }
        self.context.sort(&mut requests, |a, b| self.compare(a, b))?;
        let (mut common, mut others) = (Vec::new(), memory::with_capacity(requests.len())?);
        for alike in requests.chunk_by(|a, b| self.compare(a, b).is_eq()) {
            let has_gap = self.measured.iter().any(|column| !self.has(alike[0].1, column));
            if alike.len() >= fewest && has_gap {
                memory::push(&mut common, memory::collect(alike.iter().copied())?)?;
            } else {
                others.extend(alike);
            }
        }
        Ok((common, others))
    }

    /// The points of `whole`, at the same distances from any receiver with this one's gaps. It must have a column.
    pub fn index_for(&self, receiver: u32, whole: &Index) -> Result<Index> {
        let columns = memory::collect(self.measured.iter().filter(|column| self.has(receiver, column)).cloned())?;
        let rows = whole.rows()?;
        let space = Space::assemble(whole.space().schema().clone(), &Metric::Euclidean, &columns, &rows, self.context)?;
        let index = Index::new(space.standing_for(whole.space()), rows, Algorithm::Auto, self.context)?;
        debug_assert!(index.groups().count() == whole.groups().count(), "points follow from the rows alone");
        Ok(index)
    }
}
