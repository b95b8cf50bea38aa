//! The course of learning: a sample, and then rounds of choosing pairs and descending their loss.

use std::sync::Arc;

use super::knob;
use super::layout::{Coordinates, Layout};
use super::learnt::{Learnt, LearntCoordinate};
use super::objective::{ByVote, Objective, Voting};
use super::pairs::{Pairing, Pairs, runs_of_ranks};
use super::prior::Prior;
use crate::error::Result;
use crate::metric::{Metric, Space};
use crate::model::tuning::held_out::HeldOutSearch;
use crate::model::tuning::sample::{Budget, Sample};
use crate::numeric::minimise;
use crate::runtime::{Context, Generator, memory};
use crate::table::{Rows, Schema};
use crate::target::Task;
use crate::transform::{FittedColumn, Trend, Views, information_weights};

/// Added to a mean squared error, in units of the variance, so that a perfect fit does not outweigh the penalty.
const LEAST_ERROR: f64 = 1e-4;

#[derive(Clone, Copy)]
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
        let width = self.views.width(self.sample.examples.target.task()).max(1);
        let rows = (knob("CELLS", 2e6) as usize / width).clamp(2000, knob("ROWS", 16000.0) as usize);
        let queries = (knob("QCELLS", 250000.0) as usize / width).clamp(100, knob("Q", 2000.0) as usize);
        let budget = Budget {
            cells: 0,
            rows: rows..=rows,
            queries,
            rows_per_class: usize::MAX,
            folds: knob("INNER", 5.0) as usize,
        };
        let sample = Sample::draw(&self.sample.source(used), budget, context)?;
        let learnt = Learner { sample: &sample, ..*self }.learn_from_all(context)?;
        Ok(learnt.in_target_units(sample.deviation))
    }

    fn learn_from_all(&self, context: &Context) -> Result<Learnt> {
        let Self { schema, sample, views, .. } = *self;
        let (task, table, all) = (sample.examples.target.task(), (&sample.rows, &sample.examples), sample.all_rows());
        let level_count = if Trend::suits(task) { Trend::level_count(task) } else { 0 };
        let depth = sample.folds.fewest_voters().min(knob("DEEP", 256.0) as usize);
        // A scored row's target must not shape the views that it is scored with.
        let learnt_from = if depth > 0 && (views.see_target() || sample.folds.are_groups) {
            (0..sample.folds.count).map(|fold| sample.folds.outside(fold)).collect()
        } else {
            vec![all.clone()]
        };
        let columns = memory::try_collect(learnt_from.iter().map(|used| views.columns(schema, table, used, context)))?;
        let mut layout = Layout::new(&columns[0], sample, (self.metric, level_count > 0), context)?;
        let coordinates = context.map(&columns, |own| layout.coordinates(own, &sample.rows, context))?;
        layout.measure_mean_terms(&coordinates[0], all.len());
        let information = information_weights(schema, table, &all, context)?;
        let prior = Prior::new(&layout, &information, level_count, task == Task::Regression);

        let mut parameters = prior.start();
        let folds = Folded { layout: &layout, columns: &columns, coordinates: &coordinates, depth };
        let rounds = if depth > 0 && !layout.views.is_empty() { knob("ROUNDS", 3.0) as u64 } else { 0 };
        for round in 0..rounds {
            let pairs = self.pairs(&folds, &prior.voting(&parameters), Generator::new(round), context)?;
            let objective =
                Objective { sample, layout: &layout, coordinates: &coordinates, pairs: &pairs, level_count };
            let emphasis = emphasis(&objective, &prior.voting(&parameters), context)?;
            parameters = minimise(parameters, (knob("STEPS", 12.0) as usize, knob("GAIN", 0.05)), |parameters| {
                let voting = prior.voting(parameters);
                let found = objective.evaluate(&voting, emphasis, context)?;
                let loss = emphasis.soft * found.losses.soft + emphasis.corrected * found.losses.corrected;
                Ok(prior.penalised(parameters, &voting, (loss, &found.gradient)))
            })?;
        }
        Ok(learnt(&layout, &prior.voting(&parameters), schema.width()))
    }

    /// Those of every scored row, under the distance so far.
    fn pairs(&self, folded: &Folded, voting: &Voting, generator: Generator, context: &Context) -> Result<Vec<Pairs>> {
        let (Self { schema, sample, .. }, Folded { layout, depth, .. }) = (*self, *folded);
        let mean_weight = sample.examples.total_weight() / sample.rows.rows() as f64;
        let log_weight = |row| libm::logf(((sample.examples.weight(row) / mean_weight) as f32).max(f32::MIN_POSITIVE));
        let log_weights = memory::collect((0..sample.rows.rows()).map(log_weight))?;
        let (learnt, runs) = (learnt(layout, voting, schema.width()), runs_of_ranks(depth));
        context.expect(sample.queries.len());
        let mut all = Vec::new();
        for (fold, (columns, coordinates)) in folded.columns.iter().zip(folded.coordinates).enumerate() {
            let scored = sample.queries.iter().zip(&sample.shares);
            let scored = scored.filter(|&(&row, _)| folded.columns.len() == 1 || sample.folds.holds(fold, row));
            let mut slots = memory::try_collect(scored.map(|(&row, share)| {
                Ok((row, Pairs::new(row, fold, (share * sample.queries.len() as f64) as f32, layout)?))
            }))?;
            if slots.is_empty() {
                continue;
            }
            let columns = learnt.measure(columns, false, (schema, sample.examples.target.task()))?.columns;
            let space = Space::assemble(schema.clone(), self.metric, &columns, &sample.rows, context)?;
            let search = HeldOutSearch::new(sample, fold, space, context)?;
            let generator = generator.clone();
            let pairing =
                Pairing { search: &search, layout, coordinates, runs: &runs, log_weights: &log_weights, generator };
            search.run(&mut slots, depth, context, |found, pairs, scratch| pairing.choose(found, pairs, scratch))?;
            all.extend(slots.into_iter().map(|(_, pairs)| pairs));
        }
        Ok(all)
    }
}

