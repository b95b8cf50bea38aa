//! The Shapley values of a model that is a mean of trees.
//!
//! Each tree's values are summed from zero, and the trees are then added in their order. So the threads may share the
//! rows or the trees, and the bits are the same.

use std::borrow::Cow;
use std::ops::Range;

use super::fitted::{Model, Predictor};
use crate::error::{Result, invalid};
use crate::runtime::{Context, memory, ranges};
use crate::simd::Backend;
use crate::simd::shapley::BLOCK_ROWS;
use crate::table::Rows;
use crate::target::Task;
use crate::tree::Tree;
use crate::tree::shapley::{Plan, RowBlocks, Summand, Term};

/// Each batch plans each tree anew, so that no plan is kept. With this many rows, that is a few percent of the work.
const MOST_BATCH_ROWS: usize = 1024;
/// With fewer rows than this for each thread, the threads share the trees, each of which is then planned once.
const FEWEST_THREAD_ROWS: usize = 256;
/// The values that a thread may hold at a time, unless one block of rows has more.
const MOST_HELD_VALUES: usize = 1 << 20;

impl Model {
    /// Adds each row's Shapley values to `values`, which are zeros of rows × columns × outputs, and returns each
    /// output's baseline.
    pub fn contributions(&self, rows: &dyn Rows, values: &mut [f64], context: &Context) -> Result<Vec<f64>> {
        let (task, backend) = (self.task, Backend::current());
        match &*self.predictor {
            Predictor::TreeClassifier(model) => {
                let tree = |_| {
                    let mut terms = model.probabilities.path_terms(&model.tree)?;
                    terms.retain(|term| task.output_count() != 2 || term.output == 1);
                    summand(&model.tree, |totals| totals.0.iter().map(|(_, total)| total).sum(), terms)
                };
                MeanOfTrees { count: 1, tree, task, backend }.explain(rows, values, context)
            }
            Predictor::TreeRegressor(model) => {
                let term = |leaf: usize| Term { node: leaf as u32, output: 0, value: model.tree.outputs()[leaf].value };
                let tree = |_| {
                    summand(&model.tree, |mean| mean.weight, memory::collect(model.tree.shape().leaves().map(term))?)
                };
                MeanOfTrees { count: 1, tree, task, backend }.explain(rows, values, context)
            }
            Predictor::Forest(forest) => {
                let tree = |position| {
                    let member = forest.trees.member(position)?;
                    let (mut covers, mut terms) = (memory::with_capacity(member.shape().leaf_count())?, Vec::new());
                    for (node, leaf) in (0..).zip(member.outputs()) {
                        let Some((leaf, weight)) = leaf else { continue };
                        covers.push(*weight);
                        leaf.outputs().try_for_each(|(output, value)| {
                            memory::push(&mut terms, Term { node, output: output.into(), value })
                        })?;
                    }
                    Ok(Summand { shape: Cow::Owned(member.into_shape()), covers, terms })
                };
                let mean = MeanOfTrees { count: forest.trees.tree_count(), tree, task, backend };
                let baseline = mean.explain(rows, values, context)?;
                forest.bound_contributions(baseline[0], values);
                Ok(baseline)
            }
            _ => Err(invalid!("only trees and forests have contributions, and this is a {} model", self.kind())),
        }
    }
}

fn summand<Output>(tree: &Tree<Output>, cover: impl Fn(&Output) -> f64, terms: Vec<Term>) -> Result<Summand<'_>> {
    let covers = memory::collect(tree.shape().leaves().map(|leaf| cover(&tree.outputs()[leaf])))?;
    Ok(Summand { shape: Cow::Borrowed(tree.shape()), covers, terms })
}

struct MeanOfTrees<Source> {
    count: usize,
    /// Makes a tree from its number. With two classes, every term counts for the second, and the first has the rest.
    tree: Source,
    task: Task,
    backend: Backend,
}

impl<'a, Source: Fn(usize) -> Result<Summand<'a>> + Sync> MeanOfTrees<Source> {
    fn explain(&self, rows: &dyn Rows, values: &mut [f64], context: &Context) -> Result<Vec<f64>> {
        let (threads, row_values) = (context.threads(), rows.width() * self.task.output_count());
        debug_assert_eq!(values.len(), rows.rows() * row_values);
        let mut baseline = memory::zeroed(self.task.output_count())?;
        let most_rows = (MOST_HELD_VALUES / row_values).clamp(BLOCK_ROWS, MOST_BATCH_ROWS);
        let has_enough_trees = self.count >= threads.min(rows.rows().div_ceil(BLOCK_ROWS));
        let shares_trees = has_enough_trees && rows.rows() < threads * FEWEST_THREAD_ROWS.min(most_rows);
        // Equal batches, and as many for each thread.
        let batch_count =
            rows.rows().div_ceil(most_rows).max(1).next_multiple_of(if shares_trees { 1 } else { threads });
        let step = rows.rows().div_ceil(batch_count).max(1).next_multiple_of(BLOCK_ROWS);

        context.expect(rows.rows());
        // The first batch finds the baseline too, so there is one even without rows.
        let (first, rest) = values.split_at_mut(values.len().min(step * row_values));
        let first = (0..rows.rows().min(step), first, Some(&mut baseline[..]));
        let rest = ranges(rows.rows(), step).skip(1).zip(rest.chunks_mut(step * row_values));
        let mut batches = std::iter::once(first).chain(rest.map(|(batch, values)| (batch, values, None)));
        if shares_trees {
            batches.try_for_each(|(batch, values, baseline)| self.add_up(rows, batch, values, baseline, context))?;
        } else {
            context.for_each(batches, |(batch, values, baseline)| {
                self.add_up(rows, batch, values, baseline, &context.single_threaded())
            })?;
        }
        if let [first, second] = &mut baseline[..] {
            *first = 1.0 - *second;
        }
        // A mean of the largest floats may round beyond them.
        baseline.iter_mut().for_each(|mean| *mean = mean.clamp(f64::MIN, f64::MAX));
        Ok(baseline)
    }

    fn add_up(
        &self,
        rows: &dyn Rows,
        batch: Range<usize>,
        values: &mut [f64],
        mut baseline: Option<&mut [f64]>,
        context: &Context,
    ) -> Result<()> {
        let (width, outputs) = (rows.width(), self.task.output_count());
        let blocks = RowBlocks::read(rows, batch.clone())?;
        let done = |trees: usize| batch.len() * trees / self.count;
        let trees_per_thread = (MOST_HELD_VALUES / values.len().max(width * outputs)).max(1);
        for trees in ranges(self.count, context.threads() * trees_per_thread) {
            let parts = context.map(trees, |at| {
                let mut tree = (self.tree)(at)?;
                if outputs == 2 {
                    tree.terms.iter_mut().for_each(|term| term.output = 1);
                }
                let sums = Plan::new(tree, width, context)?.sums(&blocks, self.count, self.backend, context)?;
                context.advance(done(at + 1) - done(at));
                Ok(sums)
            })?;
            for part in parts {
                part.add_values_to(values, width, outputs);
                baseline.iter_mut().for_each(|baseline| part.add_baseline_to(baseline));
            }
        }
        if outputs == 2 {
            values.as_chunks_mut().0.iter_mut().for_each(|[first, second]| *first -= *second);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
