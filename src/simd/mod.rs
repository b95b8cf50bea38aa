//! CPU detection and the vector kernels. Each kernel is written once and compiled for every level.

mod byte_ops;
mod byte_screen;
mod exact;
mod float_screen;
mod level;
mod linear;
mod memory_hints;

pub use byte_screen::{ByteGate, ByteLanes, ByteScan, MOST_BYTE_COLUMNS};
pub use exact::{Axis, Gaps, Lanes, PANEL, Recipe, Term, Tile};
pub use float_screen::{FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan};
pub(crate) use level::with_simd;
pub use level::{Backend, Level};
pub use linear::{FUNCTIONS, LINEAR_ROWS, add_linear_terms};
pub use memory_hints::{advise_huge_pages, prefetch};

/// The distances that screens can bound.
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

/// The positions of the ones in a mask, from the lowest.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
