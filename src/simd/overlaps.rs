//! Passing over the sparse points whose overlap with a query is too small.

use super::level::Backend;

/// The points that one mask tells of.
pub const OVERLAP_BLOCK: usize = u64::BITS as usize;

/// The least overlap that passes, for a point of some size.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub slope: f64,
    pub offset: f64,
}

impl Line {
    /// False where either is NaN.
    #[inline(always)]
    fn is_above(self, overlap: f64, size: f64) -> bool {
        overlap < self.slope * size + self.offset
    }
}

/// Sets overlaps to 0, up to the end of the first block in which any passes the `gate`. Returns that block's start and
/// the mask of those that pass, and leaves its overlaps in `taken`.
pub fn take_overlaps(
    backend: Backend,
    (overlaps, sizes): (&mut [f64], &[f64]),
    gate: Line,
    taken: &mut [f64; OVERLAP_BLOCK],
) -> Option<(usize, u64)> {
    backend.vectorize(
        #[inline(always)]
        || {
            let mut start = 0;
            for (overlaps, sizes) in
                overlaps.as_chunks_mut::<OVERLAP_BLOCK>().0.iter_mut().zip(sizes.as_chunks::<OVERLAP_BLOCK>().0)
            {
                if !overlaps.iter().zip(sizes).fold(true, |all, (&overlap, &size)| all & gate.is_above(overlap, size)) {
                    break;
                }
                *overlaps = [0.0; OVERLAP_BLOCK];
                start += OVERLAP_BLOCK;
            }
            let count = OVERLAP_BLOCK.min(overlaps.len() - start);
            let block = &mut overlaps[start..start + count];
            taken[..count].copy_from_slice(block);
            block.fill(0.0);
            let passes =
                taken.iter().zip(&sizes[start..start + count]).map(|(&overlap, &size)| !gate.is_above(overlap, size));
            (count > 0)
                .then_some((start, passes.enumerate().fold(0, |mask, (at, passes)| mask | u64::from(passes) << at)))
        },
    )
}
