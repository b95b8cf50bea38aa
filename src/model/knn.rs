//! The nearest-neighbour classifier.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tuning::{Free, Report, tune};
use super::votes::{Ballots, Tally};
use super::{Answers, Model, Predictor, Training, Weighting};
use crate::error::{Result, ensure};
use crate::metric::{Preparation, Space};
use crate::neighbors::{Algorithm, Index, Queries, Wanted};
use crate::runtime::{Context, memory, ranges};
use crate::table::{Matrix, Rows, Schema};
use crate::target::Examples;
use crate::transform::encode_categories;

const PLAIN_NEIGHBORS: usize = 5;

/// The user's options, with plain values for those that are `free`.
#[derive(Clone, Debug, Deserialize)]
pub struct KnnRequest {
    /// Absent where the plain value stands, which depends on the rows.
    pub n_neighbors: Option<usize>,
    pub weighting: Weighting,
    pub preparation: Preparation,
    /// With mutual-information weights.
    pub informed: bool,
    pub algorithm: Algorithm,
    pub free: Free,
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
    pub fn fit(self, Training { schema, encoder, examples }: Training, context: &Context) -> Result<(Model, Report)> {
        let Self { n_neighbors, weighting, preparation, informed, algorithm, free } = self;
        let rows = encoder.matrix(context)?;
        let n_neighbors = n_neighbors.unwrap_or(PLAIN_NEIGHBORS.min(rows.rows()));
        let mut options = KnnOptions { n_neighbors, weighting, preparation, algorithm };
        let report = tune(&mut options, free, informed, (&schema, &rows, &examples), context)?;
        Ok((options.fit(schema, rows, examples, context)?, report))
    }
}

impl KnnOptions {
    pub fn fit(self, schema: Arc<Schema>, rows: Matrix, examples: Examples, context: &Context) -> Result<Model> {
        let (k, count) = (self.n_neighbors, rows.rows());
        ensure!(
            (1..=count).contains(&k),
            "n_neighbors is {k}, but it must be from 1 to the number of rows, n_samples = {count}"
        );
        let mut columns = self.preparation.fit(&schema, &rows, context)?;
        if self.preparation.vdm {
            columns =
                encode_categories(columns, &schema, (&rows, &examples), &memory::collect(0..count as u32)?, context)?;
        }
        let space = Space::assemble(schema.clone(), &self.preparation.metric, &columns, &rows, context)?;
        let index = Index::new(space, rows, self.algorithm, context)?;
        let ballots = Ballots::new(index.groups(), &examples, context)?;
        let class_count = examples.target.classes()?.count;
        Ok(Model { schema, class_count, predictor: Predictor::Knn(Knn { options: self, index, examples, ballots }) })
    }
}

pub struct Knn {
    pub options: KnnOptions,
    pub index: Index,
    pub examples: Examples,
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
