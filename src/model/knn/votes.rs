//! From a tally to an answer: the class with the most weight, or the weighted mean.

use std::cmp::Reverse;

use super::ballots::{Ballots, Vote};
use super::smoothing::{Blend, Smoothing};
use crate::error::Result;
use crate::model::answers::{Answers, Share};
use crate::neighbors::Hit;
use crate::numeric::{Units, extremes, fsum};
use crate::runtime::{Context, memory};
use crate::table::Groups;
use crate::target::{Classes, Examples};

pub fn class_marks(class: u16, weight: f64) -> [(u16, f64); 1] {
    [(class, weight)]
}

pub struct ClassVote {
    pub ballots: Ballots,
    pub class_sizes: Vec<u32>,
    pub smoothing: Option<Smoothing>,
}

impl ClassVote {
    pub fn new(
        groups: &Groups,
        (examples, classes): (&Examples, &Classes),
        blend: Option<Blend>,
        context: &Context,
    ) -> Result<Self> {
        let ballots = Ballots::new(groups, |row| class_marks(classes.codes[row], examples.weight(row)), context)?;
        let smoothing = blend.map(|blend| Smoothing { blend, priors: examples.priors(classes) });
        Ok(Self { ballots, class_sizes: classes.sizes(), smoothing })
    }

    pub fn winner<'a>(&self, votes: &'a [Vote]) -> &'a Vote {
        // Neither totals nor distances are negative, so they order as their bits do.
        let rank = |vote: &&Vote| {
            let rows = self.class_sizes[usize::from(vote.head)];
            (vote.total.to_bits(), Reverse(crate::numeric::ordered_bits(vote.nearest)), rows, Reverse(vote.head))
        };
        votes.iter().max_by_key(rank).expect("a query has a voter")
    }

    pub fn write(&self, votes: &[Vote], row: usize, answers: &mut Answers) {
        let winner = self.winner(votes);
        let Some(smoothing) = &self.smoothing else {
            return answers.write(row, winner.head, || {
                let all = fsum(votes.iter().map(|vote| vote.total));
                votes.iter().map(move |vote| Share { class: vote.head, probability: vote.total / all })
            });
        };
        answers.write(row, winner.head, || {
            let amounts = smoothing.amounts(votes, winner);
            let all = fsum(amounts.clone());
            amounts.zip(&self.class_sizes).enumerate().map(move |(class, (amount, &rows))| {
                // Extreme weights or a tiny strength must not round a class down to impossible.
                let least = if rows > 0 { f64::MIN_POSITIVE } else { 0.0 };
                Share { class: class as u16, probability: (amount / all).max(least) }
            })
        });
    }
}

/// The heads of a vote on a value.
const WEIGHT: u16 = 0;
pub const WEIGHTED_VALUE: u16 = 1;

pub fn value_marks(value: f64, weight: f64) -> [(u16, f64); 2] {
    [(WEIGHT, weight), (WEIGHTED_VALUE, weight * value)]
}

pub struct ValueVote {
    pub ballots: Ballots,
    units: Units,
    /// The least and the greatest value of each point.
    extremes: Vec<(f64, f64)>,
}

impl ValueVote {
    pub fn new(groups: &Groups, examples: &Examples, values: &[f64], context: &Context) -> Result<Self> {
        let (least, greatest) = extremes(values);
        let units = Units::new(least, greatest, examples.total_weight());
        let marks = |row: usize| value_marks(units.values.apply(values[row]), units.weight(examples.weight(row)));
        let of_point = |point| span(groups.rows(point).iter().map(|&row| (values[row as usize], values[row as usize])));
        let extremes = memory::collect((0..groups.count()).map(of_point))?;
        Ok(Self { ballots: Ballots::new(groups, marks, context)?, units, extremes })
    }

    /// The mean plus a `step`. `voters` are the points that had any say, and it stays within their values.
    pub fn mean(&self, votes: &[Vote], step: f64, voters: impl Iterator<Item = Hit>) -> f64 {
        let total = |head| votes.iter().find(|vote| vote.head == head).map_or(0.0, |vote| vote.total);
        let (least, greatest) = span(voters.map(|hit| self.extremes[hit.point as usize]));
        debug_assert!(total(WEIGHT) > 0.0);
        let mean = self.units.values.undo(total(WEIGHTED_VALUE) / total(WEIGHT)).clamp(least, greatest);
        (mean + step).clamp(least, greatest) + 0.0
    }
}

fn span(ranges: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    ranges.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, greatest), own| (own.0.min(least), own.1.max(greatest)))
}
