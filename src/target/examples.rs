//! The target and the weight of each training row.

use super::{Classes, Target};
use crate::error::{Error, InputKind, Result, ensure, ensure_input};
use crate::numeric::{ExactSum, Moments, fsum};
use crate::runtime::memory;

/// Leaves room to multiply a total by a row count.
pub const MAX_TOTAL_WEIGHT: f64 = 1e280;

#[derive(Clone, Debug)]
pub enum ClassWeight {
    Balanced,
    /// One weight a class.
    Given(Vec<f64>),
}

#[derive(Clone, Debug)]
pub struct Examples {
    pub target: Target,
    /// Positive; absent where every row weighs 1.
    pub weights: Option<Vec<f64>>,
    /// The user's number of each row, where rows of weight 0 were removed.
    pub row_numbers: Option<Vec<u32>>,
    /// The class weights, which `weights` already include.
    pub class_weights: Option<Vec<f64>>,
    /// How many rows the user gave, with those of weight 0.
    pub given_rows: usize,
}

impl Examples {
    /// Multiplies sample and class weights, and removes the rows of weight 0.
    pub fn new(target: Target, sample_weight: Option<Vec<f64>>, class_weight: Option<&ClassWeight>) -> Result<Self> {
        let examples = Self::possibly_none(target, sample_weight, class_weight)?;
        let is_weightless = examples.rows() == 0 && examples.given_rows > 0;
        ensure_input!(!is_weightless, Weight, "every row's weight is zero; at least one weight must be positive");
        Ok(examples)
    }

    /// [`Self::new`] for rows that join others, which may all weigh 0.
    pub fn possibly_none(
        target: Target,
        weights: Option<Vec<f64>>,
        class_weight: Option<&ClassWeight>,
    ) -> Result<Self> {
        let given_rows = target.rows();
        let mut examples =
            Self { target: target.checked()?, weights, row_numbers: None, class_weights: None, given_rows };
        examples.check_weights()?;
        if let Some(class_weight) = class_weight {
            examples.weigh_classes(class_weight)?;
        }
        if let Some(weights) = examples.weights.as_mut().filter(|weights| weights.contains(&0.0)) {
            let kept = memory::collect((0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0))?;
            weights.retain(|weight| *weight > 0.0);
            examples.target = examples.target.take(&kept)?;
            examples.row_numbers = Some(kept);
        }
        examples.weights.take_if(|weights| weights.iter().all(|weight| *weight == 1.0));
        Ok(examples)
    }

    /// The examples that a saved model holds.
    pub fn restore(target: Target, weights: Option<Vec<f64>>, row_numbers: Option<Vec<u32>>) -> Result<Self> {
        let given_rows =
            row_numbers.as_ref().and_then(|own| own.last()).map_or(target.rows(), |&last| last as usize + 1);
        let examples = Self { target: target.checked()?, weights, row_numbers, class_weights: None, given_rows };
        examples.check_weights()?;
        ensure!(examples.weights.iter().flatten().all(|weight| *weight > 0.0), "a stored row weighs nothing");
        let is_numbering = |numbers: &Vec<u32>| numbers.len() == examples.rows() && numbers.is_sorted_by(|a, b| a < b);
        ensure!(examples.row_numbers.iter().all(is_numbering), "its row numbers do not fit its rows");
        Ok(examples)
    }

    fn check_weights(&self) -> Result<()> {
        let Some(weights) = &self.weights else { return Ok(()) };
        let rows = self.rows();
        ensure_input!(weights.len() == rows, Shape, "sample_weight has {} values, but y has {rows}", weights.len());
        if let Some(row) = weights.iter().position(|weight| !weight.is_finite() || *weight < 0.0) {
            let cause = format!("{} is not a finite weight of 0 or more", weights[row]);
            return Err(Error::input(InputKind::Weight, None, Some(row), cause));
        }
        ensure_input!(
            self.total_weight() <= MAX_TOTAL_WEIGHT,
            Weight,
            "the weights are too large: their sum overflows"
        );
        Ok(())
    }

    fn weigh_classes(&mut self, class_weight: &ClassWeight) -> Result<()> {
        let classes = self.target.classes()?;
        let factors = match class_weight {
            ClassWeight::Given(factors) => factors.clone(),
            ClassWeight::Balanced => self.balancing_factors(classes),
        };
        let valid = factors.len() == classes.count && factors.iter().all(|factor| factor.is_finite() && *factor >= 0.0);
        ensure!(valid, "class_weight must give each class a finite weight of 0 or more");
        let weight = |(row, &class): (usize, &u16)| self.weight(row) * factors[usize::from(class)];
        self.weights = Some(memory::collect(classes.codes.iter().enumerate().map(weight))?);
        self.class_weights = Some(factors);
        self.check_weights()
    }

    fn balancing_factors(&self, classes: &Classes) -> Vec<f64> {
        let (totals, all) = (self.class_totals(classes), self.total_weight());
        let present = totals.iter().filter(|total| **total > 0.0).count() as f64;
        totals.iter().map(|&total| if total > 0.0 { all / (present * total) } else { 0.0 }).collect()
    }

    /// The targets and weights of some rows.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let weights = self.weights.as_ref().map(|weights| memory::gather(weights, rows)).transpose()?;
        Ok(Self {
            target: self.target.take(rows)?,
            weights,
            row_numbers: None,
            class_weights: None,
            given_rows: rows.len(),
        })
    }

    pub fn rows(&self) -> usize {
        self.target.rows()
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn total_weight(&self) -> f64 {
        self.weights.as_ref().map_or(self.rows() as f64, |weights| fsum(weights.iter().copied()))
    }

    /// The user's number of a row.
    pub fn row_number(&self, row: u32) -> u32 {
        self.row_numbers.as_ref().map_or(row, |numbers| numbers[row as usize])
    }

    /// The weight of each of the target's `classes`.
    pub fn class_totals(&self, classes: &Classes) -> Vec<f64> {
        let mut totals = vec![ExactSum::default(); classes.count];
        classes.codes.iter().enumerate().for_each(|(row, &class)| totals[usize::from(class)].add(self.weight(row)));
        totals.iter().map(ExactSum::total).collect()
    }

    /// Each class's share of the weight.
    pub fn priors(&self, classes: &Classes) -> Vec<f64> {
        let all = self.total_weight();
        self.class_totals(classes).iter().map(|total| total / all).collect()
    }

    /// The moments of the target's `values` over some rows.
    pub fn moments(&self, values: &[f64], rows: impl Iterator<Item = usize> + Clone) -> Moments {
        Moments::of(rows.map(|row| (values[row], self.weight(row))))
    }
}
