//! The parameters that the descent moves, and the penalty that holds them near their start.
//!
//! All start at 0: the logarithm of each view's stretch over its first one, then those of the sharpness and of the
//! smoothing, and then the slopes, each in a unit of its own. Each has a normal prior. The mean distance between rows is
//! a penalty too, which takes the weight from views that do nothing for the loss.

use super::layout::Layout;
use super::objective::Voting;
use crate::numeric::Slope;
use crate::transform::MOST_SHARPNESS;

/// A column without information starts at the root of this share of the best one's stretch, so that it can still
/// show what it tells together with others.
const LEAST_RELEVANCE: f64 = 0.02;
/// A view that varies less than this starts as if it varied this much: for its stretch, and for its slopes.
const LEAST_SPREAD: f64 = 0.05;
const LEAST_SLOPE_SPREAD: f64 = 0.3;
/// The precision of the prior on the logarithm of a stretch. It is weak, since a few columns often tell nearly all.
const STRETCH_PRECISION: f64 = 0.5;
/// How much of a stretch that all views share is free of the penalty on logarithms. It is only the vote's width.
const SHARED_STRETCH_FREEDOM: f64 = 0.9;
/// As a share of the vote: one imaginary row among twenty.
const FIRST_SMOOTHING: f64 = 0.05;
/// The precisions of the priors on the logarithms of the sharpness and of the smoothing.
const SHARPNESS_PRECISION: f64 = 1.0;
const SMOOTHING_PRECISION: f64 = 0.1;
/// For slopes in nats, and in the target's deviations: the unit in which the loss curves about as it does for a
/// stretch, and the precision of their prior.
const CLASS_SLOPES: (f64, f64) = (0.2, 20.0);
const VALUE_SLOPES: (f64, f64) = (0.1, 100.0);

pub struct Prior {
    /// 1 or 2: a view's weight is its stretch to this power.
    power: f64,
    /// For each view: its weight at the start, and its part in the penalty on long distances there.
    first_weights: Vec<f64>,
    first_lengths: Vec<f64>,
    /// As [`Voting::slopes`].
    slope_units: Vec<f64>,
    slope_precision: f64,
}

impl Prior {
    /// `information` is what each column tells of the target on its own.
    pub fn new(layout: &Layout, information: &[f64], level_count: usize, is_regression: bool) -> Self {
        let (power, count) = (if layout.is_euclidean { 2.0 } else { 1.0 }, layout.views.len() as f64);
        let most = information.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let squares: Vec<f64> =
            layout.views.iter().map(|view| information[view.source] / most + LEAST_RELEVANCE).collect();
        let mean_square = squares.iter().sum::<f64>() / count;
        let relevance = |view: usize| (squares[view] / mean_square).sqrt();
        let spread = |view: usize| libm::pow(layout.views[view].mean_term, 1.0 / power);
        let stretch = |view: usize| relevance(view) / spread(view).max(LEAST_SPREAD);
        // Either way, distances then vary alike however many views there are.
        let first_weight =
            |view| if layout.is_euclidean { stretch(view) * stretch(view) } else { stretch(view) / count.sqrt() };

        let (unit, precision) = if is_regression { VALUE_SLOPES } else { CLASS_SLOPES };
        let mut units: Vec<f64> = layout
            .features
            .iter()
            .map(|&(_, view)| unit * relevance(view) / spread(view).max(LEAST_SLOPE_SPREAD))
            .collect();
        units.resize(layout.feature_width(), 0.0);
        Self {
            power,
            first_weights: (0..layout.views.len()).map(first_weight).collect(),
            first_lengths: (0..layout.views.len()).map(|view| stretch(view) * spread(view) / count.sqrt()).collect(),
            slope_units: units.repeat(level_count),
            slope_precision: precision * unit * unit,
        }
    }

    pub fn start(&self) -> Vec<f64> {
        vec![0.0; self.first_weights.len() + 2 + self.slope_units.len()]
    }

    /// The logarithms of the stretches, of the sharpness and of the smoothing, and the slopes.
    fn parts<'a>(&self, parameters: &'a [f64]) -> (&'a [f64], f64, f64, &'a [f64]) {
        let (stretches, rest) = parameters.split_at(self.first_weights.len());
        (stretches, rest[0], rest[1], &rest[2..])
    }

    pub fn voting(&self, parameters: &[f64]) -> Voting {
        let (stretches, sharpness, smoothing, slopes) = self.parts(parameters);
        let weight = |(first, stretch): (&f64, &f64)| first * libm::exp(self.power * stretch);
        Voting {
            weights: self.first_weights.iter().zip(stretches).map(weight).collect(),
            slopes: self.slope_units.iter().zip(slopes).map(|(unit, slope)| unit * slope).collect(),
            sharpness: libm::exp(sharpness).clamp(1.0 / MOST_SHARPNESS, MOST_SHARPNESS),
            smoothing: FIRST_SMOOTHING * libm::exp(smoothing),
        }
    }

    /// Adds the penalty to a `loss` that has this `gradient` at the [`Self::voting`] of the `parameters`.
    pub fn penalised(&self, parameters: &[f64], voting: &Voting, (loss, gradient): (f64, &Voting)) -> Slope {
        let (stretches, sharpness, smoothing, slopes) = self.parts(parameters);
        let shared = SHARED_STRETCH_FREEDOM * stretches.iter().sum::<f64>() / stretches.len() as f64;
        let mut total = Slope { value: loss, gradient: Vec::with_capacity(parameters.len()) };
        for (view, &stretch) in stretches.iter().enumerate() {
            let pull = STRETCH_PRECISION * (stretch - shared);
            let length = self.first_lengths[view] * libm::exp(stretch);
            total.value += pull * stretch / 2.0 + length;
            total.gradient.push(gradient.weights[view] * voting.weights[view] * self.power + pull + length);
        }
        let mut add_normal = |parameter: f64, precision: f64, slope: f64| {
            total.value += precision * parameter * parameter / 2.0;
            total.gradient.push(slope + precision * parameter);
        };
        add_normal(sharpness, SHARPNESS_PRECISION, gradient.sharpness * voting.sharpness);
        add_normal(smoothing, SMOOTHING_PRECISION, gradient.smoothing * voting.smoothing);
        for ((&parameter, unit), slope) in slopes.iter().zip(&self.slope_units).zip(&gradient.slopes) {
            add_normal(parameter, self.slope_precision, slope * unit);
        }
        total
    }
}
