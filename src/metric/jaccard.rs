//! The Jaccard distance between the sets of columns that are not zero. Coordinates are zeros and ones.

use std::sync::Arc;

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep, Mapping};
use crate::error::Result;
use crate::simd::{Backend, Term};

#[derive(Debug)]
pub(super) struct Jaccard;

impl Definition for Jaccard {
    fn properties(&self) -> Properties {
        Properties {
            name: "jaccard",
            term: Term::Presence,
            takes_categories: false,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: true,
            is_minkowski: false,
            needs_every_column: false,
            // A constant is part of a row's set.
            constants_count: true,
            divides_by_range: false,
            has_centroid_of_numbers: false,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form {
            axes: stored.axes.to_vec(),
            mapping: Some(Arc::new(Self)),
            refinement: None,
            last_step: LastStep::Identity,
        })
    }
}

impl Mapping for Jaccard {
    fn embedding_width(&self) -> usize {
        0
    }

    fn apply(&self, _: &mut [f64], prepared: &mut [f64]) {
        Backend::current().vectorize(
            #[inline(always)]
            || prepared.iter_mut().for_each(|x| *x = if x.is_finite() { f64::from(*x != 0.0) } else { *x }),
        );
    }
}
