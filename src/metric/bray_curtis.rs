//! The Bray-Curtis distance: the sum of the differences, over that of the sums' magnitudes.
//!
//! A row and its negation are at infinity, which is no overflow.

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep};
use super::limits::Limit;
use crate::error::Result;
use crate::simd::Term;

pub(super) struct BrayCurtis;

impl Definition for BrayCurtis {
    fn properties(&self) -> Properties {
        Properties {
            name: "braycurtis",
            term: Term::Pooled,
            takes_categories: false,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: false,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: false,
            can_be_negative: false,
            is_minkowski: false,
            needs_every_column: false,
            // A constant is part of the denominator.
            constants_count: true,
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
