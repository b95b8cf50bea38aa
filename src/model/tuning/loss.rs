//! Scoring every k and every vote from one list of neighbours.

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

    pub fn at(&self, setting: usize) -> (usize, Weighting) {
        (self.ks[setting % self.ks.len()], self.weightings[setting / self.ks.len()])
    }
}

/// What tuning minimises is the sum of the two.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct Loss {
    /// Of the class shares, which is the Brier score; or of the value, in units of the variance.
    pub squared_error: f32,
    /// 0 for values.
    pub error_rate: f32,
}

/// The right answer for a row.
#[derive(Clone, Copy)]
pub enum Truth {
    Class(u16),
    /// Standardised, as the ballots are.
    Value(f64),
}

/// The row that is scored, which must not vote for itself.
pub struct HeldOut {
    pub point: u32,
    pub truth: Truth,
    pub weight: f64,
}

/// The neighbours at each distance, as the totals of the vote's heads. First comes the head that has the held-out row's
/// weight: its class, or the weight of a value.
#[derive(Default)]
pub struct Shells {
    /// The heads after the first: the other classes that occur, or the weighted value.
    heads: Vec<u16>,
    /// Each shell's distance and rows.
    shells: Vec<(f64, usize)>,
    /// Shell by shell.
    weights: Vec<f64>,
    tied: Vec<u32>,
    inner: Vec<f64>,
}

impl Shells {
    pub fn read(&mut self, hits: &[Hit], own: &HeldOut, groups: &Groups, ballots: &Ballots) {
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
        let width = 1 + self.heads.len();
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
                if let (true, Truth::Value(value)) = (is_own, own.truth) {
                    self.weights[start + 1] -= own.weight * value;
                }
                for (head, weight) in ballots.of(point as usize) {
                    match self.heads.binary_search(&head) {
                        Ok(at) => self.weights[start + 1 + at] += weight,
                        Err(_) => right += weight,
                    }
                }
                self.weights[start] += right.max(0.0);
            }
            // Rows that share no column with the held-out one have no vote, unless none is nearer.
            if equally_far[0].distance.is_infinite() && !self.shells.is_empty() {
                self.weights[start..].fill(0.0);
            }
            if rows == 0 { self.weights.truncate(start) } else { self.shells.push((equally_far[0].distance, rows)) }
        }
    }

    /// Writes one loss a setting. The shells must hold as many rows as the largest k.
    pub fn score(&mut self, truth: Truth, settings: &Settings, out: &mut [Loss]) {
        let width = 1 + self.heads.len();
        for (weighting, out) in settings.weightings.iter().zip(out.chunks_exact_mut(settings.ks.len())) {
            self.inner.clear();
            self.inner.resize(width, 0.0);
            let (mut nearer_rows, mut pending) = (0, settings.ks.iter().zip(out).peekable());
            for (&(distance, rows), weights) in self.shells.iter().zip(self.weights.chunks_exact(width)) {
                let strength = weighting.strength(distance, self.shells[0].0);
                while let Some((k, loss)) = pending.next_if(|(k, _)| **k <= nearer_rows + rows) {
                    let share = strength * TieShare::new(*k, nearer_rows, rows, distance).fraction();
                    let votes = self.inner.iter().zip(weights).map(|(inner, weight)| inner + weight * share);
                    *loss = match truth {
                        Truth::Class(_) => class_loss(votes),
                        Truth::Value(value) => value_loss(votes, value),
                    };
                }
                self.inner.iter_mut().zip(weights).for_each(|(inner, weight)| *inner += weight * strength);
                nearer_rows += rows;
            }
        }
    }
}

/// The first vote is the right class's. A tie for the lead counts as half an error.
#[inline(always)]
fn class_loss(votes: impl Iterator<Item = f64> + Clone) -> Loss {
    let per_vote = 1.0 / votes.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut shares = votes.map(|vote| vote * per_vote);
    let right = shares.next().unwrap_or(0.0);
    let (squares, rival) = shares.fold((0.0, 0.0), |(squares, rival), share| {
        (squares + share * share, if share > rival { share } else { rival })
    });
    let error_rate = (f32::from(right <= rival) + f32::from(right < rival)) / 2.0;
    Loss { squared_error: ((1.0 - right) * (1.0 - right) + squares) as f32, error_rate }
}

/// The votes are the weight and the weighted value.
#[inline(always)]
fn value_loss(mut votes: impl Iterator<Item = f64>, right: f64) -> Loss {
    let (weight, sum) = (votes.next().unwrap_or(0.0), votes.next().unwrap_or(0.0));
    let mean = if weight > 0.0 { sum / weight } else { 0.0 };
    Loss { squared_error: (((mean - right) * (mean - right)) as f32).min(f32::MAX), error_rate: 0.0 }
}
