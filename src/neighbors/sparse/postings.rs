//! The points of each column, and the two passes over them that measure one query against all points.
//!
//! A point's *size* is its key from a row of zeros. The key of two rows is their sizes less their *overlap*, a sum over
//! just the columns that they share. That takes few steps, but rounds unlike the exact key, which it only bounds. The
//! *sweep* visits every entry, and gives exact keys.

use std::ops::Range;

use crate::error::Result;
use crate::metric::{SparseCell, SparseSpace, SparseTerm};
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::Backend;
use crate::table::{Entry, SparseColumns, SparseRows};

/// Finding an entry's column and scaling it costs about as much as this many cell operations.
const CELLS_PER_ENTRY: usize = 16;

pub struct Postings {
    /// Of coordinates.
    pub columns: SparseColumns,
    /// The origin and the weight of each occupied column. Empty in a plain space.
    axes: Vec<(f64, f64)>,
    pub sizes: Vec<f64>,
    /// The most coordinates of a point, and the farthest that any is from its origin.
    pub longest: usize,
    pub reach: f64,
}

/// The coordinates of some points.
#[derive(Default)]
struct Block {
    entries: Vec<Entry>,
    ends: Vec<usize>,
    reach: f64,
}

impl Block {
    fn rows(&self) -> impl Iterator<Item = &[Entry]> + Clone {
        self.ends.iter().scan(0, |start, &end| Some(&self.entries[std::mem::replace(start, end)..end]))
    }
}

pub fn size_of_row(term: SparseTerm, cells: &[SparseCell]) -> f64 {
    cells.iter().fold(0.0, |size, cell| size + term.between(cell.weight, cell.value, cell.origin))
}

pub fn reach_of_row(cells: &[SparseCell]) -> f64 {
    cells.iter().map(|cell| (cell.value - cell.origin).abs()).fold(0.0, f64::max)
}

