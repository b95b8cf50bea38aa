//! Counting the ones that a query shares with many rows of bits.
//!
//! A search keeps its rows column by column, so a vector holds one bit of hundreds of rows, and adds up only the columns
//! that the query selects. Each binary digit of the counts is a vector too, and an adder is five logical operations, or
//! two with AVX-512's ternary logic. That takes fewer operations than a population count of each pair, even a native one.

use std::ops::{BitAnd, BitOr};

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::bit_layout::{SLICE_WORDS, Slice};
use super::level::{Backend, with_simd};

/// The binary digits of one tree of adders. As many more, which take its carries, are also kept in local variables.
const TREE_DIGITS: usize = 4;

/// The inputs of that tree.
pub const COLUMN_GROUP: usize = 1 << TREE_DIGITS;

/// Enough for any number of columns that a `u32` can name.
const MOST_DIGITS: usize = u32::BITS as usize;

/// One column of a panel of bits.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct BitColumn(pub Slice);

impl BitColumn {
    const ZEROS: Self = Self([0; SLICE_WORDS]);

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::from_slice(simd, &self.0)
    }
}

/// Some columns of a panel, as the places of their first words. They ascend, so one test covers them all.
#[derive(Clone, Copy, Debug)]
pub struct ColumnGroup([u32; COLUMN_GROUP]);

impl ColumnGroup {
    pub fn new(columns: [u32; COLUMN_GROUP]) -> Self {
        assert!(columns.is_sorted());
        Self(columns.map(|column| column.checked_mul(SLICE_WORDS as u32).expect("a table has far fewer columns")))
    }

    #[inline(always)]
    #[allow(unsafe_code, reason = "a test of each column slows the count by a tenth")]
    fn load<S: Simd>(&self, simd: S, panel: &[BitColumn], input: usize) -> u64x8<S> {
        let (words, first) = (bytemuck::cast_slice::<_, u64>(panel), self.0[input] as usize);
        assert!(self.0[COLUMN_GROUP - 1] as usize + SLICE_WORDS <= words.len());
        // SAFETY: `new` saw that no column comes after the last, which is in the panel.
        u64x8::from_slice(simd, unsafe { words.get_unchecked(first..first + SLICE_WORDS) })
    }
}

/// A panel, and some of its columns.
type Selected<'a> = (&'a [BitColumn], &'a [ColumnGroup]);

/// A count for each row of a panel.
pub struct BitCounts {
    /// From the lowest.
    digits: [BitColumn; MOST_DIGITS],
    /// The columns that were counted.
    most: usize,
}

impl BitCounts {
    pub const EMPTY: Self = Self { digits: [BitColumn::ZEROS; MOST_DIGITS], most: 0 };

    /// Becomes `base` plus each row's ones in the `columns`, and returns the rows that have at least `least`.
    #[inline]
    pub fn count(&mut self, backend: Backend, base: &Self, columns: Selected, least: u32) -> Slice {
        self.most = base.most + columns.1.len() * COLUMN_GROUP;
        with_simd!(backend, simd => {
            self.add(simd, base, columns);
            if least == 0 {
                return [u64::MAX; SLICE_WORDS];
            }
            let reached = self.compare(
                least,
                #[inline(always)]
                |digit| digit.load(simd),
                #[inline(always)]
                |word| u64x8::splat(simd, word),
            );
            reached.into()
        })
    }

    /// The digits that a count may need.
    #[inline(always)]
    fn used(&self) -> usize {
        (usize::BITS - self.most.leading_zeros()) as usize
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, base: &Self, (panel, selected): Selected) {
        let zero = u64x8::splat(simd, 0);
        let (mut low, mut high) = ([zero; TREE_DIGITS], [zero; TREE_DIGITS]);
        for at in 0..TREE_DIGITS {
            (low[at], high[at]) = (base.digits[at].load(simd), base.digits[TREE_DIGITS + at].load(simd));
        }
        let highest = 2 * TREE_DIGITS..self.used();
        for at in highest.clone() {
            self.digits[at] = if at < base.used() { base.digits[at] } else { BitColumn::ZEROS };
        }
        for groups in selected.chunks(COLUMN_GROUP) {
            // So few groups can overflow the high digits only once.
            let mut carry = zero;
            for group in groups {
                let mut rising = add_group(
                    &mut low,
                    #[inline(always)]
                    |input| group.load(simd, panel, input),
                );
                for digit in &mut high {
                    (*digit, rising) = (*digit ^ rising, *digit & rising);
                }
                carry |= rising;
            }
            for at in highest.clone() {
                let before = self.digits[at].load(simd);
                (before ^ carry).store_slice(&mut self.digits[at].0);
                carry &= before;
            }
        }
        for at in 0..TREE_DIGITS {
            low[at].store_slice(&mut self.digits[at].0);
            high[at].store_slice(&mut self.digits[TREE_DIGITS + at].0);
        }
    }

