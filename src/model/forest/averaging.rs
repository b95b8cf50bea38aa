//! From a row's leaves to the mean of its trees: a share for each class, or one value.

use crate::numeric::unit_for;
use crate::target::Task;
use crate::tree::flat::Leaf;

#[derive(Clone, Copy, Debug)]
pub struct Averaging {
    /// The numbers in a mean.
    pub outputs: usize,
    /// Values are multiplied by this before they are added, so that no sum overflows.
    pub unit: f64,
}

impl Averaging {
    /// `peak` is the greatest magnitude of a value.
    pub fn new(task: Task, peak: f64) -> Self {
        Self { outputs: task.output_count(), unit: unit_for(peak) }
    }

    /// The numbers in a leaf. Of two classes it holds only the second's share.
    pub fn leaf_outputs(task: Task) -> usize {
        if task.output_count() == 2 { 1 } else { task.output_count() }
    }

    /// Adds a leaf to the sums of `row`.
    #[inline(always)]
    pub fn add(self, leaf: Leaf, row: usize, sums: &mut [f64]) {
        if self.outputs <= 2 {
            sums[(row + 1) * self.outputs - 1] += leaf.value() * self.unit;
        } else {
            leaf.shares().iter().for_each(|&(class, share)| sums[row * self.outputs + usize::from(class)] += share);
        }
    }

    /// Turns one row's sums into means, still times the unit. They are NaN if there were no trees.
    #[inline]
    pub fn divide(self, sums: &mut [f64], trees: usize) {
        sums.iter_mut().for_each(|sum| *sum /= trees as f64);
        if let [first, second] = sums {
            *first = 1.0 - *second;
        }
    }
}

/// The first of the most probable classes.
#[inline]
pub fn most_probable(probabilities: &[f64]) -> u16 {
    let better = |best: usize, class: usize| if probabilities[class] > probabilities[best] { class } else { best };
    (1..probabilities.len()).fold(0, better) as u16
}
