//! Choosing among the columns' best splits. On a tie the first column wins.

use super::measure::Measure;
use super::scope::Scope;
use super::totals::Criterion;
use crate::tree::candidate::{Candidate, first_best, float};
use crate::tree::penalty::{Ancestry, penalty_bits};

/// A gain below this, in bits a row, is taken for rounding.
const LEAST_GAIN: f64 = 1e-12;

/// The split to make, and what the children inherit. `candidates` are in column order.
pub fn choose<M: Measure>(
    scope: &Scope<M>,
    criterion: Criterion,
    candidates: Vec<Candidate>,
    ancestry: &Ancestry,
    root_observations: f64,
) -> Option<(Candidate, Ancestry)> {
    let mut inherited = Ancestry::default();
    let best = match criterion {
        Criterion::Gini | Criterion::Entropy => first_best(candidates.len(), |at| candidates[at].score),
        Criterion::GainRatio => {
            let gains: Vec<f64> = candidates.iter().map(|candidate| scope.gain(candidate.score)).collect();
            best_ratio(scope, &candidates, &gains, |_| 0.0).or(Some(0))
        }
        Criterion::Auto => {
            let observations = scope.effective_observations();
            let gains: Vec<f64> = candidates
                .iter()
                .map(|candidate| {
                    scope.gain(candidate.score) - penalty_bits(scope.data, observations, candidate) / observations
                })
                .collect();
            inherited = ancestry.below(scope.data, &candidates, &gains, LEAST_GAIN);
            best_ratio(scope, &candidates, &gains, |column| ancestry.credit_bits(column) / observations).or_else(|| {
                first_best(gains.len(), |at| gains[at])
                    .filter(|_| ancestry.allows_a_try(scope.data.observations_in(scope.rows), root_observations))
            })
        }
    };
    Some((candidates.into_iter().nth(best?)?, inherited))
}

/// The highest gain ratio among the positive gains that, with their column's credit, reach the mean of those.
fn best_ratio<M: Measure>(
    scope: &Scope<M>,
    candidates: &[Candidate],
    gains: &[f64],
    credit: impl Fn(usize) -> f64,
) -> Option<usize> {
    let useful: Vec<(usize, f64)> = (0..gains.len())
        .filter(|&at| gains[at] > LEAST_GAIN)
        .map(|at| (at, gains[at] + credit(candidates[at].column)))
        .collect();
    let mean = useful.iter().map(|(_, gain)| gain).sum::<f64>() / useful.len() as f64;
    let ratio = |&(at, gain): &(usize, f64)| {
        let shares = [candidates[at].left_weight, scope.weight - candidates[at].left_weight]
            .map(|side| float(side) / float(scope.weight));
        let information = -(shares[0] * libm::log2(shares[0]) + shares[1] * libm::log2(shares[1]));
        gain / information
    };
    let ratios: Vec<f64> =
        useful.iter().map(|entry| if entry.1 >= mean * (1.0 - 1e-9) { ratio(entry) } else { -1.0 }).collect();
    first_best(ratios.len(), |at| ratios[at]).map(|at| useful[at].0)
}
