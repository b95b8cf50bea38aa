//! The automatic criterion for values: the split whose gain, in bits, is highest once it has paid its penalty.
//!
//! Under normal errors, a split that removes the share `r²` of a node's squared error saves `-log2(1 - r²) / 2` bits a
//! row. Only the rows beyond one for each group of the split count, or a column that names each row would save the most.

use super::scope::Scope;
use crate::tree::candidate::{Candidate, first_best};
use crate::tree::penalty::{Ancestry, penalty_bits};

/// Shrinkage softens a wrong split, so a split pays only this share of what it does with classes. On the tables of
/// `make accuracy`, the whole penalty costs accuracy; with none, columns of many categories win by chance.
const PENALTY_SHARE: f64 = 0.5;
/// A smaller share of the squared error is rounding, and caps the gain of a perfect split.
const LEAST_UNEXPLAINED: f64 = 1e-9;
/// A net gain below this many bits is rounding.
const LEAST_GAIN: f64 = 1e-9;

/// The position of the split to make, and what the children inherit.
pub fn choose<const WEIGHTED: bool>(
    scope: &Scope<WEIGHTED>,
    candidates: &[Candidate],
    ancestry: &Ancestry,
    root_rows: usize,
) -> Option<(usize, Ancestry)> {
    let rows = scope.rows.len();
    let net_gain = |candidate: &Candidate| {
        let bits_a_row = -libm::log2((1.0 - scope.explained(candidate.score)).max(LEAST_UNEXPLAINED)) / 2.0;
        let groups = candidate.categories.max(2);
        bits_a_row * (rows - groups) as f64 - PENALTY_SHARE * penalty_bits(scope.data, rows as f64, candidate)
    };
    let gains: Vec<f64> = candidates.iter().map(net_gain).collect();
    let credited =
        |at: usize| gains[at] + if gains[at] > LEAST_GAIN { ancestry.credit_bits(candidates[at].column) } else { 0.0 };
    let may_try = ancestry.allows_a_try(rows as f64, root_rows as f64);
    let best = first_best(gains.len(), credited).filter(|&at| gains[at] > LEAST_GAIN || may_try)?;
    Some((best, ancestry.below(scope.data, candidates, &gains, LEAST_GAIN)))
}
