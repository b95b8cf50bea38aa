//! A learned distance as a candidate: learnt once for each fold of a sample, without that fold's rows.

use std::sync::Arc;

use super::choice::{MOST_CHEAP_NEIGHBORS, Preference};
use super::learning::{Learner, Learning, Learnt};
use super::loss::Settings;
use super::sample::Sample;
use super::trial::{Distance, Trial, Trials};
use crate::error::Result;
use crate::metric::Preparation;
use crate::model::knn::Weighting;
use crate::runtime::Context;
use crate::table::Schema;
use crate::target::Task;
use crate::transform::{FittedColumn, Trend};

/// Unasked, no distance is learnt from fewer rows, which cannot show that it is better, or with more coordinates, which
/// would make both fitting and scoring slow.
const FEWEST_ROWS: usize = 100;
const MOST_COORDINATES: usize = 640;
/// The share of the loss that a smaller k may cost. Each further neighbour helps a soft vote clearly, however little.
const TOLERANCE: f64 = 0.002;

pub struct LearnedTrial {
    /// For each fold, the coordinates of the views and their weights.
    folds: Vec<(Vec<FittedColumn>, Learnt)>,
}

impl LearnedTrial {
    /// Nothing where learning is not required, and does not suit the sample.
    pub fn new(
        learning: &Learning,
        preparation: &Preparation,
        (schema, sample): (&Arc<Schema>, &Sample),
        context: &Context,
    ) -> Result<Option<Self>> {
        let task = sample.task();
        let suits = |width: usize| {
            learning.is_required || (sample.examples.rows() >= FEWEST_ROWS && (1..=MOST_COORDINATES).contains(&width))
        };
        // The columns can tell before any is sorted for its views.
        if !suits(schema.fields.iter().filter(|field| field.is_read()).count()) {
            return Ok(None);
        }
        let views = learning.views(preparation, (schema, task), &sample.rows, context)?;
        if !suits(views.width(task)) {
            return Ok(None);
        }
        let learner = Learner { schema, metric: &learning.metric, views: &views, sample };
        let folds = context.map(0..sample.folds.count, |fold| {
            let (outside, context) = (sample.folds.outside(fold), &context.single_threaded());
            let columns = views.columns(schema, (&sample.rows, &sample.examples), &outside, context)?;
            Ok((columns, learner.learn(&outside, context)?))
        })?;
        Ok(Some(Self { folds }))
    }

    /// Those that the distance is learnt for.
    pub fn votes(task: Task) -> Vec<Weighting> {
        [Weighting::Soft].into_iter().chain(Trend::suits(task).then_some(Weighting::Corrected)).collect()
    }

    /// The setting that is most like the one that it is learnt for, among the cheap ones.
    pub fn preference(settings: &Settings) -> Preference {
        let k = settings.ks.iter().rfind(|k| **k <= MOST_CHEAP_NEIGHBORS).unwrap_or(&settings.ks[0]);
        Preference { plain: (*k, settings.weightings[settings.weightings.len() - 1]), tolerance: TOLERANCE }
    }

    pub fn run(&self, trials: &Trials, distance: &Distance, context: &Context) -> Result<Trial> {
        let is_corrected = trials.settings.weightings.contains(&Weighting::Corrected);
        let measure = |fold: usize| {
            let (columns, learnt) = &self.folds[fold];
            learnt.measure(columns, is_corrected, (trials.schema, trials.sample.task()))
        };
        trials.run_one(distance, measure, context)
    }
}
