//! Many walks at once: of many rows down one tree, or of one row down many trees.
//!
//! Walks step in turn, so that their loads overlap. After some steps those that have arrived are set aside, so little
//! is spent on them, however uneven the tree.

use std::ops::Range;

use super::fork::{LISTS, MASKS, THRESHOLDS};
use super::keys::Keys;
use super::trees::{FlatTrees, Leaf};
use crate::error::Result;
use crate::runtime::Context;
use crate::simd::prefetch;

/// Enough to keep the lanes full, and few enough that their rows' keys stay in the cache.
const MOST_WALKS: usize = 256;
/// The walks that step together in a tree that is in the cache.
const LANES: usize = 8;
/// With fewer rows, most forks must come from memory.
const FEWEST_ROWS_IN_LANES: usize = 64;
/// The steps between two looks at which walks have arrived. The first look comes at the tree's usual depth.
const STRIDE: u32 = 4;
/// The walks between two checks for cancellation.
const WALKS_PER_CHECK: usize = 1 << 15;

/// One thread's buffers. Each has a place for each walk.
pub struct Walks {
    /// The tree and the row.
    starts: [(u32, u32); MOST_WALKS],
    ends: [u32; MOST_WALKS],
    /// The unfinished walks: where each is, where its row's keys start, and its place.
    forks: [u32; MOST_WALKS + LANES],
    rows: [u32; MOST_WALKS + LANES],
    places: [u8; MOST_WALKS],
}

impl Default for Walks {
    fn default() -> Self {
        let (forks, rows) = ([0; MOST_WALKS + LANES], [0; MOST_WALKS + LANES]);
        Self { starts: [(0, 0); MOST_WALKS], ends: [0; MOST_WALKS], forks, rows, places: [0; MOST_WALKS] }
    }
}

impl Walks {
    /// Calls `visit(tree, row, leaf)` for each row in each of the trees at `positions`, if `is_wanted(tree, row)`. A row
    /// meets its trees in order.
    #[inline]
    pub fn each_leaf<'a>(
        &mut self,
        (trees, positions): (&'a FlatTrees, Range<usize>),
        keys: &Keys,
        context: &Context,
        is_wanted: impl Fn(usize, usize) -> bool,
        mut visit: impl FnMut(usize, usize, Leaf<'a>),
    ) -> Result<()> {
        let descend = match (trees.tests, keys.has_gaps) {
            (THRESHOLDS, false) => Self::descend::<THRESHOLDS, false>,
            (THRESHOLDS, true) => Self::descend::<THRESHOLDS, true>,
            (MASKS, false) => Self::descend::<MASKS, false>,
            (MASKS, true) => Self::descend::<MASKS, true>,
            (_, false) => Self::descend::<LISTS, false>,
            (_, true) => Self::descend::<LISTS, true>,
        };
        let mut finish = |walks: &mut Self, count: usize| {
            descend(walks, trees, keys, count);
            for (&(tree, row), &end) in walks.starts[..count].iter().zip(&walks.ends) {
                visit(tree as usize, row as usize, Leaf { trees, fork: trees.forks[end as usize] });
            }
        };
        let (mut count, mut unchecked) = (0, 0);
        for tree in positions {
            unchecked += keys.rows;
            if unchecked > WALKS_PER_CHECK {
                unchecked = 0;
                context.check()?;
            }
            let root = trees.roots[tree].fork;
            for row in 0..keys.rows {
                (self.starts[count], self.forks[count]) = ((tree as u32, row as u32), root);
                count += usize::from(is_wanted(tree, row));
                if count == MOST_WALKS {
                    finish(self, std::mem::take(&mut count));
                }
            }
        }
        if count > 0 {
            finish(self, count);
        }
        Ok(())
    }

    #[inline(never)]
    fn descend<const TESTS: u8, const GAPS: bool>(&mut self, trees: &FlatTrees, keys: &Keys, mut count: usize) {
        let stride = trees.width() as u32 + 1;
        self.rows.iter_mut().zip(&self.starts[..count]).for_each(|(start, &(_, row))| *start = row * stride);
        self.places = std::array::from_fn(|at| at as u8);
        let (forks, lists, in_lanes) = (&trees.forks[..], &trees.lists[..], keys.rows >= FEWEST_ROWS_IN_LANES);
        // Slicing up to the mask tells the compiler that no masked position is out of bounds.
        let keys = &keys.keys[..=keys.keys.len() - 1];
        let next = |fork: u32, row: u32| forks[fork as usize].next::<TESTS, GAPS>(keys, row, lists);
        let mut steps = trees.roots[self.starts[0].0 as usize].usual_depth;
        while count > 0 {
            if in_lanes {
                self.step_in_lanes(count, steps, next);
            } else {
                for _ in 0..steps {
                    for (fork, &row) in self.forks[..count].iter_mut().zip(&self.rows) {
                        *fork = next(*fork, row);
                        prefetch(forks.get(*fork as usize..=*fork as usize).unwrap_or_default());
                    }
                }
            }
            (count, steps) = (self.set_aside_arrived(trees, count), STRIDE);
        }
    }

    #[inline(always)]
    fn step_in_lanes(&mut self, count: usize, steps: u32, next: impl Fn(u32, u32) -> u32) {
        // Spare lanes repeat the first walk.
        let (fork, row) = (self.forks[0], self.rows[0]);
        self.forks[count..count + LANES].fill(fork);
        self.rows[count..count + LANES].fill(row);
        let groups = self.forks.as_chunks_mut::<LANES>().0.iter_mut().zip(self.rows.as_chunks::<LANES>().0);
        for (forks, rows) in groups.take(count.div_ceil(LANES)) {
            let mut at = *forks;
            for _ in 0..steps {
                // Spelt out, since the compiler leaves a loop with bounds checks rolled up, and its lanes in memory.
                macro_rules! step {
                    ($($lane:literal)*) => { at = [$(next(at[$lane], rows[$lane])),*] };
                }
                step!(0 1 2 3 4 5 6 7);
            }
            *forks = at;
        }
    }

    /// Returns how many walks are left.
    #[inline(always)]
    fn set_aside_arrived(&mut self, trees: &FlatTrees, count: usize) -> usize {
        // Reading the forks first spares each later load from waiting to learn where the stores before it went.
        let mut goes_on = [false; MOST_WALKS];
        for (goes_on, &fork) in goes_on[..count].iter_mut().zip(&self.forks) {
            *goes_on = !trees.forks[fork as usize].is_leaf();
        }
        let mut left = 0;
        for (at, &goes_on) in goes_on[..count].iter().enumerate() {
            let (fork, row, place) = (self.forks[at], self.rows[at], self.places[at]);
            self.ends[usize::from(place)] = fork;
            let to = left % MOST_WALKS;
            (self.forks[to], self.rows[to], self.places[to]) = (fork, row, place);
            left += usize::from(goes_on);
        }
        left
    }
}
