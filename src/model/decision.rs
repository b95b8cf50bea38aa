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
        let classes = (0..=u16::MAX).zip(probabilities.iter().copied());
        let compare = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(Ordering::Equal);
        // `min_by` gives the first of equals.
        match self {
            &Self::Threshold { positive, threshold } if probabilities[usize::from(positive)] >= threshold => positive,
            &Self::Threshold { positive, .. } => {
                let others = classes.filter(|&(class, _)| class != positive);
                others.min_by(|a, b| compare(b.1, a.1)).map_or(positive, |(class, _)| class)
            }
            Self::Costs(costs) => {
                let all: ExactSum = probabilities.iter().copied().collect();
                let mut costs = costs.iter().peekable();
                let expected = classes.map(|(class, probability)| {
                    // An exact sum can take terms back, so only the listed pairs take time.
                    let mut sum = all.clone();
                    sum.add(-probability);
                    while let Some(&(actual, _, cost)) = costs.next_if(|(_, assigned, _)| *assigned == class) {
                        let chance = probabilities[usize::from(actual)];
                        sum.add(if actual == class { 0.0 } else { -chance });
                        sum.add(chance * cost);
                    }
                    (class, sum.total(), probability)
                });
                expected.min_by(|a, b| compare(a.1, b.1).then(compare(b.2, a.2))).map_or(0, |(class, ..)| class)
            }
        }
    }
}
