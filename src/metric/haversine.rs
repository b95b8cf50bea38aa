//! Distances on a sphere.
//!
//! Within a quarter circle the key is the haversine `h`, which is the squared chord. Beyond, where the arcsine of `h`
//! would lose digits, it is the distance itself, which is more than any `h`.
//!
//! Coordinates are a point on a sphere of diameter 1, then the two angles. The kernel's squared chord is a bound.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use libm::{asin, cos, sin, sincos};

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep, Mapping, Refinement};
use super::limits::Limit;
use crate::error::{Result, ensure_input};
use crate::numeric::power_of_two;
use crate::simd::{Axis, QuadraticForm, Recipe, Term};

/// Just above every distance whose key is `h`.
const FAR: f64 = FRAC_PI_2 + 1e-15;

/// Covers the rounding of the sines, for each radian of the angles.
const SINE_ERROR: f64 = power_of_two(-47);

/// float32 rounds both limits up. Longitudes may run from 0 to a full turn; their limit finds degrees near the equator.
const ANGLES: [Limit; 2] = [
    Limit::within(
        FRAC_PI_2 as f32 as f64,
        "metric 'haversine' takes latitude first, and latitudes are radians within ±π/2. Convert degrees with \
               numpy.radians",
    ),
    Limit::within(
        TAU as f32 as f64,
        "under metric 'haversine', longitudes are radians within ±2π, and latitudes are radians within ±π/2. \
               Convert degrees with numpy.radians",
    ),
];

pub(super) struct Haversine;

impl Definition for Haversine {
    fn properties(&self) -> Properties {
        Properties {
            name: "haversine",
            term: Term::Square,
            takes_categories: false,
            takes_weights: false,
            scaling: Scaling::Refused { cells: "angles" },
            can_ignore_gaps: false,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: true,
            can_be_negative: false,
            is_minkowski: false,
            needs_every_column: true,
            constants_count: false,
            divides_by_range: false,
            has_centroid_of_numbers: false,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        let angles = stored.prepared_columns()?;
        let widest_angle = angles.iter().flatten().fold(0.0, |widest, angle| angle.abs().max(widest));
        let sphere = Arc::new(Sphere { widest_angle });
        Ok(Form {
            axes: vec![Axis::PLAIN; sphere.embedding_width()],
            mapping: Some(sphere.clone()),
            refinement: Some(sphere),
            last_step: LastStep::Other { distance, key_near },
        })
    }

    fn check(&self, columns: usize) -> Result<()> {
        ensure_input!(
            columns == 2,
            Shape,
            "metric 'haversine' takes 2 columns, latitude and longitude in radians, not {columns}"
        );
        Ok(())
    }

    fn limit(&self, position: usize) -> Option<Limit> {
        ANGLES.get(position).copied()
    }
}

#[derive(Debug)]
struct Sphere {
    /// Among the stored rows.
    widest_angle: f64,
}

impl Mapping for Sphere {
    fn embedding_width(&self) -> usize {
        3
    }

    fn apply(&self, embedding: &mut [f64], angles: &mut [f64]) {
        let ((sin_lat, cos_lat), (sin_lon, cos_lon)) = (sincos(angles[0]), sincos(angles[1]));
        embedding.copy_from_slice(&[cos_lat * cos_lon / 2.0, cos_lat * sin_lon / 2.0, sin_lat / 2.0]);
    }
}

impl Refinement for Sphere {
    fn key(&self, _: &Recipe, a: &[f64], b: &[f64], _: f64) -> f64 {
        let cosines = cos(a[0]) * cos(b[0]);
        let haversine = |along: f64, across: f64| (along * along + cosines * (across * across)).clamp(0.0, 1.0);
        let half_longitude = (a[1] - b[1]) / 2.0;
        match haversine(sin((a[0] - b[0]) / 2.0), sin(half_longitude)) {
            near if near <= 0.5 => near,
            overflowed if overflowed.is_nan() => f64::INFINITY,
            _ => (PI - 2.0 * asin(haversine(sin(a[0] / 2.0 + b[0] / 2.0), cos(half_longitude)).sqrt())).max(FAR),
        }
    }

    fn factor_and_margin(&self, _: &Recipe, query: &[f64]) -> (f64, f64) {
        (1.0, (1.0 + self.widest_angle + query[0].abs() + query[1].abs()) * SINE_ERROR)
    }

    /// Beyond a quarter circle, the key is far above the squared chord.
    fn stretch(&self) -> Option<f64> {
        None
    }

    fn term(&self, _: &Recipe, _: usize, a: f64, b: f64) -> f64 {
        (a - b) * (a - b)
    }

    fn quadratic_form(&self) -> Option<QuadraticForm<'_>> {
        None
    }
}

fn distance(key: f64) -> f64 {
    if key <= 0.5 { 2.0 * asin(key.sqrt()) } else { key }
}

fn key_near(distance: f64) -> f64 {
    if distance >= FAR { distance } else { sin(distance / 2.0) * sin(distance / 2.0) }
}
