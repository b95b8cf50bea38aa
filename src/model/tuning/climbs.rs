//! Scoring the corrected vote at every k. A *climb* is how far the held-out row's level is above a voter's.

use super::truth::{HeldOut, Truth};
use crate::model::knn::{Ballots, WEIGHTED_VALUE, tilt};
use crate::numeric::add_multiple;
use crate::table::Groups;

/// What a corrected vote needs of each shell.
#[derive(Default)]
pub struct Climbs {
    /// Shell by shell and head by head, the weighted sum of the climbs. A value has it under the first head.
    by_shell: Vec<f64>,
    /// For values: the least and the greatest mean of a point, up to each shell.
    extremes: Vec<(f64, f64)>,
    /// For each head, the sum over the nearer shells.
    inner: Vec<f64>,
}

impl Climbs {
    pub fn clear(&mut self) {
        self.by_shell.clear();
        self.extremes.clear();
    }

    /// Adds the shell of the `tied` points. `heads` are those after the first.
    pub fn read_shell(
        &mut self,
        (tied, heads): (&[u32], &[u16]),
        own: &HeldOut,
        (groups, ballots): (&Groups, &Ballots),
        climb: impl Fn(u32, usize) -> f64,
    ) {
        let Self { by_shell, extremes, .. } = self;
        let (start, mut span) = (by_shell.len(), extremes.last().copied().unwrap_or((f64::MAX, f64::MIN)));
        by_shell.resize(start + 1 + heads.len(), 0.0);
        for &point in tied {
            let total = |wanted: &dyn Fn(u16) -> bool| -> f64 {
                ballots.of(point as usize).filter(|&(head, _)| wanted(head)).map(|(_, amount)| amount).sum()
            };
            // The held-out row's weight need not be taken from its own point, which is level with it.
            match own.truth {
                Truth::Class(right) => {
                    let (weight, classes) = (total(&|_| true), [right].into_iter().chain(heads.iter().copied()));
                    let sums = by_shell[start..].iter_mut().zip(classes);
                    sums.for_each(|(sum, class)| *sum += weight * climb(point, class.into()));
                }
                Truth::Value(value) => {
                    let (weight, sum) = (total(&|head| head != WEIGHTED_VALUE), total(&|head| head == WEIGHTED_VALUE));
                    by_shell[start] += weight * climb(point, 0);
                    let own_weight = if Some(point) == own.point { own.weight } else { 0.0 };
                    if own_weight == 0.0 || groups.size(point as usize) > 1 {
                        let mean = (sum - own_weight * value) / (weight - own_weight);
                        span = (span.0.min(mean), span.1.max(mean));
                    }
                }
            }
        }
        extremes.push(span);
    }

    /// Begins a vote with this many heads.
    pub fn start(&mut self, width: usize) {
        self.inner.clear();
        self.inner.resize(width, 0.0);
    }

    /// Counts a shell among the nearer ones.
    pub fn pass(&mut self, shell: usize, strength: f64) {
        let width = self.inner.len();
        add_multiple(&mut self.inner, strength, &self.by_shell[shell * width..][..width]);
    }

    /// Corrects the `votes` of the shells up to `shell`, of which the last counts `share` times.
    pub fn correct(&self, votes: &mut [f64], (shell, share): (usize, f64), truth: Truth, sharpness: f64) {
        let last = &self.by_shell[shell * votes.len()..][..votes.len()];
        let mut climbs = self.inner.iter().zip(last).map(|(inner, last)| inner + last * share);
        match truth {
            Truth::Class(_) => {
                let total = votes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                tilt(votes, climbs.map(|climb| climb / total), sharpness);
            }
            Truth::Value(_) => {
                let ((least, greatest), climb) = (self.extremes[shell], climbs.next().unwrap_or(0.0));
                votes[1] = (votes[1] + climb).max(least * votes[0]).min(greatest * votes[0]);
            }
        }
    }
}
