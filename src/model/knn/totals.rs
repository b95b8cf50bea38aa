//! What a vote needs to know of all training rows. The sums are exact, so it does not matter in what batches rows came.

use crate::error::{Result, ensure_input};
use crate::numeric::{ExactSum, Units, extremes};
use crate::target::{Examples, MAX_TOTAL_WEIGHT, Target};

#[derive(Clone)]
pub struct Totals {
    weight: ExactSum,
    /// Empty for values.
    class_weights: Vec<ExactSum>,
    pub class_sizes: Vec<u32>,
    /// The largest magnitude of a value. 0 for classes.
    peak: f64,
}

impl Totals {
    pub fn of(examples: &Examples) -> Result<Self> {
        let none = Self { weight: ExactSum::default(), class_weights: Vec::new(), class_sizes: Vec::new(), peak: 0.0 };
        none.with(examples, &[])
    }

    /// With further examples, among whose classes those so far have these `codes`.
    pub fn with(&self, examples: &Examples, codes: &[u16]) -> Result<Self> {
        let class_count = examples.target.task().class_count().unwrap_or(0);
        let (mut class_weights, mut class_sizes) = (vec![ExactSum::default(); class_count], vec![0; class_count]);
        for ((&code, weight), &size) in codes.iter().zip(&self.class_weights).zip(&self.class_sizes) {
            (class_weights[usize::from(code)], class_sizes[usize::from(code)]) = (weight.clone(), size);
        }
        let (mut weight, mut peak) = (self.weight.clone(), self.peak);
        (0..examples.rows()).for_each(|row| weight.add(examples.weight(row)));
        ensure_input!(weight.total() <= MAX_TOTAL_WEIGHT, Weight, "the weights are too large: their sum overflows");
        match &examples.target {
            Target::Classes(classes) => {
                for (row, &class) in classes.codes.iter().enumerate() {
                    class_weights[usize::from(class)].add(examples.weight(row));
                    class_sizes[usize::from(class)] += 1;
                }
            }
            Target::Values(values) => {
                let (least, greatest) = extremes(values);
                peak = peak.max(greatest).max(-least);
            }
        }
        Ok(Self { weight, class_weights, class_sizes, peak })
    }

    pub fn weight(&self) -> f64 {
        self.weight.total()
    }

    /// Each class's share of the weight.
    pub fn priors(&self) -> Vec<f64> {
        let all = self.weight();
        self.class_weights.iter().map(|own| own.total() / all).collect()
    }

    /// What the ballots of values are counted in.
    pub fn units(&self) -> Units {
        Units::new(0.0, self.peak, self.weight())
    }
}
