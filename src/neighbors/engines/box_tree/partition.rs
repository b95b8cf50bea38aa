//! Ordering heads into leaves, by splitting them again and again between two means.

use std::ops::Range;

use fearless_simd::Simd;

use crate::error::Result;
use crate::neighbors::planner::{self, BOX_LEAF};
use crate::runtime::{Context, memory};
use crate::simd::words::{BLOCK_WORDS, Block, WORD_ROWS, block_product};
use crate::simd::{Backend, with_simd};

/// The two means come from this many heads, in so many rounds. Twice as many of each skip under 2 % more of the tiles.
const SAMPLE: usize = 64;
const ROUNDS: usize = 3;
/// A side with less than one part in this many makes the split a median's, which bounds the depth of the tree.
const MOST_LOPSIDED: usize = 16;
/// The largest word of a plane's normal, so that its product with a head fits in 31 bits.
const LARGEST_NORMAL: f32 = 2048.0;

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Entry {
    pub head: Block,
    pub point: u32,
}

/// It sends a query to its own leaf. No bound depends on it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plane {
    normal: Block,
    offset: i32,
}

impl Plane {
    /// Plain code, for a sort that is not compiled for the level.
    fn height(&self, head: &Block) -> i32 {
        head.iter().zip(self.normal).map(|(&word, normal)| i32::from(word) * i32::from(normal)).sum()
    }

    #[inline(always)]
    pub fn has_below<S: Simd>(&self, simd: S, head: &Block) -> bool {
        block_product(simd, head, &self.normal) < self.offset
    }
}

/// A split of the entries in `range`, of which those from `middle` on are above the plane.
#[derive(Clone, Debug)]
pub struct Split {
    pub range: Range<usize>,
    pub middle: usize,
    pub plane: Plane,
}

/// Some entries, after the position of the first.
type Part<'a> = (usize, &'a mut [Entry]);

/// Orders the entries into leaves and their panels. Each split comes before those of its lower side, then its upper.
pub fn partition(entries: &mut [Entry], context: &Context) -> Result<Vec<Split>> {
    let (mut splits, count) = (Vec::new(), entries.len());
    let (mut large, mut subtrees): (Vec<Part>, _) = (vec![(0, entries)], Vec::new());
    while !large.is_empty() {
        let is_large = |part: &Part| {
            part.1.len() > BOX_LEAF && planner::wants_more_subtrees(count / part.1.len(), part.1.len(), context)
        };
        let (to_split, small): (Vec<_>, Vec<_>) = std::mem::take(&mut large).into_iter().partition(is_large);
        subtrees.extend(small);
        for (split, sides) in context.map(to_split, |part| Ok(split(part)))? {
            splits.push(split);
            large.extend(sides);
        }
    }
    let grow = |part: Part| {
        let (mut splits, mut parts) = (Vec::new(), vec![part]);
        while let Some(part) = parts.pop() {
            if part.1.len() > BOX_LEAF {
                context.check()?;
                let (split, sides) = split(part);
                memory::push(&mut splits, split)?;
                parts.extend(sides);
            } else {
                with_simd!(Backend::current(), _simd => order_panels(part.1));
            }
        }
        Ok(splits)
    };
    for below in context.map(subtrees, grow)? {
        memory::reserve(&mut splits, below.len())?;
        splits.extend(below);
    }
    splits.sort_unstable_by_key(|split| (split.range.start, !split.range.end));
    Ok(splits)
}

fn split((first, entries): Part) -> (Split, [Part; 2]) {
    let count = entries.len();
    let (plane, middle) = with_simd!(Backend::current(), simd => {
        let mut plane = between_two_means(simd, entries);
        let mut middle = 0;
        // Without a branch, since the side of an entry is unpredictable.
        for at in 0..count {
            let is_below = plane.has_below(simd, &entries[at].head);
            entries.swap(at, middle);
            middle += usize::from(is_below);
        }
        if middle.min(count - middle) * MOST_LOPSIDED < count {
            middle = count / 2;
            entries.select_nth_unstable_by_key(middle, |entry| plane.height(&entry.head));
            plane.offset = plane.height(&entries[middle].head);
        }
        (plane, middle)
    });
    let (lower, upper) = entries.split_at_mut(middle);
    (Split { range: first..first + count, middle: first + middle, plane }, [(first, lower), (first + middle, upper)])
}

