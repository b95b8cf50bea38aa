//! How neighbours vote.

use std::cmp::Reverse;

use super::weighting::Weighting;
use crate::error::Result;
use crate::model::answers::{Answers, Share};
use crate::neighbors::{Hit, TieShare};
use crate::numeric::{ExactSum, fsum};
use crate::runtime::{Context, memory};
use crate::table::Groups;
use crate::target::Examples;

/// The class totals of each point. A total that one float cannot hold exactly is spread over several entries.
pub struct Ballots {
    starts: Vec<u32>,
    classes: Vec<u16>,
    weights: Vec<f64>,
    pub class_sizes: Vec<u32>,
    pub class_totals: Vec<f64>,
}

impl Ballots {
    pub fn new(groups: &Groups, examples: &Examples, context: &Context) -> Result<Self> {
        let classes = examples.target.classes()?;
        let mut ballots = Self {
            starts: memory::with_capacity(groups.count() + 1)?,
            classes: memory::with_capacity(groups.count())?,
            weights: memory::with_capacity(groups.count())?,
            class_sizes: classes.sizes(),
            class_totals: examples.class_totals(classes),
        };
        let mut rows: Vec<u32> = Vec::new();
        let class = |row: &u32| classes.codes[*row as usize];
        for point in 0..groups.count() {
            context.check_now_and_then(point)?;
            ballots.starts.push(ballots.classes.len() as u32);
            rows.clear();
            memory::reserve(&mut rows, groups.size(point))?;
            rows.extend(groups.rows(point));
            rows.sort_unstable_by_key(class);
            for alike in rows.chunk_by(|a, b| class(a) == class(b)) {
                for part in alike.iter().map(|&row| examples.weight(row as usize)).collect::<ExactSum>().parts() {
                    memory::push(&mut ballots.classes, class(&alike[0]))?;
                    memory::push(&mut ballots.weights, part)?;
                }
            }
        }
        ballots.starts.push(ballots.classes.len() as u32);
        Ok(ballots)
    }

    #[inline]
    pub fn of(&self, point: usize) -> impl Iterator<Item = (u16, f64)> {
        let entries = self.starts[point] as usize..self.starts[point + 1] as usize;
        self.classes[entries.clone()].iter().copied().zip(self.weights[entries].iter().copied())
    }
}

#[derive(Clone, Copy)]
struct Entry {
    class: u16,
    distance: f64,
    weight: f64,
}

#[derive(Clone, Copy)]
struct Vote {
    class: u16,
    total: f64,
    nearest: f64,
}

/// Scratch space for counting one row's votes after another.
#[derive(Default)]
pub struct Tally {
    entries: Vec<Entry>,
    votes: Vec<Vote>,
}

impl Tally {
    /// `hits` are the points no farther than the `k`-th row, nearest first.
    pub fn count(
        &mut self,
        hits: &[Hit],
        k: usize,
        weighting: Weighting,
        groups: &Groups,
        ballots: &Ballots,
    ) -> Result<()> {
        let (nearest, tie) = (hits[0].distance, TieShare::among(hits, k, groups));
        self.entries.clear();
        for &Hit { distance, point } in hits {
            ballots
                .of(point as usize)
                .try_for_each(|(class, weight)| memory::push(&mut self.entries, Entry { class, distance, weight }))?;
        }
        self.entries.sort_by_key(|entry| entry.class);

        let vote_at = |equally_far: &[Entry]| {
            let distance = equally_far[0].distance;
            fsum(equally_far.iter().map(|entry| entry.weight))
                * tie.shares(distance)
                * weighting.strength(distance, nearest)
        };
        self.votes.clear();
        self.votes.extend(self.entries.chunk_by(|a, b| a.class == b.class).map(|entries| Vote {
            class: entries[0].class,
            total: fsum(entries.chunk_by(|a, b| a.distance == b.distance).map(vote_at)),
            nearest: entries[0].distance,
        }));
        Ok(())
    }

    fn winner(&self, ballots: &Ballots) -> u16 {
        // Neither totals nor distances are negative, so they order as their bits do.
        let rank = |vote: &&Vote| {
            let rows = ballots.class_sizes[usize::from(vote.class)];
            (vote.total.to_bits(), Reverse(vote.nearest.to_bits()), rows, Reverse(vote.class))
        };
        self.votes.iter().max_by_key(rank).map_or(0, |vote| vote.class)
    }

    pub fn write(&self, row: usize, ballots: &Ballots, answers: &mut Answers) {
        answers.write(row, self.winner(ballots), || {
            let all = fsum(self.votes.iter().map(|vote| vote.total));
            self.votes.iter().map(move |vote| Share { class: vote.class, probability: vote.total / all })
        });
    }
}
