//! What is asked of learning, and what comes of it.

use super::layout::Layout;
use super::objective::Voting;
use crate::error::Result;
use crate::metric::{Metric, Preparation};
use crate::model::knn::Measure;
use crate::runtime::Context;
use crate::table::{Matrix, Schema};
use crate::target::Task;
use crate::transform::{FittedColumn, Gauge, STEEPEST_SLOPE, Scale, Trend, View, Views};

/// A view is measured if it adds this share of what the foremost one adds to an average distance.
const LEAST_LENGTH: f64 = 0.01;
/// So is one with this weight, in nats for each deviation or mismatch: a rare flag adds little, but may tell much.
const TELLING_WEIGHT: f64 = 1.0;

/// The user's options for a learned distance.
#[derive(Clone, Debug)]
pub struct Learning {
    /// If not, it is one more candidate.
    pub is_required: bool,
    /// Manhattan or Euclidean.
    pub metric: Metric,
    /// Whether numbers, and categories, get all their views. If not, they have the one that the user's options name.
    pub views_numbers: bool,
    pub views_categories: bool,
}

impl Learning {
    pub fn views(
        &self,
        given: &Preparation,
        (schema, task): (&Schema, Task),
        rows: &Matrix,
        context: &Context,
    ) -> Result<Views> {
        let mut views = Views::single(given.fit(schema, rows, context)?, given.vdm);
        if self.views_categories {
            views.add_vdm(task);
        }
        if self.views_numbers {
            let ranked = Preparation { scale: Some(Scale::Rank), ..given.clone() }.fit(schema, rows, context)?;
            views.add_ranks_and_curves(ranked, task);
            views.add_gap_flags(schema, rows);
        }
        Ok(views)
    }
}

/// What was learnt of one coordinate of a view.
#[derive(Clone, Debug)]
struct LearntCoordinate {
    /// Absent where it is too slight to be worth measuring.
    weight: Option<f64>,
    gauge: Gauge,
    /// One for each level of the trend, or none.
    slopes: Vec<f64>,
}

/// It holds no statistics, so it applies to the same views of other rows.
#[derive(Clone, Debug)]
pub struct Learnt {
    /// By source and view, ascending.
    views: Vec<((usize, View), Vec<LearntCoordinate>)>,
    sharpness: f64,
    /// Each column's part in the distance between two rows drawn at random, with a mean of 1.
    pub column_weights: Vec<f64>,
}

impl Learnt {
    /// Leaves out the views that add too little to distances to be worth their time in scoring.
    pub(super) fn new(layout: &Layout, voting: &Voting, table_width: usize) -> Self {
        let lengths: Vec<f64> =
            layout.views.iter().zip(&voting.weights).map(|(view, weight)| weight * view.mean_term).collect();
        let longest = lengths.iter().copied().fold(0.0, f64::max);
        let (mut views, mut column_weights) = (Vec::new(), vec![0.0; table_width]);
        for ((view, &weight), length) in layout.views.iter().zip(&voting.weights).zip(lengths) {
            let is_kept = length >= LEAST_LENGTH * longest || (weight >= TELLING_WEIGHT && !view.view.sees_target());
            column_weights[view.source] += if is_kept { length } else { 0.0 };
            let coordinate = |at: usize| {
                let feature = layout.features.binary_search_by_key(&at, |&(coordinate, _)| coordinate);
                let slopes =
                    |feature| voting.slopes[feature..].iter().step_by(layout.feature_width()).copied().collect();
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
        Self { views, sharpness: voting.sharpness, column_weights }
    }

    /// For a target that was learnt in units of `deviation`.
    pub fn in_target_units(mut self, deviation: f64) -> Self {
        let coordinates = self.views.iter_mut().flat_map(|(_, coordinates)| coordinates);
        for slope in coordinates.flat_map(|coordinate| &mut coordinate.slopes) {
            *slope = (*slope * deviation).clamp(-STEEPEST_SLOPE, STEEPEST_SLOPE);
        }
        self
    }

    /// Weighs the coordinates of some [`Views`]. The trend is made only if the vote `is_corrected`.
    pub fn measure(
        &self,
        coordinates: &[FittedColumn],
        is_corrected: bool,
        (schema, task): (&Schema, Task),
    ) -> Result<Measure> {
        let (mut columns, mut sloped, mut slopes) = (Vec::new(), (Vec::new(), Vec::new()), Vec::new());
        for view in coordinates.chunk_by(|a, b| a.view() == b.view()) {
            let Ok(at) = self.views.binary_search_by_key(&view[0].view(), |(key, _)| *key) else { continue };
            for (column, learnt) in view.iter().zip(&self.views[at].1) {
                columns.extend(learnt.weight.map(|weight| column.with_weight(weight)));
                if !learnt.slopes.is_empty() {
                    sloped.0.push(column.with_weight(1.0));
                    sloped.1.push(learnt.gauge);
                    slopes.extend(&learnt.slopes);
                }
            }
        }
        let trend = is_corrected.then(|| Trend::new(sloped, (slopes, self.sharpness), schema, task)).transpose()?;
        Ok(Measure { columns, trend })
    }
}
