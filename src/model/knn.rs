//! The nearest-neighbour classifier.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::votes::{Ballots, Tally};
use super::{Answers, Model, Predictor, Training, Weighting};
use crate::error::{Result, ensure};
use crate::metric::{Metric, Preparation, Space};
use crate::neighbors::{Algorithm, Index, Queries, Wanted};
use crate::parallel::{Context, ranges};
use crate::table::{Labels, Matrix, Rows, Scale, Schema};

const PLAIN_NEIGHBORS: usize = 5;

/// The user's options. `n_neighbors` is absent where it is left to the fit.
#[derive(Clone, Debug, Deserialize)]
pub struct KnnRequest {
    pub n_neighbors: Option<usize>,
    pub weighting: Weighting,
    pub metric: Metric,
    pub weights: Option<Vec<f64>>,
    pub scale: Option<Scale>,
    pub algorithm: Algorithm,
}

/// The options in use.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnnOptions {
    pub n_neighbors: usize,
    pub weighting: Weighting,
    pub preparation: Preparation,
    pub algorithm: Algorithm,
}

impl KnnRequest {
    pub fn fit(self, training: Training, context: &Context) -> Result<Model> {
        let Self { n_neighbors, weighting, metric, weights, scale, algorithm } = self;
        let n_neighbors = n_neighbors.unwrap_or(PLAIN_NEIGHBORS.min(training.encoder.rows()));
        let preparation = Preparation { metric, weights, scale, drops_constants: true };
        KnnOptions { n_neighbors, weighting, preparation, algorithm }.fit(
            training.schema,
            training.encoder.matrix(context)?,
            training.labels,
            context,
        )
    }
}

impl KnnOptions {
    pub fn fit(self, schema: Arc<Schema>, rows: Matrix, labels: Labels, context: &Context) -> Result<Model> {
        let (k, count) = (self.n_neighbors, rows.rows());
        ensure!(
            (1..=count).contains(&k),
            "n_neighbors is {k}, but it must be from 1 to the number of rows, n_samples = {count}"
        );
        let space = Space::fit(schema.clone(), &self.preparation, &rows, context)?;
        let index = Index::new(space, rows, self.algorithm, context)?;
        let ballots = Ballots::new(index.groups(), &labels)?;
        let class_count = labels.class_count;
        Ok(Model { schema, class_count, predictor: Predictor::Knn(Knn { options: self, index, labels, ballots }) })
    }
}

pub struct Knn {
    pub options: KnnOptions,
    pub index: Index,
    pub labels: Labels,
    ballots: Ballots,
}

impl Knn {
    pub(super) fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        let KnnOptions { n_neighbors: k, weighting, .. } = self.options;
        let queries = Queries::Rows(rows);
        let step = self.index.batch_size(rows.rows(), k, context);
        context.expect(rows.rows());
        context.for_each(ranges(rows.rows(), step).zip(answers.chunks(step)), |(batch, mut answers)| {
            let mut tally = Tally::default();
            self.index.search(&queries, batch.clone(), &|_| Wanted::Nearest(k), context, &mut |row, hits| {
                tally.count(hits, k, weighting, self.index.groups(), &self.ballots)?;
                tally.write(row - batch.start, &self.ballots, &mut answers);
                Ok(())
            })
        })
    }
}
