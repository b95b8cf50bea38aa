//! Correcting a soft vote for how the query differs from its voters.
//!
//! A *step* is the query's level on the trend, less the voters' mean level by vote. A value moves by its step, and a
//! class's vote is multiplied by the exponential of its own.

use super::ballots::Vote;
use crate::error::Result;
use crate::numeric::fsum;
use crate::runtime::memory;
use crate::table::Groups;
use crate::target::Examples;
use crate::transform::Trend;

/// A trend, and where the stored points lie on it.
pub struct Correction {
    pub trend: Trend,
    /// Point by point.
    levels: Vec<f64>,
    weights: Vec<f64>,
}

impl Correction {
    /// `row_levels` come from [`Trend::levels_of_all`], for the rows that the `points` are made of.
    pub fn new(trend: Trend, row_levels: &[f64], points: &Groups, examples: &Examples) -> Result<Self> {
        let mut levels = memory::with_capacity(points.count() * trend.level_count)?;
        for point in 0..points.count() {
            levels.extend(&row_levels[points.rows(point)[0] as usize * trend.level_count..][..trend.level_count]);
        }
        let total = examples.total_weight();
        let weight_of = |point| {
            let weight = fsum(points.rows(point).iter().map(|&row| examples.weight(row as usize)));
            (weight / total).max(f64::MIN_POSITIVE)
        };
        Ok(Self { trend, levels, weights: memory::collect((0..points.count()).map(weight_of))? })
    }

    fn levels(&self, point: u32) -> &[f64] {
        &self.levels[point as usize * self.trend.level_count..][..self.trend.level_count]
    }

    /// The point's share of all weight.
    pub fn weight(&self, point: u32) -> f64 {
        self.weights[point as usize]
    }

    /// `shares` are the voting points, each with its share of the vote.
    pub fn step(&self, level: usize, own_levels: &[f64], shares: &[(u32, f64)]) -> f64 {
        fsum(shares.iter().map(|&(point, share)| share * (own_levels[level] - self.levels(point)[level])))
    }

    pub fn correct_classes(&self, votes: &mut [Vote], own_levels: &[f64], shares: &[(u32, f64)]) {
        let step = |vote: &Vote| self.step(vote.head.into(), own_levels, shares);
        let mut totals: Vec<f64> = votes.iter().map(|vote| vote.total).collect();
        tilt(&mut totals, votes.iter().map(step), self.trend.sharpness);
        votes.iter_mut().zip(totals).for_each(|(vote, total)| vote.total = total);
    }
}

/// Raises each class's vote to the `sharpness`, and multiplies it by the exponential of its step. The largest becomes 1.
pub fn tilt(votes: &mut [f64], steps: impl Iterator<Item = f64>, sharpness: f64) {
    votes.iter_mut().zip(steps).for_each(|(vote, step)| *vote = sharpness * libm::log(*vote) + step);
    let largest = votes.iter().copied().fold(f64::MIN, f64::max);
    votes.iter_mut().for_each(|vote| *vote = libm::exp(*vote - largest));
}
