//! Scoring every k and every vote from one list of neighbours.

use crate::model::knn::{Ballots, Weighting};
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

    pub fn at(&self, setting: usize) -> (usize, Weighting) {
        (self.ks[setting % self.ks.len()], self.weightings[setting / self.ks.len()])
    }
}

#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct Loss {
    pub brier: f32,
    pub error: f32,
}

/// The row that is scored, which must not vote for itself.
pub struct HeldOut {
    pub point: u32,
    pub class: u16,
    pub weight: f64,
}

/// The neighbours at each distance, as weights of the classes that occur among them. The right class is first.
#[derive(Default)]
pub struct Shells {
    classes: Vec<u16>,
    /// Each shell's distance and rows.
    shells: Vec<(f64, usize)>,
    /// Shell by shell.
    weights: Vec<f64>,
    tied: Vec<u32>,
    inner: Vec<f64>,
}

impl Shells {
    pub fn read(&mut self, hits: &[Hit], own: &HeldOut, groups: &Groups, ballots: &Ballots) {
        self.classes.clear();
        self.classes.extend(
            hits.iter()
                .flat_map(|hit| ballots.of(hit.point as usize))
                .map(|(class, _)| class)
                .filter(|class| *class != own.class),
        );
        self.classes.sort_unstable();
        self.classes.dedup();
        let width = 1 + self.classes.len();
        self.shells.clear();
        self.weights.clear();
        for equally_far in hits.chunk_by(|a, b| a.distance == b.distance) {
            // Engines list tied points in any order, which must not reach the sums.
            self.tied.clear();
            self.tied.extend(equally_far.iter().map(|hit| hit.point));
            self.tied.sort_unstable_by_key(|&point| groups.rows(point as usize)[0]);
            let (start, mut rows) = (self.weights.len(), 0);
            self.weights.resize(start + width, 0.0);
            for &point in &self.tied {
                let is_own = point == own.point;
                rows += groups.size(point as usize) - usize::from(is_own);
                let mut right = if is_own { -own.weight } else { 0.0 };
                for (class, weight) in ballots.of(point as usize) {
                    match self.classes.binary_search(&class) {
                        Ok(at) => self.weights[start + 1 + at] += weight,
                        Err(_) => right += weight,
                    }
                }
                self.weights[start] += right.max(0.0);
            }
            if rows == 0 { self.weights.truncate(start) } else { self.shells.push((equally_far[0].distance, rows)) }
        }
    }

    /// Writes one loss a setting. The shells must hold as many rows as the largest k.
    pub fn score(&mut self, settings: &Settings, out: &mut [Loss]) {
        let width = 1 + self.classes.len();
        for (weighting, out) in settings.weightings.iter().zip(out.chunks_exact_mut(settings.ks.len())) {
            self.inner.clear();
            self.inner.resize(width, 0.0);
            let (mut nearer_rows, mut pending) = (0, settings.ks.iter().zip(out).peekable());
            for (&(distance, rows), weights) in self.shells.iter().zip(self.weights.chunks_exact(width)) {
                let strength = weighting.strength(distance, self.shells[0].0);
                while let Some((k, loss)) = pending.next_if(|(k, _)| **k <= nearer_rows + rows) {
                    let share = strength * TieShare::new(*k, nearer_rows, rows, distance).fraction();
                    *loss = loss_of(self.inner.iter().zip(weights).map(|(inner, weight)| inner + weight * share));
                }
                self.inner.iter_mut().zip(weights).for_each(|(inner, weight)| *inner += weight * strength);
                nearer_rows += rows;
            }
        }
    }
}

/// The first vote is the right class's. A tie for the lead counts as half an error.
#[inline(always)]
fn loss_of(votes: impl Iterator<Item = f64> + Clone) -> Loss {
    let per_vote = 1.0 / votes.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut shares = votes.map(|vote| vote * per_vote);
    let right = shares.next().unwrap_or(0.0);
    let (squares, rival) = shares.fold((0.0, 0.0), |(squares, rival), share| {
        (squares + share * share, if share > rival { share } else { rival })
    });
    let error = (f32::from(right <= rival) + f32::from(right < rival)) / 2.0;
    Loss { brier: ((1.0 - right) * (1.0 - right) + squares) as f32, error }
}
