//! The decision-tree classifier.

use std::ops::Range;

use super::walking;
use crate::error::Result;
use crate::model::answers::{Answers, Share};
use crate::model::batches::Predict;
use crate::model::decision::Decision;
use crate::model::training::Training;
use crate::runtime::{Context, memory};
use crate::table::Rows;
use crate::target::observations;
use crate::tree::classes::{self, ClassTotals, Criterion, NodeProbabilities, Probabilities, Pruned};
use crate::tree::{Growth, Tree, TreeData, Walker, pruned_at};

#[derive(Clone, Copy, Debug)]
pub enum ClassifierPruning {
    /// By log loss, at a price that follows the noise.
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
    /// The strength of smoothing. Without one, automatic pruning chooses it, and any other has none.
    pub smoothing: Option<f64>,
}

impl TreeClassifierRequest {
    /// The model, the alpha at which it was pruned, and the strength in use.
    pub fn fit(&self, training: Training, context: &Context) -> Result<(TreeClassifier, (Option<f64>, f64))> {
        let Training { encoder, examples, .. } = training;
        let Self { criterion, ref growth, pruning, smoothing } = *self;
        context.expect(encoder.rows());
        let observed = match pruning {
            Some(ClassifierPruning::Auto) => {
                observations(encoder.schema(), encoder.matrix(context)?, &examples, context)?
            }
            _ => None,
        };
        let (mut data, all) = TreeData::prepare(encoder, &examples, context)?;
        if let Some(observed) = observed {
            data.observe(&observed)?;
        }
        let grow = |all| classes::grow(&data, all, criterion, growth, context);
        let by_rows = |tree: Tree<ClassTotals>| {
            let observations = memory::collect(tree.shape().nodes().iter().map(|node| f64::from(node.rows)))?;
            Result::Ok(Pruned { tree, observations, strength: 0.0 })
        };
        let (Pruned { tree, observations, strength }, alpha) = match pruning {
            None => (by_rows(grow(all)?)?, None),
            Some(ClassifierPruning::Auto) => (classes::prune_automatically(grow(all)?, &data, context)?, None),
            Some(ClassifierPruning::Pessimistic) => (by_rows(classes::prune_pessimistically(grow(all)?)?)?, None),
            Some(ClassifierPruning::CostComplexity(given)) => {
                let (full, alpha) = match given {
                    Some(alpha) => (grow(all)?, alpha),
                    None => classes::grow_and_choose_alpha((&data, all), &examples, criterion, growth, context)?,
                };
                let risks = full.risks(criterion)?;
                (by_rows(pruned_at(full, &risks, alpha)?)?, Some(alpha))
            }
        };
        let strength = smoothing.unwrap_or(strength);
        let kept = classes::kept_shares(&observations, strength)?;
        let probabilities = Probabilities::new(&tree, Some(kept), examples.target.classes()?.count)?;
        Ok((TreeClassifier::new(tree, probabilities, criterion, data.had_gaps())?, (alpha, strength)))
    }
}

pub struct TreeClassifier {
    pub tree: Tree<ClassTotals>,
    pub probabilities: Probabilities,
    pub criterion: Criterion,
    /// For each column, whether training had a gap there, or may have had.
    pub had_gaps: Vec<bool>,
    pub walker: Walker,
}

impl TreeClassifier {
    pub fn new(
        tree: Tree<ClassTotals>,
        probabilities: Probabilities,
        criterion: Criterion,
        had_gaps: Vec<bool>,
    ) -> Result<Self> {
        Ok(Self { walker: Walker::new(tree.shape())?, tree, probabilities, criterion, had_gaps })
    }

    /// One a class.
    pub fn node_probabilities(&self, at: usize) -> Result<Vec<f64>> {
        let class_count = self.probabilities.class_count();
        let mut cells = memory::zeroed(class_count)?;
        self.write(at, 0, &mut Answers::Probabilities { cells: &mut cells, class_count });
        Ok(cells)
    }

    /// The class of each node under a decision.
    pub(in crate::model) fn decided_nodes(&self, decision: &Decision, context: &Context) -> Result<Vec<u16>> {
        memory::try_collect((0..self.tree.outputs().len()).map(|at| {
            context.check_now_and_then(at)?;
            Ok(decision.class(&self.node_probabilities(at)?))
        }))
    }

    /// `classes` has the class of each node.
    #[inline]
    pub fn answer_one(&self, classes: &[u16], row: &[f64], answers: &mut Answers) {
        let leaf = self.walker.leaf(row);
        match answers {
            Answers::Classes(out) => out[0] = classes[leaf],
            answers => self.write(leaf, 0, answers),
        }
    }

    /// Gives each row of the batch its leaf's entry in `classes`.
    pub(in crate::model) fn classify(
        &self,
        classes: &[u16],
        rows: &dyn Rows,
        batch: Range<usize>,
        out: &mut [u16],
        context: &Context,
    ) -> Result<()> {
        context.advance(batch.len());
        walking::walk(&self.walker, rows, batch, |first, leaves| {
            out[first..].iter_mut().zip(leaves).for_each(|(class, &leaf)| *class = classes[leaf as usize]);
        })
    }

    #[inline(always)]
    fn write(&self, at: usize, row: usize, answers: &mut Answers) {
        let winner = self.probabilities.winners()[at];
        match self.probabilities.of(&self.tree, at) {
            NodeProbabilities::Shares { totals, weight } => answers.write(row, winner, || {
                totals.iter().map(|&(class, total)| Share { class, probability: total / weight })
            }),
            NodeProbabilities::Smoothed(all) => answers.write(row, winner, || {
                all.iter().enumerate().map(|(class, &probability)| Share { class: class as u16, probability })
            }),
        }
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
        if let Answers::Classes(out) = answers {
            return self.classify(self.probabilities.winners(), rows, batch, out, context);
        }
        context.advance(batch.len());
        walking::walk(&self.walker, rows, batch, |first, leaves| {
            (first..).zip(leaves).for_each(|(row, &leaf)| self.write(leaf as usize, row, &mut answers));
        })
    }
}
