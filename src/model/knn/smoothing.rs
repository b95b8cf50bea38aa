//! Smoothing a vote toward the classes' shares of the training weight, so that no class seems impossible.
//!
//! Beside the k neighbours vote `strength` imaginary rows, which divide themselves as the training weight does. What
//! they give a class stops where it would pass the winner, so the neighbours alone decide the class.

use super::ballots::Vote;
use crate::numeric::fsum;

/// The parts of a smoothed vote that the neighbours and the imaginary rows have.
#[derive(Clone, Copy)]
pub struct Blend {
    pub neighbors: f64,
    prior: f64,
}

impl Blend {
    pub fn new(k: usize, strength: f64) -> Self {
        let places = k as f64 + strength;
        Self { neighbors: k as f64 / places, prior: strength / places }
    }

    pub fn of(self, share: f64, prior: f64) -> f64 {
        self.neighbors * share + self.prior * prior
    }
}

pub struct Smoothing {
    pub blend: Blend,
    /// Each class's share of the training weight.
    pub priors: Vec<f64>,
}

impl Smoothing {
    /// Every class's amount, in order, to be divided by their sum. `votes` ascend by class.
    pub fn amounts(&self, votes: &[Vote], winner: &Vote) -> impl Iterator<Item = f64> + Clone {
        let all = fsum(votes.iter().map(|vote| vote.total));
        let most = self.blend.of(winner.total / all, self.priors[usize::from(winner.head)]);
        let mut votes = votes.iter().peekable();
        self.priors.iter().enumerate().map(move |(class, &prior)| {
            let share = votes.next_if(|vote| usize::from(vote.head) == class).map_or(0.0, |vote| vote.total / all);
            self.blend.of(share, prior).min(most)
        })
    }
}
