//! From a tally to an answer: the class with the most weight, or the weighted mean.

use std::cmp::Reverse;

use super::ballots::Vote;
use super::smoothing::Smoothing;
use crate::model::answers::{Answers, Share};
use crate::numeric::{Units, fsum};

pub fn class_marks(class: u16, weight: f64) -> [(u16, f64); 1] {
    [(class, weight)]
}

pub struct ClassVote {
    pub class_sizes: Vec<u32>,
    pub smoothing: Option<Smoothing>,
}

impl ClassVote {
    pub fn winner<'a>(&self, votes: &'a [Vote]) -> &'a Vote {
        let rank = |vote: &Vote| (self.class_sizes[usize::from(vote.head)], Reverse(vote.head));
        let compare = |a: &&Vote, b: &&Vote| {
            a.total
                .total_cmp(&b.total)
                .then_with(|| b.nearest.total_cmp(&a.nearest))
                .then_with(|| rank(a).cmp(&rank(b)))
        };
        votes.iter().max_by(compare).expect("a query has a voter")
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
pub const WEIGHT: u16 = 0;
pub const WEIGHTED_VALUE: u16 = 1;

pub fn value_marks(value: f64, weight: f64) -> [(u16, f64); 2] {
    [(WEIGHT, weight), (WEIGHTED_VALUE, weight * value)]
}

pub struct ValueVote {
    pub units: Units,
}

impl ValueVote {
    /// The mean plus a `step`. It stays within the `extremes` of the points that had any say.
    pub fn mean(&self, votes: &[Vote], step: f64, extremes: impl Iterator<Item = (f64, f64)>) -> f64 {
        let total = |head| votes.iter().find(|vote| vote.head == head).map_or(0.0, |vote| vote.total);
        let (least, greatest) = span(extremes);
        debug_assert!(total(WEIGHT) > 0.0);
        let mean = self.units.values.undo(total(WEIGHTED_VALUE) / total(WEIGHT)).clamp(least, greatest);
        (mean + step).clamp(least, greatest) + 0.0
    }
}

pub fn span(ranges: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    ranges.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, greatest), own| (own.0.min(least), own.1.max(greatest)))
}
