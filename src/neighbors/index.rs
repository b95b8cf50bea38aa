//! The index: it owns the points, and what the engines have built from them.

use std::ops::Range;

use super::batch::Batch;
use super::collector::{Hit, Wanted};
use super::engines::{BitScan, ByteScreen, KdTree, kd_build};
use super::planner;
use super::points::Points;
use super::queries::Queries;
use super::query::Searcher;
use crate::error::Result;
use crate::metric::Space;
use crate::runtime::Context;
use crate::table::{Groups, Matrix, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Algorithm {
    Auto,
    Brute,
    KdTree,
}

pub struct Index {
    points: Points,
    groups: Groups,
    tree: Option<KdTree>,
    bits: Option<BitScan>,
    bytes: Option<ByteScreen>,
    /// What the user asked for.
    pub requested: Algorithm,
}

impl Index {
    pub fn new(space: Space, mut rows: Matrix, algorithm: Algorithm, context: &Context) -> Result<Self> {
        let groups = Groups::of(&rows, context)?;
        if groups.count() < rows.rows() {
            rows.retain((0..groups.count()).map(|group| groups.rows(group)[0] as usize), context)?;
        }
        let is_wide = !rows.is_narrow();
        let points = Points::new(space, rows);
        let wants_tree = match algorithm {
            Algorithm::Auto => planner::tree_pays(&points),
            chosen => chosen == Algorithm::KdTree,
        };
        if let Some((splits, order)) = if wants_tree { kd_build::plan(&points, context)? } else { None } {
            let points = points.into_panels(Some(&order), context)?;
            let tree = Some(kd_build::enclose(splits, &points)?);
            return Ok(Self {
                points,
                groups: groups.reordered(&order, context)?,
                tree,
                bits: None,
                bytes: None,
                requested: algorithm,
            });
        }
        let points = if points.space.is_costly() { points.into_panels(None, context)? } else { points };
        let bits = BitScan::new(&points, context)?;
        let wants_bytes = bits.is_none() && planner::screens_may_pay(&points, 1);
        let bytes = if wants_bytes { ByteScreen::new(&points, context)? } else { None };
        let ready =
            !points.space.is_costly() && planner::keeps_panels(&points, is_wide && bits.is_none(), bytes.is_some());
        Ok(Self {
            points: if ready { points.into_panels(None, context)? } else { points },
            groups,
            tree: None,
            bits,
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
        planner::batch_size(&self.points, self.tree.is_some(), queries, k, context)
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
        if let Some(bits) = &self.bits {
            batch.count_bits(bits)?;
        }
        batch.scan(self.bytes.as_ref())
    }
}
