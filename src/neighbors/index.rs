//! The index: it owns the points, and what the engines have built from them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arc_swap::ArcSwap;

use super::account::Account;
use super::batch::Batch;
use super::collector::{Hit, Wanted};
use super::layout::{Algorithm, Built, Layout};
use super::planner;
use super::points::Points;
use super::queries::Queries;
use super::query::Searcher;
use super::row_set::RowSet;
use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, memory};
use crate::table::{Groups, Matrix};

pub struct Index {
    space: Space,
    groups: Arc<Groups>,
    /// A search keeps the layout that it began with, while another call replaces it. Nothing waits for a lock, which a
    /// forked child could inherit.
    layout: ArcSwap<Layout>,
    account: Account,
    /// What the user asked for.
    requested: Algorithm,
}

impl Index {
    /// A tree that is asked for by name is built now. Any other structure waits until queries have paid for it.
    pub fn new(space: Space, mut rows: Matrix, algorithm: Algorithm, context: &Context) -> Result<Self> {
        let groups = Arc::new(Groups::merging(&mut rows, context)?);
        let layout = Layout::new(Points::new(space.clone(), rows), algorithm, context)?;
        let account = Account::new(&layout, algorithm);
        Ok(Self { space, groups, layout: ArcSwap::from_pointee(layout), account, requested: algorithm })
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The rows of each point.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    /// The tree that is built, or that will be once there are enough queries, where that needs no trial.
    pub fn algorithm(&self) -> Algorithm {
        match self.layout.load().built {
            Built::KdTree(_) => Algorithm::KdTree,
            Built::BoxTree(_) => Algorithm::BoxTree,
            _ if self.account.awaits_kd_tree() => Algorithm::KdTree,
            _ => Algorithm::Brute,
        }
    }

    /// Every row, with near ones together if a tree knows which those are.
    pub(super) fn rows_by_leaf(&self) -> Result<Vec<u32>> {
        let (layout, mut rows) = (self.layout.load(), memory::with_capacity(self.groups.total_rows())?);
        let add = |place| rows.extend(self.groups.rows(layout.points.number(place) as usize));
        match &layout.built {
            Built::BoxTree(tree) => tree.points_by_leaf().for_each(add),
            _ => (0..layout.points.count() as u32).for_each(add),
        }
        Ok(rows)
    }

    pub fn coordinates(&self, queries: &Queries, range: Range<usize>) -> Result<Vec<f64>> {
        queries.coordinates(&self.layout.load().points, range)
    }

    /// The encoded row of one point.
    pub fn row_of(&self, point: u32) -> Result<Vec<f64>> {
        Ok(self.rows_of(&[point])?.row(0))
    }

    /// The encoded rows of some points.
    pub fn rows_of(&self, points: &[u32]) -> Result<Matrix> {
        self.layout.load().points.rows(points)
    }

    /// The rows that the index was built from.
    pub fn rows(&self) -> Result<Matrix> {
        self.rows_of(&self.groups.group_of_each_row()?)
    }

    /// Announces queries that each keep about `k` points, and builds what they and those before them have paid for.
    pub fn prepare(&self, queries: usize, k: usize, context: &Context) -> Result<()> {
        self.account.settle((&self.layout, &self.groups), (queries, k), context)
    }

    /// How many of those queries one call of [`Self::search`] should take.
    pub fn batch_size(&self, queries: usize, k: usize, context: &Context) -> usize {
        let layout = self.layout.load();
        planner::batch_size(layout.appetite(k), queries, context)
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
        self.search_among((queries, range), (wanted, None), context, sink)
    }

    /// [`Self::search`] for the points that have a row `among` some, if those are given. Each then counts as one row.
    pub(super) fn search_among(
        &self,
        (queries, range): (&Queries, Range<usize>),
        (wanted, among): (&dyn Fn(usize) -> Wanted, Option<&Arc<RowSet>>),
        context: &Context,
        sink: &mut dyn FnMut(usize, &[Hit]) -> Result<()>,
    ) -> Result<()> {
        let layout = self.layout.load();
        let coordinates = queries.coordinates(&layout.points, range.clone())?;
        let mut searcher = Searcher::new(&layout.points, &self.groups, context, sink);
        searcher.admits = among.cloned().map(|among| {
            let (groups, points) = (self.groups.clone(), layout.points.clone());
            Rc::new(move |place: u32| among.has_any(groups.rows(points.number(place) as usize))) as _
        });
        Batch::new(searcher, range, &coordinates, wanted)?.answer(&layout, self.requested == Algorithm::Auto)
    }
}
