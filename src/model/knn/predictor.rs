//! The fitted nearest-neighbour model.

use std::ops::Range;
use std::sync::Arc;

use super::ballots::Tally;
use super::smoothing::Blend;
use super::votes::{ClassVote, ValueVote};
use super::weighting::Weighting;
use crate::error::{Error, Result, ensure};
use crate::metric::{Metric, Preparation, Space};
use crate::model::answers::Answers;
use crate::model::batches::Predict;
use crate::neighbors::{Algorithm, Hit, Index, Queries, Wanted};
use crate::runtime::{Context, memory};
use crate::table::{Matrix, Rows, Schema};
use crate::target::{Examples, Target};
use crate::transform::{FittedColumn, encode_categories};

/// The options in use.
#[derive(Clone, Debug)]
pub struct KnnOptions {
    pub n_neighbors: usize,
    pub weighting: Weighting,
    /// How many imaginary rows vote for the classes as the training weight does. 0 for values.
    pub smoothing: f64,
    pub preparation: Preparation,
    pub algorithm: Algorithm,
    /// It was saved under the first rules, and keeps their answers: rows that share no column with the query vote too,
    /// and only equal values made a column constant.
    pub is_legacy: bool,
}

pub struct Knn {
    pub options: KnnOptions,
    /// What `options.preparation` learnt of the columns.
    pub columns: Vec<FittedColumn>,
    pub index: Index,
    pub examples: Examples,
    pub(super) vote: VoteOn,
}

pub(super) enum VoteOn {
    Classes(ClassVote),
    Values(ValueVote),
}

impl Knn {
    pub fn fit(
        options: KnnOptions,
        schema: Arc<Schema>,
        (rows, examples): (Matrix, Examples),
        context: &Context,
    ) -> Result<Self> {
        options.check(rows.rows())?;
        let mut columns = options.preparation.fit_examples(&schema, (&rows, &examples), context)?;
        if options.preparation.vdm {
            let all = memory::collect(0..rows.rows() as u32)?;
            columns = encode_categories(columns, &schema, (&rows, &examples), &all, context)?;
        }
        let metric = options.preparation.metric.clone();
        Self::assemble(options, (&metric, columns), schema, (rows, examples), context)
    }

    /// Builds the index. `metric` is that of the options, or the same with the matrix that it has learnt.
    pub fn assemble(
        options: KnnOptions,
        (metric, columns): (&Metric, Vec<FittedColumn>),
        schema: Arc<Schema>,
        (rows, examples): (Matrix, Examples),
        context: &Context,
    ) -> Result<Self> {
        options.check(rows.rows())?;
        debug_assert_eq!(rows.rows(), examples.rows());
        let index =
            Index::new(Space::assemble(schema, metric, &columns, &rows, context)?, rows, options.algorithm, context)?;
        let blend = (options.smoothing > 0.0).then(|| Blend::new(options.n_neighbors, options.smoothing));
        let vote = match &examples.target {
            Target::Classes(classes) => {
                VoteOn::Classes(ClassVote::new(index.groups(), (&examples, classes), blend, context)?)
            }
            Target::Values(values) => VoteOn::Values(ValueVote::new(index.groups(), &examples, values, context)?),
        };
        Ok(Self { options, columns, index, examples, vote })
    }

    /// Writes `k` distances for each query, and the user's numbers of those training rows.
    pub fn nearest(
        &self,
        queries: &Queries,
        k: usize,
        (distances, rows): (&mut [f64], &mut [i64]),
        context: &Context,
    ) -> Result<()> {
        self.index.nearest(queries, k, distances, rows, context).map_err(|error| self.in_users_rows(error, queries))?;
        if let Some(numbers) = &self.examples.row_numbers {
            rows.iter_mut().for_each(|row| *row = numbers[*row as usize].into());
        }
        Ok(())
    }

    /// Calls `take` with each row's position in `batch`, its voters, and the places that they share.
    pub(super) fn search(
        &self,
        queries: &Queries,
        batch: Range<usize>,
        context: &Context,
        mut take: impl FnMut(usize, &[Hit], usize) -> Result<()>,
    ) -> Result<()> {
        let (first, wanted) = (batch.start, |_| Wanted::Nearest(self.options.n_neighbors));
        let searched = self.index.search(queries, batch, &wanted, context, &mut |row, hits| {
            let (voters, places) = self.with_a_vote(hits);
            take(row - first, voters, places)
        });
        searched.map_err(|error| self.in_users_rows(error, queries))
    }

    /// Points at infinity share no column with the query. They give up their places, unless no point is nearer.
    fn with_a_vote<'a>(&self, hits: &'a [Hit]) -> (&'a [Hit], usize) {
        let nearer = &hits[..hits.partition_point(|hit| hit.distance.is_finite())];
        if nearer.len() == hits.len() || nearer.is_empty() || self.options.is_legacy {
            return (hits, self.options.n_neighbors);
        }
        (nearer, nearer.iter().map(|hit| self.index.groups().size(hit.point as usize)).sum())
    }

    /// The index counts only the rows that weigh something.
    fn in_users_rows(&self, error: Error, queries: &Queries) -> Error {
        let users_row = |row: usize| self.examples.row_number(row as u32) as usize;
        let error = error.other_renumbered(users_row);
        if matches!(queries, Queries::Stored(_)) { error.renumbered(users_row) } else { error }
    }
}

impl KnnOptions {
    fn check(&self, rows: usize) -> Result<()> {
        let k = self.n_neighbors;
        ensure!(
            (1..=rows).contains(&k),
            "n_neighbors is {k}, but it must be from 1 to the number of rows, n_samples = {rows}"
        );
        ensure!((0.0..f64::INFINITY).contains(&self.smoothing), "smoothing must be a finite number of 0 or more");
        Ok(())
    }
}

impl Predict for Knn {
    fn prepare(&self, rows: usize, context: &Context) -> Result<()> {
        self.index.prepare(rows, self.options.n_neighbors, context)
    }

    fn batch_size(&self, rows: &dyn Rows, context: &Context) -> usize {
        self.index.batch_size(rows.rows(), self.options.n_neighbors, context)
    }

    fn answer_batch(
        &self,
        rows: &dyn Rows,
        batch: Range<usize>,
        mut answers: Answers,
        context: &Context,
    ) -> Result<()> {
        let weighting = self.options.weighting;
        let (queries, groups) = (Queries::Rows(rows), self.index.groups());
        let mut tally = Tally::default();
        self.search(&queries, batch, context, |row, hits, k| {
            match &self.vote {
                VoteOn::Classes(vote) => {
                    vote.write(tally.count(hits, k, weighting, groups, &vote.ballots)?, row, &mut answers)
                }
                VoteOn::Values(vote) => {
                    let voters =
                        hits.iter().copied().filter(|hit| weighting.strength(hit.distance, hits[0].distance) > 0.0);
                    answers
                        .write_value(row, vote.mean(tally.count(hits, k, weighting, groups, &vote.ballots)?, voters));
                }
            }
            Ok(())
        })
    }
}
