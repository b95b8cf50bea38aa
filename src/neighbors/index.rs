//! The index: it owns the points, and picks the engine for each batch of queries.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::float_screen::FloatScreen;
use super::kd_tree::KdTree;
use super::points::Points;
use super::query::Searcher;
use super::{Hit, Wanted, exact_scan, kd_build};
use crate::error::Result;
use crate::memory;
use crate::metric::Space;
use crate::parallel::{Context, items_per_task, ranges};
use crate::simd::Backend;
use crate::table::{Groups, Matrix, Rows};

/// Up to this many coordinates are kept ready for the exact kernel, whatever the algorithm.
const READY_CELLS: usize = 1 << 19;

static SCREENED: AtomicU64 = AtomicU64::new(0);

/// How many queries a screen has answered in this process. Tests use it to prove that they reach the screens.
pub fn screened_queries() -> u64 {
    SCREENED.load(Relaxed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    Auto,
    Brute,
    KdTree,
}

pub enum Queries<'a> {
    Rows(&'a dyn Rows),
    /// The stored rows themselves, as the point of each.
    Stored(Vec<u32>),
}

impl Queries<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.rows(),
            Self::Stored(points) => points.len(),
        }
    }

    pub(super) fn coordinates(&self, points: &Points, range: Range<usize>) -> Result<Vec<f64>> {
        let (space, width) = (&points.space, points.width());
        let mut all = memory::zeroed_grid(range.len(), width)?;
        match self {
            Self::Stored(stored) => {
                let stored = stored[range].iter().zip(all.chunks_exact_mut(width));
                stored.for_each(|(&point, out)| points.coordinates(point as usize, out));
            }
            Self::Rows(rows) if space.changes_nothing() => rows.read(range, &mut all)?,
            Self::Rows(rows) => {
                const BLOCK: usize = 64;
                let columns = space.schema().width();
                let mut encoded = memory::zeroed_grid(BLOCK.min(range.len()), columns)?;
                for (first, out) in range.step_by(BLOCK).zip(all.chunks_mut(BLOCK * width)) {
                    let count = out.len() / width;
                    rows.read(first..first + count, &mut encoded[..count * columns])?;
                    Backend::current().vectorize(
                        #[inline(always)]
                        || {
                            for (at, (row, out)) in
                                encoded.chunks_exact(columns).zip(out.chunks_exact_mut(width)).enumerate()
                            {
                                space.coordinates(
                                    |column, out| out.copy_from_slice(&row[column..column + out.len()]),
                                    out,
                                );
                                space.check(out, first + at)?;
                            }
                            Ok(())
                        },
                    )?;
                }
            }
        }
        Ok(all)
    }
}

pub struct Index {
    points: Points,
    groups: Groups,
    tree: Option<KdTree>,
}

impl Index {
    pub fn new(space: Space, mut rows: Matrix, algorithm: Algorithm, context: &Context) -> Result<Self> {
        let groups = Groups::of(&rows, context)?;
        if groups.count() < rows.rows() {
            rows.retain((0..groups.count()).map(|group| groups.rows(group)[0] as usize));
        }
        let points = Points::new(space, rows);
        let wants_tree = match algorithm {
            Algorithm::Auto => tree_pays(points.count(), points.space.recipe().axes.len()),
            chosen => chosen == Algorithm::KdTree,
        };
        if let Some((splits, order)) = if wants_tree { kd_build::plan(&points, context)? } else { None } {
            let points = points.into_panels(Some(&order), context)?;
            let tree = Some(kd_build::enclose(splits, &points)?);
            return Ok(Self { points, groups: groups.reordered(&order)?, tree });
        }
        let ready = points.space.is_costly() || points.count() * points.width() <= READY_CELLS;
        Ok(Self { points: if ready { points.into_panels(None, context)? } else { points }, groups, tree: None })
    }

    pub fn space(&self) -> &Space {
        &self.points.space
    }

