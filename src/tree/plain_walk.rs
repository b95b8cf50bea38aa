//! The fastest way down a tree: finite numbers, read where they lie and compared in their own precision.

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Backend, prefetch};
use crate::table::Float;

/// The rows that walk down together, so that their loads overlap.
pub const LANES: usize = 16;
/// The steps that they take between two looks at whether all have arrived.
pub(super) const STRIDE: usize = 6;

/// A right child follows the left one; a leaf sends every value to itself.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Fork<T> {
    threshold: T,
    column: u32,
    left: u32,
}

pub struct PlainWalker<T> {
    /// Padded to a power of two, so that a mask can stand in for the bounds check.
    forks: Vec<Fork<T>>,
    depth: usize,
}

impl<T: Float> PlainWalker<T> {
    /// From each step's threshold, column and left child.
    pub fn new(steps: impl ExactSizeIterator<Item = (f64, u32, u32)>, depth: usize) -> Result<Self> {
        let padding = Fork { threshold: T::from_f64(0.0), column: 0, left: 0 };
        let mut forks = memory::filled(padding, steps.len().next_power_of_two())?;
        for (fork, (threshold, column, left)) in forks.iter_mut().zip(steps) {
            *fork = Fork { threshold: T::at_most(threshold), column, left };
        }
        Ok(Self { forks, depth })
    }

    /// Writes the step that each row ends in, for as long as the cells are finite. Returns how many rows it has done.
    pub fn walk_while_finite(&self, rows: &[T], width: usize, out: &mut [u32]) -> usize {
        Backend::current().vectorize(
            #[inline(always)]
            || {
                let mut done = 0;
                let mut ahead = rows.chunks_exact(LANES * width).skip(2);
                for (out, rows) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(rows.chunks_exact(LANES * width)) {
                    if !rows.iter().fold(true, |finite, cell| finite & cell.is_finite()) {
                        break;
                    }
                    *out = self.walk(rows, width, ahead.next().unwrap_or_default());
                    done += LANES;
                }
                done
            },
        )
    }

    /// Out of line, because compilers turn it into gather instructions, which are slower.
    #[inline(never)]
    fn walk(&self, rows: &[T], width: usize, later: &[T]) -> [u32; LANES] {
        let mask = self.forks.len() - 1;
        let (forks, mut at) = (&self.forks[..=mask], [0; LANES]);
        // Later rows arrive from memory a few at each step, which never leaves the walk waiting for the bus.
        let mut later = later.chunks(later.len().div_ceil(self.depth.clamp(1, STRIDE)).max(1));
        for taken in (0..self.depth).step_by(STRIDE) {
            if taken > 0 && at.iter().all(|&at| forks[at as usize & mask].left == at) {
                break;
            }
            for _ in taken..self.depth.min(taken + STRIDE) {
                prefetch(later.next().unwrap_or_default());
                for lane in 0..LANES {
                    let fork = &forks[at[lane] as usize & mask];
                    at[lane] = fork.left + u32::from(rows[lane * width + fork.column as usize] > fork.threshold);
                }
            }
        }
        at
    }
}
