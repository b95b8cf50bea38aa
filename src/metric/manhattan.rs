//! The Manhattan distance: the sum of the differences.

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep};
use crate::error::Result;
use crate::simd::Term;

pub(super) struct Manhattan;

impl Definition for Manhattan {
    fn properties(&self) -> Properties {
        Properties {
            name: "manhattan",
            term: Term::Absolute,
            takes_categories: true,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: true,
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
        Ok(Form::direct(stored.axes, LastStep::Identity))
    }
}