    /// The rows of one word whose count is at least `least`.
    #[inline(always)]
    pub fn at_least(&self, word: usize, least: u32) -> u64 {
        self.compare(least, |digit| digit.0[word], |mask| mask)
    }

    #[inline(always)]
    fn compare<T>(&self, least: u32, load: impl Fn(&BitColumn) -> T, splat: impl Fn(u64) -> T) -> T
    where
        T: Copy + BitAnd<Output = T> + BitOr<Output = T>,
    {
        let (mut reached, mut least) = (splat(u64::MAX), u64::from(least));
        for digit in &self.digits[..self.used()] {
            // A higher digit decides, unless it is equal to the bound's.
            let (digit, bound_is_zero) = (load(digit), splat((least & 1).wrapping_sub(1)));
            reached = (digit & reached) | (bound_is_zero & (digit | reached));
            least >>= 1;
        }
        reached & splat(if least == 0 { u64::MAX } else { 0 })
    }

    /// The count of one row.
    #[inline(always)]
    pub fn of(&self, word: usize, bit: usize) -> u32 {
        self.digits[..self.used()].iter().rev().fold(0, |count, digit| count << 1 | (digit.0[word] >> bit & 1) as u32)
    }
}

/// Adds a group of inputs to the `digits`, and returns what carries out of the highest.
#[inline(always)]
fn add_group<S: Simd>(digits: &mut [u64x8<S>; TREE_DIGITS], input: impl Fn(usize) -> u64x8<S>) -> u64x8<S> {
    let [ones, twos, fours, eights] = digits;
    macro_rules! add_four {
        ($first:expr) => {{
            let a = add(ones, input($first), input($first + 1));
            let b = add(ones, input($first + 2), input($first + 3));
            add(twos, a, b)
        }};
    }
    let a = add(fours, add_four!(0), add_four!(4));
    let b = add(fours, add_four!(8), add_four!(12));
    add(eights, a, b)
}

/// A full adder, which returns its carry.
#[inline(always)]
fn add<S: Simd>(digit: &mut u64x8<S>, a: u64x8<S>, b: u64x8<S>) -> u64x8<S> {
    let odd = *digit ^ a;
    let carry = (*digit & a) | (odd & b);
    *digit = odd ^ b;
    carry
}

/// The ones of a row of words. Within [`Backend::vectorize`], this is the level's own population count.
#[inline(always)]
pub fn count_ones(words: impl Iterator<Item = u64>) -> u32 {
    words.map(u64::count_ones).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::{Level, SLICE_ROWS, WORD_BITS};

    fn sorted(mut columns: [u32; COLUMN_GROUP]) -> [u32; COLUMN_GROUP] {
        columns.sort_unstable();
        columns
    }

    #[test]
    #[should_panic(expected = "words.len()")]
    fn a_column_beyond_the_panel_is_not_read() {
        let group = ColumnGroup::new(std::array::from_fn(|column| column as u32));
        let (panel, mut counts) = ([BitColumn::ZEROS; COLUMN_GROUP - 1], BitCounts::EMPTY);
        counts.count(Backend::current(), &BitCounts::EMPTY, (&panel, &[group]), 0);
    }

    proptest! {
        #[test]
        fn every_level_counts_the_selected_columns(
            panel in prop::collection::vec(any::<Slice>().prop_map(BitColumn), 4),
            selected in prop::collection::vec(prop::array::uniform16(0..4u32), 0..70),
            split: prop::sample::Index,
        ) {
            let count = |row: usize| {
                let has = |column: &&u32| panel[**column as usize].0[row / WORD_BITS] >> (row % WORD_BITS) & 1 == 1;
                selected.as_flattened().iter().filter(has).count() as u32
            };
            let expected: Vec<u32> = (0..SLICE_ROWS).map(count).collect();
            let groups: Vec<ColumnGroup> = selected.iter().copied().map(sorted).map(ColumnGroup::new).collect();
            let (first, rest) = groups.split_at(split.index(selected.len() + 1));
            let (mut base, mut counts) = (BitCounts::EMPTY, BitCounts::EMPTY);
            for backend in Level::available().map(Backend::at_most) {
                base.count(backend, &BitCounts::EMPTY, (&panel, first), 0);
                for least in [0, expected[0], expected[0] + 1, 1 << 20] {
                    let reached = counts.count(backend, &base, (&panel, rest), least);
                    for (row, &expected) in expected.iter().enumerate() {
                        let (word, bit) = (row / WORD_BITS, row % WORD_BITS);
                        prop_assert_eq!(counts.of(word, bit), expected);
                        prop_assert_eq!(reached[word] >> bit & 1 == 1, expected >= least);
                        prop_assert_eq!(counts.at_least(word, least), reached[word]);
                    }
                }
            }
        }
    }
}
