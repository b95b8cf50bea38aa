//! The search of a forest's node: among a few columns that it draws, at every threshold or at a random one.
//!
//! What a node draws follows from the tree's seed and the node's path, so threads cannot change it. On a tie the column
//! that was drawn first wins, so that no place in the table is favoured.

use std::num::NonZeroUsize;

use super::candidate::{Candidate, Cut};
use super::data::{Column, Storage, TreeData};
use super::node_keys::{NodeKeys, Span};
use super::objective::{Cells, Objective};
use super::sorting::{MISSING, Record};
use crate::error::Result;
use crate::runtime::{Generator, memory};

/// Categories that matter only together show no gain at first. So where no column has a split that beats chance, the
/// first set split is tried whose categories have this many rows on average.
const ROWS_PER_TRIED_CATEGORY: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Thresholds {
    Best,
    /// One a column, between two of the column's distinct values.
    Random,
}

/// Each node draws its own columns, and more only while none of them can be split.
#[derive(Clone, Copy, Debug)]
pub struct ColumnDraw {
    pub per_split: NonZeroUsize,
    pub thresholds: Thresholds,
    pub seed: u64,
}

/// One thread's buffers.
#[derive(Default)]
pub struct DrawnSearch {
    /// Every column, in order between one node and the next.
    deck: Vec<usize>,
    /// Where in the deck each card of this node was taken from.
    taken_from: Vec<usize>,
    keys: NodeKeys,
    goes_left: Vec<u8>,
    /// The keys of the last ranked column that was a node's best, and which node and column those were.
    best_keys: Vec<u32>,
    best_keys_of: Option<(u32, usize)>,
}

/// One node, as an objective searches it.
pub struct Searched<'a, 'scope, O: Objective + 'scope> {
    pub id: u32,
    pub objective: &'a O,
    pub data: &'a TreeData<'a>,
    pub scope: &'a O::Scope<'scope>,
    pub rows: &'a [u32],
}

impl DrawnSearch {
    /// The split that scores highest, once a set of categories has paid for what it would gain by chance.
    pub fn best<O: Objective>(
        &mut self,
        node: &Searched<O>,
        (draw, mut generator): (ColumnDraw, Generator),
        scratch: &mut O::Scratch,
        mut check: impl FnMut() -> Result<()>,
    ) -> Result<Option<Candidate>> {
        let count = node.data.columns.len();
        if self.deck.is_empty() {
            self.deck = memory::collect(0..count)?;
        }
        node.objective.start_node(node.scope, scratch);
        let (mut best, mut last_resort, mut chance) = (None::<Candidate>, None, None);
        for drawn in 0..count {
            let is_enough =
                |best: &Candidate| drawn >= draw.per_split.get() || node.objective.is_perfect(node.scope, best.score);
            if best.as_ref().is_some_and(is_enough) {
                break;
            }
            check()?;
            // Best thresholds draw nothing in between, so their columns can be dealt at once.
            let dealt =
                if draw.thresholds == Thresholds::Best { draw.per_split.get().min(count) } else { 0 }.max(drawn + 1);
            for at in self.taken_from.len()..dealt {
                let from = at + generator.below(count - at);
                self.deck.swap(at, from);
                self.taken_from.push(from);
            }
            self.keys.expect(node.data, self.deck[drawn..dealt].iter().map(|&at| &node.data.columns[at]), node.rows)?;
            let floor = best.as_ref().map_or(f64::NEG_INFINITY, |best| best.score);
            let mut own =
                Candidate { column: self.deck[drawn], score: floor, wants_apart: true, ..Candidate::default() };
            let column = &node.data.columns[own.column];
            if draw.thresholds == Thresholds::Random && !column.categorical {
                self.try_random_threshold(node, column, &mut generator, scratch, &mut own)?;
            } else {
                self.search(node, column, scratch, &mut own)?;
            }
            if own.left_weight > 0 && own.categories > 2 {
                let chance = chance.get_or_insert_with(|| node.objective.chance(node.scope));
                own.score = chance.net_score(&own);
                if own.score <= floor.max(chance.unsplit) {
                    if best.is_none() && node.rows.len() >= ROWS_PER_TRIED_CATEGORY * own.categories {
                        last_resort.get_or_insert(own);
                    }
                    continue;
                }
            }
            if own.left_weight > 0 {
                if let Storage::Ranked(_) = column.storage {
                    std::mem::swap(&mut self.best_keys, &mut self.keys.keys);
                    self.best_keys_of = Some((node.id, own.column));
                }
                best = Some(own);
            }
        }
        while let Some(from) = self.taken_from.pop() {
            self.deck.swap(self.taken_from.len(), from);
        }
        Ok(best.or(last_resort))
    }

