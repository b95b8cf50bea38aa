//! Rows of words, one after another.

use crate::error::Result;
use crate::runtime::Aligned;
use crate::simd::words::VECTOR_WORDS;

/// The first row starts a cache line, and a kernel may read a whole vector beyond any row.
pub struct WordRows {
    pub width: usize,
    count: usize,
    cells: Aligned<i16>,
}

impl WordRows {
    pub fn zeroed(count: usize, width: usize) -> Result<Self> {
        let cells = Aligned::zeroed(count.saturating_mul(width).saturating_add(VECTOR_WORDS))?;
        Ok(Self { width, count, cells })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[i16] {
        &self.all()[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [i16] {
        &mut self.cells[row * self.width..][..self.width]
    }

    /// Every row, and the words that follow the last.
    #[inline(always)]
    pub fn all(&self) -> &[i16] {
        &self.cells
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn all_mut(&mut self) -> &mut [i16] {
        &mut self.cells[..self.count * self.width]
    }
}