    /// The rows of each point.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub fn algorithm(&self) -> Algorithm {
        if self.tree.is_some() { Algorithm::KdTree } else { Algorithm::Brute }
    }

    pub fn stored_queries(&self) -> Result<Queries<'static>> {
        Ok(Queries::Stored(self.groups.group_of_each_row()?))
    }

    /// The rows that the index was built from.
    pub fn rows(&self) -> Result<Matrix> {
        self.points.rows(&self.groups.group_of_each_row()?)
    }

    /// How many of `queries` one call of [`Self::search`] should take, where each keeps about `k` points.
    pub fn batch_size(&self, queries: usize, k: usize, context: &Context) -> usize {
        let (count, width) = (self.points.count(), self.points.width());
        let (cells_per_query, most) = match self.tree {
            Some(_) => (count.min(256) * (width + 8), ((1 << 19) / width).max(64)),
            None => (count * (width + 8) / 8, ((1 << 21) / (width + 16 * k)).clamp(24, 4096)),
        };
        let batches = queries.div_ceil(most).next_multiple_of(context.threads()).max(1);
        queries.div_ceil(batches).max(items_per_task(cells_per_query).min(most))
    }

    /// Answers a range of queries on this thread. `sink` gets each query's row, in any order, with its neighbours.
    pub fn search(
        &self,
        queries: &Queries,
        range: Range<usize>,
        wanted: &dyn Fn(usize) -> Wanted,
        context: &Context,
        sink: &mut dyn FnMut(usize, &[Hit]) -> Result<()>,
    ) -> Result<()> {
        let width = self.points.width();
        let coordinates = queries.coordinates(&self.points, range.clone())?;
        let of = |row: usize| &coordinates[(row - range.start) * width..][..width];
        let mut searcher = Searcher::new(&self.points, &self.groups, context, sink);
        let start = |searcher: &mut Searcher, row| searcher.start(row, of(row), wanted(row));

        if let Some(tree) = &self.tree {
            // Queries that fall in neighbouring leaves find the same nodes in cache, and take the same branches.
            let mut order = memory::collect(
                range.clone().map(|row| (tree.home(of(row)) as u64) << 32 | (row - range.start) as u64),
            )?;
            order.sort_unstable();
            for entry in order {
                let mut query = start(&mut searcher, range.start + entry as u32 as usize);
                tree.search(&mut searcher, &mut query)?;
                searcher.finish(query)?;
            }
            return Ok(());
        }

        let count = self.points.count();
        let k = if let Wanted::Nearest(k) = wanted(range.start) { k } else { 0 };
        let mut pending: Vec<usize> = range.clone().collect();
        if count >= 256 && self.space().recipe().axes.len() >= 4 && pending.len() >= 8 && k <= count / 16 {
            let mut batch: Vec<_> = pending.iter().map(|&row| start(&mut searcher, row)).collect();
            if let Some(screen) = FloatScreen::new(&self.points, &batch) {
                // Measuring a survivor costs as much as scanning some 64 points exactly.
                let flooded = screen.scan(&searcher, &mut batch, 2 * k + (count / 64).clamp(32, 512))?;
                pending.retain(|row| flooded[row - range.start]);
                SCREENED.fetch_add((batch.len() - pending.len()) as u64, Relaxed);
                for mut query in batch.into_iter().filter(|query| !flooded[query.row - range.start]) {
                    context.check()?;
                    searcher.measure_survivors(&mut query)?;
                    searcher.finish(query)?;
                }
            }
        }
        // Every point may tie with the k-th, so the more there are, the fewer queries are under way at once.
        for chunk in ranges(pending.len(), ((1 << 25) / count).clamp(16, 512)) {
            let mut batch: Vec<_> = pending[chunk].iter().map(|&row| start(&mut searcher, row)).collect();
            exact_scan::scan(&mut searcher, &mut batch)?;
            for query in batch {
                context.check()?;
                searcher.finish(query)?;
            }
        }
        Ok(())
    }
}

/// Boxes stop excluding anything once there are fewer points than corners.
fn tree_pays(points: usize, axes: usize) -> bool {
    axes <= 10 && points >= 32 << axes
}
