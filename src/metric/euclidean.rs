//! The Euclidean distance, its square, and the same distance across gaps.

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep};
use crate::error::Result;
use crate::simd::Term;

#[derive(PartialEq)]
pub(super) enum Euclidean {
    Plain,
    Squared,
    AcrossGaps,
}

impl Definition for Euclidean {
    fn properties(&self) -> Properties {
        Properties {
            name: match self {
                Self::Plain => "euclidean",
                Self::Squared => "sqeuclidean",
                Self::AcrossGaps => "nan_euclidean",
            },
            term: Term::Square,
            takes_categories: true,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: *self == Self::AcrossGaps,
            obeys_triangle_inequality: *self != Self::Squared,
            can_be_negative: false,
            is_minkowski: true,
            needs_every_column: false,
            constants_count: false,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: true,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form::direct(stored.axes, if *self == Self::Squared { LastStep::Identity } else { LastStep::Root }))
    }
}
