//! The distances between the sets of columns that are not zero. Coordinates are zeros and ones.

use std::sync::Arc;

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep, Mapping};
use crate::error::Result;
use crate::numeric::unit_for;
use crate::simd::{Axis, Backend, SetRule, Term};

pub(super) enum Sets {
    By(SetRule),
    Yule,
}

impl Definition for Sets {
    fn properties(&self) -> Properties {
        let (name, obeys_triangle_inequality) = match self {
            Self::By(SetRule::Jaccard) => ("jaccard", true),
            Self::By(SetRule::Dice) => ("dice", false),
            Self::By(SetRule::RogersTanimoto) => ("rogerstanimoto", true),
            Self::By(SetRule::RussellRao) => ("russellrao", true),
            Self::By(SetRule::SokalSneath) => ("sokalsneath", true),
            Self::Yule => ("yule", false),
        };
        Properties {
            name,
            term: if let Self::By(rule) = self { Term::Presence(*rule) } else { Term::Concordance },
            takes_categories: false,
            takes_weights: true,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality,
            can_be_negative: false,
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
        // Yule's distance multiplies sums of weights, and is the same in any unit.
        let heaviest = stored.axes.iter().fold(0.0, |heaviest, axis| axis.weight.max(heaviest));
        let unit = if matches!(self, Self::Yule) { unit_for(heaviest) } else { 1.0 };
        Ok(Form {
            axes: stored.axes.iter().map(|axis| Axis { weight: axis.weight * unit, ..*axis }).collect(),
            mapping: Some(Arc::new(Membership)),
            refinement: None,
            last_step: LastStep::Identity,
        })
    }
}

#[derive(Debug)]
struct Membership;

impl Mapping for Membership {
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
