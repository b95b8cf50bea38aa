//! Taking a packet of queries through one leaf.
//!
//! Each stage is one loop over all that the last one left, for all the queries, and keeps what passes without a branch.
//! Whether a box or a row passes cannot be predicted, and a wrong guess would cost more than its sum.
//! What passes is gathered in a loop of its own, so that no sum waits for the place where the one before was stored.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::tree::Leaf;
use super::walk::{BOXED, LONG, SHORT, Scout, Survivor, WHOLE, Walk};
use super::word_rows::WordRows;
use crate::error::Result;
use crate::neighbors::collector::keep;
use crate::neighbors::costs;
use crate::neighbors::planner::BOX_LEAF;
use crate::simd::words::{PanelSums, WORD_ROWS, WordLanes, sum_to_row, sums_to_boxes, sums_to_panel, within_gate};
use crate::simd::{expand_mask, set_bits, with_simd};

/// A *visit* of a query to a panel is the query's position times this, plus the panel's in its leaf.
const LEAF_PANELS: u32 = (BOX_LEAF / WORD_ROWS) as u32;
const _: () = assert!(LEAF_PANELS as usize == WORD_ROWS, "the boxes of a leaf's panels are one panel");

/// Which panels of a leaf to scan. In its own leaf, a query takes the nearest first, which sets its gates for the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Panels {
    All,
    Nearest,
    Others,
}

