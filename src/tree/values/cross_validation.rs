//! Choosing how far to prune and to shrink a tree, by the squared error on held-out rows.
//!
//! Each fold grows one tree. Its held-out rows leave three sums at every node that they pass, from which the error of
//! any value at that node follows. So all alphas and all strengths are scored without another pass over the rows.

use std::f64::consts::FRAC_1_SQRT_2;

use super::mean::{Mean, RiskUnit};
use super::objective::{Criterion, grow, grow_for_alpha};
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::target::{Examples, scrambled, sorted_by_content, without_copies};
use crate::tree::complexity::collapse_alphas;
use crate::tree::data::{Sample, TreeData};
use crate::tree::folds::{Folds, HeldOut, for_each_fold};
use crate::tree::growth::Growth;
use crate::tree::nodes::{Node, Tree};

/// More folds choose no better on the tables of `make accuracy`, and their samples would take more memory than the
/// whole table's.
const FOLDS: Folds = Folds { count: 3, enough_rows: 30_000 };
/// Besides 0, the alphas go down from the variance in this many steps of √2, to a 2⁶⁴th of it.
const ALPHA_STEPS: usize = 128;
/// Where the root alone is best, all strengths tie but for this share of the error.
const ROUNDING: f64 = 1e-12;
/// The strengths of shrinkage to choose from, in rows.
const STRENGTHS: [f64; 13] = [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0, 2048.0];

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// In the tree's [`RiskUnit`].
    pub alpha: f64,
    pub strength: f64,
}

/// What to choose, and for which trees.
pub struct Validation<'a> {
    pub criterion: Criterion,
    pub growth: &'a Growth,
    /// Chosen where absent.
    pub strength: Option<f64>,
    /// The smallest tree wins whose error is within this share of the least.
    pub tolerance: f64,
}

/// The held-out rows at a node, by their differences from its mean.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Residuals {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Residuals {
    /// The squared error of predicting `offset` more than the mean.
    fn error(self, offset: f64) -> f64 {
        self.squares - 2.0 * offset * self.sum + offset * offset * self.weight
    }
}

/// For each strength, how the held-out error changes at each alpha.
struct Errors<'a> {
    examples: &'a Examples,
    values: &'a [f64],
    unit: RiskUnit,
    total_weight: f64,
    /// Ascending.
    alphas: Vec<f64>,
    changes: Vec<Vec<f64>>,
}

impl Validation<'_> {
    /// The tree of `all` rows, and the setting by which it is yet to be pruned and shrunk.
    pub fn run(
        &self,
        (data, all): (&TreeData, Sample),
        examples: &Examples,
        context: &Context,
    ) -> Result<(Tree<Mean>, Setting)> {
        let (rows, target) = (data.encoder(), &examples.target);
        let sorted = sorted_by_content(rows, examples, context)?;
        let order = scrambled(without_copies(rows.schema(), rows, target, sorted, context)?, target);
        let strengths = self.strength.as_ref().map_or(&STRENGTHS[..], std::slice::from_ref);
        // The folds see each row once, where the final tree counts its copies too.
        let copies = examples.rows() as f64 / order.len() as f64;
        let mut errors = Errors::new(examples, strengths.len())?;
        let mut met_noise = false;
        let all = for_each_fold(data, all, (&order, FOLDS), context, |training, held_out| {
            let trial = grow(data, training, self.criterion, self.growth, context)?;
            met_noise |= !trial.has_pure_leaves();
            errors.add(&trial, held_out, strengths.iter().map(|strength| strength / copies), context)
        })?;
        let (strength, alpha) = errors.best(self.tolerance);
        // What a leaf gains by fitting noise falls with the rows, and the folds' trees had fewer.
        let alpha = alpha * (FOLDS.count - 1) as f64 / FOLDS.count as f64;

        let tree =
            grow_for_alpha(data, all, (self.criterion, self.growth), if met_noise { alpha } else { 0.0 }, context)?;
        // A tree that fits every row, with too few leaves to have learnt them by heart, is right. Held-out rows still err
        // beside a threshold, and would ask for a shrinkage that only blurs it.
        let is_exact = !met_noise && tree.has_pure_leaves() && 2 * tree.shape().leaf_count() <= order.len();
        Ok((
            tree,
            if is_exact {
                Setting { alpha: 0.0, strength: strengths[0] }
            } else {
                Setting { alpha, strength: strengths[strength] }
            },
        ))
    }
}

