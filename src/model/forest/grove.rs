//! Growing a forest's trees, each on one thread, from data that is prepared once.

use std::ops::Range;
use std::sync::Mutex;

use super::averaging::Averaging;
use super::predictor::Forest;
use super::setting::Recipe;
use crate::error::Result;
use crate::numeric::power_of_two;
use crate::runtime::{Context, Generator, lock, memory};
use crate::table::Encoder;
use crate::target::{Cases, Examples, Target, Units};
use crate::tree::classes::Criterion;
use crate::tree::flat::FlatTrees;
use crate::tree::{Growth, Output, Sample, Shape, TreeData, classes, importances, values};

/// Importances are added in fixed point, so that the order in which trees finish cannot matter.
const IMPORTANCE_STEPS: f64 = power_of_two(40);

/// Among fewer, leaving a row out tips the rest against it, so that even a plain pattern looks like none out of bag.
const FEWEST_JUDGED_ROWS: usize = 30;
/// A few groups are enough, if they have the rows.
const FEWEST_JUDGED_UNITS: usize = 5;

/// A boosted leaf lies up to 12 times as far from the mean as any value does.
pub const GREATEST_BOOSTED_VALUE: f64 = 1e306;

/// What all trees of one table share.
pub struct Nursery<'a> {
    pub data: TreeData<'a>,
    pub units: Units,
    pub averaging: Averaging,
    /// Whether the target has values, and they leave room for a leaf that stands for two stages.
    pub can_boost: bool,
    /// For classes.
    criterion: Criterion,
    limits: Growth,
}

/// Trees, and the rows that each has seen.
pub struct Grove {
    pub trees: FlatTrees,
    /// For each tree, a bit for each row, in so many words.
    in_bag: Vec<u64>,
    words_per_tree: usize,
    /// Empty unless they are wanted.
    importances: Vec<u128>,
    seed: Generator,
}

impl<'a> Nursery<'a> {
    pub fn new(
        encoder: &'a Encoder<'a>,
        Cases { sources, examples, observations, units }: Cases,
        (criterion, limits): (Criterion, Growth),
        context: &Context,
    ) -> Result<Self> {
        let peak = examples.target.values().ok().map(|all| all.iter().fold(0.0, |peak, own| own.abs().max(peak)));
        let averaging = Averaging::new(examples.target.task(), peak.unwrap_or(1.0));
        let can_boost = peak.is_some_and(|peak| peak <= GREATEST_BOOSTED_VALUE);
        let data = TreeData::for_forest(encoder, (examples, observations), sources, context)?;
        Ok(Self { data, units, averaging, can_boost, criterion, limits })
    }

    pub fn examples(&self) -> &Examples {
        self.data.examples()
    }

    /// Whether there are enough rows to choose or to correct anything by.
    pub fn can_be_judged(&self) -> bool {
        self.units.count() >= FEWEST_JUDGED_UNITS && self.units.independent_rows() >= FEWEST_JUDGED_ROWS
    }

    pub fn empty_grove(&self, seed: Generator) -> Grove {
        let trees = Forest::empty_trees(self.data.encoder().schema(), self.examples().target.task());
        let words_per_tree = self.examples().rows().div_ceil(64);
        Grove { trees, in_bag: Vec::new(), words_per_tree, importances: Vec::new(), seed }
    }

    /// Adds the trees at `positions`. With `residuals` they learn those, and count for no importances.
    pub fn grow(
        &self,
        grove: &mut Grove,
        (recipe, positions): (&Recipe, Range<usize>),
        residuals: Option<&[f64]>,
        context: &Context,
    ) -> Result<()> {
        let (data, rows) = (&self.data, self.examples().rows());
        context.expect(positions.len().saturating_mul(rows));
        let Grove { trees, in_bag, words_per_tree, importances: sums, seed } = grove;
        let weighs_columns = !sums.is_empty() && residuals.is_none();
        let (trees, sums) = (Mutex::new(trees), Mutex::new(sums));
        let add_importances = |shape: &Shape, costs: Vec<f64>| {
            let own = importances(shape, &costs, data.encoder().schema().width());
            lock(&sums)
                .iter_mut()
                .zip(own)
                .for_each(|(sum, share)| *sum += u128::from((share * IMPORTANCE_STEPS) as u64));
        };
        let (known, added) = (in_bag.len(), positions.len().saturating_mul(*words_per_tree));
        memory::reserve(in_bag, added)?;
        in_bag.resize(known + added, 0);
        context.for_each(positions.zip(in_bag[known..].chunks_mut(*words_per_tree)), |(position, in_bag)| {
            let mut generator = seed.branch(position as u64);
            let setting = recipe.settings[position % recipe.settings.len()];
            let growth = setting.growth(&self.limits, generator.below(1 << 32) as u64);
            let draws = match recipe.draws {
                Some(size) => self.units.draw(size, &mut generator, context)?,
                None => memory::filled(1, rows)?,
            };
            let bits = |draws: &[u8]| draws.iter().rev().fold(0, |bits, &own| bits << 1 | u64::from(own > 0));
            in_bag.iter_mut().zip(draws.chunks(64)).for_each(|(word, draws)| *word = bits(draws));
            let (sample, context) = (Sample::drawn(draws)?, context.single_threaded());
            context.advance(rows - sample.size());
            match &self.examples().target {
                Target::Classes(classes) => {
                    let tree = classes::grow(data, sample, self.criterion, &growth, &context)?;
                    if weighs_columns {
                        add_importances(tree.shape(), tree.costs(self.criterion)?);
                    }
                    lock(&trees).insert(position, tree.shape(), |leaf| {
                        let totals = &tree.outputs()[leaf];
                        let weight = totals.weight();
                        let kept = totals.0.iter().filter(|&&(class, _)| classes.count != 2 || class == 1);
                        (weight, kept.map(move |&(class, total)| (class, total / weight)))
                    })?;
                }
                Target::Values(own) => {
                    let tree = values::grow_on(data, residuals.unwrap_or(own), sample, &growth, &context)?;
                    if weighs_columns {
                        add_importances(tree.shape(), tree.risks(tree.risk_unit())?);
                    }
                    lock(&trees).insert(position, tree.shape(), |leaf| {
                        (tree.outputs()[leaf].weight, std::iter::once((0, tree.outputs()[leaf].mean)))
                    })?;
                }
            }
            Ok(())
        })
    }
}

impl Grove {
    /// Makes the trees that are grown from now on count for [`Self::importances`].
    pub fn weighing_columns(self) -> Result<Self> {
        Ok(Self { importances: memory::zeroed(self.trees.width())?, ..self })
    }

    /// Each column's share of the fall in impurity, as a mean over the trees that have a split.
    pub fn importances(&self) -> Vec<f64> {
        let all = self.importances.iter().sum::<u128>().max(1) as f64;
        self.importances.iter().map(|&sum| sum as f64 / all).collect()
    }

    #[inline(always)]
    pub fn is_out_of_bag(&self, tree: usize, row: u32) -> bool {
        self.in_bag[tree * self.words_per_tree + row as usize / 64] >> (row % 64) & 1 == 0
    }
}
