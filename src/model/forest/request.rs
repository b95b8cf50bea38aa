//! Fitting a forest.

use super::grove::{GREATEST_BOOSTED_VALUE, Nursery};
use super::judge::Judge;
use super::pilots::Pilots;
use super::predictor::Forest;
use super::setting::{Amount, Free, Recipe, Setting};
use super::similar::KeptRows;
use super::stages::{Finished, Review, Stages};
use crate::error::{Result, ensure};
use crate::model::training::Training;
use crate::numeric::extremes;
use crate::runtime::{Context, Generator, memory};
use crate::simd::release_free_pages;
use crate::table::Rows;
use crate::target::Cases;
use crate::tree::Growth;
use crate::tree::classes::Criterion;

/// With more classes than two, the rows that are scored out of bag have at most this many probabilities in all.
const SCORED_CELLS: usize = 1 << 22;
/// Two exponents need no more than this many.
const CALIBRATED_CELLS: usize = 1 << 18;
const FEWEST_CALIBRATED_ROWS: usize = 1000;
/// More draws would leave too few rows out of bag. So few that no table can be judged anyway are always allowed.
const MOST_DRAWS_PER_UNIT: usize = 2;
const FEW_DRAWS: usize = 10;

#[derive(Clone, Debug)]
pub struct ForestRequest {
    /// The trees take turns with these. Tuning replaces what is `free`.
    pub settings: Vec<Setting<Amount>>,
    pub trees: usize,
    pub boosts: bool,
    pub free: Free,
    /// For classes.
    pub criterion: Criterion,
    /// Its least sizes are unused, since each setting has its own.
    pub limits: Growth,
    /// The size of each bootstrap sample. Without one, each tree has every row once.
    pub draws: Option<Amount>,
    pub calibrates: bool,
    pub keeps_rows: bool,
    pub seed: u64,
    /// One for each of the user's rows.
    pub groups: Option<Vec<u32>>,
}

pub struct ForestReport {
    pub settings: Vec<Setting>,
    pub boosts: bool,
    /// Accuracy or R². NaN where no row was out of bag.
    pub oob_score: f64,
}

impl ForestRequest {
    pub fn fit(&self, training: Training, context: &Context) -> Result<(Forest, ForestReport)> {
        let Training { encoder, examples, .. } = training;
        ensure!(
            self.trees > usize::from(self.boosts) && !self.settings.is_empty(),
            "a forest needs a tree for each stage"
        );
        ensure!(self.draws.is_some() || !self.boosts, "boosting needs a bootstrap");
        let group_of = |groups: &[u32], row: usize| groups[examples.row_number(row as u32) as usize];
        let groups =
            self.groups.as_ref().map(|all| memory::collect((0..examples.rows()).map(|row| group_of(all, row))));
        let rows = encoder.matrix(context)?;
        let cases = Cases::new((encoder.schema(), &rows), &examples, groups.transpose()?.as_deref(), context)?;
        let kept = self.keeps_rows.then_some(rows);
        let nursery = Nursery::new(encoder, cases, (self.criterion, self.limits), context)?;
        let cells = examples.rows() * encoder.width();
        release_free_pages(cells);
        ensure!(!self.boosts || nursery.can_boost, "boost needs targets within ±{GREATEST_BOOSTED_VALUE:e}");

        let units = nursery.units.count();
        let draws = self.draws.map(|amount| amount.of(units));
        ensure!(
            draws.is_none_or(|draws| draws <= FEW_DRAWS.max(MOST_DRAWS_PER_UNIT * units)),
            "max_samples is over {MOST_DRAWS_PER_UNIT} times the {units} rows or groups that there are to draw"
        );
        let settings = self.settings.iter().map(|setting| setting.among(nursery.data.column_count())).collect();
        let given = Recipe { settings, trees: self.trees, draws, boosts: self.boosts };
        let seed = Generator::new(self.seed);
        let recipe = Pilots::choose(&nursery, (given, self.free), seed.branch(1), context)?;

        let grove = nursery.empty_grove(seed.branch(0)).weighing_columns()?;
        let stages = Stages::grow_first(&nursery, grove, &recipe, context)?;
        release_free_pages(cells);

        let outputs = nursery.averaging.outputs;
        let judge = Judge::new(&nursery, if outputs > 2 { SCORED_CELLS / outputs } else { usize::MAX })?;
        let calibrates = self.calibrates && draws.is_some();
        let calibrated_rows = calibrates.then_some((CALIBRATED_CELLS / outputs).max(FEWEST_CALIBRATED_ROWS));
        let review = Review { judge: &judge, calibrated_rows, with_halves: false };
        let Finished { grove, answers, calibration } = stages.finish(review)?;
        let oob_score = judge.score(&answers[0], examples.class_weights.as_deref());
        drop((nursery, judge, answers));

        let (task, importances) = (examples.target.task(), grove.importances());
        let is_corrected = recipe.boosts || calibrates;
        let bounds = examples.target.values().ok().filter(|_| is_corrected).map(|values| extremes(values).into());
        let settings = recipe.settings.into_iter().take(recipe.trees).collect();
        let kept = kept.map(|rows| KeptRows::new(rows, examples));
        let forest = Forest::new((grove.trees, task), (calibration, bounds), importances, kept)?;
        Ok((forest, ForestReport { settings, boosts: recipe.boosts, oob_score }))
    }
}