    /// A column's keys in a node, if they are still at hand. That spares the partition a trip to memory for each row.
    pub fn keys_of(&self, node: u32, column: usize) -> Option<&[u32]> {
        (self.best_keys_of == Some((node, column))).then_some(&self.best_keys)
    }

    fn search<O: Objective>(
        &mut self,
        &Searched { objective, data, scope, rows, .. }: &Searched<O>,
        column: &Column,
        scratch: &mut O::Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        if let Storage::Binned { position, values, .. } = &column.storage
            && rows.len() >= objective.fewest_histogram_rows(scope, column)
        {
            return objective.search(scope, column, Cells::Binned { position: *position, values }, scratch, best);
        }
        if self.keys.gather(data, column, rows)?.is_constant() {
            return Ok(());
        }
        objective.search_unsorted(scope, column, &mut self.keys, scratch, best)
    }

    /// Draws the last key on the left, and the side of any gaps. With gaps, every value may go left.
    fn try_random_threshold<O: Objective>(
        &mut self,
        &Searched { objective, data, scope, rows, .. }: &Searched<O>,
        column: &Column,
        generator: &mut Generator,
        scratch: &mut O::Scratch,
        best: &mut Candidate,
    ) -> Result<()> {
        let span @ Span { least, greatest, has_gaps } = self.keys.gather(data, column, rows)?;
        if span.is_constant() {
            return Ok(());
        }
        let last_left = least + generator.below((greatest - least) as usize + usize::from(has_gaps)) as u32;
        let missing_left = has_gaps && last_left < greatest && generator.below(2) == 1;
        let keys = &self.keys.keys[..];
        self.goes_left.clear();
        memory::reserve(&mut self.goes_left, rows.len())?;
        let goes_left = |&key: &u32| u8::from((key <= last_left) | (missing_left & (key == MISSING)));
        self.goes_left.resize(keys.len(), 0);
        let sides = &mut self.goes_left[..];
        let nearest = self.keys.backend.vectorize(
            #[inline(always)]
            || {
                sides.iter_mut().zip(keys).for_each(|(side, key)| *side = goes_left(key));
                // Differences wrap around, so each is least for the nearest key on its own side.
                let nearer = |(below, above): (u32, u32), key: &u32| {
                    (below.min(last_left.wrapping_sub(*key)), above.min(key.wrapping_sub(last_left + 1)))
                };
                keys.iter().fold((u32::MAX, u32::MAX), nearer)
            },
        );
        let Some((score, left_weight)) = objective.score_sides(scope, &self.goes_left, scratch) else { return Ok(()) };
        best.offer(score, left_weight, || {
            if last_left == greatest {
                return Cut::Present;
            }
            // A bin knows its value without a row.
            let is_binned = matches!(column.storage, Storage::Binned { .. });
            let row_of =
                |key: u32| if is_binned { 0 } else { rows[keys.iter().take_while(|own| **own != key).count()] };
            let [low, high] =
                [last_left - nearest.0, last_left + 1 + nearest.1].map(|key| Record { row: row_of(key), key });
            Cut::Between { low, high, missing_left: has_gaps.then_some(missing_left) }
        });
        Ok(())
    }
}