impl<const EUCLIDEAN: bool> Walk<'_, '_, '_, EUCLIDEAN> {
    pub fn scan(&mut self, leaf: usize, packet: Range<usize>, panels: Panels) -> Result<()> {
        let (tree, backend) = (self.tree, self.searcher.backend);
        self.searcher.charge(packet.len() as f64 * costs::of_panel_boxes(backend, tree.basis.boxed.length))?;
        let visits = with_simd!(backend, simd => self.screen_boxes(simd, leaf, packet, panels));
        if visits == 0 {
            return Ok(());
        }
        self.searcher.charge(visits as f64 * costs::of_panel(backend, tree.basis.short.length))?;
        let leaf = &tree.leaves[leaf];
        with_simd!(backend, simd => match tree.basis.short.length {
            8 => self.screen_heads::<_, 4>(simd, leaf, visits),
            16 => self.screen_heads::<_, 8>(simd, leaf, visits),
            24 => self.screen_heads::<_, 12>(simd, leaf, visits),
            _ => self.screen_heads::<_, 16>(simd, leaf, visits),
        });
        let stages = [
            (LONG, &tree.long_heads, &tree.long_own_parts, &self.long_heads),
            (WHOLE, &tree.rows, &tree.row_own_parts, &self.rows),
        ];
        for (stage, stored, own_parts, queries) in stages {
            if stored.width > 0 && !self.survivors.is_empty() {
                self.searcher.charge(self.survivors.len() as f64 * costs::of_step(backend, stored.width))?;
                let (scouts, survivors) = (&self.scouts, &mut self.survivors);
                let kept = with_simd!(backend, simd => Self::step_up(simd, (stored, own_parts), (queries, scouts, stage), survivors));
                self.survivors.truncate(kept);
            }
        }
        let mut survivors = std::mem::take(&mut self.survivors);
        survivors.chunk_by_mut(|a, b| a.query == b.query).try_for_each(|survivors| self.offer(survivors))?;
        survivors.clear();
        self.survivors = survivors;
        Ok(())
    }

    /// Lists the visits to panels whose boxes are near enough, and returns their number.
    #[inline(always)]
    fn screen_boxes<S: Simd>(&mut self, simd: S, leaf: usize, packet: Range<usize>, panels: Panels) -> usize {
        let boxes = self.tree.panel_boxes.row(leaf).as_chunks().0.as_chunks().0;
        let panel_count = self.tree.leaves[leaf].panels().len();
        let in_leaf = u16::MAX >> (WORD_ROWS - panel_count);
        if self.visits.len() < packet.len() * WORD_ROWS {
            self.visits.resize(packet.len() * WORD_ROWS, 0);
            self.masks.resize(self.visits.len(), (0, 0));
        }
        let (scouts, masks) = (&mut self.scouts[..], &mut self.masks[..packet.len()]);
        for (&(query, _), out) in self.packets[packet].iter().zip(&mut *masks) {
            let scout = &mut scouts[query as usize];
            let sums = sums_to_boxes::<S, EUCLIDEAN>(simd, &scout.boxed, boxes);
            if panels == Panels::Nearest {
                scout.first_panels = nearest_panels(&(*sums)[..panel_count], self.queries[query as usize].wanted.k());
            }
            let wanted = match panels {
                Panels::All => in_leaf,
                Panels::Nearest => scout.first_panels,
                Panels::Others => in_leaf & !scout.first_panels,
            };
            *out = (query * LEAF_PANELS, within_gate(sums, scout.gates[BOXED]) & wanted);
        }
        let visits = &mut self.visits[..];
        masks.iter().fold(0, |count, &(first, mask)| count + expand_mask(mask, first, &mut visits[count..]))
    }

    /// Makes survivors of the rows, in the visited panels, whose short heads are near enough.
    #[inline(always)]
    fn screen_heads<S: Simd, const PAIRS: usize>(&mut self, simd: S, leaf: &Leaf, visits: usize) {
        let lanes: &[WordLanes] = self.tree.panels.all().as_chunks().0;
        let panels: &[[WordLanes; PAIRS]] = &lanes.as_chunks().0[leaf.panels()];
        let own_parts: &[PanelSums] = &self.tree.own_parts[leaf.panels()];
        let (scouts, masks) = (&mut self.scouts[..], &mut self.masks[..visits]);
        for (&visit, out) in self.visits.iter().zip(&mut *masks) {
            let (scout, panel) = (&scouts[(visit / LEAF_PANELS) as usize], (visit % LEAF_PANELS) as usize);
            let head = scout.short.as_chunks().0;
            let sums = sums_to_panel::<S, EUCLIDEAN, PAIRS>(simd, head, &panels[panel], &own_parts[panel]);
            *out = (visit, within_gate(sums, scout.gates[SHORT] - scout.own_parts[SHORT]));
        }
        let count = keep(masks, |&(_, mask)| mask != 0);
        let next_stage = if self.tree.long_heads.width > 0 { &self.tree.long_heads } else { &self.tree.rows };
        let step_cost = costs::of_step(self.searcher.backend, next_stage.width) as f32;
        for &(visit, mask) in &masks[..count] {
            let (query, first) = (visit / LEAF_PANELS, leaf.slots.start + (visit % LEAF_PANELS) as usize * WORD_ROWS);
            let in_leaf = u16::MAX >> WORD_ROWS.saturating_sub(leaf.slots.end - first);
            scouts[query as usize].spend((mask & in_leaf).count_ones() as f32 * step_cost);
            for row in set_bits((mask & in_leaf).into()) {
                self.survivors.push(Survivor { query, slot: (first + row) as u32, sum: 0 });
            }
        }
    }

    /// Moves to the front the survivors whose longer rows of words pass that stage too, and returns their number.
    #[inline(always)]
    fn step_up<S: Simd>(
        simd: S,
        (stored, own_parts): (&WordRows, &[i32]),
        (queries, scouts, stage): (&WordRows, &[Scout], usize),
        survivors: &mut [Survivor],
    ) -> usize {
        let ((stored, width), (queries, stride)) = ((stored.all(), stored.width), (queries.all(), queries.width));
        let span = width.next_multiple_of(S::i16s::LEN);
        for survivor in &mut *survivors {
            let Survivor { query, slot, .. } = *survivor;
            let (scout, words) = (&scouts[query as usize], &queries[query as usize * stride..][..span]);
            let shared = sum_to_row::<S, EUCLIDEAN>(simd, (words, span - width), &stored[slot as usize * width..]);
            survivor.sum = shared + scout.own_parts[stage] + own_parts[slot as usize];
        }
        keep(survivors, |survivor| survivor.sum <= scouts[survivor.query as usize].gates[stage])
    }
}

/// The mask of the panels with the least of these sums: enough for `k` neighbours, and one more.
fn nearest_panels(sums: &[i32], k: usize) -> u16 {
    (0..=k.div_ceil(WORD_ROWS).min(sums.len() - 1)).fold(0, |mask, _| {
        let nearest = (0..sums.len()).filter(|panel| mask >> panel & 1 == 0).min_by_key(|&panel| sums[panel]);
        mask | nearest.map_or(0, |panel| 1 << panel)
    })
}
