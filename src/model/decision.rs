//! Choosing a class from a row's probabilities, by a threshold or by costs, in place of the most probable one.

use std::cmp::Ordering;

use crate::error::{Result, ensure};
use crate::numeric::ExactSum;

/// Leaves room to add up the expected cost.
const LARGEST_COST: f64 = 1e300;

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// `positive` from this probability on, and below it the most probable of the others.
    Threshold { positive: u16, threshold: f64 },
    /// The least expected cost. A pair that is not listed costs 1, or 0 if it is right.
    Costs(Vec<Cost>),
}

/// The actual class, the assigned one, and what that costs.
type Cost = (u16, u16, f64);

impl Decision {
    /// Refuses what does not suit these classes, and puts costs in the order that [`Self::class`] reads them in.
    pub(super) fn checked(mut self, class_count: usize) -> Result<Self> {
        let is_class = |class: u16| usize::from(class) < class_count;
        match &mut self {
            Self::Threshold { positive, threshold } => {
                ensure!(is_class(*positive) && (0.0..=1.0).contains(threshold), "its threshold is not valid");
            }
            Self::Costs(costs) => {
                let pair = |&(actual, assigned, _): &Cost| (assigned, actual);
                costs.sort_unstable_by_key(pair);
                let is_valid = |&(actual, assigned, cost): &Cost| {
                    is_class(actual) && is_class(assigned) && cost.abs() <= LARGEST_COST
                };
                ensure!(
                    costs.iter().all(is_valid) && costs.is_sorted_by(|a, b| pair(a) < pair(b)),
                    "its costs are not valid"
                );
            }
        }
        Ok(self)
    }

    pub fn class(&self, probabilities: &[f64]) -> u16 {
        match self {
            &Self::Threshold { positive, threshold } if probabilities[usize::from(positive)] >= threshold => positive,
            &Self::Threshold { positive, .. } => {
                most_probable(probabilities, |class| class != positive).unwrap_or(positive)
            }
            Self::Costs(costs) => {
                let all: ExactSum = probabilities.iter().copied().collect();
                let mut listed = costs.iter().map(|&(_, assigned, _)| assigned).peekable();
                // Of the classes that have no listed costs, none costs less than the most probable.
                let is_unlisted = |class: u16| std::iter::from_fn(|| listed.next_if_eq(&class)).count() == 0;
                let unlisted = most_probable(probabilities, is_unlisted).map(|class| (class, &costs[..0]));
                let candidates = costs.chunk_by(|a, b| a.1 == b.1).map(|own| (own[0].1, own)).chain(unlisted);
                let rank = |(class, own)| {
                    (expected_cost(&all, probabilities, class, own), -probabilities[usize::from(class)], class)
                };
                let best = candidates.map(rank).min_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
                best.map_or(0, |(.., class)| class)
            }
        }
    }

    /// That of assigning each class. Under a threshold, every error costs 1.
    pub fn expected_costs(&self, probabilities: &[f64]) -> Vec<f64> {
        let costs = if let Self::Costs(costs) = self { &costs[..] } else { &[] };
        let all: ExactSum = probabilities.iter().copied().collect();
        let of = |class: u16| {
            let own =
                &costs[costs.partition_point(|cost| cost.1 < class)..costs.partition_point(|cost| cost.1 <= class)];
            expected_cost(&all, probabilities, class, own)
        };
        (0..=u16::MAX).take(probabilities.len()).map(of).collect()
    }
}

/// The first of the most probable among the classes that pass. `passes` is asked about each class once, in order.
fn most_probable(probabilities: &[f64], mut passes: impl FnMut(u16) -> bool) -> Option<u16> {
    let passing = (0..=u16::MAX).zip(probabilities).filter(|&(class, _)| passes(class));
    passing.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(class, _)| class)
}

/// The cost of assigning a `class`, given its `listed` costs and the sum of `all` probabilities.
fn expected_cost(all: &ExactSum, probabilities: &[f64], class: u16, listed: &[Cost]) -> f64 {
    // An exact sum can take terms back, so only the listed pairs take time.
    let mut sum = all.clone();
    sum.add(-probabilities[usize::from(class)]);
    for &(actual, _, cost) in listed {
        let chance = probabilities[usize::from(actual)];
        sum.add(if actual == class { 0.0 } else { -chance });
        sum.add(chance * cost);
    }
    sum.total()
}
