//! Distances on a sphere.
//!
//! Within a quarter circle the key is the haversine `h`, which is the squared chord. Beyond, where the arcsine of `h`
//! would lose digits, it is the distance itself, which is more than any `h`.

use std::f64::consts::{FRAC_PI_2, PI};

use libm::{asin, cos, sin, sincos};

/// Just above every distance whose key is `h`.
const FAR: f64 = FRAC_PI_2 + 1e-15;

/// The point on a sphere of diameter 1.
pub fn on_sphere(latitude: f64, longitude: f64) -> [f64; 3] {
    let ((sin_lat, cos_lat), (sin_lon, cos_lon)) = (sincos(latitude), sincos(longitude));
    [cos_lat * cos_lon / 2.0, cos_lat * sin_lon / 2.0, sin_lat / 2.0]
}

pub fn key(a: &[f64], b: &[f64]) -> f64 {
    let cosines = cos(a[0]) * cos(b[0]);
    let haversine = |along: f64, across: f64| (along * along + cosines * (across * across)).clamp(0.0, 1.0);
    let half_longitude = (a[1] - b[1]) / 2.0;
    match haversine(sin((a[0] - b[0]) / 2.0), sin(half_longitude)) {
        near if near <= 0.5 => near,
        overflowed if overflowed.is_nan() => f64::INFINITY,
        _ => (PI - 2.0 * asin(haversine(sin(a[0] / 2.0 + b[0] / 2.0), cos(half_longitude)).sqrt())).max(FAR),
    }
}

pub fn distance(key: f64) -> f64 {
    if key <= 0.5 { 2.0 * asin(key.sqrt()) } else { key }
}

pub fn key_near(distance: f64) -> f64 {
    if distance >= FAR { distance } else { sin(distance / 2.0) * sin(distance / 2.0) }
}
