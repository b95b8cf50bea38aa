//! What the automatic criteria share: a split pays for the freedom that its column had, and a column that did well
//! higher up gets credit.

use super::candidate::{Candidate, Cut};
use super::data::TreeData;
use super::sorting::Record;

/// One bit a category would only break even on a column that names each row.
const BITS_PER_CATEGORY: f64 = 1.5;
/// A threshold costs at most this many bits more than naming a row, so that one outlier cannot price its column out.
const MOST_EXTRA_BITS: f64 = 4.0;

/// No split is a mere try from this depth on. On a periodic target each try parts one row from the rest, for ever.
const TRIED_LEVELS: usize = 32;

/// The bits of credit for a column that was the best at every node above.
const CREDIT_BITS: f64 = 8.0;
/// How much of a column's record carries over from one level to the next.
const MEMORY: f64 = 0.8;

/// The MDL penalty: the bits that it takes to say which of its column's splits a candidate is.
pub fn penalty_bits(data: &TreeData, observations: f64, candidate: &Candidate) -> f64 {
    let value = |record: Record| data.value(&data.columns[candidate.column], record);
    let any_row = || libm::log2(observations.max(1.0));
    match candidate.cut {
        Cut::Among(_) => {
            let free = (candidate.categories - 1) as f64;
            BITS_PER_CATEGORY * (free + libm::log2(1.0 - libm::exp2(-free)))
        }
        Cut::Present => any_row(),
        // A threshold in a wide gap is cheap.
        Cut::Between { low, high, .. } => {
            let [least, greatest] = candidate.span.map(value);
            let unit = if (greatest - least).is_finite() { 1.0 } else { 0.5 };
            let steps = (greatest * unit - least * unit) / (value(high) * unit - value(low) * unit);
            // Logarithms are a fair part of a small node's cost.
            if steps <= observations { libm::log2(steps) } else { libm::log2(steps).min(any_row() + MOST_EXTRA_BITS) }
        }
    }
}

/// What a node knows of those above it, under an automatic criterion.
#[derive(Clone, Debug, Default)]
pub struct Ancestry {
    /// How well each column did at those nodes, from 0 to 1.
    record: Vec<f64>,
    depth: usize,
}

impl Ancestry {
    fn record_of(&self, column: usize) -> f64 {
        self.record.get(column).copied().unwrap_or(0.0)
    }

    pub fn credit_bits(&self, column: usize) -> f64 {
        CREDIT_BITS * self.record_of(column)
    }

    /// Whether to make a node's best split although it does not pay. Columns that matter only together, as in XOR, show
    /// no gain at first. Pruning judges the try.
    pub fn allows_a_try(&self, observations: f64, root_observations: f64) -> bool {
        self.depth < TRIED_LEVELS && observations * 4.0 > root_observations
    }

    /// That of the children of a node whose candidates had these net gains. One below `least_gain` is rounding.
    pub fn below(&self, data: &TreeData, candidates: &[Candidate], gains: &[f64], least_gain: f64) -> Self {
        let top = gains.iter().copied().fold(least_gain, f64::max);
        let mut record: Vec<f64> = (0..data.columns.len()).map(|column| MEMORY * self.record_of(column)).collect();
        for (candidate, gain) in candidates.iter().zip(gains) {
            record[candidate.column] += (1.0 - MEMORY) * gain.max(0.0) / top;
        }
        Self { record, depth: self.depth + 1 }
    }
}
