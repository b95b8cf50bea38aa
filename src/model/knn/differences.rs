//! How some stored points differ from a query, for explanations.

use super::predictor::Knn;
use crate::error::Result;
use crate::model::column_shares::{as_shares, column_shares};
use crate::neighbors::{AnyIndex, Match, Queries};
use crate::runtime::memory;
use crate::table::{Grid, Matrix, Rows};

/// A point's encoded cells, and each column's share of its distance.
pub(super) type Differences = (Vec<f64>, Vec<f64>);

impl Knn {
    pub(super) fn row_of(&self, own: &Match) -> Result<Matrix> {
        self.segment(own).index().rows_of(&[own.point])
    }

    /// For sparse rows, the columns in which the first query or any of the points has an entry.
    pub(super) fn columns_in_play(&self, rows: &dyn Rows, points: &[Match]) -> Result<Option<Vec<usize>>> {
        let Some(queries) = rows.sparse() else { return Ok(None) };
        let stored = memory::try_collect(points.iter().map(|own| self.row_of(own)))?;
        let entries = stored.iter().filter_map(Rows::sparse).chain([queries]).flat_map(|rows| rows.row(0));
        let mut columns = Vec::new();
        entries.into_iter().try_for_each(|entry| memory::push(&mut columns, entry.column as usize))?;
        columns.sort_unstable();
        columns.dedup();
        Ok(Some(columns))
    }

    /// Between the first query and a point: in all columns, or for sparse rows in those `in_play`.
    pub(super) fn differences(&self, rows: &dyn Rows, own: &Match, in_play: &[usize]) -> Result<Differences> {
        let (row, queries) = (self.row_of(own)?, Queries::Rows(rows));
        match self.segment(own).index() {
            AnyIndex::Dense(index) => {
                let query = index.coordinates(&queries, 0..1)?;
                let point = index.coordinates(&Queries::Stored(vec![own.point]), 0..1)?;
                Ok((row.row(0), column_shares(index.space(), &query, &point, |_, _| None)))
            }
            AnyIndex::Sparse(index) => {
                let (mut query, mut point, mut terms) = (Vec::new(), Vec::new(), memory::zeroed(in_play.len())?);
                index.coordinates(&queries, 0, &mut query)?;
                index.coordinates_of(own.point, &mut point)?;
                // Under cosine no column accounts for the distance of a zero row.
                if query.iter().chain(&point).all(|cell| !cell.value.is_nan()) {
                    for (cell, term) in index.space.terms(&query, &point) {
                        terms[in_play.partition_point(|&column| column < cell.column as usize)] = term.max(0.0);
                    }
                }
                Ok((memory::collect(in_play.iter().map(|&column| row.cell(0, column)))?, as_shares(terms)))
            }
        }
    }
}
