//! The course of tuning: every distance on a small sample, and then the best one on a large sample, with ever more
//! neighbours for as long as the loss falls. Last, a learned distance is held against the best of the others.

use std::sync::Arc;

use super::choice::{MOST_CHEAP_NEIGHBORS, Preference};
use super::folds::FOLDS;
use super::learned::LearnedTrial;
use super::learning::Learning;
use super::loss::{Loss, Settings};
use super::sample::{Budget, Sample, Source};
use super::trial::{Distance, Trial, Trials};
use crate::error::Result;
use crate::metric::Metric;
use crate::model::knn::{KnnOptions, Weighting};
use crate::runtime::Context;
use crate::table::{Rows, Schema};
use crate::target::Task;
use crate::transform::{MOST_VDM_CLASSES, Scale};

/// The most neighbours of one search after another. They about treble, so the last search costs more than all before it.
const DEPTHS: [usize; 4] = [MOST_CHEAP_NEIGHBORS, 125, 375, 1000];
/// A soft vote fades by itself, so it is seldom at its best within the first depth, and never needs the last.
const LEARNED_DEPTHS: [usize; 2] = [DEPTHS[1], DEPTHS[2]];
/// The standard errors by which a learned distance must beat one that has beaten the plain one. That is the best of many,
/// so its score flatters it, and a whole error would ask too much.
const ERRORS_OVER_A_WINNER: f64 = 0.5;

/// Distances are told apart by the rows of the rare class, so the small sample takes all that it has room for.
const SMALL: Budget =
    Budget { cells: 1_000_000, rows: 1000..=4000, queries: 2000, rows_per_class: usize::MAX, folds: FOLDS };
/// The best k depends on how the classes mix, so the large sample keeps their shares as far as it can.
pub const LARGE: Budget =
    Budget { cells: 8_000_000, rows: 4000..=50_000, queries: 4000, rows_per_class: 30, folds: FOLDS };

/// The best k grows with the rows, and sparse ones are cheap to search, so more of them vote.
pub const LARGE_SPARSE: Budget = Budget { cells: 4_000_000, rows: 4000..=250_000, ..LARGE };

/// The options that the user left to tuning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Free {
    pub n_neighbors: bool,
    pub weighting: bool,
    pub smoothing: bool,
    pub metric: bool,
    pub scale: bool,
    pub vdm: bool,
    pub informed: bool,
}

/// One candidate's scores, for each vote and within that each k.
#[derive(Debug)]
pub struct Scores {
    pub stage: &'static str,
    pub distance: Distance,
    pub settings: Settings,
    pub means: Vec<Loss<f64>>,
}

pub struct Stages<'a> {
    pub schema: &'a Arc<Schema>,
    pub source: &'a Source<'a>,
    pub large: &'a Sample,
    /// With plain values for those that are free.
    pub options: &'a KnnOptions,
    pub free: Free,
    pub learning: Option<&'a Learning>,
}

pub struct Settled {
    pub distance: Distance,
    pub setting: (usize, Weighting),
    pub smoothing: f64,
    pub scores: Vec<Scores>,
}

