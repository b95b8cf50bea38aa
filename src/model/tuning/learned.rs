//! A learned distance as a candidate: learnt once for each fold of a sample, without that fold's rows.

use std::sync::Arc;

use super::learning::{Learner, Learning, Learnt};
use super::sample::Sample;
use super::trial::{Distance, Trial, Trials};
use crate::error::Result;
use crate::metric::Preparation;
use crate::model::knn::Weighting;
use crate::runtime::Context;
use crate::table::Schema;
use crate::transform::FittedColumn;

/// Unasked, no distance is learnt from fewer rows, which cannot show that it is better, or with more coordinates, which
/// would make both fitting and scoring slow.
const FEWEST_ROWS: usize = 100;
const MOST_COORDINATES: usize = 640;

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
        let task = sample.examples.target.task();
        let views = learning.views(preparation, (schema, task), &sample.rows, context)?;
        let suits = sample.examples.rows() >= FEWEST_ROWS && (1..=MOST_COORDINATES).contains(&views.width(task));
        if !suits && !learning.is_required {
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

    pub fn run(&self, trials: &Trials, distance: &Distance, context: &Context) -> Result<Trial> {
        let is_corrected = trials.settings.weightings.contains(&Weighting::Corrected);
        let measure = |fold: usize| {
            let (columns, learnt) = &self.folds[fold];
            learnt.measure(columns, is_corrected, (trials.schema, trials.sample.examples.target.task()))
        };
        trials.run_one(distance, measure, context)
    }
}
