//! A node as it is walked, and a cell as it is compared: both as integers, so that a step takes no branch.
//!
//! A row goes right where its cell's *key* is above the fork's operand.
//!
//! - A number's key orders as the number does. A gap has the greatest; a fork that sends gaps left adds 1 to both
//!   sides, which wraps that key around to the least.
//! - A category's key has one bit for its code, and a set is a mask of the bits that go left. The key is joined with the
//!   mask, so it is above only if its bit is not in there. High codes share the top bit, and sets of those are listed.
//! - A row's keys follow one that is always 0. Leaves read that one, and so send every row to themselves.

use crate::simd::set_bits;
use crate::tree::nodes::Test;

pub const NUMBER_GAP: u64 = u64::MAX;
const CATEGORY_GAP: u64 = 1;
const TOP_BIT: u64 = 1 << 63;
/// The codes that have a bit of their own, between that of a gap and the top one.
const MASKED_CODES: u32 = 62;
/// No category has this code.
const UNSEEN: u32 = u32::MAX;

const MASK: u32 = 1 << 31;
const LIST: u32 = 1 << 30;
const GAPS_LEFT: u32 = 1 << 29;
/// The flags lie above every position among a block's keys.
pub const MOST_KEYS: usize = GAPS_LEFT as usize;

/// The tests that a walk may meet. Each includes those before it, and costs a little more.
pub const THRESHOLDS: u8 = 0;
pub const MASKS: u8 = 1;
pub const LISTS: u8 = 2;

#[inline(always)]
pub fn number_key(cell: f64) -> u64 {
    let bits = (cell + 0.0).to_bits();
    if cell.is_nan() { NUMBER_GAP } else { bits ^ ((bits as i64 >> 63) as u64 | TOP_BIT) }
}

fn number_of(key: u64) -> f64 {
    f64::from_bits(if key & TOP_BIT == 0 { !key } else { key ^ TOP_BIT })
}

#[inline(always)]
pub fn category_key(cell: f64) -> u64 {
    match u32::try_from(cell as i64).unwrap_or(UNSEEN) {
        _ if cell.is_nan() => CATEGORY_GAP,
        code @ ..MASKED_CODES => 2 << code,
        code => TOP_BIT | u64::from(code) << 1,
    }
}

#[inline(always)]
fn code_of(key: u64) -> u32 {
    if key & TOP_BIT == 0 { key.trailing_zeros() - 1 } else { (key >> 1) as u32 }
}

/// A run of some other array, as an operand.
pub fn run_operand(start: usize, len: usize) -> u64 {
    (start as u64) << 32 | len as u64
}

#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Fork {
    /// The greatest key that goes left, or a mask, or a run of listed codes that go left. For a leaf, its output.
    pub operand: u64,
    /// The right child follows it. For a leaf, itself.
    pub left: u32,
    /// The position of its key among a row's, and above that the flags.
    code: u32,
}

impl Fork {
    pub fn leaf(output: u64, place: u32) -> Self {
        Self { operand: output, left: place, code: 0 }
    }

    /// Whether the codes are too high for a mask, so that they must be listed.
    pub fn needs_list(codes: &[u32]) -> bool {
        codes.last().is_some_and(|&code| code >= MASKED_CODES)
    }

    /// Codes that need a list must be at `list_start`.
    pub fn split(
        (column, is_category): (u32, bool),
        (test, missing_left): (&Test, bool),
        left: u32,
        list_start: usize,
    ) -> Self {
        let gaps = if missing_left { GAPS_LEFT } else { 0 };
        let (operand, flags) = match test {
            Test::AtMost(threshold) => (number_key(*threshold), gaps),
            Test::Present if is_category => (!CATEGORY_GAP, MASK),
            Test::Present => (NUMBER_GAP - 1, 0),
            Test::Among(codes) if Self::needs_list(codes) => (run_operand(list_start, codes.len()), LIST | gaps),
            Test::Among(codes) => (codes.iter().fold(u64::from(missing_left), |bits, code| bits | 2 << code), MASK),
        };
        Self { operand, left, code: (column + 1) | flags }
    }

    /// What [`Self::split`] was given.
    pub fn test(self, lists: &[u32]) -> (Test, bool) {
        if self.code & LIST != 0 {
            (Test::Among(self.run(lists).to_vec()), self.code & GAPS_LEFT != 0)
        } else if self.operand == NUMBER_GAP - 1 {
            // The mask of every category has the same bits.
            (Test::Present, false)
        } else if self.code & MASK != 0 {
            let codes = set_bits(self.operand >> 1).map(|code| code as u32).collect();
            (Test::Among(codes), self.operand & CATEGORY_GAP != 0)
        } else {
            (Test::AtMost(number_of(self.operand)), self.code & GAPS_LEFT != 0)
        }
    }

    /// The least of the walks' kinds of tests that includes this fork's.
    pub fn tests(self) -> u8 {
        if self.code & LIST != 0 { LISTS } else { u8::from(self.code & MASK != 0) * MASKS }
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.code == 0
    }

    /// For a split.
    pub fn column(self) -> u32 {
        self.code % MOST_KEYS as u32 - 1
    }

    #[inline(always)]
    pub fn run<T>(self, items: &[T]) -> &[T] {
        &items[(self.operand >> 32) as usize..][..self.operand as u32 as usize]
    }

    /// The fork that the row whose keys start at `row` goes to next.
    ///
    /// The `keys` are a power of two, so that one mask drops the flags and stands in for the bounds check. The fork must
    /// make no test beyond `TESTS`, and without `GAPS` no number may be missing.
    #[inline(always)]
    pub fn next<const TESTS: u8, const GAPS: bool>(&self, keys: &[u64], row: u32, lists: &[u32]) -> u32 {
        let mut key = keys[row.wrapping_add(self.code) as usize & (keys.len() - 1)];
        if TESTS == LISTS && self.code & LIST != 0 {
            return self.left + u32::from(!self.lists(key, lists));
        }
        if TESTS != THRESHOLDS {
            key |= self.operand & i64::from(self.code as i32 >> 31) as u64;
        }
        let wrap = u64::from(GAPS && self.code & GAPS_LEFT != 0);
        self.left + u32::from(key.wrapping_add(wrap) > self.operand.wrapping_add(wrap))
    }

    #[inline(never)]
    fn lists(&self, key: u64, lists: &[u32]) -> bool {
        if key == CATEGORY_GAP {
            self.code & GAPS_LEFT != 0
        } else {
            self.run(lists).binary_search(&code_of(key)).is_ok()
        }
    }
}