impl Stages<'_> {
    /// Nothing if too few rows may vote for the plain k.
    pub fn settle(&self, plain: &Distance, context: &Context) -> Result<Option<Settled>> {
        let small = Sample::draw(self.source, SMALL, context)?;
        if [&small, self.large].iter().any(|sample| sample.folds.fewest_voters() < self.options.n_neighbors) {
            return Ok(None);
        }
        if let Some(learning) = self.learning.filter(|learning| learning.is_required) {
            let found = self.try_learning(learning, plain, self.large, context)?;
            return Ok(found.map(|(trial, scores)| self.settled(trial, self.large, vec![scores])));
        }
        let candidates = if self.schema.is_sparse() {
            sparse_candidates(plain, self.free)
        } else {
            candidates(plain, self.free, self.schema, small.task())
        };
        let mut settings = self.settings(&small, DEPTHS[0]);
        context.expect(candidates.len() * small.queries.len() + self.large.queries.len());
        let mut trials = self.run(&small, &settings, &candidates, context)?;
        let mut scores: Vec<Scores> = trials.iter().map(|trial| Scores::of("options", &settings, trial)).collect();
        let winner = winner(&small, &trials);
        let mut trial = trials.swap_remove(winner);

        let saw_all = small.rows.rows() == self.source.order.len();
        let mut needs_large = !saw_all && (settings.count() > 1 || self.free.smoothing);
        let (mut sample, mut depth) = (&small, 0);
        loop {
            let adds_ks = |&most: &usize| self.settings(self.large, most).largest_k() > settings.largest_k();
            let goes_deeper = trial.choice.is_falling && DEPTHS.get(depth + 1).is_some_and(adds_ks);
            if !goes_deeper && !needs_large {
                break;
            }
            // A search of the large sample replaces the one before it, whose settings it scores too.
            if scores.drain(candidates.len()..).count() > 0 {
                context.expect(self.large.queries.len());
            }
            (sample, depth, needs_large) = (self.large, depth + usize::from(goes_deeper), false);
            settings = self.settings(sample, DEPTHS[depth]);
            trial = self.run(sample, &settings, &[trial.distance], context)?.remove(0);
            scores.push(Scores::of("neighbors", &settings, &trial));
        }
        let learned = self.learning.map_or(Ok(None), |learning| self.try_learning(learning, plain, sample, context));
        // Views that fail, as by overflowing, are no candidate.
        if let Some((learned, own_scores)) =
            learned.or_else(|error| if error.is_refusal() { Ok(None) } else { Err(error) })?
        {
            scores.push(own_scores);
            let errors = if winner == 0 { 1.0 } else { ERRORS_OVER_A_WINNER };
            let is_better = sample.is_less_by((errors, 0.0), &learned.choice.best_losses, &trial.choice.best_losses);
            trial = if is_better { learned } else { trial };
        }
        Ok(Some(self.settled(trial, sample, scores)))
    }

    fn settled(&self, trial: Trial, sample: &Sample, scores: Vec<Scores>) -> Settled {
        let plain = self.options.smoothing;
        let smoothing = if self.free.smoothing { trial.choice.smoothing(sample, plain) } else { plain };
        Settled { distance: trial.distance, setting: trial.choice.setting, smoothing, scores }
    }

    /// Nothing where the table is too short or too wide to learn from unasked.
    fn try_learning(
        &self,
        learning: &Learning,
        plain: &Distance,
        sample: &Sample,
        context: &Context,
    ) -> Result<Option<(Trial, Scores)>> {
        let preparation = &self.options.preparation;
        let Some(learned) = LearnedTrial::new(learning, preparation, (self.schema, sample), context)? else {
            return Ok(None);
        };
        let distance = Distance { metric: learning.metric.clone(), learned: true, ..plain.clone() };
        let run = |settings: Settings| {
            context.expect(sample.queries.len());
            let preference = LearnedTrial::preference(&settings);
            let trials = Trials { schema: self.schema, preparation, sample, settings: &settings, preference };
            let trial = learned.run(&trials, &distance, context)?;
            let scores = Scores::of("learned", &settings, &trial);
            Ok((trial, scores))
        };
        let [shallow, deep] = LEARNED_DEPTHS.map(|depth| match self.settings(sample, depth) {
            settings if self.free.weighting => Settings { weightings: LearnedTrial::votes(sample.task()), ..settings },
            settings => settings,
        });
        let adds_ks = deep.ks != shallow.ks;
        let (trial, scores) = run(shallow)?;
        if adds_ks && trial.choice.is_falling { run(deep).map(Some) } else { Ok(Some((trial, scores))) }
    }

    fn run(
        &self,
        sample: &Sample,
        settings: &Settings,
        distances: &[Distance],
        context: &Context,
    ) -> Result<Vec<Trial>> {
        let KnnOptions { n_neighbors, weighting, preparation, .. } = self.options;
        let preference = Preference { plain: (*n_neighbors, *weighting), tolerance: 0.0 };
        Trials { schema: self.schema, preparation, sample, settings, preference }.run(distances, context)
    }

    fn settings(&self, sample: &Sample, depth: usize) -> Settings {
        let most = depth.min(sample.rows.rows() / 2).min(sample.folds.fewest_voters());
        Settings {
            ks: if self.free.n_neighbors {
                grid().take_while(|k| *k <= most).collect()
            } else {
                vec![self.options.n_neighbors]
            },
            // The ratio of two distances means nothing where they can be negative.
            weightings: if self.free.weighting && !self.options.preparation.metric.can_be_negative() {
                vec![Weighting::Uniform, Weighting::Distance, Weighting::InverseSquare]
            } else {
                vec![self.options.weighting]
            },
        }
    }
}

