//! The Canberra distance: the sum of the differences, each over the two magnitudes.

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep};
use super::limits::Limit;
use crate::error::Result;
use crate::simd::Term;

pub(super) struct Canberra;

impl Definition for Canberra {
    fn properties(&self) -> Properties {
        Properties {
            name: "canberra",
            term: Term::Relative,
            takes_categories: false,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: false,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: true,
            can_be_negative: false,
            is_minkowski: false,
            needs_every_column: false,
            constants_count: false,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form::direct(stored.axes, LastStep::Identity))
    }

    fn limit(&self, _: usize) -> Option<Limit> {
        Some(Limit::MODERATE)
    }
}
