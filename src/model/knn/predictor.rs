//! The fitted nearest-neighbour model.

use std::ops::Range;
use std::sync::Arc;

use super::ballots::{Tally, Vote};
use super::correction::Correction;
use super::smoothing::Blend;
use super::votes::{ClassVote, ValueVote};
use super::weighting::Weighting;
use crate::error::{Error, Result, ensure};
use crate::metric::{Metric, Preparation, Space};
use crate::model::answers::Answers;
use crate::model::batches::Predict;
use crate::neighbors::{Algorithm, Hit, Index, Queries, TieShare, Wanted};
use crate::numeric::fsum;
use crate::runtime::{Context, memory};
use crate::table::{Matrix, Rows, Schema};
use crate::target::{Examples, Target};
use crate::transform::{FittedColumn, Trend, encode_by_target};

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
    /// The columns are views with learnt weights.
    pub is_learned: bool,
}

/// What a model has learnt of its columns.
pub struct Measure {
    pub columns: Vec<FittedColumn>,
    /// For a corrected vote.
    pub trend: Option<Trend>,
}

impl From<Vec<FittedColumn>> for Measure {
    fn from(columns: Vec<FittedColumn>) -> Self {
        Self { columns, trend: None }
    }
}

pub struct Knn {
    pub options: KnnOptions,
    /// What `options.preparation` learnt of the columns.
    pub columns: Vec<FittedColumn>,
    pub index: Index,
    pub examples: Examples,
    pub(super) vote: VoteOn,
    pub(super) correction: Option<Correction>,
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
            columns = encode_by_target(&columns, &schema, (&rows, &examples), &all, context)?;
        }
        let metric = options.preparation.metric.clone();
        Self::assemble(options, (&metric, columns.into()), schema, (rows, examples), context)
    }

    /// Builds the index. `metric` is that of the options, or the same with the matrix that it has learnt.
    pub fn assemble(
        options: KnnOptions,
        (metric, Measure { columns, trend }): (&Metric, Measure),
        schema: Arc<Schema>,
        (rows, examples): (Matrix, Examples),
        context: &Context,
    ) -> Result<Self> {
        options.check(rows.rows())?;
        debug_assert_eq!(rows.rows(), examples.rows());
        let is_corrected = options.weighting == Weighting::Corrected;
        ensure!(is_corrected == trend.is_some(), "a corrected vote needs a trend, and no other vote has one");
        let levels = trend.as_ref().map(|trend| trend.levels_of_all(&rows, context)).transpose()?;
        let index =
            Index::new(Space::assemble(schema, metric, &columns, &rows, context)?, rows, options.algorithm, context)?;
        let blend = (options.smoothing > 0.0).then(|| Blend::new(options.n_neighbors, options.smoothing));
        let vote = match &examples.target {
            Target::Classes(classes) => {
                VoteOn::Classes(ClassVote::new(index.groups(), (&examples, classes), blend, context)?)
            }
            Target::Values(values) => VoteOn::Values(ValueVote::new(index.groups(), &examples, values, context)?),
        };
        let correction =
            trend.zip(levels).map(|(trend, levels)| Correction::new(trend, &levels, index.groups(), &examples));
        let correction = correction.transpose()?;
        Ok(Self { options, columns, index, examples, vote, correction })
    }

    pub fn trend(&self) -> Option<&Trend> {
        self.correction.as_ref().map(|correction| &correction.trend)
    }

    /// The columns of the distance, and then those of the trend.
    pub fn all_columns(&self) -> impl Iterator<Item = &FittedColumn> {
        self.columns.iter().chain(self.trend().into_iter().flat_map(|trend| &trend.columns))
    }

    /// The levels of some queries on the trend, one query after another. Empty without a trend.
    pub(super) fn levels(&self, rows: &dyn Rows, batch: Range<usize>) -> Result<Vec<f64>> {
        self.trend().map_or(Ok(Vec::new()), |trend| trend.levels(rows, batch))
    }

    /// Each voting point, with its share of the vote before the correction.
    pub(super) fn point_shares(&self, correction: &Correction, hits: &[Hit], k: usize) -> Result<Vec<(u32, f64)>> {
        let tie = TieShare::among(hits, k, self.index.groups());
        let mut shares = memory::collect(hits.iter().map(|&Hit { distance, point }| {
            let strength = self.options.weighting.strength(distance, hits[0].distance);
            (point, correction.weight(point) * tie.shares(distance) * strength)
        }))?;
        let total = fsum(shares.iter().map(|&(_, vote)| vote));
        shares.iter_mut().for_each(|(_, vote)| *vote /= total);
        Ok(shares)
    }

    /// The classes' votes, corrected for a query with these `levels`.
    pub(super) fn class_votes<'a>(
        &self,
        vote: &ClassVote,
        (hits, k, levels): (&[Hit], usize, &[f64]),
        tally: &'a mut Tally,
    ) -> Result<&'a [Vote]> {
        let votes = tally.count(hits, k, self.options.weighting, self.index.groups(), &vote.ballots)?;
        if let Some(correction) = self.correction.as_ref().filter(|_| votes.len() > 1) {
            correction.correct_classes(votes, levels, &self.point_shares(correction, hits, k)?);
        }
        Ok(votes)
    }

    /// The prediction for a query with these `levels`.
    pub(super) fn value(
        &self,
        vote: &ValueVote,
        (hits, k, levels): (&[Hit], usize, &[f64]),
        tally: &mut Tally,
    ) -> Result<f64> {
        let weighting = self.options.weighting;
        let step = match &self.correction {
            Some(correction) => correction.step(0, levels, &self.point_shares(correction, hits, k)?),
            None => 0.0,
        };
        let voters = hits.iter().copied().filter(|hit| weighting.strength(hit.distance, hits[0].distance) > 0.0);
        Ok(vote.mean(tally.count(hits, k, weighting, self.index.groups(), &vote.ballots)?, step, voters))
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
        let (levels, level_count) = (self.levels(rows, batch.clone())?, self.trend().map_or(0, |own| own.level_count));
        let mut tally = Tally::default();
        self.search(&Queries::Rows(rows), batch, context, |row, hits, k| {
            let found = (hits, k, &levels[row * level_count..][..level_count]);
            match &self.vote {
                VoteOn::Classes(vote) => vote.write(self.class_votes(vote, found, &mut tally)?, row, &mut answers),
                VoteOn::Values(vote) => answers.write_value(row, self.value(vote, found, &mut tally)?),
            }
            Ok(())
        })
    }
}