impl Postings {
    pub fn new(space: &SparseSpace, rows: &SparseRows, context: &Context) -> Result<Self> {
        let mut sizes = memory::zeroed(rows.rows())?;
        let step = items_per_task(CELLS_PER_ENTRY * (1 + rows.entries().len() / rows.rows().max(1)));
        let blocks = context.map(ranges(rows.rows(), step).zip(sizes.chunks_mut(step)), |(own, sizes)| {
            let (mut block, mut cells) = (Block::default(), Vec::new());
            memory::reserve(&mut block.entries, own.clone().map(|row| rows.row(row).len()).sum())?;
            for (row, size) in own.zip(sizes) {
                space.coordinates(rows.row(row), row, &mut cells)?;
                (*size, block.reach) = (size_of_row(space.term, &cells), block.reach.max(reach_of_row(&cells)));
                memory::reserve(&mut block.entries, cells.len())?;
                block.entries.extend(cells.iter().map(|&SparseCell { column, value, .. }| Entry { column, value }));
                memory::push(&mut block.ends, block.entries.len())?;
            }
            Ok(block)
        })?;
        let points = blocks.iter().flat_map(Block::rows);
        let columns = SparseColumns::of(points.clone(), rows.width(), context)?;
        let scaled = if space.is_plain { &[] } else { &columns.occupied[..] };
        Ok(Self {
            axes: memory::collect(scaled.iter().map(|&column| space.axis(column)))?,
            sizes,
            longest: points.clone().map(<[Entry]>::len).max().unwrap_or(0),
            reach: blocks.iter().map(|block| block.reach).fold(0.0, f64::max),
            columns,
        })
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    #[inline(always)]
    fn add_each(&self, entries: Range<usize>, sums: &mut [f64], term: impl Fn(f64) -> f64) {
        for (&point, &value) in self.columns.rows[entries.clone()].iter().zip(&self.columns.values[entries]) {
            sums[point as usize] += term(value);
        }
    }

    /// Adds what one coordinate of a query gives to each point's overlap. `entries` are those of its column.
    pub fn add_overlap(&self, term: SparseTerm, cell: &SparseCell, entries: Range<usize>, overlaps: &mut [f64]) {
        let SparseCell { value: own, origin, weight, .. } = *cell;
        match term {
            SparseTerm::Square | SparseTerm::UnitSquare => {
                let factor = 2.0 * weight * (own - origin);
                self.add_each(entries, overlaps, |value| factor * (value - origin));
            }
            SparseTerm::Absolute => {
                // Twice the stretch that both have in common, on their way from the origin.
                let (sign, length) = ((own - origin).signum(), (own - origin).abs());
                self.add_each(entries, overlaps, |value| 2.0 * weight * (sign * (value - origin)).clamp(0.0, length));
            }
            SparseTerm::Presence => self.add_each(entries, overlaps, |_| weight),
            SparseTerm::Product => self.add_each(entries, overlaps, |value| term.between(weight, own, value)),
        }
    }

    /// Whether [`key_of_overlap`] is exact: it adds the same products in the same order, or only counts.
    pub fn overlaps_are_exact(space: &SparseSpace) -> bool {
        space.term == SparseTerm::Product || (space.term == SparseTerm::Presence && space.is_plain)
    }

    /// Writes the exact key of each point.
    pub fn keys(&self, space: &SparseSpace, query: &[SparseCell], keys: &mut [f64]) -> Result<()> {
        let term = space.term;
        keys.fill(0.0);
        if Self::overlaps_are_exact(space) {
            query.iter().for_each(|cell| self.add_overlap(term, cell, self.columns.entries_of(cell.column), keys));
            let own = size_of_row(term, query);
            keys.iter_mut().zip(&self.sizes).for_each(|(key, size)| *key = key_of_overlap(space, own + size, *key));
            return Ok(());
        }
        // Each term gets a sweep that is compiled for it.
        match term {
            SparseTerm::Square | SparseTerm::UnitSquare => {
                self.sweep(space, query, keys, |weight, a, b| SparseTerm::Square.between(weight, a, b))?;
            }
            _ => self.sweep(space, query, keys, |weight, a, b| SparseTerm::Absolute.between(weight, a, b))?,
        }
        if term == SparseTerm::Presence {
            let mut either = memory::zeroed(keys.len())?;
            self.sweep(space, query, &mut either, |weight, _, _| weight)?;
            keys.iter_mut().zip(either).for_each(|(key, either)| *key = space.key_of_sums(*key, either));
        } else {
            keys.iter_mut().for_each(|key| *key = space.key_of_sums(*key, 0.0));
        }
        Ok(())
    }

    /// Adds `term(weight, a, b)` to each point's total for each column that it or the query has, in their order.
    fn sweep(
        &self,
        space: &SparseSpace,
        query: &[SparseCell],
        totals: &mut [f64],
        term: impl Fn(f64, f64, f64) -> f64,
    ) -> Result<()> {
        let SparseColumns { occupied, starts, rows, values } = &self.columns;
        let add_unshared = |slots: Range<usize>, totals: &mut [f64]| {
            if space.is_plain {
                return self.add_each(starts[slots.start]..starts[slots.end], totals, |value| term(1.0, 0.0, value));
            }
            for slot in slots {
                let (origin, weight) = self.axes[slot];
                self.add_each(starts[slot]..starts[slot + 1], totals, |value| term(weight, origin, value));
            }
        };
        let (mut next, mut shared) = (0, Vec::new());
        for &SparseCell { column, value: own, origin, weight } in query {
            let slots = self.columns.slots_of(column);
            add_unshared(next..slots.start, totals);
            next = slots.end;
            let entries = starts[slots.start]..starts[slots.end];
            let (points, values) = (&rows[entries.clone()], &values[entries]);
            shared.clear();
            memory::reserve(&mut shared, points.len())?;
            shared.extend(
                points.iter().zip(values).map(|(&point, &value)| totals[point as usize] + term(weight, own, value)),
            );
            let alone = term(weight, own, origin);
            Backend::current().vectorize(
                #[inline(always)]
                || totals.iter_mut().for_each(|total| *total += alone),
            );
            points.iter().zip(&shared).for_each(|(&point, &total)| totals[point as usize] = total);
        }
        add_unshared(next..occupied.len(), totals);
        Ok(())
    }
}

/// The key of two rows whose sizes add up to `sizes`, give or take rounding.
#[inline(always)]
pub fn key_of_overlap(space: &SparseSpace, sizes: f64, overlap: f64) -> f64 {
    match space.term {
        SparseTerm::Square | SparseTerm::UnitSquare | SparseTerm::Absolute => sizes - overlap,
        SparseTerm::Presence => space.key_of_sums(sizes - 2.0 * overlap, sizes - overlap),
        SparseTerm::Product => space.key_of_sums(overlap, 0.0),
    }
}
