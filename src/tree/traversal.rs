//! Sending rows down a tree.

use std::hint::select_unpredictable;

use super::category_sets::{CategorySets, SetHandle};
use super::nodes::{Shape, Test};
use super::plain_walk::{LANES, PlainWalker};
use crate::error::Result;
use crate::runtime::memory;
use crate::table::Numbers;

const MISSING_RIGHT: u32 = 1 << 31;
const SET_OF_BITS: u32 = 1 << 30;
const LISTED_SET: u32 = 1 << 29;
const COLUMN: u32 = LISTED_SET - 1;

/// A node in 16 bytes. Its right child follows its left; a leaf sends every value to itself.
#[derive(Clone, Copy)]
struct Step {
    /// For categories, these bits are the handle of their set.
    threshold: f64,
    /// The column, and the flags above.
    code: u32,
    left: u32,
}

pub struct Walker {
    steps: Vec<Step>,
    /// The tree's number of each step.
    nodes: Vec<u32>,
    /// The categories that go left.
    sets: CategorySets,
    depth: usize,
    /// For trees without categories.
    plain: Option<(PlainWalker<f32>, PlainWalker<f64>)>,
}

impl Walker {
    pub fn new(tree: &Shape) -> Result<Self> {
        let count = tree.nodes().len();
        let depth = tree.depth()?;
        let mut walker = Self {
            steps: memory::with_capacity(count)?,
            nodes: memory::with_capacity(count)?,
            sets: CategorySets::new(),
            depth,
            plain: None,
        };
        walker.nodes.push(0);
        for at in 0..count {
            let Some(split) = &tree.nodes()[walker.nodes[at] as usize].split else {
                walker.steps.push(Step { threshold: f64::INFINITY, code: 0, left: at as u32 });
                continue;
            };
            let (threshold, kind) = match &split.test {
                Test::AtMost(threshold) => (*threshold, 0),
                Test::Present => (f64::INFINITY, 0),
                Test::Among(codes) => {
                    let (SetHandle(handle), is_listed) = walker.sets.add(codes)?;
                    (f64::from_bits(handle), if is_listed { LISTED_SET } else { SET_OF_BITS })
                }
            };
            let code = split.column | kind | if split.missing_left { 0 } else { MISSING_RIGHT };
            walker.steps.push(Step { threshold, code, left: walker.nodes.len() as u32 });
            walker.nodes.extend(split.children);
        }
        let steps = || walker.steps.iter().map(|step| (step.threshold, step.code & COLUMN, step.left));
        if walker.sets.is_empty() {
            walker.plain = Some((PlainWalker::new(steps(), depth)?, PlainWalker::new(steps(), depth)?));
        }
        Ok(walker)
    }

    /// `BITS` and `LISTS` say which kinds of set the tree may have.
    #[inline(always)]
    fn next<const BITS: bool, const LISTS: bool>(&self, at: u32, cell: impl FnOnce(usize) -> f64) -> u32 {
        let step = self.steps[at as usize];
        let (value, handle) = (cell((step.code & COLUMN) as usize), step.threshold.to_bits());
        let mut goes_right = value > step.threshold;
        if BITS {
            // Rows that walk together meet both kinds of split in no order, so both tests are made.
            let is_set = step.code & SET_OF_BITS != 0;
            let is_member = self.sets.bits_have(SetHandle(select_unpredictable(is_set, handle, 0)), value);
            goes_right = select_unpredictable(is_set, !is_member, goes_right);
        }
        if LISTS && step.code & LISTED_SET != 0 {
            goes_right = !self.sets.list_has(SetHandle(handle), value);
        }
        step.left + u32::from(select_unpredictable(value.is_nan(), step.code & MISSING_RIGHT != 0, goes_right))
    }

    /// The node that one encoded row ends in.
    #[inline]
    pub fn leaf(&self, row: &[f64]) -> usize {
        if self.sets.is_empty() { self.walk_one::<false>(row) } else { self.walk_one::<true>(row) }
    }

    #[inline(always)]
    fn walk_one<const SETS: bool>(&self, row: &[f64]) -> usize {
        let mut at = 0;
        loop {
            match self.next::<SETS, SETS>(at, |column| row[column]) {
                next if next == at => return self.nodes[at as usize] as usize,
                next => at = next,
            }
        }
    }

    /// Writes the node that each of the encoded rows ends in.
    pub fn leaves(&self, rows: &[f64], width: usize, out: &mut [u32]) {
        let (groups, rest) = out.as_chunks_mut::<LANES>();
        for (out, rows) in groups.iter_mut().zip(rows.chunks_exact(LANES * width)) {
            *out = match (self.sets.is_empty(), self.sets.has_lists()) {
                (true, _) => self.walk::<false, false>(rows, width),
                (false, false) => self.walk::<true, false>(rows, width),
                (false, true) => self.walk::<true, true>(rows, width),
            };
        }
        let rest_rows = rows[groups.len() * LANES * width..].chunks_exact(width);
        rest.iter_mut().zip(rest_rows).for_each(|(out, row)| *out = self.leaf(row) as u32);
    }

    /// [`Self::leaves`] on the user's own cells from `first` on, for as long as they are finite. Returns how many rows it has done.
    pub fn leaves_in_place(&self, cells: &Numbers, first: usize, width: usize, out: &mut [u32]) -> usize {
        let done = match (&self.plain, cells) {
            (Some((walker, _)), Numbers::Narrow(all)) => {
                walker.walk_while_finite(&all.data[first * width..], width, out)
            }
            (Some((_, walker)), Numbers::Wide(all)) => walker.walk_while_finite(&all.data[first * width..], width, out),
            (None, _) => 0,
        };
        out[..done].iter_mut().for_each(|step| *step = self.nodes[*step as usize]);
        done
    }

    #[inline(never)]
    fn walk<const BITS: bool, const LISTS: bool>(&self, rows: &[f64], width: usize) -> [u32; LANES] {
        let mut at = [0; LANES];
        for _ in 0..self.depth {
            let mut moved = 0;
            for lane in 0..LANES {
                let next = self.next::<BITS, LISTS>(at[lane], |column| rows[lane * width + column]);
                moved |= next ^ std::mem::replace(&mut at[lane], next);
            }
            if moved == 0 {
                break;
            }
        }
        at.map(|at| self.nodes[at as usize])
    }
}
