//! The course of learning: a bounded sample, and then rounds of choosing pairs and descending their loss.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::descent::Descent;
use super::learnt::Learnt;
use crate::error::Result;
use crate::metric::Metric;
use crate::model::tuning::sample::{Budget, Sample};
use crate::numeric::minimise;
use crate::runtime::{Context, Generator};
use crate::table::Schema;
use crate::transform::Views;

/// The rows of the sample and those that are scored: as many as have this many coordinates in all, within a range.
/// The first bounds the time of the searches, and the second that of the descent and the memory of the pairs.
const ROWS: (usize, RangeInclusive<usize>) = (2_000_000, 2000..=8000);
const QUERIES: (usize, RangeInclusive<usize>) = (250_000, 100..=2000);
/// Each fold has its own statistics and searches, so there are fewer than in tuning.
const LEARNING_FOLDS: usize = 3;
/// More rounds or steps fit the sample better, but not new rows.
const ROUNDS: u64 = 2;
const STEPS: usize = 12;
/// A round ends at a step that gains less than this many nats over all rows.
const LEAST_GAIN: f64 = 0.05;

pub struct Learner<'a> {
    pub schema: &'a Arc<Schema>,
    pub metric: &'a Metric,
    /// Fitted on the sample.
    pub views: &'a Views,
    pub sample: &'a Sample,
}

impl Learner<'_> {
    /// Sees only the `used` rows of the sample, which ascend. Slopes are in the units of the sample's target.
    pub fn learn(&self, used: &[u32], context: &Context) -> Result<Learnt> {
        let width = self.views.width(self.sample.task()).max(1);
        let [rows, queries] = [ROWS, QUERIES].map(|(cells, range)| (cells / width).clamp(*range.start(), *range.end()));
        let budget = Budget { cells: 0, rows: rows..=rows, queries, rows_per_class: usize::MAX, folds: LEARNING_FOLDS };
        let sample = Sample::draw(&self.sample.source(used), budget, context)?;
        let descent = Descent::new((self.schema, self.metric), self.views, &sample, context)?;
        let mut parameters = descent.prior.start();
        for round in (0..ROUNDS).filter(|_| descent.can_learn()) {
            let loss = descent.loss_near(&parameters, Generator::new(round), context)?;
            parameters = minimise(parameters, (STEPS, LEAST_GAIN), |parameters| loss(parameters, context))?;
        }
        Ok(descent.learnt(&parameters).in_target_units(sample.deviation))
    }
}
