//! The fitted nearest-neighbour model.

use std::ops::Range;
use std::sync::Arc;

use super::ballots::{Tally, Vote};
use super::electorate::Electorate;
use super::smoothing::{Blend, Smoothing};
use super::totals::Totals;
use super::votes::{ClassVote, ValueVote};
use super::weighting::Weighting;
use crate::error::{Result, ensure};
use crate::metric::{Metric, Preparation};
use crate::model::answers::Answers;
use crate::model::batches::Predict;
use crate::neighbors::{Algorithm, LivingIndex, Match, Queries, Segment, Wanted};
use crate::runtime::{Context, memory};
use crate::table::{Matrix, Rows, Schema};
use crate::target::{Examples, Task};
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

/// What the statistics were learnt from, before any rows were added.
#[derive(Clone, Debug)]
pub struct FirstFit {
    /// The first so many of the stored rows.
    pub rows: usize,
    /// Today's code of each of its classes, ascending. A trend has a level for each.
    pub classes: Vec<u16>,
}

impl FirstFit {
    pub fn of(examples: &Examples) -> Self {
        let class_count = examples.target.task().class_count().unwrap_or(0);
        Self { rows: examples.rows(), classes: (0..class_count as u16).collect() }
    }

    /// The task that a trend was learnt for.
    pub fn task(&self) -> Task {
        match self.classes.len() {
            0 => Task::Regression,
            class_count => Task::Classification { class_count },
        }
    }
}

pub struct Knn {
    pub options: KnnOptions,
    /// Its columns are what `options.preparation` learnt, and its numbers are the user's.
    pub index: LivingIndex,
    pub first_fit: FirstFit,
    /// For a corrected vote.
    pub(super) trend: Option<Arc<Trend>>,
    /// One for each segment of the index.
    pub(super) electorates: Vec<Electorate>,
    pub(super) totals: Totals,
    pub(super) vote: VoteOn,
}

pub(super) enum VoteOn {
    Classes(ClassVote),
    Values(ValueVote),
}

impl VoteOn {
    pub fn new(options: &KnnOptions, totals: &Totals) -> Self {
        if totals.class_sizes.is_empty() {
            return Self::Values(ValueVote { units: totals.units() });
        }
        let blend = (options.smoothing > 0.0).then(|| Blend::new(options.n_neighbors, options.smoothing));
        let smoothing = blend.map(|blend| Smoothing { blend, priors: totals.priors() });
        Self::Classes(ClassVote { class_sizes: totals.class_sizes.clone(), smoothing })
    }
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
        if options.preparation.vdm && !schema.is_sparse() {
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
        (rows, mut examples): (Matrix, Examples),
        context: &Context,
    ) -> Result<Self> {
        options.check(rows.rows())?;
        debug_assert_eq!(rows.rows(), examples.rows());
        let is_corrected = options.weighting == Weighting::Corrected;
        ensure!(is_corrected == trend.is_some(), "a corrected vote needs a trend, and no other vote has one");
        let numbers = examples.row_numbers.take();
        let stored = (rows, numbers, examples.given_rows);
        let index = LivingIndex::numbered((metric, columns), schema, stored, options.algorithm, context)?;
        let (first_fit, totals) = (FirstFit::of(&examples), Totals::of(&examples)?);
        let electorates = vec![Electorate::new((&index.segments()[0], examples), &totals, trend.as_ref(), context)?];
        let vote = VoteOn::new(&options, &totals);
        Ok(Self { options, index, first_fit, trend: trend.map(Arc::new), electorates, totals, vote })
    }

    pub fn trend(&self) -> Option<&Trend> {
        self.trend.as_deref()
    }

    pub(super) fn task(&self) -> Task {
        match &self.vote {
            VoteOn::Classes(vote) => Task::Classification { class_count: vote.class_sizes.len() },
            VoteOn::Values(_) => Task::Regression,
        }
    }

    pub(super) fn segment(&self, own: &Match) -> &Segment {
        &self.index.segments()[own.segment as usize]
    }

    #[inline]
    pub(super) fn electorate(&self, own: &Match) -> &Electorate {
        &self.electorates[own.segment as usize]
    }

    /// The columns of the distance, and then those of the trend.
    pub fn all_columns(&self) -> impl Iterator<Item = &FittedColumn> {
        self.index.columns.iter().chain(self.trend().into_iter().flat_map(|trend| &trend.columns))
    }

    /// The levels of some queries on the trend, one query after another. Empty without a trend.
    pub(super) fn levels(&self, rows: &dyn Rows, batch: Range<usize>) -> Result<Vec<f64>> {
        self.trend().map_or(Ok(Vec::new()), |trend| trend.levels(rows, batch))
    }

    fn count<'a>(&self, matches: &[Match], k: usize, tally: &'a mut Tally) -> Result<&'a mut [Vote]> {
        tally.count(matches, k, self.options.weighting, |own| self.electorate(&own).ballots(own.point))
    }

    /// The classes' votes, corrected for a query with these `levels`.
    pub(super) fn class_votes<'a>(
        &self,
        (matches, k, levels): (&[Match], usize, &[f64]),
        tally: &'a mut Tally,
    ) -> Result<&'a [Vote]> {
        let votes = self.count(matches, k, tally)?;
        if let Some(trend) = self.trend().filter(|_| votes.len() > 1) {
            self.correct_classes(trend, votes, levels, &self.blocs(trend, matches, k)?);
        }
        Ok(votes)
    }

    /// The prediction for a query with these `levels`.
    pub(super) fn value(
        &self,
        vote: &ValueVote,
        (matches, k, levels): (&[Match], usize, &[f64]),
        tally: &mut Tally,
    ) -> Result<f64> {
        let step = self.value_step((matches, k, levels))?;
        let voters =
            matches.iter().filter(|own| self.options.weighting.strength(own.distance, matches[0].distance) > 0.0);
        Ok(vote.mean(self.count(matches, k, tally)?, step, voters.map(|own| self.electorate(own).extremes(own.point))))
    }

    /// Calls `take` with each row's position in `batch`, its voters, and the places that they share.
    pub(super) fn search(
        &self,
        rows: &dyn Rows,
        batch: Range<usize>,
        context: &Context,
        mut take: impl FnMut(usize, &[Match], usize) -> Result<()>,
    ) -> Result<()> {
        let (first, wanted) = (batch.start, |_| Wanted::Nearest(self.options.n_neighbors));
        self.index.search((&Queries::Rows(rows), batch), &wanted, context, &mut |row, matches| {
            let (voters, places) = self.with_a_vote(matches);
            take(row - first, voters, places)
        })
    }

    /// Points at infinity share no column with the query. They give up their places, unless no point is nearer.
    fn with_a_vote<'a>(&self, matches: &'a [Match]) -> (&'a [Match], usize) {
        let nearer = &matches[..matches.partition_point(|own| own.distance.is_finite())];
        if nearer.len() == matches.len() || nearer.is_empty() || self.options.is_legacy {
            return (matches, self.options.n_neighbors);
        }
        (nearer, nearer.iter().map(|own| own.rows as usize).sum())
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
        self.search(rows, batch, context, |row, matches, k| {
            let found = (matches, k, &levels[row * level_count..][..level_count]);
            match &self.vote {
                VoteOn::Classes(vote) => vote.write(self.class_votes(found, &mut tally)?, row, &mut answers),
                VoteOn::Values(vote) => answers.write_value(row, self.value(vote, found, &mut tally)?),
            }
            Ok(())
        })
    }
}
