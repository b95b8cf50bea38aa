//! Scoring every k and every vote from one list of neighbours.

use std::ops::Range;

use super::climbs::Climbs;
use super::truth::{HeldOut, Truth};
use crate::model::knn::{Ballots, WEIGHTED_VALUE, Weighting};
use crate::neighbors::{Hit, TieShare};
use crate::table::Groups;

/// Each vote with each k, numbered vote by vote.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Ascending.
    pub ks: Vec<usize>,
    pub weightings: Vec<Weighting>,
}

impl Settings {
    pub fn count(&self) -> usize {
        self.ks.len() * self.weightings.len()
    }

    pub fn largest_k(&self) -> usize {
        self.ks[self.ks.len() - 1]
    }

    pub fn at(&self, setting: usize) -> (usize, Weighting) {
        (self.ks[setting % self.ks.len()], self.weightings[setting / self.ks.len()])
    }
}

/// How much of the Brier score gives way to the balanced one. Where a class is rare, the Brier score is small and
/// barely changes, so a quarter is enough to decide; with more, k outgrows what is best for the probabilities.
const BALANCED_PART: f64 = 0.25;

/// The scores of one row, or their means.
#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
pub struct Loss<T> {
    /// Of the class shares, which is the Brier score; or of the value, in units of the variance.
    pub squared_error: T,
    /// The Brier score if every class had the same weight, in the vote and in the mean. For values, `squared_error`.
    pub balanced_brier: T,
    /// 0 for values.
    pub error_rate: T,
}

impl<T: Copy + Into<f64>> Loss<T> {
    /// What tuning minimises.
    pub fn total(&self) -> f64 {
        let squared_error = self.squared_error.into();
        squared_error + BALANCED_PART * (self.balanced_brier.into() - squared_error) + self.error_rate.into()
    }
}

/// How one setting did on one row.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct Outcome {
    pub loss: Loss<f32>,
    /// The right class's share of the vote.
    pub right_share: f32,
}

/// The neighbours at each distance, as the totals of the vote's heads. First comes the head that has the held-out row's
/// weight: its class, or the weight of a value.
#[derive(Default)]
pub struct Shells {
    /// The heads after the first: the other classes that occur, or the weighted value.
    heads: Vec<u16>,
    /// Each shell's distance, rows and part of `totals`.
    shells: Vec<(f64, usize, Range<usize>)>,
    /// Shell by shell, the position and total of each head that got anything. Of many classes, a shell has few.
    totals: Vec<(usize, f64)>,
    tied: Vec<u32>,
    /// For each head: the vote of the nearer shells, and the same with a share of the last.
    inner: Vec<f64>,
    votes: Vec<f64>,
    /// For each head of a vote on classes.
    balance: Vec<f64>,
    /// Empty unless there is a trend.
    climbs: Climbs,
}

impl Shells {
    /// With a trend, `climb` gives how far the held-out row is above a point on one level.
    pub fn read(
        &mut self,
        hits: &[Hit],
        own: &HeldOut,
        (groups, ballots): (&Groups, &Ballots),
        climb: Option<impl Fn(u32, usize) -> f64>,
    ) {
        self.heads.clear();
        match own.truth {
            Truth::Class(right) => {
                let classes = hits.iter().flat_map(|hit| ballots.of(hit.point as usize)).map(|(class, _)| class);
                self.heads.extend(classes.filter(|class| *class != right));
                self.heads.sort_unstable();
                self.heads.dedup();
            }
            Truth::Value(_) => self.heads.push(WEIGHTED_VALUE),
        }
        self.shells.clear();
        self.totals.clear();
        self.climbs.clear();
        for equally_far in hits.chunk_by(|a, b| a.distance == b.distance) {
            // Engines list tied points in any order, which must not reach the sums.
            self.tied.clear();
            self.tied.extend(equally_far.iter().map(|hit| hit.point));
            self.tied.sort_unstable_by_key(|&point| groups.rows(point as usize)[0]);
            let (start, mut rows) = (self.totals.len(), 0);
            for &point in &self.tied {
                let is_own = Some(point) == own.point;
                rows += groups.size(point as usize) - usize::from(is_own);
                let mut right = if is_own { -own.weight } else { 0.0 };
                if let (true, Truth::Value(value)) = (is_own, own.truth) {
                    self.totals.push((1, -own.weight * value));
                }
                for (head, weight) in ballots.of(point as usize) {
                    match self.heads.binary_search(&head) {
                        Ok(at) => self.totals.push((1 + at, weight)),
                        Err(_) => right += weight,
                    }
                }
                if right > 0.0 {
                    self.totals.push((0, right));
                }
            }
            self.merge_totals(start);
            // Rows that share no column with the held-out one have no vote, unless none is nearer.
            if equally_far[0].distance.is_infinite() && !self.shells.is_empty() {
                self.totals.truncate(start);
            }
            if rows > 0 {
                self.shells.push((equally_far[0].distance, rows, start..self.totals.len()));
                if let Some(climb) = &climb {
                    self.climbs.read_shell((&self.tied, &self.heads), own, (groups, ballots), climb);
                }
            }
        }
    }

