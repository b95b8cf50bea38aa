//! How much a neighbour's distance lets it count.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Weighting {
    Uniform,
    Distance,
    InverseSquare,
}

impl Weighting {
    /// Relative to the nearest voter, so that no distance is small enough to overflow.
    pub fn strength(self, distance: f64, nearest: f64) -> f64 {
        let ratio = if distance == nearest { 1.0 } else { nearest / distance };
        match self {
            Self::Uniform => 1.0,
            Self::Distance => ratio,
            Self::InverseSquare => ratio * ratio,
        }
    }
}
