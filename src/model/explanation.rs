//! Why a nearest-neighbour or prototype model measured what it did. The Python layer puts it in the user's terms.

use serde::Serialize;

use super::{Knn, Prototypes};
use crate::error::Result;
use crate::metric::Space;
use crate::neighbors::{Hit, Queries, Wanted};
use crate::runtime::Context;
use crate::simd::Term;
use crate::table::Rows;

/// Identical rows, and rows tied with the last, can be legion. The ones beyond this many extra are only counted.
const MOST_EXTRA_VOTERS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Voter {
    row: u32,
    class: u16,
    /// Absent where the rows share no column.
    distance: f64,
    /// The row's share of the whole vote.
    vote: f64,
    cells: Vec<f64>,
    column_shares: Vec<f64>,
}

/// Each user column's share of the terms between two rows of coordinates. `special` gives the term of an axis that has its own.
fn column_shares(space: &Space, a: &[f64], b: &[f64], special: impl Fn(usize, usize) -> Option<f64>) -> Vec<f64> {
    let mut shares = vec![0.0; space.schema().width()];
    for (axis, (source, term)) in space.terms(a, b).enumerate() {
        shares[source] += special(axis, source).unwrap_or(term).max(0.0);
    }
    let total: f64 = shares.iter().sum();
    shares.iter().map(|share| if total.is_normal() { share / total } else { 0.0 }).collect()
}

impl Knn {
    /// The voters for the first row, by (distance, row number), and how many they are in all.
    pub fn voters(&self, rows: &dyn Rows, context: &Context) -> Result<(Vec<Voter>, usize)> {
        let (k, groups, queries) = (self.options.n_neighbors, self.index.groups(), Queries::Rows(rows));
        let mut hits: Vec<Hit> = Vec::new();
        self.index.search(&queries, 0..1, &|_| Wanted::Nearest(k), context, &mut |_, found| {
            hits = found.to_vec();
            Ok(())
        })?;
        let mut voters: Vec<(Hit, u32)> =
            hits.iter().flat_map(|&hit| groups.rows(hit.point as usize).iter().map(move |&row| (hit, row))).collect();
        voters.sort_unstable_by_key(|&(hit, row)| (hit.distance.to_bits(), row));
        let (nearest, farthest) = (hits[0].distance, hits[hits.len() - 1].distance);
        let nearer = voters.partition_point(|(hit, _)| hit.distance < farthest);
        let vote = |&(hit, row): &(Hit, u32)| {
            let shares = if hit.distance == farthest { k - nearer } else { voters.len() - nearer };
            self.examples.weight(row as usize) * shares as f64 * self.options.weighting.strength(hit.distance, nearest)
        };
        let total: f64 = voters.iter().map(vote).sum();
        let query = self.index.coordinates(&queries, 0..1)?;
        let describe = |voter: &(Hit, u32)| {
            let (hit, row) = *voter;
            let point = self.index.coordinates(&Queries::Stored(vec![hit.point]), 0..1)?;
            Ok(Voter {
                row: self.examples.row_number(row),
                class: self.examples.target.classes()?.codes[row as usize],
                distance: hit.distance,
                vote: vote(voter) / total,
                cells: self.index.row_of(hit.point)?,
                column_shares: column_shares(self.index.space(), &query, &point, |_, _| None),
            })
        };
        Ok((voters.iter().take(k + MOST_EXTRA_VOTERS).map(describe).collect::<Result<_>>()?, voters.len()))
    }
}

impl Prototypes {
    /// For the first row, each prototype's distance and the columns' shares in it.
    pub fn explain(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<(f64, Vec<f64>)>> {
        let (space, count) = (self.targets.space(), self.set.prototypes.len());
        let mut distances = vec![0.0; count];
        self.distances(rows, 0..1, &mut distances, context)?;
        let query = self.targets.coordinates(&Queries::Rows(rows), 0..1)?;
        let all = self.targets.coordinates(&Queries::Stored((0..count as u32).collect()), 0..count)?;
        let term: Term = space.recipe().term;
        let shares = self.set.prototypes.iter().zip(all.chunks_exact(space.width())).map(|(prototype, centre)| {
            column_shares(space, &query, centre, |at, source| {
                let axis = &self.set.columns[at].axis;
                let shares =
                    prototype.shares.get(source).filter(|shares| axis.categorical && !shares.codes.is_empty())?;
                (!query[at].is_nan()).then(|| shares.term(term, axis, query[at]))
            })
        });
        Ok(distances.into_iter().zip(shares).collect())
    }
}
