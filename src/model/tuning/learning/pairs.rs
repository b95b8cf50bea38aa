//! The rows that stand for one scored row's neighbours.
//!
//! The nearest stand for themselves. Beyond them one row stands for an ever longer run of ranks, and a few rows drawn
//! at random show what would come near if a view lost its weight.

use std::ops::Range;

use super::layout::{Coordinates, Layout};
use crate::error::Result;
use crate::model::tuning::held_out::{Found, HeldOutSearch};
use crate::neighbors::Hit;
use crate::runtime::{Generator, memory};

pub const PAIRS: usize = 64;
const NEAREST: usize = 32;
const RANDOM: usize = 4;
/// A prime above any number of rows, so that its multiples visit each of a point's rows once.
const STRIDE: u64 = 2_654_435_761;

/// A number for each pair.
pub type ByPair = [f32; PAIRS];

/// The runs of ranks, up to `depth`, that one pair each stands for.
pub fn runs_of_ranks(depth: usize) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < depth {
        let left = (PAIRS - RANDOM - runs.len()) as f64;
        let growth = if start < NEAREST { 1.0 } else { libm::pow(depth as f64 / start as f64, 1.0 / left) };
        let end = ((start as f64 * growth).round() as usize).clamp(start + 1, depth);
        runs.push(start..end);
        start = end;
    }
    runs
}

pub struct Pairs {
    pub row: u32,
    /// The fold whose statistics the row is scored with.
    pub fold: usize,
    /// How much the row counts, where the mean is 1.
    pub importance: f32,
    pub others: [u32; PAIRS],
    /// The logarithm of the weight that each other row stands for. Minus infinity where there is none.
    pub log_weights: ByPair,
    /// For each view.
    pub terms: Vec<ByPair>,
}

impl Pairs {
    pub fn new(row: u32, fold: usize, importance: f32, layout: &Layout) -> Result<Self> {
        let terms = memory::zeroed(layout.views.len())?;
        Ok(Self { row, fold, importance, others: [row; PAIRS], log_weights: [f32::NEG_INFINITY; PAIRS], terms })
    }

    pub fn is_empty(&self) -> bool {
        self.log_weights.iter().all(|weight| *weight == f32::NEG_INFINITY)
    }
}

/// Chooses the pairs of one fold's rows.
pub struct Pairing<'a> {
    pub search: &'a HeldOutSearch<'a>,
    pub layout: &'a Layout,
    pub coordinates: &'a Coordinates,
    pub runs: &'a [Range<usize>],
    /// Of each row's weight over the mean.
    pub log_weights: &'a [f32],
    pub generator: Generator,
}

impl Pairing<'_> {
    /// `ranked` is scratch space.
    pub fn choose(&self, found: Found, pairs: &mut Pairs, ranked: &mut Vec<(Hit, usize)>) -> Result<()> {
        let (points, voters) = (self.search.index.groups(), &self.search.voters);
        let mut generator = self.generator.branch(found.row.into());
        // Engines list tied points in any order, and their numbers follow their classes. So chance orders them.
        let lot = |hit: &Hit| generator.branch(points.rows(hit.point as usize)[0].into()).below(1 << 32);
        ranked.clear();
        memory::reserve(ranked, found.hits.len())?;
        ranked.extend(found.hits.iter().map(|hit| (*hit, lot(hit))));
        for tied in ranked.chunk_by_mut(|a, b| a.0.distance == b.0.distance) {
            tied.sort_unstable_by_key(|&(hit, lot)| (lot, points.rows(hit.point as usize)[0]));
        }

        let mut in_order = ranked
            .iter()
            .flat_map(|&(hit, lot)| {
                let rows = points.rows(hit.point as usize);
                (0..rows.len() as u64).map(move |at| rows[((lot as u64 + at * STRIDE) % rows.len() as u64) as usize])
            })
            .map(|voter| voters[voter as usize])
            .filter(|&row| row != found.row);
        let mut chosen = Vec::with_capacity(PAIRS);
        for run in self.runs {
            chosen.extend(in_order.nth(run.len() / 2).map(|row| (row, run.len())));
            in_order.by_ref().take((run.len() - 1) / 2).for_each(drop);
        }
        let longest = self.runs.last().map_or(1, Range::len);
        if self.runs.last().is_some_and(|run| run.end + 1 < voters.len()) {
            let drawn = (0..RANDOM).map(|_| (voters[generator.below(voters.len())], longest));
            chosen.extend(drawn.filter(|&(row, _)| row != found.row));
        }

        pairs.log_weights.fill(f32::NEG_INFINITY);
        for (at, (other, count)) in chosen.into_iter().enumerate() {
            pairs.others[at] = other;
            pairs.log_weights[at] = self.log_weights[other as usize] + libm::logf(count as f32);
            let terms = self.layout.terms(self.coordinates, found.row, other);
            pairs.terms.iter_mut().zip(terms).for_each(|(terms, term)| terms[at] = term);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runs_cover_every_rank_once() {
        for depth in 1..600 {
            let runs = runs_of_ranks(depth);
            assert!(runs.len() <= PAIRS - RANDOM && runs.iter().take(NEAREST).all(|run| run.len() == 1));
            assert!(runs.into_iter().flatten().eq(0..depth));
        }
    }
}
