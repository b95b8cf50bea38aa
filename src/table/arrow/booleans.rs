//! Arrow's columns of booleans, which are bits already.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::column::ArrowColumn;
use crate::simd::WORD_BITS;

impl ArrowColumn {
    /// Whether [`Self::copy_bits`] applies.
    pub fn is_boolean_without_nulls(&self) -> bool {
        let is_plain = |values: &dyn Array| values.as_boolean_opt().is_some() && values.null_count() == 0;
        !self.chunks.is_empty() && self.chunks.iter().all(|chunk| chunk.keys.is_none() && is_plain(&chunk.values))
    }

    /// Sets a bit of `out`, from the first on, for each of the `rows` that is true.
    pub fn copy_bits(&self, rows: Range<usize>, out: &mut [u64]) {
        for (chunk, own) in self.pieces(rows.clone()) {
            let flags = chunk.values.as_boolean().values();
            let words = flags.inner().bit_chunks(flags.offset() + own.start, own.len());
            let first = chunk.rows.start + own.start - rows.start;
            // A chunk may start anywhere in a word.
            for (at, word) in (first / WORD_BITS..).zip(words.iter_padded()) {
                let shifted = u128::from(word) << (first % WORD_BITS);
                let halves = [shifted as u64, (shifted >> WORD_BITS) as u64];
                out.iter_mut().skip(at).zip(halves).for_each(|(out, half)| *out |= half);
            }
        }
    }
}