impl<'a> Errors<'a> {
    fn new(examples: &'a Examples, strengths: usize) -> Result<Self> {
        let values = examples.target.values()?;
        let moments = examples.moments(values, 0..values.len());
        let unit = RiskUnit::new(moments.deviation);
        let steps = std::iter::successors(Some(unit.risk(moments.deviation, 1.0)), |alpha| Some(alpha * FRAC_1_SQRT_2));
        let mut alphas: Vec<f64> = steps.take(ALPHA_STEPS + 1).chain([0.0]).collect();
        alphas.reverse();
        let changes = vec![vec![0.0; alphas.len()]; strengths];
        Ok(Self { examples, values, unit, total_weight: moments.weight, alphas, changes })
    }

    /// The held-out rows come in content order and the nodes in preorder, so these sums always round alike.
    fn add(
        &mut self,
        trial: &Tree<Mean>,
        held_out: &HeldOut,
        strengths: impl Iterator<Item = f64>,
        context: &Context,
    ) -> Result<()> {
        let (shape, means, unit) = (trial.shape(), trial.outputs(), self.unit);
        let mut residuals = memory::zeroed::<Residuals>(means.len())?;
        held_out.walk(shape, context, |row, at| {
            let share = self.examples.weight(row) / self.total_weight;
            let residual = unit.linear(self.values[row]) - unit.linear(means[at].mean);
            let own = &mut residuals[at];
            (own.weight, own.sum, own.squares) =
                (own.weight + share, own.sum + share * residual, own.squares + share * residual * residual);
        })?;
        // From its alpha on, a node's own error stands in for its children's. An alpha of 0 prunes nothing.
        let collapses = collapse_alphas(shape, &trial.risks(unit)?)?;
        let first_alpha = |(collapse, node): (&f64, &Node)| match node.split {
            None => 0,
            Some(_) => self.alphas.partition_point(|alpha| alpha < collapse).clamp(1, self.alphas.len() - 1),
        };
        let first_alphas = memory::collect(collapses.iter().zip(shape.nodes()).map(first_alpha))?;
        for (changes, strength) in self.changes.iter_mut().zip(strengths) {
            context.check()?;
            let values = trial.shrunk_values(strength)?;
            let error = |at: usize| residuals[at].error(unit.linear(values[at]) - unit.linear(means[at].mean));
            for (at, node) in shape.nodes().iter().enumerate() {
                changes[first_alphas[at]] +=
                    error(at) - node.children().map_or(0.0, |[left, right]| error(left) + error(right));
            }
        }
        Ok(())
    }

    /// The position of the first strength that reaches the least error, and the largest alpha that comes close to it.
    fn best(mut self, tolerance: f64) -> (usize, f64) {
        for changes in &mut self.changes {
            (1..changes.len()).for_each(|at| changes[at] += changes[at - 1]);
        }
        let least = |errors: &[f64]| errors.iter().copied().fold(f64::INFINITY, f64::min);
        let errors = &self.changes;
        let overall = errors.iter().map(|own| least(own)).fold(f64::INFINITY, f64::min);
        let strength = errors.iter().position(|own| least(own) <= overall + overall.abs() * ROUNDING).unwrap_or(0);
        let limit = least(&errors[strength]).max(0.0) * (1.0 + tolerance);
        (strength, errors[strength].iter().rposition(|error| *error <= limit).map_or(0.0, |at| self.alphas[at]))
    }
}
