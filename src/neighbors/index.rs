//! The index: it owns the points, and picks the engine for each batch of queries.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::batch::{Batch, most_scanned};
use super::kd_tree::KdTree;
use super::points::Points;
use super::query::Searcher;
use super::screens::{self, ByteScreen};
use super::{Hit, Queries, Wanted, kd_build};
use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, items_per_task};
use crate::table::{Groups, Matrix, Rows};

/// Up to this many coordinates are kept ready for the exact kernel, whatever the algorithm.
const READY_CELLS: usize = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    Auto,
    Brute,
    KdTree,
}

pub struct Index {
    points: Points,
    groups: Groups,
    tree: Option<KdTree>,
    bytes: Option<ByteScreen>,
    /// What the user asked for.
    pub requested: Algorithm,
}

impl Index {
    pub fn new(space: Space, mut rows: Matrix, algorithm: Algorithm, context: &Context) -> Result<Self> {
        let groups = Groups::of(&rows, context)?;
        if groups.count() < rows.rows() {
            rows.retain((0..groups.count()).map(|group| groups.rows(group)[0] as usize));
        }
        let is_wide = !rows.is_narrow();
        let points = Points::new(space, rows);
        let wants_tree = match algorithm {
            Algorithm::Auto => tree_pays(points.count(), points.space.recipe().axes.len()),
            chosen => chosen == Algorithm::KdTree,
        };
        if let Some((splits, order)) = if wants_tree { kd_build::plan(&points, context)? } else { None } {
            let points = points.into_panels(Some(&order), context)?;
            let tree = Some(kd_build::enclose(splits, &points)?);
            return Ok(Self {
                points,
                groups: groups.reordered(&order, context)?,
                tree,
                bytes: None,
                requested: algorithm,
            });
        }
        let points = if points.space.is_costly() { points.into_panels(None, context)? } else { points };
        let bytes = if screens::may_pay(&points, 1) { ByteScreen::new(&points, context)? } else { None };
        // Where no screen reads single rows, panels can take the place of float64 rows at no cost in memory.
        let is_free = is_wide && bytes.is_none() && points.space.changes_nothing();
        let ready = !points.space.is_costly() && (is_free || points.count() * points.width() <= READY_CELLS);
        Ok(Self {
            points: if ready { points.into_panels(None, context)? } else { points },
            groups,
            tree: None,
            bytes,
            requested: algorithm,
        })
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

    pub fn coordinates(&self, queries: &Queries, range: Range<usize>) -> Result<Vec<f64>> {
        queries.coordinates(&self.points, range)
    }

    /// The encoded row of one point.
    pub fn row_of(&self, point: u32) -> Result<Vec<f64>> {
        Ok(self.points.rows(&[point])?.row(0))
    }

    /// The rows that the index was built from.
    pub fn rows(&self) -> Result<Matrix> {
        self.points.rows(&self.groups.group_of_each_row()?)
    }

    /// How many of `queries` one call of [`Self::search`] should take, where each keeps about `k` points.
    pub fn batch_size(&self, queries: usize, k: usize, context: &Context) -> usize {
        let (count, width) = (self.points.count(), self.points.width());
        let (cells_per_query, most) = match self.tree {
            Some(_) => ((count.min(256) + 16 * k) * (width + 8), ((1 << 19) / width).max(64)),
            // Where the points stay in cache, so should the queries.
            None if count * width <= READY_CELLS => (count * (width + 8) / 8, most_scanned(width * 16, 4 * k)),
            None => (count * (width + 8) / 8, most_scanned(width, k)),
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
        let coordinates = queries.coordinates(&self.points, range.clone())?;
        let mut batch =
            Batch::new(Searcher::new(&self.points, &self.groups, context, sink), range, &coordinates, wanted)?;
        if let Some(tree) = &self.tree {
            batch.descend(tree, self.requested == Algorithm::Auto)?;
        }
        batch.scan(self.bytes.as_ref())
    }
}

/// Boxes stop excluding anything once there are fewer points than corners.
fn tree_pays(points: usize, axes: usize) -> bool {
    axes <= 10 && points >= 128 << axes
}
