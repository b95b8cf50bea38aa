//! The rows behind one prediction. The Python layer puts them in the user's terms.

use super::ballots::Tally;
use super::predictor::{Knn, VoteOn};
use super::votes::ClassVote;
use crate::error::Result;
use crate::model::column_shares::column_shares;
use crate::neighbors::{Hit, Queries, TieShare};
use crate::numeric::fsum;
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

pub struct Voters {
    /// By (distance, row number).
    pub listed: Vec<Voter>,
    pub count: usize,
    /// The share of the whole vote that smoothing gave each class. Empty without smoothing.
    pub smoothing: Vec<f64>,
}

impl Knn {
    /// The vote on the first row.
    pub fn voters(&self, rows: &dyn Rows, context: &Context) -> Result<Voters> {
        let (groups, queries) = (self.index.groups(), Queries::Rows(rows));
        let (mut hits, mut k) = (Vec::<Hit>::new(), 0);
        self.index.prepare(1, self.options.n_neighbors, context)?;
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
        let (voters_share, smoothing) = self.smoothed_shares(&hits, k)?;
        let query = self.index.coordinates(&queries, 0..1)?;
        let describe = |voter: &(Hit, u32)| {
            let (hit, row) = *voter;
            let point = self.index.coordinates(&Queries::Stored(vec![hit.point]), 0..1)?;
            Ok(Voter {
                row: self.examples.row_number(row),
                target: self.examples.target.as_number(row as usize),
                distance: hit.distance,
                vote: vote(voter) / total * voters_share,
                cells: self.index.row_of(hit.point)?,
                column_shares: column_shares(self.index.space(), &query, &point, |_, _| None),
            })
        };
        let listed = voters.iter().take(k + MOST_EXTRA_VOTERS).map(describe).collect::<Result<_>>()?;
        Ok(Voters { listed, count: voters.len(), smoothing })
    }

    /// The share of the whole vote that the voters have together, and the one that smoothing gives each class.
    fn smoothed_shares(&self, hits: &[Hit], k: usize) -> Result<(f64, Vec<f64>)> {
        let VoteOn::Classes(vote @ ClassVote { smoothing: Some(smoothing), .. }) = &self.vote else {
            return Ok((1.0, Vec::new()));
        };
        let mut tally = Tally::default();
        let votes = tally.count(hits, k, self.options.weighting, self.index.groups(), &vote.ballots)?;
        let mut given = memory::collect(smoothing.amounts(votes, vote.winner(votes)))?;
        let (all, cast) = (fsum(given.iter().copied()), fsum(votes.iter().map(|vote| vote.total)));
        votes.iter().for_each(|vote| given[usize::from(vote.head)] -= smoothing.blend.of(vote.total / cast, 0.0));
        given.iter_mut().for_each(|amount| *amount /= all);
        Ok((smoothing.blend.neighbors / all, given))
    }
}
