//! The Euclidean distance, and its square.

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep};
use crate::error::Result;
use crate::simd::Term;

pub(super) struct Euclidean {
    pub squared: bool,
}

impl Definition for Euclidean {
    fn properties(&self) -> Properties {
        Properties {
            name: if self.squared { "sqeuclidean" } else { "euclidean" },
            term: Term::Square,
            takes_categories: true,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: !self.squared,
            is_minkowski: true,
            needs_every_column: false,
            constants_count: false,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: true,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form::direct(stored.axes, if self.squared { LastStep::Identity } else { LastStep::Root }))
    }
}
