//! The decision-tree regressor.

use std::ops::Range;

use super::walking;
use crate::error::Result;
use crate::model::answers::Answers;
use crate::model::batches::Predict;
use crate::model::training::Training;
use crate::runtime::{Context, memory};
use crate::table::Rows;
use crate::tree::values::{self, Criterion, Mean, Setting, Validation};
use crate::tree::{Growth, Tree, TreeData, Walker, pruned_at};

/// Automatic pruning gives up this share of the held-out error for a smaller tree. Shrinkage makes further leaves almost
/// free, so without it pure noise would keep many.
const AUTO_TOLERANCE: f64 = 0.005;

#[derive(Clone, Copy, Debug)]
pub enum RegressorPruning {
    /// Cross-validated, together with the shrinkage unless that is given.
    Auto,
    /// At this alpha, or else at a cross-validated one.
    CostComplexity(Option<f64>),
}

#[derive(Clone, Debug)]
pub struct TreeRegressorRequest {
    pub criterion: Criterion,
    pub growth: Growth,
    pub pruning: Option<RegressorPruning>,
    /// The strength of shrinkage. Without one, automatic pruning chooses it, and any other has none.
    pub smoothing: Option<f64>,
}

impl TreeRegressorRequest {
    /// The model; the alpha in use, if a float holds it in the user's units; and the strength in use.
    pub fn fit(
        &self,
        Training { encoder, examples, .. }: Training,
        context: &Context,
    ) -> Result<(TreeRegressor, (Option<f64>, f64))> {
        let Self { criterion, ref growth, pruning, smoothing } = *self;
        let strength = smoothing.unwrap_or(0.0);
        context.expect(encoder.rows());
        let (data, all) = TreeData::prepare(encoder, &examples, context)?;
        let grow = |all| values::grow(&data, all, criterion, growth, context);
        let validate = |all, strength, tolerance| {
            Validation { criterion, growth, strength, tolerance }.run((&data, all), &examples, context)
        };
        let (mut tree, setting) = match pruning {
            None => (grow(all)?, Setting { alpha: 0.0, strength }),
            Some(RegressorPruning::CostComplexity(Some(alpha))) => {
                let tree = grow(all)?;
                let alpha = tree.risk_unit().of_users(alpha);
                (tree, Setting { alpha, strength })
            }
            Some(RegressorPruning::CostComplexity(None)) => validate(all, Some(strength), 0.0)?,
            Some(RegressorPruning::Auto) => validate(all, smoothing, AUTO_TOLERANCE)?,
        };
        let unit = tree.risk_unit();
        if setting.alpha > 0.0 {
            let risks = tree.risks(unit)?;
            tree = pruned_at(tree, &risks, setting.alpha)?;
        }
        tree.shrink(setting.strength)?;
        let alpha = Some(unit.to_users(setting.alpha)).filter(|alpha| unit.of_users(*alpha) == setting.alpha);
        Ok((TreeRegressor::new(tree, criterion, data.had_gaps())?, (alpha, setting.strength)))
    }
}

pub struct TreeRegressor {
    pub tree: Tree<Mean>,
    pub criterion: Criterion,
    /// For each column, whether training had a gap there, or may have had.
    pub had_gaps: Vec<bool>,
    pub walker: Walker,
    /// Each node's value again, side by side, so that scoring touches fewer cache lines.
    values: Vec<f64>,
}

impl TreeRegressor {
    pub fn new(tree: Tree<Mean>, criterion: Criterion, had_gaps: Vec<bool>) -> Result<Self> {
        let values = memory::collect(tree.outputs().iter().map(|node| node.value))?;
        Ok(Self { walker: Walker::new(tree.shape())?, values, tree, criterion, had_gaps })
    }

    #[inline]
    pub fn answer_one(&self, row: &[f64], answers: &mut Answers) {
        answers.write_value(0, self.values[self.walker.leaf(row)]);
    }
}

impl Predict for TreeRegressor {
    fn batch_size(&self, rows: &dyn Rows, _: &Context) -> usize {
        walking::batch_size(rows)
    }

    fn answer_batch(
        &self,
        rows: &dyn Rows,
        batch: Range<usize>,
        mut answers: Answers,
        context: &Context,
    ) -> Result<()> {
        context.advance(batch.len());
        walking::walk(&self.walker, rows, batch, |first, leaves| {
            (first..).zip(leaves).for_each(|(row, &leaf)| answers.write_value(row, self.values[leaf as usize]));
        })
    }
}
