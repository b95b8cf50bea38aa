//! Rows of words, one after another.

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::words::{VECTOR_WORDS, WordLanes};

/// The first row starts a cache line, and a kernel may read a whole vector beyond any row.
pub struct WordRows {
    pub width: usize,
    count: usize,
    /// Alignment by an offset, since the allocator clears an over-aligned buffer itself, on one thread.
    offset: usize,
    cells: Vec<i16>,
}

impl WordRows {
    pub fn zeroed(count: usize, width: usize) -> Result<Self> {
        let cells = memory::zeroed::<i16>(count.saturating_mul(width).saturating_add(2 * VECTOR_WORDS))?;
        let offset = cells.as_ptr().align_offset(size_of::<WordLanes>()).min(VECTOR_WORDS);
        Ok(Self { width, count, offset, cells })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[i16] {
        &self.all()[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [i16] {
        &mut self.cells[self.offset + row * self.width..][..self.width]
    }

    /// Every row, and the words that follow the last.
    #[inline(always)]
    pub fn all(&self) -> &[i16] {
        &self.cells[self.offset..]
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn all_mut(&mut self) -> &mut [i16] {
        &mut self.cells[self.offset..][..self.count * self.width]
    }
}
