//! A node as it is walked, and a cell as it is compared: both as integers, so that a step takes no branch.
//!
//! A cell's *key* orders as its number does, or is its category's code. A gap has the greatest key, and goes right. A
//! fork whose gaps go left adds 1 to every key first, which wraps that one around to the least. A row's keys follow
//! one that is always 0. Leaves read that one, and so send every row to themselves.

use crate::tree::nodes::Test;

pub const GAP: u64 = u64::MAX;
/// No category has this code.
const UNSEEN: u64 = u32::MAX as u64;
const SIGN: u64 = 1 << 63;
/// The last bit of a mask stands for every key from there up, and the first for a gap.
const LAST_BIT: u64 = 63;

const WRAPS_GAPS: u32 = 1;
const MASK: u32 = 1 << 1;
const LIST: u32 = 1 << 2;
const FLAG_BITS: u32 = 3;

/// The tests that a walk may meet. Each includes those before it, and costs a little more.
pub const THRESHOLDS: u8 = 0;
pub const MASKS: u8 = 1;
pub const LISTS: u8 = 2;

#[inline(always)]
pub fn number_key(cell: f64) -> u64 {
    let bits = (cell + 0.0).to_bits();
    if cell.is_nan() { GAP } else { bits ^ ((bits as i64 >> 63) as u64 | SIGN) }
}

#[inline(always)]
pub fn category_key(cell: f64) -> u64 {
    if cell.is_nan() { GAP } else { (cell as i64 as u64).min(UNSEEN) }
}

fn number_of(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
}

/// A run of some other array, as an operand.
pub fn run_operand(start: usize, len: usize) -> u64 {
    (start as u64) << 32 | len as u64
}

#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Fork {
    /// The greatest key that goes left, or a bit for each key that goes right, or a run of listed codes that go left.
    /// For a leaf, its output.
    pub operand: u64,
    /// The right child follows it. For a leaf, itself.
    pub left: u32,
    /// The position of its key among a row's, and below that the flags.
    code: u32,
}

impl Fork {
    pub fn leaf(output: u64, place: u32) -> Self {
        Self { operand: output, left: place, code: 0 }
    }

    /// Whether the codes are too high for a mask, so that they must be listed.
    pub fn needs_list(codes: &[u32]) -> bool {
        codes.last().is_some_and(|&code| u64::from(code) + 1 >= LAST_BIT)
    }

    /// Codes that need a list must be at `list_start`.
    pub fn split(column: u32, (test, missing_left): (&Test, bool), left: u32, list_start: usize) -> Self {
        let wraps = u32::from(missing_left);
        let (operand, flags) = match test {
            Test::AtMost(threshold) => (number_key(*threshold) + u64::from(wraps), wraps),
            Test::Present => (GAP - 1, 0),
            Test::Among(codes) if Self::needs_list(codes) => (run_operand(list_start, codes.len()), LIST | wraps),
            Test::Among(codes) => {
                (!codes.iter().fold(u64::from(missing_left), |bits, code| bits | 2 << code), MASK | WRAPS_GAPS)
            }
        };
        Self { operand, left, code: (column + 1) << FLAG_BITS | flags }
    }

    /// What [`Self::split`] was given.
    pub fn test(self, lists: &[u32]) -> (Test, bool) {
        let wraps = self.code & WRAPS_GAPS == 1;
        if self.code & LIST != 0 {
            (Test::Among(self.run(lists).to_vec()), wraps)
        } else if self.code & MASK != 0 {
            let goes_left = |bit: u32| self.operand >> bit & 1 == 0;
            (Test::Among((0..LAST_BIT as u32 - 1).filter(|code| goes_left(code + 1)).collect()), goes_left(0))
        } else if self.operand == GAP - 1 {
            (Test::Present, false)
        } else {
            (Test::AtMost(number_of(self.operand - u64::from(wraps))), wraps)
        }
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.code == 0
    }

    /// For a split.
    pub fn column(self) -> u32 {
        (self.code >> FLAG_BITS) - 1
    }

    #[inline(always)]
    pub fn run<T>(self, items: &[T]) -> &[T] {
        &items[(self.operand >> 32) as usize..][..self.operand as u32 as usize]
    }

    /// The fork that the row whose keys start at `row` goes to next. The fork must make no test beyond `TESTS`.
    #[inline(always)]
    pub fn next<const TESTS: u8>(&self, keys: &[u64], row: u32, lists: &[u32]) -> u32 {
        let key = keys[(row + (self.code >> FLAG_BITS)) as usize];
        let wrapped = key.wrapping_add(u64::from(self.code & WRAPS_GAPS));
        let above = u32::from(wrapped > self.operand);
        let goes_right = if TESTS == THRESHOLDS {
            above
        } else if TESTS == MASKS || self.code & LIST == 0 {
            let in_mask = (self.operand >> wrapped.min(LAST_BIT)) as u32 & 1;
            std::hint::select_unpredictable(self.code & MASK != 0, in_mask, above)
        } else if key == GAP {
            u32::from(wrapped == GAP)
        } else {
            u32::from(self.run(lists).binary_search(&(key as u32)).is_err())
        };
        self.left + goes_right
    }
}
