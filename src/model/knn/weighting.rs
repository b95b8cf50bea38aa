//! How much a neighbour's distance lets it count.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Weighting {
    Uniform,
    Distance,
    InverseSquare,
    /// Falls by a factor of e with each unit of distance, which is the unit that a learned distance has.
    Soft,
    /// A soft vote, which is then corrected along a trend.
    Corrected,
}

impl Weighting {
    /// Relative to the nearest voter, so that no distance is small enough to overflow.
    pub fn strength(self, distance: f64, nearest: f64) -> f64 {
        match self {
            _ if distance == nearest => 1.0,
            Self::Uniform => 1.0,
            Self::Distance => nearest / distance,
            Self::InverseSquare => (nearest / distance) * (nearest / distance),
            Self::Soft | Self::Corrected => libm::exp(nearest - distance),
        }
    }
}
