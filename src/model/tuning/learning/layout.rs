//! The views of a sample in the form that learning reads: standardised, and in single precision.

use std::ops::Range;

use crate::error::Result;
use crate::metric::Metric;
use crate::model::tuning::sample::Sample;
use crate::numeric::{extremes, is_constant, mean_and_deviation};
use crate::runtime::{Context, Generator, memory};
use crate::table::{Grid, Matrix, Rows};
use crate::transform::{FittedColumn, Gauge, View};

/// Standardised coordinates stay within this, so that no sum of their squares overflows.
const FARTHEST: f64 = 1e6;
/// Rows of features are padded to whole vectors of this many.
pub const LANES: usize = 8;
/// The weights that a metric takes.
const WEIGHTS: (f64, f64) = (f64::MIN_POSITIVE, 1e300);

/// One view of one column.
pub struct ViewLayout {
    pub source: usize,
    pub view: View,
    pub coordinates: Range<usize>,
    /// Its mean term between two rows drawn at random.
    pub mean_term: f64,
}

pub struct Layout {
    pub views: Vec<ViewLayout>,
    /// For each coordinate.
    pub gauges: Vec<Gauge>,
    /// The coordinates that the trend reads, each with its view.
    pub features: Vec<(usize, usize)>,
    pub is_euclidean: bool,
}

/// The rows of a sample, under one fold's statistics.
pub struct Coordinates {
    standardised: Vec<f32>,
    width: usize,
    features: Vec<f32>,
    feature_width: usize,
}

impl Coordinates {
    fn of(&self, row: u32) -> &[f32] {
        &self.standardised[row as usize * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn features(&self, row: u32) -> &[f32] {
        &self.features[row as usize * self.feature_width..][..self.feature_width]
    }
}

impl Layout {
    /// `columns` are the coordinates of the views.
    pub fn new(
        columns: &[FittedColumn],
        sample: &Sample,
        (metric, has_trend): (&Metric, bool),
        context: &Context,
    ) -> Result<Self> {
        let gauges = context.map(columns, |column| Ok(gauge(column, values_of(column, &sample.rows)?, sample)))?;
        let (mut views, mut features, mut start) = (Vec::new(), Vec::new(), 0);
        for own in columns.chunk_by(|a, b| a.view() == b.view()) {
            let ((source, view), coordinates) = (own[0].view(), start..start + own.len());
            if has_trend && view != View::Overlap {
                features.extend(coordinates.clone().map(|coordinate| (coordinate, views.len())));
            }
            start = coordinates.end;
            views.push(ViewLayout { source, view, coordinates, mean_term: 0.0 });
        }
        Ok(Self { views, gauges, features, is_euclidean: *metric == Metric::Euclidean })
    }

    /// Pairs each row with a random one. Pairs with a gap count as 0.
    pub fn measure_mean_terms(&mut self, coordinates: &Coordinates, rows: usize) {
        let (mut generator, mut sums) = (Generator::new(0), vec![0.0; self.views.len()]);
        for row in 0..rows {
            let other = (row + 1 + generator.below((rows - 1).max(1))) % rows;
            let terms = self.terms(coordinates, row as u32, other as u32);
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += f64::from(term));
        }
        self.views.iter_mut().zip(sums).for_each(|(view, sum)| view.mean_term = sum / rows as f64);
    }

    pub fn feature_width(&self) -> usize {
        self.features.len().next_multiple_of(LANES)
    }

    pub fn coordinates(&self, columns: &[FittedColumn], rows: &Matrix, context: &Context) -> Result<Coordinates> {
        let (width, feature_width) = (columns.len(), self.feature_width());
        let mut standardised = memory::zeroed_grid(rows.rows(), width)?;
        let mut features = memory::zeroed_grid(rows.rows(), feature_width)?;
        for (at, (column, gauge)) in columns.iter().zip(&self.gauges).enumerate() {
            context.check()?;
            let feature = self.features.binary_search_by_key(&at, |&(coordinate, _)| coordinate);
            for (row, value) in values_of(column, rows)?.into_iter().enumerate() {
                standardised[row * width + at] = gauge.standardise(value).clamp(-FARTHEST, FARTHEST) as f32;
                if let Ok(feature) = feature {
                    features[row * feature_width + feature] = gauge.feature(value) as f32;
                }
            }
        }
        Ok(Coordinates { standardised, width, features, feature_width })
    }

    /// What each view adds between two rows, at a weight of 1. Where either has a gap, that is its mean term.
    pub fn terms<'a>(&'a self, coordinates: &'a Coordinates, a: u32, b: u32) -> impl Iterator<Item = f32> + 'a {
        let (a, b) = (coordinates.of(a), coordinates.of(b));
        self.views.iter().map(move |view| {
            let apart = view.coordinates.clone().map(|at| (a[at] - b[at]).abs());
            let term: f32 = apart.map(|apart| if self.is_euclidean { apart * apart } else { apart }).sum();
            match view.view {
                _ if term.is_nan() => view.mean_term as f32,
                View::Overlap => term.min(1.0),
                _ => term,
            }
        })
    }

    /// The metric's weight for a coordinate, where its view's terms have this `weight`.
    pub fn metric_weight(&self, view: &ViewLayout, coordinate: usize, weight: f64) -> f64 {
        let spread = self.gauges[coordinate].spread;
        let weight = match view.view {
            // The metric counts unequal categories twice.
            View::Overlap => weight / 2.0,
            _ if self.is_euclidean => weight / spread / spread,
            _ => weight / spread,
        };
        weight.clamp(WEIGHTS.0, WEIGHTS.1)
    }
}

fn values_of(column: &FittedColumn, rows: &Matrix) -> Result<Vec<f64>> {
    memory::collect((0..rows.rows()).map(|row| {
        let cell = rows.cell(row, column.source);
        column.scaler.apply(if cell.is_nan() { column.fill.unwrap_or(cell) } else { cell })
    }))
}

/// Numbers are measured in their own deviations. What a view says of the target is measured in the target's, so that
/// a view that says little stays small.
fn gauge(column: &FittedColumn, mut values: Vec<f64>, sample: &Sample) -> Gauge {
    values.retain(|value| !value.is_nan());
    let (view, (least, greatest)) = (View::of(column), extremes(&values));
    if view == View::Overlap || values.is_empty() {
        return Gauge { centre: 0.0, spread: 1.0 };
    }
    let (centre, deviation) = mean_and_deviation(&values);
    let spread = match view {
        _ if view.sees_target() => sample.mark_deviation(),
        View::Scaled | View::Rank if !is_constant(least, greatest) => deviation,
        _ => 1.0,
    };
    Gauge { centre, spread }
}
