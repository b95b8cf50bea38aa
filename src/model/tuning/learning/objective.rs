//! The leave-one-out loss of the soft vote and of the corrected one, and its gradient.

use super::layout::{Coordinates, LANES, Layout};
use super::pairs::{ByPair, PAIRS, Pairs};
use crate::error::Result;
use crate::model::knn::tilt;
use crate::model::tuning::sample::Sample;
use crate::numeric::add_multiple;
use crate::runtime::Context;
use crate::simd::Backend;
use crate::target::Target;

/// Rows are summed in chunks of this many, whatever the number of threads.
const CHUNK: usize = 128;
/// The imaginary rows that keep the soft vote's log loss finite, as a share of the vote.
const SOFT_SMOOTHING: f64 = 0.02;
/// A class's share of the vote counts as at least this, so that its logarithm has a slope.
const LEAST_SHARE: f64 = 1e-9;
/// A pair whose vote is this many nats below the strongest has none.
const FAINTEST: f32 = -14.0;

/// What the votes depend on, or the loss's gradient with respect to that.
#[derive(Clone, Debug, Default)]
pub struct Voting {
    /// For each view.
    pub weights: Vec<f64>,
    /// Level by level, one for each feature, with the padding.
    pub slopes: Vec<f64>,
    pub sharpness: f64,
    /// The imaginary rows of the corrected vote, as a share of it.
    pub smoothing: f64,
}

/// A number for each of the two votes.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByVote {
    pub soft: f64,
    pub corrected: f64,
}

/// The losses, summed over the rows: log losses for classes, and halves of squared errors for values.
pub struct Evaluation {
    pub losses: ByVote,
    /// Of the sum of the losses, each times its emphasis.
    pub gradient: Voting,
}

impl Evaluation {
    fn zero(like: &Voting) -> Self {
        let (weights, slopes) = (vec![0.0; like.weights.len()], vec![0.0; like.slopes.len()]);
        Self { losses: ByVote::default(), gradient: Voting { weights, slopes, ..Voting::default() } }
    }

    fn add(&mut self, Self { losses, gradient }: &Self) {
        self.losses.soft += losses.soft;
        self.losses.corrected += losses.corrected;
        add_multiple(&mut self.gradient.weights, 1.0, &gradient.weights);
        add_multiple(&mut self.gradient.slopes, 1.0, &gradient.slopes);
        self.gradient.sharpness += gradient.sharpness;
        self.gradient.smoothing += gradient.smoothing;
    }
}

pub struct Objective<'a> {
    pub sample: &'a Sample,
    pub layout: &'a Layout,
    /// For each fold.
    pub coordinates: &'a [Coordinates],
    pub pairs: &'a [Pairs],
    /// 0 where there is no trend.
    pub level_count: usize,
}

impl Objective<'_> {
    pub fn evaluate(&self, voting: &Voting, emphasis: ByVote, context: &Context) -> Result<Evaluation> {
        let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect::<Vec<f32>>();
        let (weights, slopes) = (narrow(&voting.weights), narrow(&voting.slopes));
        let parts = context.map(self.pairs.chunks(CHUNK), |chunk| {
            let mut pass = Pass {
                objective: self,
                voting,
                weights: &weights,
                slopes: &slopes,
                emphasis,
                offsets: vec![0.0; self.layout.feature_width()],
                steps: vec![0.0; self.level_count],
                step_gradient: vec![0.0; self.level_count],
                sum: Evaluation::zero(voting),
            };
            Backend::current().vectorize(
                #[inline(always)]
                || {
                    for pairs in chunk.iter().filter(|pairs| !pairs.is_empty()) {
                        pass.add(pairs);
                    }
                },
            );
            Ok(pass.sum)
        })?;
        let mut sum = Evaluation::zero(voting);
        parts.iter().for_each(|part| sum.add(part));
        Ok(sum)
    }
}

/// Takes one row after another forward to its losses, and back to the gradient.
struct Pass<'a> {
    objective: &'a Objective<'a>,
    voting: &'a Voting,
    weights: &'a [f32],
    slopes: &'a [f32],
    emphasis: ByVote,
    /// The row's features less its voters' mean.
    offsets: Vec<f32>,
    steps: Vec<f64>,
    step_gradient: Vec<f64>,
    sum: Evaluation,
}

