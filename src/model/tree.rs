//! The decision-tree classifier.

use serde::Deserialize;

use super::answers::Share;
use super::{Answers, Model, Predictor, Training};
use crate::error::Result;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::Rows;
use crate::tree::classes::{self, ClassTotals, Criterion};
use crate::tree::{Growth, Tree, TreeData, Walker, pruned_at};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pruning {
    /// Pessimistic, and then against the noise that remains.
    Auto,
    Pessimistic,
    /// At this alpha, or else at a cross-validated one.
    CostComplexity(Option<f64>),
}

#[derive(Clone, Debug, Deserialize)]
pub struct TreeRequest {
    pub criterion: Criterion,
    pub growth: Growth,
    pub pruning: Option<Pruning>,
}

impl TreeRequest {
    /// The model, and the alpha at which it was pruned.
    pub fn fit(&self, training: Training, context: &Context) -> Result<(Model, Option<f64>)> {
        let Training { schema, encoder, examples } = training;
        let Self { criterion, ref growth, pruning } = *self;
        context.expect(encoder.rows());
        let (data, all) = TreeData::prepare(encoder, &examples, context)?;
        let grow = |all| classes::grow(&data, all, criterion, growth, context);
        let (tree, alpha) = match pruning {
            None => (grow(all)?, None),
            Some(Pruning::Auto) => (classes::prune_noise(classes::prune_pessimistically(grow(all)?)?)?, None),
            Some(Pruning::Pessimistic) => (classes::prune_pessimistically(grow(all)?)?, None),
            Some(Pruning::CostComplexity(given)) => {
                let (full, alpha) = match given {
                    Some(alpha) => (grow(all)?, alpha),
                    None => classes::grow_and_choose_alpha((&data, all), &examples, criterion, growth, context)?,
                };
                let risks = full.risks(criterion)?;
                (pruned_at(full, &risks, alpha)?, Some(alpha))
            }
        };
        let predictor = Predictor::Tree(TreeModel::new(tree, criterion)?);
        Ok((Model { schema, class_count: examples.target.classes()?.count, predictor }, alpha))
    }
}

pub struct TreeModel {
    pub tree: Tree<ClassTotals>,
    pub criterion: Criterion,
    pub winners: Vec<u16>,
    weights: Vec<f64>,
    walker: Walker,
}

impl TreeModel {
    pub fn new(tree: Tree<ClassTotals>, criterion: Criterion) -> Result<Self> {
        let weights = tree.weights()?;
        Ok(Self { winners: tree.winners()?, walker: Walker::new(tree.shape())?, weights, tree, criterion })
    }

    /// Calls `take` with each run of leaves that the rows of `batch` end in, and the position of its first row.
    fn walk(&self, rows: &dyn Rows, batch: std::ops::Range<usize>, mut take: impl FnMut(usize, &[u32])) -> Result<()> {
        let width = rows.width();
        // A block of encoded rows stays in cache.
        let step = (8192 / width).clamp(16, 256).next_multiple_of(16).min(batch.len());
        let (mut cells, mut leaves) = (memory::zeroed_grid(step, width)?, vec![0; step]);
        for block in ranges(batch.len(), step) {
            let (first, end, leaves) = (batch.start + block.start, batch.start + block.end, &mut leaves[..block.len()]);
            let done = rows.in_place().map_or(0, |all| self.walker.leaves_in_place(all, first, width, leaves));
            if first + done < end {
                let cells = &mut cells[..(block.len() - done) * width];
                rows.read(first + done..end, cells)?;
                self.walker.leaves(cells, width, &mut leaves[done..]);
            }
            take(block.start, leaves);
        }
        Ok(())
    }

    fn batch_size(&self, rows: &dyn Rows) -> usize {
        items_per_task(rows.width() / 4 + 16)
    }

    pub fn apply(&self, rows: &dyn Rows, out: &mut [i64], context: &Context) -> Result<()> {
        let step = self.batch_size(rows);
        context.for_each(ranges(rows.rows(), step).zip(out.chunks_mut(step)), |(batch, out)| {
            self.walk(rows, batch, |first, leaves| {
                out[first..].iter_mut().zip(leaves).for_each(|(out, &leaf)| *out = leaf.into())
            })
        })
    }

    pub(super) fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        let step = self.batch_size(rows);
        context.expect(rows.rows());
        context.for_each(ranges(rows.rows(), step).zip(answers.chunks(step)), |(batch, mut answers)| {
            context.advance(batch.len());
            self.walk(rows, batch, |first, leaves| {
                (first..).zip(leaves).for_each(|(row, &leaf)| self.write(leaf as usize, row, &mut answers));
            })
        })
    }

    #[inline]
    pub(super) fn answer_one(&self, row: &[f64], answers: &mut Answers) {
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
