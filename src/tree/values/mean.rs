//! What a node says of values: their mean and spread, and the value that it predicts.

use crate::error::{Result, ensure};
use crate::numeric::{Moments, Shift};
use crate::runtime::memory;
use crate::table::Schema;
use crate::tree::nodes::{Node, Tree};
use crate::tree::objective::Output;

/// The root's deviation gets this exponent. Its square is in range, and so is that of a deviation 1e270 times smaller.
const DEVIATION_EXPONENT: i32 = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mean {
    pub weight: f64,
    pub mean: f64,
    /// The root of the impurity, which unlike the impurity cannot overflow.
    pub deviation: f64,
    /// The mean, unless the tree is [shrunk](Tree::shrink).
    pub value: f64,
}

impl From<Moments> for Mean {
    fn from(Moments { weight, mean, deviation, .. }: Moments) -> Self {
        Self { weight, mean: mean + 0.0, deviation, value: mean + 0.0 }
    }
}

impl Output for Mean {
    fn weight(&self) -> f64 {
        self.weight
    }
}

/// The unit of a tree's squared errors. In the user's own, those of targets like 1e200 would overflow.
#[derive(Clone, Copy, Debug)]
pub struct RiskUnit(Shift);

impl RiskUnit {
    pub fn new(root_deviation: f64) -> Self {
        Self(Shift::to_exponent(root_deviation, DEVIATION_EXPONENT))
    }

    /// A value, in the root of this unit.
    #[inline]
    pub fn linear(self, value: f64) -> f64 {
        self.0.apply(value)
    }

    /// A node's impurity times a `share` of weight.
    pub fn risk(self, deviation: f64, share: f64) -> f64 {
        (share * self.linear(deviation) * self.linear(deviation)).min(f64::MAX)
    }

    pub fn of_users(self, squared: f64) -> f64 {
        self.0.apply(self.0.apply(squared))
    }

    pub fn to_users(self, risk: f64) -> f64 {
        self.0.undo(self.0.undo(risk))
    }
}

impl Tree<Mean> {
    /// A tree from outside, in any order with the root first.
    pub fn of_values(nodes: Vec<Node>, means: Vec<Mean>, schema: &Schema) -> Result<Self> {
        for (at, &Mean { weight, mean, deviation, value }) in means.iter().enumerate() {
            let is_valid = [weight, mean, deviation, value].iter().all(|number| number.is_finite())
                && weight > 0.0
                && deviation >= 0.0;
            ensure!(is_valid, "node {at} has an invalid value, mean, deviation or weight");
        }
        Self::checked(nodes, means, schema)
    }

    /// Whether every training row gets its own value.
    pub(super) fn has_pure_leaves(&self) -> bool {
        self.shape.leaves().all(|leaf| self.outputs[leaf].deviation == 0.0)
    }

    pub fn risk_unit(&self) -> RiskUnit {
        RiskUnit::new(self.outputs[0].deviation)
    }

    /// Each node's impurity times its share of all weight.
    pub fn risks(&self, unit: RiskUnit) -> Result<Vec<f64>> {
        memory::collect(self.outputs.iter().map(|node| unit.risk(node.deviation, node.weight / self.outputs[0].weight)))
    }

    /// Hierarchical shrinkage: the step from a node's mean to its child's counts in full only if the split has many rows
    /// beside `strength`. They are counted as the rows of an even split that is as reliable.
    pub fn shrink(&mut self, strength: f64) -> Result<()> {
        let values = self.shrunk_values(strength)?;
        self.outputs.iter_mut().zip(values).for_each(|(node, value)| node.value = value);
        Ok(())
    }

    pub(super) fn shrunk_values(&self, strength: f64) -> Result<Vec<f64>> {
        if strength == 0.0 {
            return memory::collect(self.outputs.iter().map(|node| node.mean));
        }
        self.shape.downward(self.outputs[0].mean, |parent, value, at| {
            let [all, own] = [parent, at].map(|node| f64::from(self.shape.nodes()[node].rows));
            let rows = 4.0 * own * (all - own) / all;
            let kept = rows / (rows + strength);
            // Halves cannot overflow, and the result is a weighted mean of the means on the path.
            let half_step = (self.outputs[at].mean / 2.0 - self.outputs[parent].mean / 2.0) * kept;
            ((value / 2.0 + half_step) * 2.0).clamp(f64::MIN, f64::MAX)
        })
    }
}
