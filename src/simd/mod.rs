//! CPU detection and the vector kernels. Each kernel is written once and compiled for every level.

mod exact;
mod float_screen;
mod level;

pub use exact::{Axis, Gaps, Lanes, PANEL, Recipe, Term, Tile};
pub use float_screen::{FLOAT_QUERIES, FLOAT_ROWS, FloatLanes, FloatScan, Geometry};
pub(crate) use level::with_simd;
pub use level::{Backend, Level};

/// The positions of the ones in a mask, from the lowest.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
