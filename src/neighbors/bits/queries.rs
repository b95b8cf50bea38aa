//! The columns that each query counts, and what its counts must be for a point to be a neighbour.

use std::ops::Range;

use super::coding::BitCoding;
use super::keys::{BitKeys, SharedGate};
use crate::error::Result;
use crate::metric::Space;
use crate::runtime::memory;
use crate::simd::{COLUMN_GROUP, WORD_BITS, count_ones, set_bits};

/// Fewer common columns do not repay a count of their own.
const FEWEST_COMMON_COLUMNS: usize = 2 * COLUMN_GROUP;

pub struct BitQuery {
    /// The columns that it has in common with the other query of its pair, which are counted once for both.
    pub common: Range<usize>,
    /// Its other columns.
    pub own: Range<usize>,
    ones: u32,
    /// A query of mostly ones selects its zeros instead, and so counts the ones of a point that it does not share.
    counts_shared: bool,
    /// The limit that the gate was made for.
    limit: f64,
    gate: SharedGate,
}

impl BitQuery {
    /// Leaves the columns that the query selects in its `words`.
    fn new(coding: &BitCoding, words: &mut [u64]) -> Self {
        let ones = count_ones(words.iter().copied());
        let counts_shared = 2 * ones as usize <= coding.axes();
        if !counts_shared {
            words.iter_mut().zip(coding.columns_in_use()).for_each(|(word, in_use)| *word ^= in_use);
        }
        let limit = f64::INFINITY;
        Self { common: 0..0, own: 0..0, ones, counts_shared, limit, gate: coding.keys.gate(limit) }
    }

    /// For points with these ascending `ones`, the count that divides those that may be neighbours from the others.
    /// None if none may be.
    #[inline(always)]
    pub fn bound(&self, ones: &[u32]) -> Option<u32> {
        let (fewest, most) = (ones[0], ones[ones.len() - 1]);
        let shared = self.gate.fewest_shared(self.ones + fewest);
        let unshared = most.checked_sub(self.gate.fewest_shared(self.ones + most))?;
        (shared <= self.ones).then_some(if self.counts_shared { shared } else { unshared + 1 })
    }

    /// The points that may be neighbours, from those whose count has `reached` the bound.
    #[inline(always)]
    pub fn passing(&self, reached: u64) -> u64 {
        if self.counts_shared { reached } else { !reached }
    }

    /// The key of a point with so many `ones`, and this `count`.
    #[inline(always)]
    pub fn key(&self, keys: &BitKeys, ones: u32, count: u32) -> f64 {
        keys.key(self.ones + ones, if self.counts_shared { count } else { ones - count })
    }

    #[inline(always)]
    pub fn set_limit(&mut self, keys: &BitKeys, limit: f64) {
        if self.limit != limit {
            (self.limit, self.gate) = (limit, keys.gate(limit));
        }
    }
}

/// The columns of all queries, in whole groups.
pub struct Selections {
    columns: Vec<u32>,
    /// The column of zeros that fills a group up.
    filler: u32,
}

impl Selections {
    /// Also returns each query, or None for one that is not bits.
    pub fn new(
        (coding, space): (&BitCoding, &Space),
        queries: &[&[f64]],
        filler: u32,
    ) -> Result<(Self, Vec<Option<BitQuery>>)> {
        let (mut selections, mut coded) = (Self { columns: Vec::new(), filler }, memory::with_capacity(queries.len())?);
        let row_words = coding.columns_in_use().len();
        let mut words = [memory::zeroed(row_words)?, memory::zeroed(row_words)?];
        for pair in queries.chunks(2) {
            let members = [0, 1].map(|member| {
                let words = &mut words[member];
                coding.code(space, pair.get(member)?, words).then(|| BitQuery::new(coding, words))
            });
            let common = if members.iter().all(Option::is_some) { selections.take_common(&mut words)? } else { 0..0 };
            for (query, words) in members.into_iter().zip(&words).take(pair.len()) {
                let with_columns = |query| {
                    Ok(BitQuery { common: common.clone(), own: selections.push(words.iter().copied())?, ..query })
                };
                coded.push(query.map(with_columns).transpose()?);
            }
        }
        Ok((selections, coded))
    }

    #[inline(always)]
    pub fn groups(&self, columns: &Range<usize>) -> &[[u32; COLUMN_GROUP]] {
        self.columns[columns.clone()].as_chunks().0
    }

    fn push(&mut self, words: impl ExactSizeIterator<Item = u64>) -> Result<Range<usize>> {
        let start = self.columns.len();
        memory::reserve(&mut self.columns, words.len() * WORD_BITS)?;
        for (at, word) in words.enumerate() {
            set_bits(word).for_each(|bit| self.columns.push((at * WORD_BITS + bit) as u32));
        }
        self.columns.resize(self.columns.len().next_multiple_of(COLUMN_GROUP), self.filler);
        Ok(start..self.columns.len())
    }

    /// Moves whole groups of the columns that both queries select out of their words.
    fn take_common(&mut self, [a, b]: &mut [Vec<u64>; 2]) -> Result<Range<usize>> {
        let both = || a.iter().zip(&*b).map(|(a, b)| a & b);
        let count = count_ones(both()) as usize / COLUMN_GROUP * COLUMN_GROUP;
        if count < FEWEST_COMMON_COLUMNS {
            return Ok(0..0);
        }
        let start = self.push(both())?.start;
        self.columns.truncate(start + count);
        for column in self.columns[start..].iter().map(|&column| column as usize) {
            a[column / WORD_BITS] ^= 1 << (column % WORD_BITS);
            b[column / WORD_BITS] ^= 1 << (column % WORD_BITS);
        }
        Ok(start..start + count)
    }
}