#[inline(always)]
fn between_two_means<S: Simd>(simd: S, entries: &[Entry]) -> Plane {
    let sample: [Block; SAMPLE] = std::array::from_fn(|at| entries[at * entries.len() / SAMPLE].head);
    // An outlier sways this start less than it would a random one.
    let (widest, mean) = widest_column(sample.iter());
    let mut plane = Plane { normal: std::array::from_fn(|column| i16::from(column == widest)), offset: mean };
    for _ in 0..ROUNDS {
        let (mut totals, mut counts) = ([[0; BLOCK_WORDS]; 2], [0; 2]);
        for head in &sample {
            let side = usize::from(!plane.has_below(simd, head));
            counts[side] += 1;
            totals[side].iter_mut().zip(head).for_each(|(total, &word)| *total += i32::from(word));
        }
        if counts.contains(&0) {
            break;
        }
        let [lower, upper] = [0, 1].map(|side| totals[side].map(|total| total as f32 / counts[side] as f32));
        let largest = lower.iter().zip(upper).map(|(lower, upper)| (upper - lower).abs()).fold(1.0, f32::max);
        plane.normal = std::array::from_fn(|at| ((upper[at] - lower[at]) * (LARGEST_NORMAL / largest)) as i16);
        let midpoint = std::array::from_fn(|at| ((lower[at] + upper[at]) / 2.0) as i16);
        plane.offset = block_product(simd, &midpoint, &plane.normal);
    }
    plane
}

/// The column of the greatest variance, and its mean, rounded up.
#[inline(always)]
fn widest_column<'a>(mut heads: impl ExactSizeIterator<Item = &'a Block>) -> (usize, i32) {
    let (count, origin) = (heads.len() as f32, heads.next().copied().unwrap_or_default());
    let (mut sums, mut squares) = ([0.0; BLOCK_WORDS], [0.0; BLOCK_WORDS]);
    for head in heads {
        for column in 0..BLOCK_WORDS {
            let value = f32::from(head[column] - origin[column]);
            sums[column] += value;
            squares[column] += value * value;
        }
    }
    // Floats that are not negative order as their bits do.
    let spread = |&column: &usize| (squares[column] - sums[column] * sums[column] / count).abs().to_bits();
    let widest = (0..BLOCK_WORDS).max_by_key(spread).unwrap_or(0);
    (widest, i32::from(origin[widest]) + (sums[widest] / count).ceil() as i32)
}

/// Orders a leaf as a kd-tree would whose leaves are whole panels. Cuts along a column keep their boxes apart.
#[inline(always)]
fn order_panels(leaf: &mut [Entry]) {
    // A key has a word in its upper half, and its entry's position in the lower.
    let mut keys: [i32; BOX_LEAF] = std::array::from_fn(|at| at as i32);
    let entry_of = |key: i32| &leaf[usize::from(key as u16)];
    let mut parts = vec![&mut keys[..leaf.len()]];
    while let Some(part) = parts.pop() {
        if part.len() <= WORD_ROWS {
            continue;
        }
        let (widest, mean) = widest_column(part.iter().map(|&key| &entry_of(key).head));
        part.iter_mut().for_each(|key| *key = i32::from(entry_of(*key).head[widest]) << 16 | *key & 0xFFFF);
        let below = part.iter().filter(|&&key| key >> 16 < mean).count();
        let middle = ((below + WORD_ROWS / 2) / WORD_ROWS).clamp(1, (part.len() - 1) / WORD_ROWS) * WORD_ROWS;
        part.select_nth_unstable(middle);
        parts.extend(<[_; 2]>::from(part.split_at_mut(middle)));
    }
    let ordered: Vec<Entry> = keys[..leaf.len()].iter().map(|&key| *entry_of(key)).collect();
    leaf.copy_from_slice(&ordered);
}
