//! Moving bits about: from bytes into words, and between rows and columns.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::level::{Backend, with_simd};

pub const WORD_BITS: usize = u64::BITS as usize;

/// The words of a [`Slice`]: one cache line, and one vector of the widest level.
pub const SLICE_WORDS: usize = 8;

/// The rows of a [`Slice`].
pub const SLICE_ROWS: usize = SLICE_WORDS * WORD_BITS;

/// One bit of each of many rows.
pub type Slice = [u64; SLICE_WORDS];

/// Packs rows of `width` bytes into rows of whole words, with a one for each byte that is not zero.
pub fn pack_bytes(backend: Backend, bytes: &[u8], width: usize, out: &mut [u64]) {
    let words = width.div_ceil(WORD_BITS);
    let last_word = u64::MAX >> (words * WORD_BITS - width);
    with_simd!(backend, simd => for (row, out) in out.chunks_exact_mut(words).enumerate() {
        for (word, out) in out.iter_mut().enumerate() {
            *out = first_word(simd, &bytes[row * width + word * WORD_BITS..]);
        }
        // It has run on into the next row.
        out[words - 1] &= last_word;
    })
}

#[inline(always)]
fn first_word<S: Simd>(simd: S, bytes: &[u8]) -> u64 {
    match bytes.first_chunk::<WORD_BITS>() {
        Some(bytes) => !u8x64::from_slice(simd, bytes).simd_eq(0).to_bitmask(),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 1 | u64::from(byte != 0)),
    }
}

/// In each lane, bit `j` of word `i` changes places with bit `i` of word `j`.
pub fn transpose_bits(backend: Backend, squares: &mut [Slice; WORD_BITS]) {
    backend.vectorize(
        #[inline(always)]
        || {
            // Swapping the off-diagonal quarters of ever smaller squares.
            let (mut half, mut low_halves) = (WORD_BITS / 2, u64::from(u32::MAX));
            while half > 0 {
                for square in squares.chunks_exact_mut(2 * half) {
                    let (upper, lower) = square.split_at_mut(half);
                    for (upper, lower) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut()) {
                        let swapped = (*upper >> half ^ *lower) & low_halves;
                        *upper ^= swapped << half;
                        *lower ^= swapped;
                    }
                }
                half /= 2;
                low_halves ^= low_halves << half;
            }
        },
    );
}
