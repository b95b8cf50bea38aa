//! What a query's counts must be for a point to be a neighbour.

use super::coding::BitCoding;
use super::keys::{BitKeys, SharedGate};
use crate::metric::Space;
use crate::simd::count_ones;

pub struct BitQuery {
    ones: u32,
    /// A query of mostly ones selects its zeros instead, and so counts the ones of a point that it does not share.
    counts_shared: bool,
    /// The limit that the gate was made for.
    limit: f64,
    gate: SharedGate,
}

impl BitQuery {
    /// Writes the columns that the query selects to its `words`. One that is not bits selects none.
    pub fn new((coding, space): (&BitCoding, &Space), coordinates: &[f64], words: &mut [u64]) -> Option<Self> {
        if !coding.code(space, coordinates, words) {
            words.fill(0);
            return None;
        }
        let ones = count_ones(words.iter().copied());
        let counts_shared = 2 * ones as usize <= coding.axes();
        if !counts_shared {
            words.iter_mut().zip(coding.columns_in_use()).for_each(|(word, in_use)| *word ^= in_use);
        }
        let limit = f64::INFINITY;
        Some(Self { ones, counts_shared, limit, gate: coding.keys.gate(limit) })
    }

    /// For points with these ascending `ones`, the count that divides those that may be neighbours from the others.
    /// None if none may be.
    #[inline(always)]
    pub fn bound(&self, ones: &[u32]) -> Option<u32> {
        let (fewest, most) = (ones[0], ones[ones.len() - 1]);
        let shared = self.gate.fewest_shared([self.ones, fewest]);
        let unshared = most.checked_sub(self.gate.fewest_shared([self.ones, most]))?;
        (shared <= self.ones).then_some(if self.counts_shared { shared } else { unshared + 1 })
    }

    /// The points that may be neighbours, from those whose count has `reached` the bound.
    #[inline(always)]
    pub fn passing(&self, reached: u64) -> u64 {
        if self.counts_shared { reached } else { !reached }
    }

    /// The key of a point with so many `ones`, and this `count`.
    #[inline(always)]
    pub fn key(&self, keys: &BitKeys, ones: u32, count: u32) -> f64 {
        keys.key([self.ones, ones], if self.counts_shared { count } else { ones - count })
    }

    #[inline(always)]
    pub fn set_limit(&mut self, keys: &BitKeys, limit: f64) {
        if self.limit != limit {
            (self.limit, self.gate) = (limit, keys.gate(limit));
        }
    }
}
