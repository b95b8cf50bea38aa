//! The user's options for a nearest-neighbour model, and settling those that are left open.

use super::learning::{Learner, Learning, Learnt};
use super::sample::{Sample, Source};
use super::stages::{Free, LARGE, LARGE_SPARSE, Scores, Settled, Stages};
use super::trial::Distance;
use crate::error::{Result, ensure};
use crate::metric::{Metric, Preparation};
use crate::model::knn::{Knn, KnnOptions, Weighting};
use crate::model::training::Training;
use crate::neighbors::Algorithm;
use crate::runtime::{Context, memory};
use crate::table::{Matrix, Rows, Schema};
use crate::target::{Examples, groups_by_content, scrambled, sorted_by_content, without_copies};
use crate::transform::{MOST_VDM_CLASSES, Trend, information_weights, levelled};

/// On fewer rows, leave-one-out is too noisy to beat the plain values.
const FEWEST_ROWS: usize = 30;
/// As in scikit-learn.
const PLAIN_NEIGHBORS: usize = 5;

/// The user's options, with plain values for those that are `free`.
#[derive(Clone, Debug)]
pub struct KnnRequest {
    /// Absent where the plain value stands, which depends on the rows.
    pub n_neighbors: Option<usize>,
    /// Absent where the plain value stands, which depends on the distance and the classes.
    pub weighting: Option<Weighting>,
    pub smoothing: f64,
    pub preparation: Preparation,
    /// With mutual-information weights.
    pub informed: bool,
    /// Absent where no distance may be learnt.
    pub learning: Option<Learning>,
    pub algorithm: Algorithm,
    pub free: Free,
    /// The group of each of the user's rows. In tuning, the rows of a group tell nothing of each other.
    pub groups: Option<Vec<u32>>,
}

impl KnnRequest {
    /// Sparse rows have no categories and learn no distance. Most are counts, so the distance to beat is cosine.
    fn for_sparse_rows(mut self) -> Result<Self> {
        let needs_columns = self.informed || self.learning.take().is_some_and(|learning| learning.is_required);
        ensure!(!needs_columns, "the weights of columns cannot be learnt from sparse rows");
        self.preparation.vdm = false;
        if self.free.metric && (self.free.scale || self.preparation.scale.is_none()) {
            (self.preparation.metric, self.preparation.scale) = (Metric::Cosine, None);
        }
        Ok(self)
    }

    pub fn fit(self, Training { schema, encoder, examples }: Training, context: &Context) -> Result<(Knn, Report)> {
        let Self { n_neighbors, weighting, smoothing, preparation, informed, learning, algorithm, free, groups } =
            if schema.is_sparse() { self.for_sparse_rows()? } else { self };
        let task = examples.target.task();
        let weighting = weighting.unwrap_or(match &learning {
            Some(learning) if learning.is_required && Trend::suits(task) => Weighting::Corrected,
            Some(learning) if learning.is_required => Weighting::Soft,
            _ => Weighting::Uniform,
        });
        ensure!(
            weighting != Weighting::Corrected || Trend::suits(task),
            "weights='corrected' takes up to {MOST_VDM_CLASSES} classes: use weights='soft'"
        );
        ensure!(
            !(preparation.metric.can_be_negative()
                && matches!(weighting, Weighting::Distance | Weighting::InverseSquare)),
            "weights='{weighting}' divides by distances, which metric '{}' can make negative: use weights='uniform'",
            preparation.metric.name()
        );
        let rows = encoder.matrix(context)?;
        let n_neighbors = n_neighbors.unwrap_or(PLAIN_NEIGHBORS.min(rows.rows()));
        let mut options = KnnOptions {
            n_neighbors,
            weighting,
            smoothing,
            preparation,
            algorithm,
            is_legacy: false,
            is_learned: false,
        };
        let groups = match (groups, &examples.row_numbers) {
            (Some(groups), Some(kept)) => Some(memory::gather(&groups, kept)?),
            (groups, _) => groups,
        };
        let (weighing, table) = ((informed, learning.as_ref()), (&schema, &rows, &examples));
        let report = tune(&mut options, free, weighing, table, groups.as_deref(), context)?;
        let Some((learning, learnt)) = learning.zip(report.learnt.as_ref()) else {
            return Ok((Knn::fit(options, schema, (rows, examples), context)?, report));
        };
        let views = learning.views(&options.preparation, (&schema, task), &rows, context)?;
        let coordinates =
            views.columns(&schema, (&rows, &examples), &memory::collect(0..rows.rows() as u32)?, context)?;
        let measure = learnt.measure(&coordinates, options.weighting == Weighting::Corrected, (&schema, task))?;
        Ok((Knn::assemble(options, (&learning.metric, measure), schema, (rows, examples), context)?, report))
    }
}

