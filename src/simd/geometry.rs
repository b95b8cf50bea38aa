//! The distances that screens can bound.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    Euclidean,
    Manhattan,
}

impl Geometry {
    /// From a distance to its sum of terms.
    #[inline(always)]
    pub fn power(self, distance: f64) -> f64 {
        if self == Self::Euclidean { distance * distance } else { distance }
    }

    #[inline(always)]
    pub fn root(self, sum: f64) -> f64 {
        if self == Self::Euclidean { sum.sqrt() } else { sum }
    }
}
