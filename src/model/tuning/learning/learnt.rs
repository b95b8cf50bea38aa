//! What is asked of learning, and what comes of it.

use crate::error::Result;
use crate::metric::{Metric, Preparation};
use crate::model::knn::Measure;
use crate::runtime::Context;
use crate::table::{Matrix, Schema};
use crate::target::Task;
use crate::transform::{FittedColumn, Gauge, STEEPEST_SLOPE, Scale, Trend, View, Views};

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
pub(super) struct LearntCoordinate {
    /// Absent where it is too slight to be worth measuring.
    pub weight: Option<f64>,
    pub gauge: Gauge,
    /// One for each level of the trend, or none.
    pub slopes: Vec<f64>,
}

/// It holds no statistics, so it applies to the same views of other rows.
#[derive(Clone, Debug)]
pub struct Learnt {
    /// By source and view, ascending.
    pub(super) views: Vec<((usize, View), Vec<LearntCoordinate>)>,
    pub(super) sharpness: f64,
    /// Each column's part in the distance between two rows drawn at random, with a mean of 1.
    pub column_weights: Vec<f64>,
}

impl Learnt {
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
