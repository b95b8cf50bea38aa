//! Choosing k, the vote and the smoothing for one distance, from how each setting did on each scored row.

use std::iter::successors;

use super::loss::{Loss, Outcome, Settings};
use super::sample::Sample;
use super::truth::Truth;
use crate::model::knn::{Blend, Weighting};

/// Up to here, k makes little difference to the time that scoring takes.
pub const MOST_CHEAP_NEIGHBORS: usize = 45;
/// The strengths that are tried double from this share of k, which a few thousand scored rows can hardly tell from 0, to
/// as much as the largest k.
const WEAKEST_SMOOTHING: f64 = 1.0 / 256.0;
const STRONGEST_SMOOTHING: f64 = 1024.0;

/// What is kept unless another setting is clearly better.
#[derive(Clone, Copy)]
pub struct Preference {
    pub plain: (usize, Weighting),
    /// The share of the loss that a smaller k may cost.
    pub tolerance: f64,
}

pub struct Choice {
    pub least_loss: f64,
    /// Each query's loss under the setting with the least mean.
    pub best_losses: Vec<f32>,
    /// Whether that setting is clearly better than any with up to about half of the largest k.
    pub is_falling: bool,
    pub setting: (usize, Weighting),
    /// Under `setting`, for each query.
    right_shares: Vec<f32>,
}

impl Choice {
    /// The strength with the least log loss, if it is clearly better than the `plain` one. Unlike the Brier score, log
    /// loss sees the cost of calling a class impossible.
    pub fn smoothing(&self, sample: &Sample, plain: f64) -> f64 {
        let log_losses = |strength: f64| -> Vec<f32> {
            let blend = Blend::new(self.setting.0, strength);
            let log_loss = |(&row, &right): (&u32, &f32)| {
                let Truth::Class(class) = sample.truth(row as usize) else { unreachable!("values are not smoothed") };
                -libm::log(blend.of(right.into(), sample.priors[usize::from(class)]).max(f64::MIN_POSITIVE)) as f32
            };
            sample.queries.iter().zip(&self.right_shares).map(log_loss).collect()
        };
        let mean = |strength: f64| -> f64 {
            log_losses(strength).iter().zip(&sample.shares).map(|(&loss, share)| f64::from(loss) * share).sum()
        };
        let strengths =
            successors(Some(WEAKEST_SMOOTHING * self.setting.0.next_power_of_two() as f64), |own| Some(2.0 * own));
        let tried = strengths.take_while(|own| *own <= STRONGEST_SMOOTHING).map(|own| (own, mean(own)));
        let best = tried.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(plain, |(own, _)| own);
        if sample.is_clearly_less(&log_losses(best), &log_losses(plain)) { best } else { plain }
    }
}

pub struct Outcomes<'a> {
    sample: &'a Sample,
    settings: &'a Settings,
    /// Query by query.
    all: &'a [Outcome],
    pub means: Vec<Loss<f64>>,
}

impl<'a> Outcomes<'a> {
    pub fn new(sample: &'a Sample, settings: &'a Settings, all: &'a [Outcome]) -> Self {
        let mut means = vec![Loss::<f64>::default(); settings.count()];
        for (outcomes, share) in all.chunks_exact(settings.count()).zip(&sample.shares) {
            for (mean, Outcome { loss, .. }) in means.iter_mut().zip(outcomes) {
                mean.squared_error += share * f64::from(loss.squared_error);
                mean.balanced_brier += share * f64::from(loss.balanced_brier);
                mean.error_rate += share * f64::from(loss.error_rate);
            }
        }
        Self { sample, settings, all, means }
    }

    fn of(&self, setting: usize) -> impl Iterator<Item = &Outcome> {
        self.all[setting..].iter().step_by(self.settings.count())
    }

    fn losses(&self, setting: usize) -> Vec<f32> {
        self.of(setting).map(|outcome| outcome.loss.total() as f32).collect()
    }

    /// The setting with the least mean loss, among those of up to `most` neighbours.
    fn best(&self, most: usize) -> Option<usize> {
        let allowed = (0..self.settings.count()).filter(|&setting| self.settings.at(setting).0 <= most);
        allowed.min_by(|&a, &b| self.means[a].total().total_cmp(&self.means[b].total()))
    }

    pub fn choose(&self, Preference { plain, tolerance }: Preference) -> Choice {
        let Self { sample, settings, .. } = *self;
        let best = self.best(usize::MAX).expect("there is a setting");
        let best_losses = self.losses(best);
        let margin = tolerance * self.means[best].total();
        let is_clearly_worse = |setting: &usize| sample.is_less_by((1.0, margin), &best_losses, &self.losses(*setting));
        let plain = (0..settings.count()).find(|&setting| settings.at(setting) == plain);
        // The plain setting comes first, then the best cheap one, and then the best of ever larger k.
        let dearer = settings.ks.iter().copied().filter(|&k| k > MOST_CHEAP_NEIGHBORS);
        let by_cost = [MOST_CHEAP_NEIGHBORS].into_iter().chain(dearer).filter_map(|most| self.best(most));
        let chosen = plain.into_iter().chain(by_cost).find(|setting| !is_clearly_worse(setting)).unwrap_or(best);
        Choice {
            least_loss: self.means[best].total(),
            is_falling: self.best(settings.largest_k() / 2 + 1).is_some_and(|setting| is_clearly_worse(&setting)),
            setting: settings.at(chosen),
            right_shares: self.of(chosen).map(|outcome| outcome.right_share).collect(),
            best_losses,
        }
    }
}