    /// Leaves one total a head from `start` on, added up in the order that they came in.
    fn merge_totals(&mut self, start: usize) {
        self.totals[start..].sort_by_key(|&(head, _)| head);
        let mut end = start;
        for at in start..self.totals.len() {
            if end > start && self.totals[end - 1].0 == self.totals[at].0 {
                self.totals[end - 1].1 += self.totals[at].1;
            } else {
                (self.totals[end], end) = (self.totals[at], end + 1);
            }
        }
        self.totals.truncate(end);
    }

    /// Writes one outcome a setting. The shells must hold as many rows as the largest k.
    ///
    /// `balance` has the factor that evens out each class's weight, and `sharpness` is the trend's.
    pub fn score(
        &mut self,
        truth: Truth,
        (balance, sharpness): (&[f64], f64),
        settings: &Settings,
        out: &mut [Outcome],
    ) {
        self.balance.clear();
        if let Truth::Class(right) = truth {
            self.balance.extend([right].iter().chain(&self.heads).map(|&class| balance[usize::from(class)]));
        }
        let width = 1 + self.heads.len();
        for (weighting, out) in settings.weightings.iter().zip(out.chunks_exact_mut(settings.ks.len())) {
            self.inner.clear();
            self.inner.resize(width, 0.0);
            self.climbs.start(width);
            let is_corrected = *weighting == Weighting::Corrected;
            let (mut nearer_rows, mut pending) = (0, settings.ks.iter().zip(out).peekable());
            for (shell, &(distance, rows, ref part)) in self.shells.iter().enumerate() {
                let totals = &self.totals[part.clone()];
                let strength = weighting.strength(distance, self.shells[0].0);
                while let Some((k, outcome)) = pending.next_if(|(k, _)| **k <= nearer_rows + rows) {
                    let share = strength * TieShare::new(*k, nearer_rows, rows, distance).fraction();
                    self.votes.clone_from(&self.inner);
                    totals.iter().for_each(|&(head, total)| self.votes[head] += total * share);
                    if is_corrected {
                        self.climbs.correct(&mut self.votes, (shell, share), truth, sharpness);
                    }
                    let votes = self.votes.iter().copied();
                    *outcome = match truth {
                        Truth::Class(_) => class_outcome(votes, &self.balance),
                        Truth::Value(value) => value_outcome(votes, value),
                    };
                }
                if pending.peek().is_none() {
                    break;
                }
                totals.iter().for_each(|&(head, total)| self.inner[head] += total * strength);
                if is_corrected {
                    self.climbs.pass(shell, strength);
                }
                nearer_rows += rows;
            }
        }
    }
}

/// The first vote is the right class's. A tie for the lead counts as half an error.
#[inline(always)]
fn class_outcome(votes: impl Iterator<Item = f64> + Clone, balance: &[f64]) -> Outcome {
    let plain = Shares::of(votes.clone());
    let balanced = Shares::of(votes.zip(balance).map(|(vote, factor)| vote * factor));
    let loss = Loss {
        squared_error: plain.brier as f32,
        balanced_brier: (balance[0] * balanced.brier) as f32,
        error_rate: (f32::from(plain.right <= plain.rival) + f32::from(plain.right < plain.rival)) / 2.0,
    };
    Outcome { loss, right_share: plain.right as f32 }
}

struct Shares {
    right: f64,
    /// The largest of the others.
    rival: f64,
    brier: f64,
}

impl Shares {
    #[inline(always)]
    fn of(votes: impl Iterator<Item = f64> + Clone) -> Self {
        let per_vote = 1.0 / votes.clone().sum::<f64>().max(f64::MIN_POSITIVE);
        let mut shares = votes.map(|vote| vote * per_vote);
        let right = shares.next().unwrap_or(0.0);
        let (squares, rival) = shares.fold((0.0, 0.0), |(squares, rival), share| {
            (squares + share * share, if share > rival { share } else { rival })
        });
        Self { right, rival, brier: (1.0 - right) * (1.0 - right) + squares }
    }
}

/// The votes are the weight and the weighted value.
#[inline(always)]
fn value_outcome(mut votes: impl Iterator<Item = f64>, right: f64) -> Outcome {
    let (weight, sum) = (votes.next().unwrap_or(0.0), votes.next().unwrap_or(0.0));
    let mean = if weight > 0.0 { sum / weight } else { 0.0 };
    let squared_error = (((mean - right) * (mean - right)) as f32).min(f32::MAX);
    Outcome { loss: Loss { squared_error, balanced_brier: squared_error, error_rate: 0.0 }, right_share: 0.0 }
}
