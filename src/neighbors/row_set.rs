//! Some of an index's rows, at a bit a row.

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{WORD_BITS, set_bits};

#[derive(Debug)]
pub struct RowSet {
    words: Vec<u64>,
    count: usize,
}

impl RowSet {
    pub fn none_of(rows: usize) -> Result<Self> {
        Ok(Self { words: memory::zeroed(rows.div_ceil(WORD_BITS))?, count: 0 })
    }

    /// At least one row.
    pub fn all_of(rows: usize) -> Result<Self> {
        let mut words = memory::filled(u64::MAX, rows.div_ceil(WORD_BITS))?;
        words[(rows - 1) / WORD_BITS] >>= rows.next_multiple_of(WORD_BITS) - rows;
        Ok(Self { words, count: rows })
    }

    pub fn copy(&self) -> Result<Self> {
        Ok(Self { words: memory::collect(self.words.iter().copied())?, count: self.count })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn has(&self, row: u32) -> bool {
        self.words[row as usize / WORD_BITS] >> (row as usize % WORD_BITS) & 1 == 1
    }

    #[inline]
    pub fn has_any(&self, rows: &[u32]) -> bool {
        rows.iter().any(|&row| self.has(row))
    }

    #[inline]
    pub fn set(&mut self, row: u32, is_in: bool) {
        if self.has(row) != is_in {
            self.words[row as usize / WORD_BITS] ^= 1 << (row as usize % WORD_BITS);
            self.count = if is_in { self.count + 1 } else { self.count - 1 };
        }
    }

    /// The rows, ascending.
    pub fn list(&self) -> Result<Vec<u32>> {
        let mut rows = memory::with_capacity(self.count)?;
        for (word, first) in self.words.iter().zip((0..).step_by(WORD_BITS)) {
            rows.extend(set_bits(*word).map(|bit| (first + bit) as u32));
        }
        Ok(rows)
    }
}
