//! Correcting a soft vote for how the query differs from its voters.
//!
//! A *step* is the query's level on the trend, less the voters' mean level by vote. A value moves by its step, and a
//! class's vote is multiplied by the exponential of its own.

use super::ballots::Vote;
use super::predictor::{Knn, VoteOn};
use super::votes::WEIGHT;
use crate::error::Result;
use crate::neighbors::{Match, TieShare};
use crate::numeric::fsum;
use crate::runtime::memory;
use crate::transform::Trend;

/// Voters that are equally far, and at one place on the trend.
pub(super) struct Bloc<'a> {
    /// One of their points.
    pub member: Match,
    levels: &'a [f64],
    /// Of the vote before the correction.
    pub share: f64,
}

impl Knn {
    /// Identical rows that were added apart are several points. They form one bloc, so that its share rounds as it would
    /// if they had come together.
    pub(super) fn blocs(&self, trend: &Trend, matches: &[Match], k: usize) -> Result<Vec<Bloc<'_>>> {
        let levels = |own: &Match| self.electorate(own).levels(own.point, trend.level_count);
        let mut blocs =
            memory::collect(matches.iter().map(|own| Bloc { member: *own, levels: levels(own), share: 0.0 }))?;
        for tied in blocs.chunk_by_mut(|a, b| a.member.distance == b.member.distance) {
            tied.sort_unstable_by(|a, b| a.levels.partial_cmp(b.levels).expect("levels are finite"));
        }
        let (tie, nearest) = (TieShare::among(matches, k), matches[0].distance);
        let (all_weight, is_weight): (f64, fn(u16) -> bool) = match &self.vote {
            VoteOn::Classes(_) => (self.totals.weight(), |_| true),
            VoteOn::Values(vote) => (vote.units.weight(self.totals.weight()), |head| head == WEIGHT),
        };
        let are_alike = |a: &Bloc, b: &Bloc| a.member.distance == b.member.distance && a.levels == b.levels;
        for alike in blocs.chunk_by_mut(are_alike) {
            let ballots = alike.iter().flat_map(|own| self.electorate(&own.member).ballots(own.member.point));
            let weight = fsum(ballots.filter(|&(head, _)| is_weight(head)).map(|(_, amount)| amount));
            let distance = alike[0].member.distance;
            let strength = self.options.weighting.strength(distance, nearest);
            alike[0].share = (weight / all_weight).max(f64::MIN_POSITIVE) * tie.shares(distance) * strength;
        }
        blocs.dedup_by(|a, b| are_alike(a, b));
        let total = fsum(blocs.iter().map(|bloc| bloc.share));
        blocs.iter_mut().for_each(|bloc| bloc.share /= total);
        Ok(blocs)
    }

    /// 0 without a trend.
    pub(super) fn value_step(&self, (matches, k, own_levels): (&[Match], usize, &[f64])) -> Result<f64> {
        self.trend().map_or(Ok(0.0), |trend| Ok(step(0, own_levels, &self.blocs(trend, matches, k)?)))
    }

    /// A class that came after the fit has no level, and takes no step.
    pub(super) fn correct_classes(&self, trend: &Trend, votes: &mut [Vote], own_levels: &[f64], blocs: &[Bloc]) {
        let step = |vote: &Vote| {
            self.first_fit.classes.binary_search(&vote.head).map_or(0.0, |level| step(level, own_levels, blocs))
        };
        let mut totals: Vec<f64> = votes.iter().map(|vote| vote.total).collect();
        tilt(&mut totals, votes.iter().map(step), trend.sharpness);
        votes.iter_mut().zip(totals).for_each(|(vote, total)| vote.total = total);
    }
}

fn step(level: usize, own_levels: &[f64], blocs: &[Bloc]) -> f64 {
    fsum(blocs.iter().map(|bloc| bloc.share * (own_levels[level] - bloc.levels[level])))
}

/// Raises each class's vote to the `sharpness`, and multiplies it by the exponential of its step. The largest becomes 1.
pub fn tilt(votes: &mut [f64], steps: impl Iterator<Item = f64>, sharpness: f64) {
    votes.iter_mut().zip(steps).for_each(|(vote, step)| *vote = sharpness * libm::log(*vote) + step);
    let largest = votes.iter().copied().fold(f64::MIN, f64::max);
    votes.iter_mut().for_each(|vote| *vote = libm::exp(*vote - largest));
}
