//! The two kinds of target: classes and values.

use std::cmp::Ordering;

use crate::error::{Error, InputKind, Result, ensure, ensure_input, invalid};
use crate::runtime::memory;

pub const MAX_CLASSES: usize = u16::MAX as usize;

/// What a model answers with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Classification { class_count: usize },
    Regression,
}

impl Task {
    /// For the models and the calls that only classify.
    pub fn class_count(self) -> Result<usize> {
        match self {
            Self::Classification { class_count } => Ok(class_count),
            Self::Regression => Err(invalid!("a regressor has no classes")),
        }
    }

    /// The numbers that a model gives a row: a probability a class, or one value.
    pub fn output_count(self) -> usize {
        match self {
            Self::Classification { class_count } => class_count,
            Self::Regression => 1,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Classes {
    pub count: usize,
    /// Each row's class.
    pub codes: Vec<u16>,
}

impl Classes {
    /// The number of rows of each class.
    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.count];
        self.codes.iter().for_each(|&class| sizes[usize::from(class)] += 1);
        sizes
    }
}

/// The right answer for each training row.
#[derive(Clone, Debug)]
pub enum Target {
    Classes(Classes),
    /// Finite.
    Values(Vec<f64>),
}

impl Target {
    pub fn rows(&self) -> usize {
        match self {
            Self::Classes(classes) => classes.codes.len(),
            Self::Values(values) => values.len(),
        }
    }

    pub fn task(&self) -> Task {
        match self {
            Self::Classes(classes) => Task::Classification { class_count: classes.count },
            Self::Values(_) => Task::Regression,
        }
    }

    /// For the models that only classify.
    pub fn classes(&self) -> Result<&Classes> {
        match self {
            Self::Classes(classes) => Ok(classes),
            Self::Values(_) => Err(invalid!("this needs a target of classes, not of values")),
        }
    }

    /// For the models that only regress.
    pub fn values(&self) -> Result<&[f64]> {
        match self {
            Self::Classes(_) => Err(invalid!("this needs a target of values, not of classes")),
            Self::Values(values) => Ok(values),
        }
    }

    /// Samples and folds take their share of each stratum. Each class is one; values have only one.
    #[inline]
    pub fn stratum(&self, row: usize) -> u16 {
        match self {
            Self::Classes(classes) => classes.codes[row],
            Self::Values(_) => 0,
        }
    }

    /// A row's value, or the position of its class.
    pub fn as_number(&self, row: usize) -> f64 {
        match self {
            Self::Classes(classes) => classes.codes[row].into(),
            Self::Values(values) => values[row],
        }
    }

    pub fn compare_rows(&self, a: usize, b: usize) -> Ordering {
        match self {
            Self::Classes(classes) => classes.codes[a].cmp(&classes.codes[b]),
            Self::Values(values) => values[a].total_cmp(&values[b]),
        }
    }

    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        Ok(match self {
            Self::Classes(Classes { count, codes }) => {
                Self::Classes(Classes { count: *count, codes: memory::gather(codes, rows)? })
            }
            Self::Values(values) => Self::Values(memory::gather(values, rows)?),
        })
    }

    /// Checks a target from outside, and gives its zeros one sign, so that equal values are identical.
    pub(super) fn checked(mut self) -> Result<Self> {
        match &mut self {
            Self::Classes(Classes { count, codes }) => {
                ensure_input!(*count <= MAX_CLASSES, Target, "y has {count} classes; the limit is {MAX_CLASSES}");
                ensure!(codes.iter().all(|&class| usize::from(class) < *count), "a class is out of range");
            }
            Self::Values(values) => {
                if let Some(row) = values.iter().position(|value| !value.is_finite()) {
                    let cause = format!("{} is not a finite number", values[row]);
                    return Err(Error::input(InputKind::Target, None, Some(row), cause));
                }
                values.iter_mut().for_each(|value| *value += 0.0);
            }
        }
        Ok(self)
    }
}
