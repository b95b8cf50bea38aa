//! A block of encoded rows, as forks compare them.

use std::ops::Range;

use super::fork::{MOST_KEYS, category_key, number_key};
use super::trees::FlatTrees;
use crate::error::Result;
use crate::runtime::{memory, ranges};
use crate::simd::Backend;
use crate::table::Rows;

/// A block's rows go down one tree while it is in the cache, and their keys stay there for the next.
const BLOCK_KEYS: usize = 1 << 15;
/// The cells that are encoded at a time.
const READ_CELLS: usize = 4096;

pub struct Keys {
    /// Each row's after a 0, and in all a power of two.
    pub(super) keys: Vec<u64>,
    pub(super) rows: usize,
    /// Whether any number is missing.
    pub(super) has_gaps: bool,
}

impl Keys {
    /// How many rows of this width to walk together.
    pub fn block_rows(width: usize) -> usize {
        (BLOCK_KEYS / (width + 1)).max(1)
    }

    pub fn read(trees: &FlatTrees, rows: &dyn Rows, block: Range<usize>) -> Result<Self> {
        Self::new(trees, block.len(), |part, cells| rows.read(block.start + part.start..block.start + part.end, cells))
    }

    /// Those of a block of `rows` rows, some of which `read` encodes at a time.
    pub fn new(trees: &FlatTrees, rows: usize, read: impl Fn(Range<usize>, &mut [f64]) -> Result<()>) -> Result<Self> {
        let (width, step) = (trees.width(), (READ_CELLS / trees.width()).clamp(1, rows.max(1)));
        let (mut keys, mut has_gaps) = (memory::zeroed((rows * (width + 1)).next_power_of_two())?, false);
        debug_assert!(keys.len() <= MOST_KEYS);
        let mut cells = memory::zeroed_grid(step, width)?;
        for (part, keys) in ranges(rows, step).zip(keys.chunks_mut(step * (width + 1))) {
            let cells = &mut cells[..part.len() * width];
            read(part, cells)?;
            has_gaps |= convert(trees, cells, keys);
        }
        Ok(Self { keys, rows, has_gaps })
    }
}

/// Returns whether any number is missing.
fn convert(trees: &FlatTrees, cells: &[f64], keys: &mut [u64]) -> bool {
    Backend::current().vectorize(
        #[inline(always)]
        || {
            let mut gaps = cells.iter().filter(|cell| cell.is_nan()).count();
            for (cells, keys) in cells.chunks_exact(trees.width()).zip(keys.chunks_exact_mut(trees.width() + 1)) {
                keys[1..].iter_mut().zip(cells).for_each(|(key, &cell)| *key = number_key(cell));
                for &column in &trees.other_than_numbers {
                    keys[1 + column] = category_key(cells[column]);
                    gaps -= usize::from(cells[column].is_nan());
                }
            }
            gaps > 0
        },
    )
}
