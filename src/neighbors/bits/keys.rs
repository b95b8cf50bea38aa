//! From counts of bits to the exact kernel's keys, and from a limit on keys back to a bound on counts.

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Recipe, Term};

/// A gate is lowered by this much: far more than its rounding, for counts below 2³², and far less than one count.
const GATE_MARGIN: f64 = 1.0 / 1024.0;

pub enum BitKeys {
    /// The key for each number of columns that differ. It never falls.
    ByDiffering(Vec<f64>),
    Jaccard,
}

impl BitKeys {
    /// For columns that all add `mismatch` where they differ. None where counts do not give the key.
    pub fn new(recipe: &Recipe, mismatch: f64) -> Result<Option<Self>> {
        if recipe.term == Term::Presence {
            return Ok(recipe.plain.then_some(Self::Jaccard));
        }
        // The equal columns add zeros, so the sum rounds alike wherever the others lie.
        let sums = std::iter::successors(Some(0.0), |sum| Some(recipe.term.combine(*sum, mismatch)));
        let key = |sum: f64| if recipe.term.is_averaged() { sum / recipe.total_weight } else { sum };
        let keys = memory::collect(sums.map(key).take(recipe.axes.len() + 1))?;
        // The other engines know how to report an overflow.
        Ok(keys[recipe.axes.len()].is_finite().then_some(Self::ByDiffering(keys)))
    }

    /// The key of two rows that have so many `ones` between them, and both a one in `shared` columns.
    #[inline(always)]
    pub fn key(&self, ones: u32, shared: u32) -> f64 {
        let differing = ones - 2 * shared;
        match self {
            Self::ByDiffering(keys) => keys[differing as usize],
            Self::Jaccard => f64::from(differing) / f64::from((ones - shared).max(1)),
        }
    }

    /// What two rows must share if their key is not above `limit`.
    pub fn gate(&self, limit: f64) -> SharedGate {
        match self {
            Self::ByDiffering(keys) => {
                let most_differing = keys.partition_point(|key| *key <= limit) - 1;
                SharedGate { slope: 0.5, offset: most_differing as f64 / 2.0 + GATE_MARGIN }
            }
            Self::Jaccard => {
                let limit = limit.min(1.0);
                SharedGate { slope: (1.0 - limit) / (2.0 - limit), offset: GATE_MARGIN }
            }
        }
    }
}

/// A line under the shared ones of two rows, as their ones grow. Its slope is from 0 to ½.
#[derive(Clone, Copy, Debug)]
pub struct SharedGate {
    slope: f64,
    offset: f64,
}

impl SharedGate {
    /// The fewest shared ones, for two rows that have so many `ones` between them. It rises by at most 1 with each.
    #[inline(always)]
    pub fn fewest_shared(self, ones: u32) -> u32 {
        // The next whole number above the line. The cast takes anything below 0 to 0.
        (self.slope * f64::from(ones) - self.offset + 1.0) as u32
    }
}
