//! Building a box tree.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Simd;

use super::basis::{Basis, RoundedRows};
use super::lattice::Fidelity;
use super::long_categories::LongCategories;
use super::partition::{Entry, Split, partition};
use super::tree::{BoxTree, Leaf, Node};
use super::word_rows::WordRows;
use crate::error::Result;
use crate::neighbors::planner::BOX_LEAF;
use crate::neighbors::points::Points;
use crate::runtime::{Context, items_per_task, memory};
use crate::simd::words::{BLOCK_WORDS, Block, PanelSums, WORD_ROWS, WordLanes, own_part};
use crate::simd::{Backend, Geometry, with_simd};

/// A table with more strays gets no tree.
const MOST_STRAYS: usize = 64;
const STRAY: u32 = u32::MAX;

impl BoxTree {
    /// The tree of some points, unless too many of them are strays.
    pub fn new(basis: Arc<Basis>, points: &Points, members: &[u32], context: &Context) -> Result<Option<Self>> {
        let mut entries = boxed_heads(&basis, points, members, context)?;
        let strays = members.iter().zip(&entries).filter(|(_, entry)| entry.point == STRAY);
        let strays: Vec<u32> = strays.map(|(&point, _)| point).take(MOST_STRAYS + 1).collect();
        if strays.len() > MOST_STRAYS || strays.len() == members.len() {
            return Ok(None);
        } else if !strays.is_empty() {
            entries.retain(|entry| entry.point != STRAY);
        }
        let (splits, count, shape) = (partition(&mut entries, context)?, entries.len(), basis.shape);
        let mut nodes = memory::with_capacity(2 * splits.len() + 1)?;
        let mut leaves = memory::with_capacity(splits.len() + 1)?;
        link(&splits, 0..count, &mut nodes, &mut leaves);
        let panel_count = leaves[splits.len()].panels().end;
        let slotted = memory::collect(entries.iter().map(|entry| entry.point))?;
        let mut tree = Self {
            planes: memory::collect(splits.iter().map(|split| split.plane))?,
            boxes: memory::zeroed(nodes.len())?,
            panel_boxes: WordRows::zeroed(leaves.len(), 2 * basis.boxed.length * WORD_ROWS)?,
            panels: WordRows::zeroed(panel_count, shape.heads.short * WORD_ROWS)?,
            own_parts: memory::zeroed(panel_count)?,
            long_heads: WordRows::zeroed(count, shape.heads.long)?,
            rows: WordRows::zeroed(count, if shape.keeps_rows { shape.columns } else { 0 })?,
            long_own_parts: memory::zeroed(if shape.heads.long > 0 { count } else { 0 })?,
            row_own_parts: memory::zeroed(if shape.keeps_rows { count } else { 0 })?,
            fidelity: memory::filled(Fidelity::Clipped, count)?,
            long_categories: LongCategories::new(points, &slotted, context)?,
            points: slotted,
            residual: 0.0,
            basis,
            nodes,
            leaves,
            strays,
        };
        tree.fill_leaves(&entries, points, context)?;
        Ok(Some(tree))
    }

    fn fill_leaves(&mut self, entries: &[Entry], points: &Points, context: &Context) -> Result<()> {
        /// Splits off the front of a buffer.
        fn take<'a, T>(buffer: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            buffer.split_off_mut(..count).expect("the buffers are sized for the leaves")
        }
        let widths = [&self.panel_boxes, &self.panels, &self.long_heads, &self.rows].map(|words| words.width);
        let mut words =
            [&mut self.panel_boxes, &mut self.panels, &mut self.long_heads, &mut self.rows].map(WordRows::all_mut);
        let (mut own_parts, mut fidelity) = (&mut self.own_parts[..], &mut self.fidelity[..]);
        let (mut long_own_parts, mut row_own_parts) = (&mut self.long_own_parts[..], &mut self.row_own_parts[..]);
        let mut contents = memory::collect(self.leaves.iter().map(|leaf| {
            let (panels, slots) = (leaf.panels().len(), leaf.slots.len());
            LeafContent {
                entries: &entries[leaf.slots.clone()],
                panel_boxes: take(&mut words[0], widths[0]).as_chunks_mut().0.as_chunks_mut().0,
                panels: take(&mut words[1], panels * widths[1]).as_chunks_mut().0,
                long_heads: Stage(
                    take(&mut words[2], slots * widths[2]),
                    take(&mut long_own_parts, slots * widths[2].min(1)),
                ),
                rows: Stage(take(&mut words[3], slots * widths[3]), take(&mut row_own_parts, slots * widths[3].min(1))),
                own_parts: take(&mut own_parts, panels),
                fidelity: take(&mut fidelity, slots),
                extents: Default::default(),
                residual: 0.0,
            }
        }))?;
        let basis = &*self.basis;
        let scratch = || RoundedRows::new(&basis.lattice, points, WORD_ROWS);
        let step = items_per_task(BOX_LEAF * basis.shape.columns / 4);
        context.for_each_with(contents.chunks_mut(step), scratch, |rounded, contents| {
            with_simd!(Backend::current(), simd => for content in contents {
                content.entries.iter().take(WORD_ROWS).for_each(|first| points.prefetch(first.point as usize));
                content.enclose();
                content.fill(simd, basis, points, rounded);
            });
            Ok(())
        })?;
        self.residual = contents.iter().map(|content| content.residual).fold(0.0, f64::max);
        for (at, node) in self.nodes.iter().enumerate().rev() {
            self.boxes[at] = match *node {
                Node::Leaf(leaf) => contents[leaf as usize].extents,
                Node::Split { upper, .. } => union(self.boxes[at + 1], self.boxes[upper as usize]),
            };
        }
        Ok(())
    }
}

