//! Scoring candidate distances on a sample.

use std::sync::Arc;

use super::choice::{Choice, Outcomes};
use super::loss::{HeldOut, Loss, Outcome, Settings, Shells};
use super::sample::Sample;
use crate::error::Result;
use crate::metric::{Metric, Preparation, Space};
use crate::model::knn::Weighting;
use crate::neighbors::{Algorithm, Index, Queries, Wanted};
use crate::runtime::{Context, memory, ranges};
use crate::table::Schema;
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
    /// For each setting.
    pub means: Vec<Loss<f64>>,
    pub choice: Choice,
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
        debug_assert!(self.settings.ks.iter().all(|k| *k <= sample.folds.fewest_voters()));
        let outside: Vec<Vec<u32>> = (0..sample.folds.count).map(|fold| sample.folds.outside(fold)).collect();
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

        let all: Vec<u32> = (0..sample.examples.rows() as u32).collect();
        let trial = |distance: &Distance, context: &Context| {
            let needs_folds = distance.vdm || distance.informed || sample.folds.are_groups;
            let mut outcomes = memory::zeroed_grid::<Outcome>(sample.queries.len(), self.settings.count())?;
            for fold in 0..if needs_folds { sample.folds.count } else { 1 } {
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
                let slots = sample.queries.iter().copied().zip(outcomes.chunks_exact_mut(self.settings.count()));
                let slots = slots.filter(|&(row, _)| !needs_folds || sample.folds.holds(fold, row));
                self.score(
                    space,
                    if sample.folds.are_groups { &outside[fold] } else { &all },
                    slots.collect(),
                    context,
                )?;
            }
            let outcomes = Outcomes::new(sample, self.settings, &outcomes);
            Ok(Trial { distance: distance.clone(), choice: outcomes.choose(self.plain), means: outcomes.means })
        };
        match distances {
            [only] => Ok(vec![trial(only, context)?]),
            _ => context.map(distances, |distance| trial(distance, &context.single_threaded())),
        }
    }

    /// Fills in the outcomes of some rows. The `voters` are all rows, of which each is left out in turn, or the rows
    /// of other groups.
    fn score(
        &self,
        space: Space,
        voters: &[u32],
        mut slots: Vec<(u32, &mut [Outcome])>,
        context: &Context,
    ) -> Result<()> {
        if slots.is_empty() {
            return Ok(());
        }
        let sample = self.sample;
        let index = Index::new(space, sample.rows.take(voters, context)?, Algorithm::Auto, context)?;
        let ballots = sample.ballots(index.groups(), voters, context)?;
        let scored: Vec<u32> = slots.iter().map(|&(row, _)| row).collect();
        let (held_out, points);
        let queries = if sample.folds.are_groups {
            (held_out, points) = (sample.rows.take(&scored, context)?, None);
            Queries::Rows(&held_out)
        } else {
            let own = memory::gather(&index.groups().group_of_each_row()?, &scored)?;
            points = Some(own.clone());
            Queries::Stored(own)
        };
        let k = self.settings.largest_k() + usize::from(points.is_some());
        index.prepare(slots.len(), k, context)?;
        let step = index.batch_size(slots.len(), k, context);
        context.for_each(ranges(slots.len(), step).zip(slots.chunks_mut(step)), |(batch, slots)| {
            let mut shells = Shells::default();
            index.search(&queries, batch.clone(), &|_| Wanted::Nearest(k), context, &mut |query, hits| {
                let (row, outcomes) = &mut slots[query - batch.start];
                let row = *row as usize;
                let own = HeldOut {
                    point: points.as_ref().map(|points| points[query]),
                    truth: sample.truth(row),
                    weight: sample.examples.weight(row),
                };
                shells.read(hits, &own, index.groups(), &ballots);
                shells.score(own.truth, &sample.balance, self.settings, outcomes);
                Ok(())
            })
        })
    }
}
