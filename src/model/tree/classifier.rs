//! The decision-tree classifier.

use std::ops::Range;

use super::walking;
use crate::error::{Result, ensure};
use crate::model::answers::{Answers, Share};
use crate::model::batches::Predict;
use crate::model::decision::Decision;
use crate::model::training::Training;
use crate::runtime::{Context, memory};
use crate::table::Rows;
use crate::target::{Examples, observations};
use crate::tree::classes::{self, ClassTotals, Criterion, NodeProbabilities, Probabilities, Pruned};
use crate::tree::{Growth, Tree, TreeData, Walker, pruned_at};

/// A decision is worked out for every node at once, also at each load, if that reads a few probabilities a node, or
/// takes no more than some tens of milliseconds.
const FEW_CLASSES: usize = 32;
const MOST_DECIDED_CELLS: usize = 1 << 23;
/// Undoing a class weight leaves far less rounding than this share.
const ROUNDING: f64 = 1e-12;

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
        Ok((
            TreeClassifier::new(tree, probabilities, criterion, data.had_gaps(), rarer_class(&examples)?)?,
            (alpha, strength),
        ))
    }
}

/// Class weights hide it in the nodes' totals, and balanced ones wholly. On a tie, the second.
fn rarer_class(examples: &Examples) -> Result<Option<u16>> {
    let Some(&[first_factor, second_factor]) = examples.class_weights.as_deref() else { return Ok(None) };
    let totals = examples.class_totals(examples.target.classes()?);
    let is_first = totals[0] / first_factor < totals[1] / second_factor * (1.0 - ROUNDING);
    Ok(Some(u16::from(!is_first)))
}

pub struct TreeClassifier {
    pub tree: Tree<ClassTotals>,
    pub probabilities: Probabilities,
    pub criterion: Criterion,
    /// For each column, whether training had a gap there, or may have had.
    pub had_gaps: Vec<bool>,
    /// Of two classes, the one that weighed less before class weights were applied, if any were.
    pub rarer_class: Option<u16>,
    pub walker: Walker,
}

impl TreeClassifier {
    pub fn new(
        tree: Tree<ClassTotals>,
        probabilities: Probabilities,
        criterion: Criterion,
        had_gaps: Vec<bool>,
        rarer_class: Option<u16>,
    ) -> Result<Self> {
        ensure!(
            rarer_class.is_none_or(|class| class < 2 && probabilities.class_count() == 2),
            "the rarer class must be one of two"
        );
        Ok(Self { walker: Walker::new(tree.shape())?, tree, probabilities, criterion, had_gaps, rarer_class })
    }

    /// One a class.
    pub fn node_probabilities(&self, at: usize) -> Result<Vec<f64>> {
        let class_count = self.probabilities.class_count();
        let mut cells = memory::zeroed(class_count)?;
        self.write(at, 0, &mut Answers::Probabilities { cells: &mut cells, class_count });
        Ok(cells)
    }

    /// The class of each node under a decision, unless that would take long.
    pub(in crate::model) fn decided_nodes(&self, decision: &Decision, context: &Context) -> Result<Option<Vec<u16>>> {
        let (nodes, class_count) = (self.tree.outputs().len(), self.probabilities.class_count());
        if class_count > FEW_CLASSES && nodes * class_count > MOST_DECIDED_CELLS {
            return Ok(None);
        }
        let decide = |at| {
            context.check_now_and_then(at)?;
            Ok(decision.class(&self.node_probabilities(at)?))
        };
        memory::try_collect((0..nodes).map(decide)).map(Some)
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
    pub(in crate::model) fn write(&self, at: usize, row: usize, answers: &mut Answers) {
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
