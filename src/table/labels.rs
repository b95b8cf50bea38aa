//! The class and the weight of each training row.

use serde::Deserialize;

use super::MAX_CLASSES;
use crate::error::{Error, InputKind, Result, ensure, ensure_input};
use crate::numeric::{ExactSum, fsum};
use crate::runtime::memory;

/// Leaves room to multiply a total by a row count.
const MAX_TOTAL_WEIGHT: f64 = 1e280;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassWeight {
    Balanced,
    /// One weight a class.
    Given(Vec<f64>),
}

#[derive(Clone, Debug)]
pub struct Labels {
    pub class_count: usize,
    pub classes: Vec<u16>,
    /// Positive; absent where every row weighs 1.
    pub weights: Option<Vec<f64>>,
    /// The user's number of each row, where rows of weight 0 were removed.
    pub row_numbers: Option<Vec<u32>>,
    /// The class weights, which `weights` already include.
    pub class_weights: Option<Vec<f64>>,
}

impl Labels {
    /// Multiplies sample and class weights, and removes the rows of weight 0.
    pub fn new(
        classes: Vec<u16>,
        class_count: usize,
        sample_weight: Option<Vec<f64>>,
        class_weight: Option<&ClassWeight>,
    ) -> Result<Self> {
        let mut labels = Self { class_count, classes, weights: sample_weight, row_numbers: None, class_weights: None };
        labels.check()?;
        if let Some(class_weight) = class_weight {
            let factors = match class_weight {
                ClassWeight::Given(factors) => factors.clone(),
                ClassWeight::Balanced => labels.balancing_factors(),
            };
            let valid =
                factors.len() == class_count && factors.iter().all(|factor| factor.is_finite() && *factor >= 0.0);
            ensure!(valid, "class_weight must give each class a finite weight of 0 or more");
            let weight = |(row, &class): (usize, &u16)| labels.weight(row) * factors[usize::from(class)];
            labels.weights = Some(memory::collect(labels.classes.iter().enumerate().map(weight))?);
            labels.class_weights = Some(factors);
            labels.check()?;
        }
        if let Some(weights) = labels.weights.as_mut().filter(|weights| weights.contains(&0.0)) {
            let kept = memory::collect((0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0))?;
            ensure_input!(!kept.is_empty(), Weight, "every row's weight is zero; at least one weight must be positive");
            weights.retain(|weight| *weight > 0.0);
            labels.classes = memory::collect(kept.iter().map(|&row| labels.classes[row as usize]))?;
            labels.row_numbers = Some(kept);
        }
        labels.weights.take_if(|weights| weights.iter().all(|weight| *weight == 1.0));
        Ok(labels)
    }

    /// The classes and weights of some rows.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let weights =
            self.weights.as_ref().map(|weights| memory::collect(rows.iter().map(|&row| weights[row as usize])));
        let classes = memory::collect(rows.iter().map(|&row| self.classes[row as usize]))?;
        Ok(Self {
            classes,
            weights: weights.transpose()?,
            class_count: self.class_count,
            row_numbers: None,
            class_weights: None,
        })
    }

    pub fn check(&self) -> Result<()> {
        ensure_input!(
            self.class_count <= MAX_CLASSES,
            Target,
            "y has {} classes; the limit is {MAX_CLASSES}",
            self.class_count
        );
        ensure!(self.classes.iter().all(|&class| usize::from(class) < self.class_count), "a class is out of range");
        let Some(weights) = &self.weights else { return Ok(()) };
        let rows = self.classes.len();
        ensure_input!(weights.len() == rows, Shape, "sample_weight has {} values, but y has {rows}", weights.len());
        if let Some(row) = weights.iter().position(|weight| !weight.is_finite() || *weight < 0.0) {
            let cause = format!("{} is not a finite weight of 0 or more", weights[row]);
            return Err(Error::input(InputKind::Weight, None, Some(row), cause));
        }
        ensure_input!(
            fsum(weights.iter().copied()) <= MAX_TOTAL_WEIGHT,
            Weight,
            "the weights are too large: their sum overflows"
        );
        Ok(())
    }

    fn balancing_factors(&self) -> Vec<f64> {
        let totals = self.class_totals();
        let all = fsum((0..self.classes.len()).map(|row| self.weight(row)));
        let present = totals.iter().filter(|total| **total > 0.0).count() as f64;
        totals.iter().map(|&total| if total > 0.0 { all / (present * total) } else { 0.0 }).collect()
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The user's number of a row.
    pub fn row_number(&self, row: u32) -> u32 {
        self.row_numbers.as_ref().map_or(row, |numbers| numbers[row as usize])
    }

    /// The weight of each class.
    pub fn class_totals(&self) -> Vec<f64> {
        let mut totals = vec![ExactSum::default(); self.class_count];
        self.classes.iter().enumerate().for_each(|(row, &class)| totals[usize::from(class)].add(self.weight(row)));
        totals.iter().map(ExactSum::total).collect()
    }

    /// The number of rows of each class.
    pub fn class_sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.class_count];
        self.classes.iter().for_each(|&class| sizes[usize::from(class)] += 1);
        sizes
    }
}
