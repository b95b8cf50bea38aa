//! Distances and their bounds.
//!
//! A [`Space`] turns encoded rows into *coordinates*, and two rows of coordinates into a *key*: the distance before its
//! last monotone step, such as the square root. Searches compare keys.

mod columns;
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

    pub fn takes_categories(&self) -> bool {
        !matches!(self, Self::Cosine | Self::Jaccard | Self::Mahalanobis(_) | Self::Haversine)
    }

    fn can_ignore_gaps(&self) -> bool {
        self.takes_categories() || *self == Self::Jaccard
    }

    fn takes_weights(&self) -> bool {
        !matches!(self, Self::Mahalanobis(_) | Self::Haversine)
    }

    fn needs_every_column(&self) -> bool {
        matches!(self, Self::Haversine | Self::Mahalanobis(Covariance::Given(_) | Covariance::Inverse(_)))
    }
}
