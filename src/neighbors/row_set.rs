//! Some of an index's rows, at a bit a row.

use std::ops::Range;

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Backend, WORD_BITS, count_ones, pack_bytes, set_bits};

#[derive(Debug)]
pub struct RowSet {
    words: Vec<u64>,
    count: usize,
}

impl RowSet {
    pub fn none_of(rows: usize) -> Result<Self> {
        Ok(Self { words: memory::zeroed(rows.div_ceil(WORD_BITS))?, count: 0 })
    }

    pub fn all_of(rows: usize) -> Result<Self> {
        Self::of_words(rows, |_| u64::MAX)
    }

    /// The rows whose byte is not 0.
    pub fn of_mask(mask: &[u8]) -> Result<Self> {
        let mut words = memory::zeroed(mask.len().div_ceil(WORD_BITS))?;
        if !mask.is_empty() {
            pack_bytes(Backend::current(), mask, mask.len(), &mut words);
        }
        Self::of_words(mask.len(), |at| words[at])
    }

    /// Bits past the last of the `rows` do not count.
    fn of_words(rows: usize, word: impl Fn(usize) -> u64) -> Result<Self> {
        let mut words = memory::collect((0..rows.div_ceil(WORD_BITS)).map(word))?;
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (rows.next_multiple_of(WORD_BITS) - rows);
        }
        Ok(Self { count: count_ones(words.iter().copied()) as usize, words })
    }

    /// Its part in a range, counted from the start of that.
    pub fn window(&self, rows: Range<usize>) -> Result<Self> {
        let word = |at: usize| u128::from(self.words.get(rows.start / WORD_BITS + at).copied().unwrap_or(0));
        Self::of_words(rows.len(), |at| ((word(at + 1) << WORD_BITS | word(at)) >> (rows.start % WORD_BITS)) as u64)
    }

    /// The positions of those among some `rows` that it has.
    pub fn gather(&self, rows: &[u32]) -> Result<Self> {
        let word = |rows: &[u32]| rows.iter().rev().fold(0, |word, &row| word << 1 | u64::from(self.has(row)));
        Self::of_words(rows.len(), |at| word(&rows[at * WORD_BITS..rows.len().min((at + 1) * WORD_BITS)]))
    }

    /// The rows that both have.
    pub fn and(&self, other: &Self) -> Result<Self> {
        Self::of_words(self.words.len() * WORD_BITS, |at| self.words[at] & other.words[at])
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn parts_of_a_mask(mask in prop::collection::vec(0..3u8, 0..300), ends in any::<[prop::sample::Index; 2]>()) {
            let [a, b] = ends.map(|end| end.index(mask.len() + 1));
            let (rows, whole) = (a.min(b)..a.max(b), RowSet::of_mask(&mask).unwrap());
            let expected: Vec<u32> = (0..).zip(&mask[rows.clone()]).filter(|own| *own.1 > 0).map(|own| own.0).collect();
            let listed: Vec<u32> = rows.clone().map(|row| row as u32).collect();
            for part in [whole.window(rows), whole.gather(&listed)].map(Result::unwrap) {
                prop_assert_eq!((part.count(), &part.list().unwrap()), (expected.len(), &expected));
            }
        }
    }
}