#[derive(Debug, Default)]
pub struct Report {
    /// The mutual-information weights, if they are in use.
    pub information: Option<Vec<f64>>,
    /// The learned distance, if one is in use.
    pub learnt: Option<Learnt>,
    /// Nothing was tuned, because too few rows lie outside one of the groups.
    pub lacks_groups: bool,
    pub scores: Vec<Scores>,
}

/// Settles the `free` options, which hold their plain values, and finds the columns' weights if they are
/// `informed` or learnt.
fn tune(
    options: &mut KnnOptions,
    free: Free,
    (informed, learning): (bool, Option<&Learning>),
    (schema, rows, examples): (&std::sync::Arc<Schema>, &Matrix, &Examples),
    groups: Option<&[u32]>,
    context: &Context,
) -> Result<Report> {
    let learned = learning.is_some_and(|learning| learning.is_required);
    let is_open = if learned { free.n_neighbors || free.weighting || free.smoothing } else { free != Free::default() };
    let tunes = is_open && rows.rows() >= FEWEST_ROWS;
    let mut report = Report::default();
    if !tunes && !informed && !learned {
        return Ok(report);
    }
    // Rounding errors must not order the rows, tell copies apart or pass for information.
    let level_rows = levelled(rows, context)?;
    let (rows, preparation) = (level_rows.as_ref().unwrap_or(rows), &options.preparation);
    let mut chosen = Distance {
        metric: preparation.metric.clone(),
        scale: preparation.scale,
        vdm: preparation.vdm,
        informed,
        learned,
    };
    let mut sorted = sorted_by_content(rows, examples, context)?;
    let groups = groups.map(|groups| groups_by_content(rows, examples, groups, &mut sorted, context)).transpose()?;
    // Groups of one row each ask for no more than leaving one row out.
    let groups = groups.filter(|groups| !groups.contains(&(groups.len() as u32 - 1)));
    let order = scrambled(without_copies(schema, rows, &examples.target, sorted, context)?, &examples.target);
    let source = Source { rows, examples, order: &order, groups: groups.as_deref() };
    let large = Sample::draw(&source, if schema.is_sparse() { LARGE_SPARSE } else { LARGE }, context)?;
    if tunes {
        match (Stages { schema, source: &source, large: &large, options, free, learning }).settle(&chosen, context) {
            Ok(Some(Settled { distance, setting, smoothing, scores })) => {
                (chosen, report.scores) = (distance, scores);
                ((options.n_neighbors, options.weighting), options.smoothing) = (setting, smoothing);
            }
            Ok(None) => report.lacks_groups = groups.is_some(),
            // Options that fail on a sample stay plain. If they fail on all rows too, the fit says why.
            Err(error) if error.is_refusal() => {}
            Err(error) => return Err(error),
        }
    }
    if chosen.informed {
        report.information =
            Some(information_weights(schema, (&large.rows, &large.examples), &large.all_rows(), context)?);
    }
    if let Some(learning) = learning.filter(|_| chosen.learned) {
        let views = learning.views(&options.preparation, (schema, examples.target.task()), &large.rows, context)?;
        let learner = Learner { schema, metric: &learning.metric, views: &views, sample: &large };
        report.learnt = Some(learner.learn(&large.all_rows(), context)?.in_target_units(large.deviation));
        (chosen.metric, options.is_learned) = (learning.metric.clone(), true);
    }
    options.preparation = chosen.applied_to(&options.preparation, report.information.as_deref());
    Ok(report)
}
