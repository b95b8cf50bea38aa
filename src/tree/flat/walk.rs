//! Many walks at once: of many rows down one tree, or of one row down many trees.
//!
//! A few walks step together, so that their loads overlap. After some steps those that have arrived are set aside, so
//! little is spent on them, however uneven the tree.

use std::ops::Range;

use super::fork::{LISTS, MASKS, THRESHOLDS, category_key, number_key};
use super::trees::{FlatTrees, Leaf};
use crate::error::Result;
use crate::runtime::{Context, memory, ranges};
use crate::simd::Backend;
use crate::table::Rows;

/// Enough to keep the lanes full, and few enough that their rows' keys stay in the cache.
const MOST_WALKS: usize = 256;
const LANES: usize = 16;
/// The steps between two looks at which walks have arrived.
const STRIDE: u32 = 4;
/// The first look comes this many steps before the usual depth.
const EARLY_STEPS: u32 = 3;

/// A block's rows go down one tree while it is in the cache, and their keys stay there for the next.
const BLOCK_KEYS: usize = 1 << 16;
const MOST_BLOCK_ROWS: usize = 4096;
/// The cells that are encoded at a time.
const READ_CELLS: usize = 4096;
/// The walks between two checks for cancellation.
const WALKS_PER_CHECK: usize = 1 << 15;

/// Encoded rows, as forks compare them.
pub struct Keys {
    keys: Vec<u64>,
    rows: usize,
}

impl Keys {
    /// How many rows of this width to walk together.
    pub fn block_rows(width: usize) -> usize {
        (BLOCK_KEYS / width).clamp(1, MOST_BLOCK_ROWS)
    }

    /// Those of a block of rows.
    pub fn read(trees: &FlatTrees, rows: &dyn Rows, block: Range<usize>) -> Result<Self> {
        Self::new(trees, block.len(), |part, cells| rows.read(block.start + part.start..block.start + part.end, cells))
    }

    /// Those of `count` rows, some of which `read` encodes at a time.
    pub fn new(trees: &FlatTrees, count: usize, read: impl Fn(Range<usize>, &mut [f64]) -> Result<()>) -> Result<Self> {
        let (width, step) = (trees.width(), (READ_CELLS / trees.width()).clamp(1, count.max(1)));
        let mut keys = Self { keys: memory::with_capacity(count * (width + 1))?, rows: count };
        let mut cells = memory::zeroed_grid(step, width)?;
        for part in ranges(count, step) {
            let cells = &mut cells[..part.len() * width];
            read(part, cells)?;
            keys.extend(trees, cells);
        }
        Ok(keys)
    }

    fn extend(&mut self, trees: &FlatTrees, cells: &[f64]) {
        let rows = cells.chunks_exact(trees.width());
        Backend::current().vectorize(
            #[inline(always)]
            || {
                for cells in rows {
                    self.keys.push(0);
                    let start = self.keys.len();
                    self.keys.extend(cells.iter().map(|&cell| number_key(cell)));
                    for &column in &trees.category_columns {
                        self.keys[start + column] = category_key(cells[column]);
                    }
                }
            },
        );
    }
}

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
        let mut finish = |walks: &mut Self, count: usize| {
            match trees.tests {
                THRESHOLDS => walks.descend::<THRESHOLDS>(trees, &keys.keys, count),
                MASKS => walks.descend::<MASKS>(trees, &keys.keys, count),
                _ => walks.descend::<LISTS>(trees, &keys.keys, count),
            }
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
            for row in 0..keys.rows {
                self.starts[count] = (tree as u32, row as u32);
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
    fn descend<const TESTS: u8>(&mut self, trees: &FlatTrees, keys: &[u64], mut count: usize) {
        let (forks, lists, stride) = (&trees.forks[..], &trees.lists[..], trees.width() as u32 + 1);
        for (at, &(tree, row)) in self.starts[..count].iter().enumerate() {
            (self.forks[at], self.rows[at], self.places[at]) =
                (trees.roots[tree as usize].fork, row * stride, at as u8);
        }
        let mut steps = trees.roots[self.starts[0].0 as usize].usual_depth.saturating_sub(EARLY_STEPS).max(STRIDE);
        while count > 0 {
            // Spare lanes repeat the first walk.
            let (fork, row) = (self.forks[0], self.rows[0]);
            self.forks[count..count + LANES].fill(fork);
            self.rows[count..count + LANES].fill(row);
            let groups = self.forks.as_chunks_mut::<LANES>().0.iter_mut().zip(self.rows.as_chunks::<LANES>().0);
            for (at, rows) in groups.take(count.div_ceil(LANES)) {
                for _ in 0..steps {
                    for lane in 0..LANES {
                        at[lane] = forks[at[lane] as usize].next::<TESTS>(keys, rows[lane], lists);
                    }
                }
            }
            (count, steps) = (self.set_aside_arrived(trees, count), STRIDE);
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