impl Scores {
    fn of(stage: &'static str, settings: &Settings, trial: &Trial) -> Self {
        Self { stage, distance: trial.distance.clone(), settings: settings.clone(), means: trial.means.clone() }
    }
}

/// The best distance, if it is clearly better than the first, which is the plain one.
fn winner(sample: &Sample, trials: &[Trial]) -> usize {
    let choice = |at: usize| &trials[at].choice;
    let best = (0..trials.len()).min_by(|&a, &b| choice(a).least_loss.total_cmp(&choice(b).least_loss)).unwrap_or(0);
    if sample.is_clearly_less(&choice(best).best_losses, &choice(0).best_losses) { best } else { 0 }
}

/// Every k up to 9, and then odd ones, which two classes cannot tie, each about a quarter above the last.
fn grid() -> impl Iterator<Item = usize> {
    (1..9).chain(std::iter::successors(Some(9), |k| Some((k + k / 4) | 1)))
}

/// Every combination of the free options that can make a difference, with the plain one first.
fn candidates(plain: &Distance, free: Free, schema: &Schema, task: Task) -> Vec<Distance> {
    let read = || schema.fields.iter().filter(|field| field.is_read());
    let categories = read().filter(|field| field.vocabulary().is_some()).count();
    let mut all = vec![plain.clone()];
    let mut vary = |is_open: bool, changes: &[fn(&mut Distance)]| {
        let known = all.clone();
        for (change, mut distance) in changes
            .iter()
            .filter(|_| is_open)
            .flat_map(|change| known.iter().cloned().map(move |distance| (change, distance)))
        {
            change(&mut distance);
            all.push(distance);
        }
    };
    let is_minkowski = plain.metric.is_minkowski();
    vary(free.metric, &[|distance| distance.metric = Metric::Manhattan]);
    vary(
        free.scale && is_minkowski && read().count() > categories,
        &[|distance| distance.scale = Some(Scale::Range), |distance| distance.scale = Some(Scale::Rank)],
    );
    let has_many_classes = matches!(task, Task::Classification { class_count } if class_count > MOST_VDM_CLASSES);
    vary(free.vdm && is_minkowski && categories > 0 && !has_many_classes, &[|distance| distance.vdm = true]);
    vary(free.informed && plain.metric.takes_weights() && read().count() > 1, &[|distance| distance.informed = true]);
    all
}

/// Those of [`candidates`] that keep rows sparse, beside the distances that suit counts and sets.
fn sparse_candidates(plain: &Distance, free: Free) -> Vec<Distance> {
    let open = [Metric::Cosine, Metric::Euclidean, Metric::Manhattan, Metric::Jaccard];
    let mut all = vec![plain.clone()];
    for metric in if free.metric { &open[..] } else { std::slice::from_ref(&plain.metric) } {
        let scales = match (free.scale, metric.is_minkowski()) {
            (true, true) => vec![None, Some(Scale::Standard), Some(Scale::Range)],
            (true, false) => vec![None],
            // A scale that is asked for is meant for a distance between numbers.
            (false, false) if free.metric && plain.scale.is_some() => Vec::new(),
            (false, _) => vec![plain.scale],
        };
        let others = scales.into_iter().filter(|scale| (metric, *scale) != (&plain.metric, plain.scale));
        all.extend(others.map(|scale| Distance { metric: metric.clone(), scale, ..plain.clone() }));
    }
    all
}
