//! The user's options for a nearest-neighbour model, and settling those that are left open.

use super::loss::Settings;
use super::sample::{Budget, Sample};
use super::trial::{Distance, Trial, Trials};
use crate::error::Result;
use crate::metric::{Metric, Preparation};
use crate::model::knn::{Knn, KnnOptions, Weighting};
use crate::model::training::Training;
use crate::neighbors::Algorithm;
use crate::runtime::Context;
use crate::table::{Matrix, Rows, Schema};
use crate::target::{Examples, Task, scrambled, sorted_by_content, without_copies};
use crate::transform::{Scale, information_weights, levelled};

/// On fewer rows, leave-one-out is too noisy to beat the plain values.
const FEWEST_ROWS: usize = 30;
const MOST_NEIGHBORS: usize = 45;
/// VDM makes a column a class, so with more it would cost more than it gains.
const MOST_VDM_CLASSES: usize = 32;
/// As in scikit-learn.
const PLAIN_NEIGHBORS: usize = 5;

/// Every candidate is tried on the small sample, and only the best on the large one, where k may turn out otherwise.
const SMALL: Budget = Budget { cells: 1_000_000, rows: 1000..=4000, queries: 2000 };
const LARGE: Budget = Budget { cells: 8_000_000, rows: 4000..=50_000, queries: 4000 };

/// The user's options, with plain values for those that are `free`.
#[derive(Clone, Debug)]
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

impl KnnRequest {
    pub fn fit(self, Training { schema, encoder, examples }: Training, context: &Context) -> Result<(Knn, Report)> {
        let Self { n_neighbors, weighting, preparation, informed, algorithm, free } = self;
        let rows = encoder.matrix(context)?;
        let n_neighbors = n_neighbors.unwrap_or(PLAIN_NEIGHBORS.min(rows.rows()));
        let mut options = KnnOptions { n_neighbors, weighting, preparation, algorithm, is_legacy: false };
        let report = tune(&mut options, free, informed, (&schema, &rows, &examples), context)?;
        Ok((Knn::fit(options, schema, (rows, examples), context)?, report))
    }
}

/// The options that the user left to tuning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Free {
    pub n_neighbors: bool,
    pub weighting: bool,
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
    pub squared_error: Vec<f64>,
    pub error_rate: Vec<f64>,
}

#[derive(Debug, Default)]
pub struct Report {
    /// The mutual-information weights, if they are in use.
    pub information: Option<Vec<f64>>,
    pub scores: Vec<Scores>,
}

/// Settles the `free` options, which hold their plain values, and applies the mutual-information weights if `informed`.
fn tune(
    options: &mut KnnOptions,
    free: Free,
    informed: bool,
    (schema, rows, examples): (&std::sync::Arc<Schema>, &Matrix, &Examples),
    context: &Context,
) -> Result<Report> {
    let tunes = free != Free::default() && rows.rows() >= FEWEST_ROWS;
    let mut report = Report::default();
    if !tunes && !informed {
        return Ok(report);
    }
    // Rounding errors must not order the rows, tell copies apart or pass for information.
    let level_rows = levelled(rows, context)?;
    let (rows, preparation) = (level_rows.as_ref().unwrap_or(rows), &options.preparation);
    let mut chosen =
        Distance { metric: preparation.metric.clone(), scale: preparation.scale, vdm: preparation.vdm, informed };
    let order = scrambled(
        without_copies(schema, rows, &examples.target, sorted_by_content(rows, examples, context)?, context)?,
        &examples.target,
    );
    let large = Sample::draw(rows, examples, &order, LARGE, context)?;
    if tunes {
        let small = Sample::draw(rows, examples, &order, SMALL, context)?;
        let plain = (options.n_neighbors, options.weighting);
        let settings = Settings {
            ks: if free.n_neighbors { (1..=MOST_NEIGHBORS.min(order.len() / 2)).collect() } else { vec![plain.0] },
            weightings: if free.weighting {
                vec![Weighting::Uniform, Weighting::Distance, Weighting::InverseSquare]
            } else {
                vec![plain.1]
            },
        };
        let candidates = candidates(&chosen, free, schema, examples.target.task());
        context.expect(candidates.len() * small.queries.len() + large.queries.len());
        let mut run = |stage, sample, distances: &[Distance]| {
            let trials = Trials { schema, preparation, sample, settings: &settings, plain }.run(distances, context)?;
            let scores = |trial: &Trial| Scores {
                stage,
                distance: trial.distance.clone(),
                settings: settings.clone(),
                squared_error: trial.squared_error.clone(),
                error_rate: trial.error_rate.clone(),
            };
            report.scores.extend(trials.iter().map(scores));
            Ok(trials)
        };
        let mut settle = || -> Result<_> {
            let mut trials = run("options", &small, &candidates)?;
            let best = (0..trials.len())
                .min_by(|&a, &b| trials[a].least_loss().total_cmp(&trials[b].least_loss()))
                .unwrap_or(0);
            let winner =
                trials.swap_remove(if small.is_clearly_less(&trials[best].best_losses, &trials[0].best_losses) {
                    best
                } else {
                    0
                });
            let is_final = small.rows.rows() == order.len() || settings.count() == 1;
            let (sample, trial) = if is_final {
                (&small, winner)
            } else {
                (&large, run("neighbors", &large, &[winner.distance])?.remove(0))
            };
            let setting = if sample.is_clearly_less(&trial.best_losses, &trial.plain_losses) {
                settings.at(trial.best)
            } else {
                plain
            };
            Ok((trial.distance, setting))
        };
        match settle() {
            Ok(settled) => (chosen, (options.n_neighbors, options.weighting)) = settled,
            // Options that fail on a sample stay plain. If they fail on all rows too, the fit says why.
            Err(error) if error.is_refusal() => report.scores.clear(),
            Err(error) => return Err(error),
        }
    }
    if chosen.informed {
        let all: Vec<u32> = (0..large.rows.rows() as u32).collect();
        report.information = Some(information_weights(schema, (&large.rows, &large.examples), &all, context)?);
    }
    options.preparation = chosen.applied_to(&options.preparation, report.information.as_deref());
    Ok(report)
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
