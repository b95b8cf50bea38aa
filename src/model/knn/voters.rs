//! The rows behind one prediction. The Python layer puts them in the user's terms.

use super::predictor::Knn;
use crate::error::Result;
use crate::model::column_shares::column_shares;
use crate::neighbors::{Hit, Queries, TieShare};
use crate::runtime::{Context, memory};
use crate::table::Rows;

/// Identical rows, and rows tied with the last, can be legion. The ones beyond this many extra are only counted.
const MOST_EXTRA_VOTERS: usize = 100;

#[derive(Debug)]
pub struct Voter {
    /// The user's number of the row.
    pub row: u32,
    /// Its class or its value.
    pub target: f64,
    /// Infinite where the rows share no column.
    pub distance: f64,
    /// The row's share of the whole vote.
    pub vote: f64,
    pub cells: Vec<f64>,
    pub column_shares: Vec<f64>,
}

impl Knn {
    /// The voters for the first row, by (distance, row number), and how many they are in all.
    pub fn voters(&self, rows: &dyn Rows, context: &Context) -> Result<(Vec<Voter>, usize)> {
        let (groups, queries) = (self.index.groups(), Queries::Rows(rows));
        let (mut hits, mut k) = (Vec::<Hit>::new(), 0);
        self.search(&queries, 0..1, context, |_, found, places| {
            (hits, k) = (memory::collect(found.iter().copied())?, places);
            Ok(())
        })?;
        let mut voters: Vec<(Hit, u32)> =
            memory::with_capacity(hits.iter().map(|hit| groups.size(hit.point as usize)).sum())?;
        voters.extend(hits.iter().flat_map(|&hit| groups.rows(hit.point as usize).iter().map(move |&row| (hit, row))));
        voters.sort_unstable_by_key(|&(hit, row)| (hit.distance.to_bits(), row));
        let (nearest, tie) = (hits[0].distance, TieShare::among(&hits, k, groups));
        let vote = |&(Hit { distance, .. }, row): &(Hit, u32)| {
            self.examples.weight(row as usize)
                * tie.shares(distance)
                * self.options.weighting.strength(distance, nearest)
        };
        let total: f64 = voters.iter().map(vote).sum();
        let query = self.index.coordinates(&queries, 0..1)?;
        let describe = |voter: &(Hit, u32)| {
            let (hit, row) = *voter;
            let point = self.index.coordinates(&Queries::Stored(vec![hit.point]), 0..1)?;
            Ok(Voter {
                row: self.examples.row_number(row),
                target: self.examples.target.as_number(row as usize),
                distance: hit.distance,
                vote: vote(voter) / total,
                cells: self.index.row_of(hit.point)?,
                column_shares: column_shares(self.index.space(), &query, &point, |_, _| None),
            })
        };
        Ok((voters.iter().take(k + MOST_EXTRA_VOTERS).map(describe).collect::<Result<_>>()?, voters.len()))
    }
}