impl Pass<'_> {
    #[inline(always)]
    fn add(&mut self, pairs: &Pairs) {
        let Objective { sample, layout, coordinates, .. } = self.objective;
        let mut distances = [0.0; PAIRS];
        for (terms, &weight) in pairs.terms.iter().zip(self.weights) {
            add_scaled(&mut distances, weight, terms);
        }
        if layout.is_euclidean {
            distances.iter_mut().for_each(|key| *key = key.sqrt());
        }
        let votes = soft_votes(&distances, &pairs.log_weights);
        self.find_steps(pairs, &votes, &coordinates[pairs.fold]);

        let mut vote_gradient = match &sample.examples.target {
            Target::Classes(classes) => self.class_losses(pairs, &votes, &classes.codes),
            Target::Values(values) => self.value_losses(pairs, &votes, values),
        };
        self.back_through_steps(pairs, &votes, &coordinates[pairs.fold], &mut vote_gradient);

        let mean = dot(&votes, &vote_gradient);
        let mut key_gradient: ByPair = std::array::from_fn(|at| votes[at] * (mean - vote_gradient[at]));
        if layout.is_euclidean {
            let slopes = key_gradient.iter_mut().zip(distances);
            slopes.for_each(|(slope, distance)| *slope = if distance > 0.0 { *slope / (2.0 * distance) } else { 0.0 });
        }
        for (sum, terms) in self.sum.gradient.weights.iter_mut().zip(&pairs.terms) {
            *sum += f64::from(dot(terms, &key_gradient));
        }
    }

    #[inline(always)]
    fn find_steps(&mut self, pairs: &Pairs, votes: &ByPair, coordinates: &Coordinates) {
        self.offsets.copy_from_slice(coordinates.features(pairs.row));
        for (&other, &vote) in pairs.others.iter().zip(votes).filter(|(_, vote)| **vote > 0.0) {
            add_scaled(&mut self.offsets, -vote, coordinates.features(other));
        }
        let width = self.offsets.len();
        for (level, step) in self.steps.iter_mut().enumerate() {
            *step = dot(&self.slopes[level * width..][..width], &self.offsets).into();
        }
    }

    /// Adds what the steps pass on to the slopes' gradient, and to the votes'.
    #[inline(always)]
    fn back_through_steps(
        &mut self,
        pairs: &Pairs,
        votes: &ByPair,
        coordinates: &Coordinates,
        vote_gradient: &mut ByPair,
    ) {
        let width = self.offsets.len();
        for (level, &slope) in self.step_gradient.iter().enumerate() {
            let sums = self.sum.gradient.slopes[level * width..][..width].iter_mut();
            sums.zip(&self.offsets).for_each(|(sum, &offset)| *sum += slope * f64::from(offset));
        }
        // The offsets have served, and their place takes their gradient.
        self.offsets.fill(0.0);
        for (level, &slope) in self.step_gradient.iter().enumerate() {
            add_scaled(&mut self.offsets, slope as f32, &self.slopes[level * width..][..width]);
        }
        for at in (0..PAIRS).filter(|&at| votes[at] > 0.0) {
            vote_gradient[at] -= dot(&self.offsets, coordinates.features(pairs.others[at]));
        }
    }

    /// Adds the row's losses, and gives their gradient with respect to the votes.
    #[inline(always)]
    fn value_losses(&mut self, pairs: &Pairs, votes: &ByPair, values: &[f64]) -> ByPair {
        let (importance, own) = (f64::from(pairs.importance), values[pairs.row as usize]);
        let differences = pairs.others.map(|other| (values[other as usize] - own) as f32);
        let soft = f64::from(dot(votes, &differences));
        let corrected = soft + self.steps[0];
        self.sum.losses.soft += importance * soft * soft / 2.0;
        self.sum.losses.corrected += importance * corrected * corrected / 2.0;
        self.step_gradient[0] = importance * self.emphasis.corrected * corrected;
        let slope = (self.step_gradient[0] + importance * self.emphasis.soft * soft) as f32;
        differences.map(|difference| slope * difference)
    }

    /// As [`Self::value_losses`].
    #[inline(always)]
    fn class_losses(&mut self, pairs: &Pairs, votes: &ByPair, codes: &[u16]) -> ByPair {
        let (importance, right) = (f64::from(pairs.importance), usize::from(codes[pairs.row as usize]));
        let classes = pairs.others.map(|other| usize::from(codes[other as usize]));
        let (is_right, prior) = (classes.map(|class| f32::from(class == right)), self.objective.sample.priors[right]);
        let smoothed = f64::from(dot(votes, &is_right)) + SOFT_SMOOTHING * prior + LEAST_SHARE;
        self.sum.losses.soft -= importance * libm::log(smoothed);
        let slope = (-importance * self.emphasis.soft / smoothed) as f32;
        let mut vote_gradient = is_right.map(|is_right| slope * is_right);
        if self.steps.is_empty() {
            return vote_gradient;
        }

        let Voting { sharpness, smoothing, .. } = *self.voting;
        let mut shares = vec![LEAST_SHARE; self.steps.len()];
        classes.iter().zip(votes).for_each(|(&class, &vote)| shares[class] += f64::from(vote));
        let mut corrected = shares.clone();
        tilt(&mut corrected, self.steps.iter().copied(), sharpness);
        let total: f64 = corrected.iter().sum();
        corrected.iter_mut().for_each(|share| *share /= total);
        let smoothed = corrected[right] + smoothing * prior + LEAST_SHARE;
        self.sum.losses.corrected -= importance * libm::log(smoothed / (1.0 + smoothing));

        let emphasis = importance * self.emphasis.corrected;
        self.sum.gradient.smoothing += emphasis * (1.0 / (1.0 + smoothing) - prior / smoothed);
        for (class, slope) in self.step_gradient.iter_mut().enumerate() {
            *slope = emphasis * corrected[right] / smoothed * (corrected[class] - f64::from(class == right));
            self.sum.gradient.sharpness += *slope * libm::log(shares[class]);
        }
        for (slope, class) in vote_gradient.iter_mut().zip(classes) {
            *slope += (self.step_gradient[class] * sharpness / shares[class]) as f32;
        }
        vote_gradient
    }
}

/// Each pair's share of the vote.
#[inline(always)]
fn soft_votes(distances: &ByPair, log_weights: &ByPair) -> ByPair {
    let logarithms: ByPair = std::array::from_fn(|at| log_weights[at] - distances[at]);
    let strongest = logarithms.iter().copied().fold(f32::MIN, f32::max);
    let votes = logarithms.map(|own| if own - strongest < FAINTEST { 0.0 } else { libm::expf(own - strongest) });
    let total = dot(&votes, &[1.0; PAIRS]);
    votes.map(|vote| vote / total)
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], factor: f32, parts: &[f32]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += factor * part);
}

/// Of whole vectors. Each lane has a sum of its own, at every width that the CPU's vectors may have.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.chunks_exact(LANES).zip(b.chunks_exact(LANES)) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}
