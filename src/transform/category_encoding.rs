//! Categories as numbers, by what their rows say of the target.
//!
//! With classes this is the value difference metric: a category stands for the shares of the classes among its rows.
//! With values it stands for their mean, in deviations from the mean of all. Either way, every category starts with one
//! average row, so a rare one stays near the middle and an unseen one is there.

use super::column::SPECIAL_CODES;
use super::{FittedColumn, MISSING_CATEGORY, Scaler};
use crate::error::{Result, ensure_input};
use crate::numeric::{ExactSum, fsum};
use crate::runtime::{Context, memory};
use crate::simd::Axis;
use crate::table::{Grid, Matrix, Schema};
use crate::target::{Classes, Examples, Target};

/// Categories times classes. Each takes an exact sum, so this many take 640 MB.
const MOST_SHARES: usize = 1 << 24;

/// Replaces each category column by numbers, learnt from the `used` rows.
pub fn encode_categories(
    columns: Vec<FittedColumn>,
    schema: &Schema,
    (rows, examples): (&Matrix, &Examples),
    used: &[u32],
    context: &Context,
) -> Result<Vec<FittedColumn>> {
    let learner = Learner::new(examples, used)?;
    let mut encoded = Vec::new();
    for column in columns {
        let Some(known) = schema.fields[column.source].vocabulary() else {
            encoded.push(column);
            continue;
        };
        context.check()?;
        let places = known.categories().len() + SPECIAL_CODES;
        let place_of = |row: usize| {
            let cell = rows.cell(row, column.source);
            let code = if cell.is_nan() { column.fill? } else { cell };
            Some((row, (code - MISSING_CATEGORY) as usize))
        };
        let members = used.iter().filter_map(|&row| place_of(row as usize));
        let (tables, times) = match &learner.prior {
            Prior::Classes(classes, priors) => {
                ensure_input!(
                    places * classes.count <= MOST_SHARES,
                    Column,
                    label = schema.label(column.source),
                    "{label} has too many categories and classes for VDM"
                );
                // Two classes' shares differ alike, so one of them can count twice.
                let (first, times) = if classes.count == 2 { (1, 2.0) } else { (0, 1.0) };
                (learner.class_shares(classes, priors, places, members)?.split_off(first), times)
            }
            Prior::Values(standardised) => (vec![learner.means(standardised, places, members)?], 1.0),
        };
        let axis = Axis { weight: column.axis.weight * times, ..Axis::PLAIN };
        encoded.extend(tables.into_iter().map(|table| FittedColumn { scaler: Scaler::ByCode(table), axis, ..column }));
    }
    Ok(encoded)
}

enum Prior<'a> {
    /// With each class's share of all weight.
    Classes(&'a Classes, Vec<f64>),
    /// Each row's value, standardised, so that the prior is 0.
    Values(Vec<f64>),
}

struct Learner<'a> {
    examples: &'a Examples,
    prior: Prior<'a>,
    average_weight: f64,
}

impl<'a> Learner<'a> {
    fn new(examples: &'a Examples, used: &[u32]) -> Result<Self> {
        let rows = used.iter().map(|&row| row as usize);
        let total = fsum(rows.clone().map(|row| examples.weight(row)));
        let prior = match &examples.target {
            Target::Classes(classes) => {
                let own = examples.take(used)?;
                Prior::Classes(classes, own.class_totals(own.target.classes()?).iter().map(|own| own / total).collect())
            }
            Target::Values(values) => {
                let moments = examples.moments(values, rows);
                Prior::Values(memory::collect(values.iter().map(|&value| moments.standardise(value)))?)
            }
        };
        Ok(Self { examples, prior, average_weight: total / used.len() as f64 })
    }

    /// For each class, its share at each place. `members` gives each row with its place.
    fn class_shares(
        &self,
        classes: &Classes,
        priors: &[f64],
        places: usize,
        members: impl Iterator<Item = (usize, usize)>,
    ) -> Result<Vec<Vec<f64>>> {
        let mut sums = memory::filled(ExactSum::default(), places * classes.count)?;
        for (row, place) in members {
            sums[place * classes.count + usize::from(classes.codes[row])].add(self.examples.weight(row));
        }
        let by_place = sums.chunks_exact(classes.count);
        let weights = memory::collect(by_place.clone().map(|sums| fsum(sums.iter().flat_map(ExactSum::parts))))?;
        let table = |(class, &prior): (usize, &f64)| {
            let share = |(sums, &weight): (&[ExactSum], &f64)| self.smoothed(sums[class].total(), weight, prior);
            memory::collect(by_place.clone().zip(&weights).map(share))
        };
        priors.iter().enumerate().map(table).collect()
    }

    /// The mean at each place.
    fn means(&self, values: &[f64], places: usize, members: impl Iterator<Item = (usize, usize)>) -> Result<Vec<f64>> {
        let mut sums = memory::filled((ExactSum::default(), ExactSum::default()), places)?;
        for (row, place) in members {
            let weight = self.examples.weight(row);
            sums[place].0.add(weight * values[row]);
            sums[place].1.add(weight);
        }
        memory::collect(sums.iter().map(|(sum, weight)| self.smoothed(sum.total(), weight.total(), 0.0)))
    }

    fn smoothed(&self, sum: f64, weight: f64, prior: f64) -> f64 {
        if weight == 0.0 { prior } else { (sum + self.average_weight * prior) / (weight + self.average_weight) }
    }
}
