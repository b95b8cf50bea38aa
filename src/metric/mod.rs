//! Distances and their bounds.
//!
//! A [`Space`] turns encoded rows into *coordinates*, and two rows of coordinates into a *key*: the distance before its
//! last monotone step, such as the square root. Searches compare keys.

mod cosine;
mod haversine;
mod mahalanobis;
mod minkowski;
mod preparation;
mod proxy;
mod space;

pub use preparation::Preparation;
pub use proxy::Proxy;
use serde::{Deserialize, Serialize};
pub use space::Space;

use crate::error::{Result, ensure, ensure_input};
use crate::table::{Missing, Schema};
use crate::transform::FittedColumn;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Euclidean,
    Sqeuclidean,
    Manhattan,
    Chebyshev,
    /// Any positive finite power but 1 and 2.
    Minkowski(f64),
    Cosine,
    Hamming,
    Jaccard,
    Mahalanobis(Covariance),
    Haversine,
    Gower,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covariance {
    OfStoredRows,
    Given(Vec<Vec<f64>>),
    Inverse(Vec<Vec<f64>>),
}

impl Metric {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Euclidean => "euclidean",
            Self::Sqeuclidean => "sqeuclidean",
            Self::Manhattan => "manhattan",
            Self::Chebyshev => "chebyshev",
            Self::Minkowski(_) => "minkowski",
            Self::Cosine => "cosine",
            Self::Hamming => "hamming",
            Self::Jaccard => "jaccard",
            Self::Mahalanobis(_) => "mahalanobis",
            Self::Haversine => "haversine",
            Self::Gower => "gower",
        }
    }

    pub fn is_minkowski(&self) -> bool {
        matches!(self, Self::Euclidean | Self::Sqeuclidean | Self::Manhattan | Self::Chebyshev | Self::Minkowski(_))
    }

    pub fn obeys_triangle_inequality(&self) -> bool {
        !matches!(self, Self::Sqeuclidean | Self::Cosine | Self::Minkowski(..1.0))
    }

    /// Refuses columns that the metric cannot measure.
    pub fn check(&self, schema: &Schema, columns: &[FittedColumn]) -> Result<()> {
        let (name, width) = (self.name(), columns.len());
        if let Self::Minkowski(p) = *self {
            ensure!(p > 0.0 && p.is_finite(), "p must be positive, not {p}");
        }
        ensure_input!(
            *self != Self::Haversine || width == 2,
            Shape,
            "metric 'haversine' takes 2 columns, latitude and longitude in radians, not {width}"
        );
        let gaps_are_fine = schema.missing != Missing::Ignore || self.can_ignore_gaps();
        ensure!(gaps_are_fine, "metric '{name}' cannot leave a column out of one pair: use missing='impute'");
        for column in columns {
            column.check(schema)?;
            let is_taken = !column.axis.categorical || self.takes_categories();
            ensure_input!(
                is_taken,
                Column,
                label = schema.label(column.source),
                "{label} holds categories, which metric '{name}' does not take"
            );
        }
        Ok(())
    }

    pub fn takes_categories(&self) -> bool {
        !matches!(self, Self::Cosine | Self::Jaccard | Self::Mahalanobis(_) | Self::Haversine)
    }

    fn can_ignore_gaps(&self) -> bool {
        self.takes_categories() || *self == Self::Jaccard
    }

    pub fn takes_weights(&self) -> bool {
        !matches!(self, Self::Mahalanobis(_) | Self::Haversine)
    }

    fn needs_every_column(&self) -> bool {
        matches!(self, Self::Haversine | Self::Mahalanobis(Covariance::Given(_) | Covariance::Inverse(_)))
    }
}