/// One leaf's part of each buffer of a tree.
struct LeafContent<'a> {
    entries: &'a [Entry],
    panel_boxes: &'a mut [[WordLanes; 2]],
    panels: &'a mut [WordLanes],
    own_parts: &'a mut [PanelSums],
    long_heads: Stage<'a>,
    rows: Stage<'a>,
    fidelity: &'a mut [Fidelity],
    extents: [Block; 2],
    residual: f64,
}

/// The words of a stage, row by row, and the own part of each row.
struct Stage<'a>(&'a mut [i16], &'a mut [i32]);

impl Stage<'_> {
    #[inline(always)]
    fn set(&mut self, geometry: Geometry, row: usize, words: &[i16]) {
        self.0[row * words.len()..][..words.len()].copy_from_slice(words);
        self.1[row] = own_part(geometry, words);
    }
}

impl LeafContent<'_> {
    #[inline(always)]
    fn enclose(&mut self) {
        self.extents = [self.entries[0].head; 2];
        for (panel, entries) in self.entries.chunks(WORD_ROWS).enumerate() {
            let mut extents = [entries[0].head; 2];
            entries.iter().for_each(|entry| extents = union(extents, [entry.head; 2]));
            self.extents = union(self.extents, extents);
            for (side, words) in extents.iter().enumerate() {
                set_row(self.panel_boxes.iter_mut().map(|sides| &mut sides[side]), panel, words);
            }
        }
    }

    /// Rounds the points again, now in their order. That is faster than moving their words.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, basis: &Basis, points: &Points, rounded: &mut RoundedRows) {
        let (geometry, pairs) = (basis.lattice.geometry, basis.short.length / 2);
        for (panel, entries) in self.entries.chunks(WORD_ROWS).enumerate() {
            let (first, count) = (panel * WORD_ROWS, entries.len());
            self.entries
                .iter()
                .skip(first + count)
                .take(WORD_ROWS)
                .for_each(|next| points.prefetch(next.point as usize));
            let members: [u32; WORD_ROWS] = std::array::from_fn(|at| entries[at.min(count - 1)].point);
            rounded.round(simd, &members[..count]);
            for (at, placement) in rounded.placements[..count].iter().enumerate() {
                let placement = placement.expect("strays have no slot");
                self.residual = self.residual.max(placement.residual);
                self.fidelity[first + at] = placement.fidelity;
                if basis.shape.keeps_rows {
                    self.rows.set(geometry, first + at, &rounded.words.row(at)[..basis.shape.columns]);
                }
            }
            basis.short.project(
                simd,
                &rounded.words,
                count,
                #[inline(always)]
                |at, head| {
                    self.own_parts[panel][at] = own_part(geometry, head);
                    set_row(self.panels[panel * pairs..].iter_mut(), at, head);
                },
            );
            if let Some(long) = &basis.long {
                long.project(
                    simd,
                    &rounded.words,
                    count,
                    #[inline(always)]
                    |at, head| {
                        self.long_heads.set(geometry, first + at, head);
                    },
                );
            }
        }
    }
}

#[inline(always)]
fn set_row<'a>(panel: impl Iterator<Item = &'a mut WordLanes>, row: usize, words: &[i16]) {
    panel.zip(words.as_chunks::<2>().0).for_each(|(lanes, &pair)| lanes.as_chunks_mut().0[row] = pair);
}

fn boxed_heads(basis: &Basis, points: &Points, members: &[u32], context: &Context) -> Result<Vec<Entry>> {
    let mut entries = memory::zeroed::<Entry>(members.len())?;
    let step = items_per_task(basis.shape.columns).next_multiple_of(WORD_ROWS);
    let scratch = || RoundedRows::new(&basis.lattice, points, WORD_ROWS);
    context.for_each_with(members.chunks(step).zip(entries.chunks_mut(step)), scratch, |rounded, (members, out)| {
        with_simd!(Backend::current(), simd => for (members, entries) in members.chunks(WORD_ROWS).zip(out.chunks_mut(WORD_ROWS)) {
            rounded.round(simd, members);
            basis.boxed.project(simd, &rounded.words, members.len(), #[inline(always)] |at, head| {
                entries[at].head[..head.len()].copy_from_slice(head);
                entries[at].point = if rounded.placements[at].is_some() { members[at] } else { STRAY };
            });
        });
        Ok(())
    })?;
    Ok(entries)
}

/// Appends the nodes and the leaves of a range of slots.
fn link(splits: &[Split], slots: Range<usize>, nodes: &mut Vec<Node>, leaves: &mut Vec<Leaf>) {
    let (at, plane) = (nodes.len(), nodes.len() - leaves.len());
    nodes.push(Node::Leaf(leaves.len() as u32));
    let Some(split) = splits.get(plane).filter(|split| split.range == slots) else {
        return leaves.push(Leaf { slots, first_panel: leaves.last().map_or(0, |leaf| leaf.panels().end) });
    };
    link(splits, slots.start..split.middle, nodes, leaves);
    nodes[at] = Node::Split { plane: plane as u32, upper: nodes.len() as u32 };
    link(splits, split.middle..slots.end, nodes, leaves);
}

#[inline(always)]
fn union([mut low, mut high]: [Block; 2], other: [Block; 2]) -> [Block; 2] {
    for lane in 0..BLOCK_WORDS {
        (low[lane], high[lane]) = (low[lane].min(other[0][lane]), high[lane].max(other[1][lane]));
    }
    [low, high]
}
