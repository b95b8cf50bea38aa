//! Growing a forest's trees, each on one thread, from data that is prepared once.

use std::ops::Range;
use std::sync::Mutex;

use super::averaging::Averaging;
use super::setting::Recipe;
use crate::error::Result;
use crate::numeric::{fsum, power_of_two};
use crate::runtime::{Context, Generator, lock, memory};
use crate::simd::release_free_pages;
use crate::table::Encoder;
use crate::target::{Cases, Examples, Target, Units};
use crate::tree::classes::Criterion;
use crate::tree::flat::FlatTrees;
use crate::tree::{Growth, Sample, Shape, TreeData, classes, importances, values};

/// Importances are added in fixed point, so that the order in which trees finish cannot matter.
const IMPORTANCE_STEPS: f64 = power_of_two(40);

/// Among fewer, leaving a row out tips the rest against it, so that even a plain pattern looks like none out of bag.
const FEWEST_JUDGED_ROWS: usize = 30;
/// A few groups are enough, if they have the rows.
const FEWEST_JUDGED_UNITS: usize = 5;

/// A boosted leaf lies up to 12 times as far from the mean as any value does.
pub const GREATEST_BOOSTED_VALUE: f64 = 1e306;

/// From here on, what the threads leave behind is worth a call to the system, every few trees.
const MANY_ROWS: usize = 1 << 16;
const TREES_PER_RELEASE: usize = 4;

/// What all trees of one table share.
pub struct Nursery<'a> {
    pub data: TreeData<'a>,
    pub units: Units,
    pub averaging: Averaging,
    /// For classes.
    criterion: Criterion,
    limits: Growth,
}

/// Trees, and the rows that each has seen.
pub struct Grove {
    pub trees: FlatTrees,
    /// For each tree, a bit for each row.
    in_bag: Vec<Vec<u64>>,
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
        let peak = examples.target.values().map_or(1.0, |all| all.iter().fold(0.0, |peak, own| own.abs().max(peak)));
        let averaging = Averaging::new(examples.target.task(), peak);
        let data = TreeData::for_forest(encoder, (examples, observations), sources, context)?;
        Ok(Self { data, units, averaging, criterion, limits })
    }

    pub fn examples(&self) -> &Examples {
        self.data.examples()
    }

    /// Whether there are enough rows to choose or to correct anything by.
    pub fn can_be_judged(&self) -> bool {
        self.units.count() >= FEWEST_JUDGED_UNITS && self.units.independent_rows() >= FEWEST_JUDGED_ROWS
    }

    /// Whether the target has values, and they leave room for a leaf that stands for two stages.
    pub fn can_boost(&self) -> bool {
        self.examples().target.values().is_ok_and(|all| all.iter().all(|value| value.abs() <= GREATEST_BOOSTED_VALUE))
    }

    pub fn empty_grove(&self, seed: Generator) -> Grove {
        let outputs = Averaging::leaf_outputs(self.examples().target.task());
        let trees = FlatTrees::new(self.data.encoder().schema(), outputs);
        Grove { trees, in_bag: Vec::new(), importances: Vec::new(), seed }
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
        let (seed, weighs_columns) = (grove.seed.clone(), !grove.importances.is_empty() && residuals.is_none());
        let shared = Mutex::new(&mut *grove);
        let add_importances = |shape: &Shape, costs: Vec<f64>| {
            let own = importances(shape, &costs, data.encoder().schema().width());
            let sums = &mut lock(&shared).importances;
            sums.iter_mut().zip(own).for_each(|(sum, share)| *sum += u128::from((share * IMPORTANCE_STEPS) as u64));
        };
        let in_bag = context.map(positions, |position| {
            let mut generator = seed.branch(position as u64);
            let setting = recipe.settings[position % recipe.settings.len()];
            let growth = setting.growth(&self.limits, generator.below(1 << 32) as u64);
            let draws = match recipe.draws {
                Some(size) => self.units.draw(size, &mut generator, context)?,
                None => memory::filled(1, rows)?,
            };
            let bits = |draws: &[u8]| draws.iter().rev().fold(0, |bits, &own| bits << 1 | u64::from(own > 0));
            let in_bag = memory::collect(draws.chunks(64).map(bits))?;
            let (sample, context) = (Sample::drawn(draws)?, context.single_threaded());
            context.advance(rows - sample.size());
            match &self.examples().target {
                Target::Classes(classes) => {
                    let tree = classes::grow(data, sample, self.criterion, &growth, &context)?;
                    if weighs_columns {
                        add_importances(tree.shape(), tree.costs(self.criterion)?);
                    }
                    lock(&shared).trees.insert(position, tree.shape(), |leaf| {
                        let totals = &tree.outputs()[leaf].0;
                        let weight = fsum(totals.iter().map(|&(_, total)| total));
                        let kept = totals.iter().filter(|&&(class, _)| classes.count != 2 || class == 1);
                        (weight, kept.map(move |&(class, total)| (class, total / weight)))
                    })?;
                }
                Target::Values(own) => {
                    let tree = values::grow_on(data, residuals.unwrap_or(own), sample, &growth, &context)?;
                    if weighs_columns {
                        add_importances(tree.shape(), tree.risks(tree.risk_unit())?);
                    }
                    lock(&shared).trees.insert(position, tree.shape(), |leaf| {
                        (tree.outputs()[leaf].weight, std::iter::once((0, tree.outputs()[leaf].mean)))
                    })?;
                }
            }
            if rows >= MANY_ROWS && position % TREES_PER_RELEASE == TREES_PER_RELEASE - 1 {
                release_free_pages();
            }
            Ok(in_bag)
        })?;
        memory::reserve(&mut grove.in_bag, in_bag.len())?;
        grove.in_bag.extend(in_bag);
        Ok(())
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
        self.in_bag[tree][row as usize / 64] >> (row % 64) & 1 == 0
    }
}