/// The views under each fold's statistics.
#[derive(Clone, Copy)]
struct Folded<'a> {
    layout: &'a Layout,
    columns: &'a [Vec<FittedColumn>],
    coordinates: &'a [Coordinates],
    /// How many neighbours the pairs stand for.
    depth: usize,
}

/// How much each vote's loss counts. Squared errors are divided by their mean, which makes them log losses too.
fn emphasis(objective: &Objective, voting: &Voting, context: &Context) -> Result<ByVote> {
    if objective.level_count == 0 {
        return Ok(ByVote { soft: 1.0, corrected: 0.0 });
    }
    let mut emphasis = ByVote { soft: knob("GAM", 0.2), corrected: 1.0 };
    if objective.sample.examples.target.task() == Task::Regression {
        let losses = objective.evaluate(voting, emphasis, context)?.losses;
        let error = |loss: f64| 2.0 * loss / objective.pairs.len() as f64 + LEAST_ERROR;
        emphasis.soft /= error(losses.soft);
        emphasis.corrected /= error(losses.corrected);
    }
    Ok(emphasis)
}

/// Leaves out the weights and the slopes that are too slight to be worth their time in scoring.
fn learnt(layout: &Layout, voting: &Voting, table_width: usize) -> Learnt {
    let lengths: Vec<f64> =
        layout.views.iter().zip(&voting.weights).map(|(view, weight)| weight * view.mean_term).collect();
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    let drop = knob("DROP", 0.01);
    let (mut views, mut column_weights) = (Vec::new(), vec![0.0; table_width]);
    for ((view, &weight), length) in layout.views.iter().zip(&voting.weights).zip(lengths) {
        let is_kept = length >= drop * longest || (weight >= 1.0 && !view.view.sees_target());
        column_weights[view.source] += if is_kept { length } else { 0.0 };
        let coordinate = |at: usize| {
            let feature = layout.features.binary_search_by_key(&at, |&(coordinate, _)| coordinate);
            let slopes = |feature| voting.slopes[feature..].iter().step_by(layout.feature_width()).copied().collect();
            LearntCoordinate {
                weight: is_kept.then(|| layout.metric_weight(view, at, weight)),
                gauge: layout.gauges[at],
                slopes: feature.map(slopes).unwrap_or_default(),
            }
        };
        views.push(((view.source, view.view), view.coordinates.clone().map(coordinate).collect()));
    }
    let mean = column_weights.iter().sum::<f64>() / table_width as f64;
    column_weights.iter_mut().for_each(|weight| *weight = if mean > 0.0 { *weight / mean } else { 1.0 });
    Learnt { views, sharpness: voting.sharpness, column_weights }
}
