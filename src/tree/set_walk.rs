//! The fast way down a tree that splits on categories.
//!
//! Rows that walk together meet thresholds and sets in no order, so a branch between the two would often be guessed
//! wrong. Instead every node makes both tests, and one of them never sends a row right.

use std::hint::select_unpredictable;

use super::nodes::{Split, Test};
use super::plain_walk::{LANES, STRIDE};
use crate::error::Result;
use crate::runtime::memory;

/// Adding this to a whole float leaves the number in the low bits, faster than a cast, which must saturate.
const TO_LOW_BITS: f64 = (3u64 << 51) as f64;
/// The sides take a byte for each code up to a set's highest. Beyond this many for each node and each member of a set,
/// they would be out of proportion to the tree.
const MOST_SIDES_AN_ITEM: usize = 64;

/// A right child follows the left one; a leaf sends every value to itself.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Fork {
    /// Infinite for a set.
    threshold: f64,
    column: u32,
    left: u32,
    /// Where the sides of the set's codes start. Both are 0 for a threshold.
    first_side: u32,
    /// The code that stands for all from itself up, and for an unseen category.
    last_code: u32,
    side_of_gaps: u32,
}

/// Both lists are padded to a power of two, so that a mask can stand in for the bounds check.
pub struct SetWalker {
    forks: Vec<Fork>,
    /// 1 where a code goes right. The first belongs to no set, and is 0.
    sides: Vec<u8>,
    depth: usize,
}

impl SetWalker {
    /// From each step's split and left child. `None` if the sets have few members with high codes.
    pub fn new<'a>(
        steps: impl ExactSizeIterator<Item = (Option<&'a Split>, u32)> + Clone,
        depth: usize,
    ) -> Result<Option<Self>> {
        let last_code = |codes: &[u32]| codes.last().map_or(0, |highest| highest + 1);
        let (mut side_count, mut items) = (1, steps.len());
        for (split, _) in steps.clone() {
            if let Some(Test::Among(codes)) = split.map(|split| &split.test) {
                side_count += last_code(codes) as usize + 1;
                items += codes.len();
            }
        }
        if side_count > (MOST_SIDES_AN_ITEM * items).min(u32::MAX as usize) {
            return Ok(None);
        }
        let leaf = Fork { threshold: f64::INFINITY, column: 0, left: 0, first_side: 0, last_code: 0, side_of_gaps: 0 };
        let mut forks = memory::filled(leaf, steps.len().next_power_of_two())?;
        let (mut sides, mut next_side) = (memory::filled(1, side_count.next_power_of_two())?, 1);
        sides[0] = 0;
        for (fork, (split, left)) in forks.iter_mut().zip(steps) {
            fork.left = left;
            let Some(split) = split else { continue };
            (fork.column, fork.side_of_gaps) = (split.column, u32::from(!split.missing_left));
            match &split.test {
                Test::AtMost(threshold) => fork.threshold = *threshold,
                Test::Present => {}
                Test::Among(codes) => {
                    (fork.first_side, fork.last_code) = (next_side, last_code(codes));
                    codes.iter().for_each(|code| sides[(next_side + code) as usize] = 0);
                    next_side += fork.last_code + 1;
                }
            }
        }
        Ok(Some(Self { forks, sides, depth }))
    }

    /// The step that each of [`LANES`] encoded rows ends in.
    #[inline]
    pub fn steps(&self, rows: &[f64], width: usize) -> [u32; LANES] {
        let has_gaps = rows.iter().fold(false, |any, cell| any | cell.is_nan());
        if has_gaps { self.walk::<true>(rows, width) } else { self.walk::<false>(rows, width) }
    }

    #[inline(never)]
    fn walk<const GAPS: bool>(&self, rows: &[f64], width: usize) -> [u32; LANES] {
        let (fork_mask, side_mask) = (self.forks.len() - 1, self.sides.len() - 1);
        let (forks, sides, mut at) = (&self.forks[..=fork_mask], &self.sides[..=side_mask], [0; LANES]);
        for taken in (0..self.depth).step_by(STRIDE) {
            if taken > 0 && at.iter().all(|&at| forks[at as usize & fork_mask].left == at) {
                break;
            }
            for _ in taken..self.depth.min(taken + STRIDE) {
                for lane in 0..LANES {
                    let fork = &forks[at[lane] as usize & fork_mask];
                    let cell = rows[lane * width + fork.column as usize];
                    let code = ((cell + TO_LOW_BITS).to_bits() as u32).min(fork.last_code);
                    let side = u32::from(sides[(fork.first_side + code) as usize & side_mask])
                        + u32::from(cell > fork.threshold);
                    at[lane] = fork.left + select_unpredictable(GAPS && cell.is_nan(), fork.side_of_gaps, side);
                }
            }
        }
        at
    }
}
