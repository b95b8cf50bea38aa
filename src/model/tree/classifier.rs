//! The decision-tree classifier.

use std::ops::Range;

use super::walking;
use crate::error::Result;
use crate::model::answers::{Answers, Share};
use crate::model::batches::Predict;
use crate::model::training::Training;
use crate::runtime::Context;
use crate::table::Rows;
use crate::tree::classes::{self, ClassTotals, Criterion};
use crate::tree::{Growth, Tree, TreeData, Walker, pruned_at};

#[derive(Clone, Copy, Debug)]
pub enum ClassifierPruning {
    /// Pessimistic, and then against the noise that remains.
    Auto,
    Pessimistic,
    /// At this alpha, or else at a cross-validated one.
    CostComplexity(Option<f64>),
}

#[derive(Clone, Debug)]
pub struct TreeClassifierRequest {
    pub criterion: Criterion,
    pub growth: Growth,
    pub pruning: Option<ClassifierPruning>,
}

impl TreeClassifierRequest {
    /// The model, and the alpha at which it was pruned.
    pub fn fit(&self, training: Training, context: &Context) -> Result<(TreeClassifier, Option<f64>)> {
        let Training { encoder, examples, .. } = training;
        let Self { criterion, ref growth, pruning } = *self;
        context.expect(encoder.rows());
        let (data, all) = TreeData::prepare(encoder, &examples, context)?;
        let grow = |all| classes::grow(&data, all, criterion, growth, context);
        let (tree, alpha) = match pruning {
            None => (grow(all)?, None),
            Some(ClassifierPruning::Auto) => (classes::prune_noise(classes::prune_pessimistically(grow(all)?)?)?, None),
            Some(ClassifierPruning::Pessimistic) => (classes::prune_pessimistically(grow(all)?)?, None),
            Some(ClassifierPruning::CostComplexity(given)) => {
                let (full, alpha) = match given {
                    Some(alpha) => (grow(all)?, alpha),
                    None => classes::grow_and_choose_alpha((&data, all), &examples, criterion, growth, context)?,
                };
                let risks = full.risks(criterion)?;
                (pruned_at(full, &risks, alpha)?, Some(alpha))
            }
        };
        Ok((TreeClassifier::new(tree, criterion)?, alpha))
    }
}

pub struct TreeClassifier {
    pub tree: Tree<ClassTotals>,
    pub criterion: Criterion,
    pub winners: Vec<u16>,
    weights: Vec<f64>,
    pub walker: Walker,
}

impl TreeClassifier {
    pub fn new(tree: Tree<ClassTotals>, criterion: Criterion) -> Result<Self> {
        let weights = tree.weights()?;
        Ok(Self { winners: tree.winners()?, walker: Walker::new(tree.shape())?, weights, tree, criterion })
    }

    #[inline]
    pub fn answer_one(&self, row: &[f64], answers: &mut Answers) {
        self.write(self.walker.leaf(row), 0, answers);
    }

    #[inline(always)]
    fn write(&self, leaf: usize, row: usize, answers: &mut Answers) {
        answers.write(row, self.winners[leaf], || {
            let totals = self.tree.outputs()[leaf].0.iter();
            totals.map(|&(class, total)| Share { class, probability: total / self.weights[leaf] })
        });
    }
}

impl Predict for TreeClassifier {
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
        walking::walk(&self.walker, rows, batch, |first, leaves| match &mut answers {
            Answers::Classes(classes) => {
                classes[first..].iter_mut().zip(leaves).for_each(|(class, &leaf)| *class = self.winners[leaf as usize]);
            }
            answers => (first..).zip(leaves).for_each(|(row, &leaf)| self.write(leaf as usize, row, answers)),
        })
    }
}
