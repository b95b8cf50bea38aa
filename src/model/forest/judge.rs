//! The training rows on which out-of-bag means are calibrated and scored.

use super::averaging::most_probable;
use super::calibration::{Calibration, Trial};
use super::grove::Nursery;
use super::out_of_bag::Means;
use crate::error::Result;
use crate::numeric::Moments;
use crate::runtime::{Context, memory};
use crate::target::{Target, scrambled, stratified};

/// A rare class keeps this many rows in a sample, if it has them.
const ROWS_PER_CLASS: usize = 2000;

pub struct Judge {
    /// Ascending.
    pub rows: Vec<u32>,
    /// Their mean is 1.
    pub weights: Vec<f64>,
    pub truth: Truth,
}

pub enum Truth {
    Classes {
        codes: Vec<u16>,
        priors: Vec<f64>,
    },
    /// Times the forest's unit, as means are.
    Values {
        values: Vec<f64>,
        moments: Moments,
    },
}

impl Judge {
    /// All rows, or about `most_rows` of them.
    pub fn new(nursery: &Nursery, most_rows: usize) -> Result<Self> {
        let (examples, all) = (nursery.examples(), nursery.examples().rows());
        let mut taken = memory::collect((0..all as u32).map(|row| (row, 1.0)))?;
        if all > most_rows {
            let order = scrambled(memory::collect(0..all as u32)?, &examples.target);
            let strata = memory::collect((0..all).map(|row| examples.target.stratum(row)))?;
            let drawn = stratified(&strata, most_rows, ROWS_PER_CLASS);
            taken = memory::collect(drawn.into_iter().map(|(at, factor)| (order[at], factor)))?;
            taken.sort_unstable_by_key(|&(row, _)| row);
        }
        let weight = |&(row, factor): &(u32, f64)| examples.weight(row as usize) * factor;
        let total: f64 = taken.iter().map(weight).sum();
        let weights = memory::collect(taken.iter().map(|own| weight(own) / total * taken.len() as f64))?;
        let rows = memory::collect(taken.iter().map(|&(row, _)| row))?;
        let truth = match &examples.target {
            Target::Classes(classes) => {
                Truth::Classes { codes: memory::gather(&classes.codes, &rows)?, priors: examples.priors(classes) }
            }
            Target::Values(values) => {
                let values = memory::collect(rows.iter().map(|&row| values[row as usize] * nursery.averaging.unit))?;
                let moments = Moments::of(values.iter().copied().zip(taken.iter().map(weight)));
                Truth::Values { values, moments }
            }
        };
        Ok(Self { rows, weights, truth })
    }

    /// Calibrates class shares in place, with exponents that are fitted on about `most_rows` of them.
    pub fn calibrate(&self, means: &mut Means, most_rows: usize, context: &Context) -> Result<Option<Calibration>> {
        let Truth::Classes { codes, priors } = &self.truth else { return Ok(None) };
        let trial = |(at, factor): (usize, f64)| {
            Some(Trial { shares: means.row(at)?, class: codes[at], weight: self.weights[at] * factor })
        };
        // A class of one row is never right out of bag, which says nothing of the trees that have seen it.
        let mut is_learnable = vec![false; priors.len()];
        codes.chunk_by(|a, b| a == b).for_each(|own| is_learnable[usize::from(own[0])] = own.len() > 1);
        let has_contrast = is_learnable.iter().filter(|own| **own).count() > 1;
        let trials = stratified(codes, most_rows, ROWS_PER_CLASS).into_iter().filter_map(trial);
        let trials = trials.filter(|trial| has_contrast && is_learnable[usize::from(trial.class)]);
        let calibration = Calibration::fit(priors, trials, context)?;
        for (at, shares) in means.cells.chunks_exact_mut(priors.len()).enumerate() {
            context.check_now_and_then(at)?;
            if !shares[0].is_nan() {
                calibration.apply(shares);
            }
        }
        Ok(Some(calibration))
    }

    /// The squared distance between two answers. For values it is in the target's variances.
    #[inline]
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        match &self.truth {
            Truth::Classes { .. } => a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum(),
            Truth::Values { moments, .. } => (moments.standardise(a[0]) - moments.standardise(b[0])).powi(2),
        }
    }

    /// The Brier score or the squared error of an answer for the row at `at`.
    #[inline]
    pub fn loss(&self, at: usize, answer: &[f64]) -> f64 {
        match &self.truth {
            Truth::Classes { codes, .. } => {
                answer.iter().map(|own| own * own).sum::<f64>() - 2.0 * answer[usize::from(codes[at])] + 1.0
            }
            Truth::Values { values, .. } => self.distance(&values[at..=at], answer),
        }
    }

    /// The mean loss of giving every row the same answer.
    pub fn baseline_loss(&self) -> f64 {
        match &self.truth {
            Truth::Classes { priors, .. } => 1.0 - priors.iter().map(|prior| prior * prior).sum::<f64>(),
            Truth::Values { moments, .. } => f64::from(moments.deviation > 0.0),
        }
    }

    /// The weighted mean over the rows that have a term; NaN if none has.
    pub fn mean(&self, term: impl Fn(usize) -> Option<f64>) -> f64 {
        let terms = self.weights.iter().enumerate().filter_map(|(at, weight)| Some((term(at)? * weight, weight)));
        let (sum, total) = terms.fold((0.0, 0.0), |(sum, total), (term, weight)| (sum + term, total + weight));
        sum / total
    }

    /// Accuracy or R², as `score` gives them: under the sample weights, but without any `class_weights`.
    pub fn score(&self, answers: &Means, class_weights: Option<&[f64]>) -> f64 {
        let Truth::Classes { codes, .. } = &self.truth else {
            return 1.0 - self.mean(|at| Some(self.loss(at, answers.row(at)?)));
        };
        let part = |at: usize| class_weights.map_or(1.0, |factors| 1.0 / factors[usize::from(codes[at])]);
        let right = self.mean(|at| Some(part(at) * f64::from(most_probable(answers.row(at)?) == codes[at])));
        right / self.mean(|at| answers.row(at).map(|_| part(at)))
    }
}
