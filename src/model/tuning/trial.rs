//! Scoring candidate distances on a sample.

use std::sync::Arc;

use super::loss::{HeldOut, Loss, Settings, Shells};
use super::sample::Sample;
use crate::error::{Result, ensure};
use crate::metric::{Metric, Preparation, Space};
use crate::model::knn::Weighting;
use crate::neighbors::{Algorithm, Index, Queries, Wanted};
use crate::runtime::{Context, memory, ranges};
use crate::table::{Rows, Schema};
use crate::transform::{FittedColumn, Scale, encode_categories, information_weights};

/// The options that shape distances.
#[derive(Clone, Debug)]
pub struct Distance {
    pub metric: Metric,
    pub scale: Option<Scale>,
    pub vdm: bool,
    /// With mutual-information weights.
    pub informed: bool,
}

impl Distance {
    pub fn applied_to(&self, given: &Preparation, information: Option<&[f64]>) -> Preparation {
        let informed = information
            .map(|information| (0..information.len()).map(|at| information[at] * given.weight(at)).collect());
        let weights = informed.or_else(|| given.weights.clone());
        Preparation { metric: self.metric.clone(), scale: self.scale, vdm: self.vdm, weights, drops_constants: true }
    }
}

pub struct Trial {
    pub distance: Distance,
    /// The mean of each setting.
    pub squared_error: Vec<f64>,
    pub error_rate: Vec<f64>,
    pub best: usize,
    /// Each query's loss.
    pub best_losses: Vec<f32>,
    pub plain_losses: Vec<f32>,
}

impl Trial {
    pub fn least_loss(&self) -> f64 {
        self.squared_error[self.best] + self.error_rate[self.best]
    }
}

pub struct Trials<'a> {
    pub schema: &'a Arc<Schema>,
    pub preparation: &'a Preparation,
    pub sample: &'a Sample,
    pub settings: &'a Settings,
    pub plain: (usize, Weighting),
}

impl Trials<'_> {
    pub fn run(&self, distances: &[Distance], context: &Context) -> Result<Vec<Trial>> {
        let Self { schema, preparation, sample, .. } = *self;
        ensure!(self.settings.ks.iter().all(|k| *k < sample.rows.rows()), "the sample is smaller than k");
        let outside: Vec<Vec<u32>> = (0..sample.folds).map(|fold| sample.outside(fold)).collect();
        let informed = outside.iter().filter(|_| distances.iter().any(|distance| distance.informed));
        let information = informed
            .map(|outside| information_weights(schema, (&sample.rows, &sample.examples), outside, context))
            .collect::<Result<Vec<_>>>()?;
        // Scalings do not see the target, so all folds and candidates share them.
        let mut scalings: Vec<(Option<Scale>, Vec<FittedColumn>)> = Vec::new();
        for distance in distances {
            if scalings.iter().all(|(scale, _)| *scale != distance.scale) {
                scalings
                    .push((distance.scale, distance.applied_to(preparation, None).fit(schema, &sample.rows, context)?));
            }
        }

        let trial = |distance: &Distance, context: &Context| {
            let folds = if distance.vdm || distance.informed { sample.folds } else { 1 };
            let mut losses = memory::zeroed_grid::<Loss>(sample.queries.len(), self.settings.count())?;
            for fold in 0..folds {
                let scaled = scalings.iter().filter(|(scale, _)| *scale == distance.scale);
                let mut columns: Vec<FittedColumn> = scaled.flat_map(|(_, columns)| columns.clone()).collect();
                if distance.informed {
                    columns.iter_mut().for_each(|column| column.axis.weight *= information[fold][column.source]);
                }
                if distance.vdm {
                    columns =
                        encode_categories(columns, schema, (&sample.rows, &sample.examples), &outside[fold], context)?;
                }
                let space = Space::assemble(schema.clone(), &distance.metric, &columns, &sample.rows, context)?;
                let slots = sample.queries.iter().copied().zip(losses.chunks_exact_mut(self.settings.count()));
                self.score(space, slots.skip(fold).step_by(folds).collect(), context)?;
            }
            Ok(self.summarise(distance, &losses))
        };
        match distances {
            [only] => Ok(vec![trial(only, context)?]),
            _ => context.map(distances, |distance| trial(distance, &context.single_threaded())),
        }
    }

    /// Fills in the losses of some rows, each left out in turn.
    fn score(&self, space: Space, mut slots: Vec<(u32, &mut [Loss])>, context: &Context) -> Result<()> {
        let index = Index::new(space, self.sample.rows.copy(context)?, Algorithm::Auto, context)?;
        let (ballots, points) = (self.sample.ballots(index.groups(), context)?, index.groups().group_of_each_row()?);
        let queries = Queries::Stored(slots.iter().map(|&(row, _)| points[row as usize]).collect());
        let k = 1 + self.settings.ks[self.settings.ks.len() - 1];
        let step = index.batch_size(slots.len(), k, context);
        context.for_each(ranges(slots.len(), step).zip(slots.chunks_mut(step)), |(batch, slots)| {
            let mut shells = Shells::default();
            index.search(&queries, batch.clone(), &|_| Wanted::Nearest(k), context, &mut |query, hits| {
                let (row, losses) = &mut slots[query - batch.start];
                let row = *row as usize;
                let own = HeldOut {
                    point: points[row],
                    truth: self.sample.truth(row),
                    weight: self.sample.examples.weight(row),
                };
                shells.read(hits, &own, index.groups(), &ballots);
                shells.score(own.truth, self.settings, losses);
                Ok(())
            })
        })
    }

    fn summarise(&self, distance: &Distance, losses: &[Loss]) -> Trial {
        let count = self.settings.count();
        let (mut squared_error, mut error_rate) = (vec![0.0; count], vec![0.0; count]);
        for (losses, share) in losses.chunks_exact(count).zip(&self.sample.shares) {
            for ((squared_error, error_rate), loss) in squared_error.iter_mut().zip(&mut error_rate).zip(losses) {
                *squared_error += share * f64::from(loss.squared_error);
                *error_rate += share * f64::from(loss.error_rate);
            }
        }
        let best = (0..count)
            .min_by(|&a, &b| (squared_error[a] + error_rate[a]).total_cmp(&(squared_error[b] + error_rate[b])))
            .unwrap_or(0);
        let plain = (0..count).position(|setting| self.settings.at(setting) == self.plain).unwrap_or(0);
        let of = |setting: usize| {
            losses[setting..].iter().step_by(count).map(|loss| loss.squared_error + loss.error_rate).collect()
        };
        Trial {
            distance: distance.clone(),
            best_losses: of(best),
            plain_losses: of(plain),
            squared_error,
            error_rate,
            best,
        }
    }
}
