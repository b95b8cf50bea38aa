//! Taking one batch of queries through the engines, from the cheapest that suits it to the plain exact scan.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::collector::Wanted;
use super::costs::ScanCosts;
use super::engines::{BitScan, BoxTree, ByteScreen, Engine, ExactScan, FloatScreen, GapScreen, KdTree};
use super::layout::{Built, Layout};
use super::planner::{self, PILOTS, PROBES};
use super::query::{Query, Searcher};
use super::screens;
use crate::error::Result;
use crate::runtime::{OnDemand, memory};
use crate::simd::Gaps;

pub struct Batch<'a, 's> {
    searcher: Searcher<'s>,
    first_row: usize,
    coordinates: &'a [f64],
    wanted: &'a dyn Fn(usize) -> Wanted,
    /// The rows that have no answer yet.
    pending: Vec<usize>,
}

impl<'a, 's> Batch<'a, 's> {
    pub fn new(
        searcher: Searcher<'s>,
        rows: Range<usize>,
        coordinates: &'a [f64],
        wanted: &'a dyn Fn(usize) -> Wanted,
    ) -> Result<Self> {
        Ok(Self { searcher, first_row: rows.start, coordinates, wanted, pending: memory::collect(rows)? })
    }

    fn coordinates_of(&self, row: usize) -> &'a [f64] {
        let width = self.searcher.points.width();
        &self.coordinates[(row - self.first_row) * width..][..width]
    }

    fn start(&mut self, row: usize) -> Query<'a> {
        self.searcher.start(row, self.coordinates_of(row), (self.wanted)(row))
    }

    fn k(&self) -> usize {
        (self.wanted)(self.first_row).k()
    }

    /// Answers every query. A tree that `may_yield` leaves to a scan those for which that is faster.
    pub fn answer(mut self, layout: &Layout, may_yield: bool) -> Result<()> {
        let (points, context) = (self.searcher.points, self.searcher.context);
        match &layout.built {
            Built::KdTree(tree) => self.try_tree(may_yield, |batch, rows| batch.descend(tree, rows))?,
            Built::BoxTree(tree) => {
                let allowance =
                    if may_yield { tree.allowance(points, self.pending.len(), self.k()) } else { f64::INFINITY };
                self.try_tree(may_yield, |batch, rows| batch.prune(tree, rows, allowance))?;
            }
            Built::Bits(bits) => self.count_bits(bits)?,
            Built::Nothing | Built::Bytes(_) => {}
        }
        self.scan_across_gaps(&layout.gaps)?;
        let bytes = match &layout.built {
            Built::Bytes(bytes) => Some(&**bytes),
            _ if self.pending.is_empty() || !layout.is_final() => None,
            _ => layout.spare_bytes.for_queries(points, self.pending.len(), self.k(), context)?,
        };
        self.scan(bytes)
    }

    fn try_tree(&mut self, may_yield: bool, search: impl Fn(&mut Self, &[usize]) -> Result<()>) -> Result<()> {
        let mut rows = std::mem::take(&mut self.pending);
        if may_yield && rows.len() >= planner::FEWEST_TO_PROBE {
            search(self, &take_spread(&mut rows, PROBES))?;
            let scan = ScanCosts::new(self.searcher.points).without_bytes(rows.len(), self.k()) / rows.len() as f64;
            // The probes that the tree gave up have their scan still to come.
            if self.searcher.cost > scan * (PROBES - self.pending.len()) as f64 {
                self.pending.append(&mut rows);
                return Ok(());
            }
        }
        search(self, &rows)
    }

    fn prune(&mut self, tree: &BoxTree, rows: &[usize], allowance: f64) -> Result<()> {
        let mut queries: Vec<Query> = rows.iter().map(|&row| self.start(row)).collect();
        let answered = tree.search(&mut self.searcher, &mut queries, allowance)?;
        screens::BY_BOX_TREE.fetch_add(answered.len() as u64, Relaxed);
        let mut queries: Vec<Option<Query>> = queries.into_iter().map(Some).collect();
        answered
            .iter()
            .filter_map(|&at| queries[at as usize].take())
            .try_for_each(|query| self.searcher.finish(query))?;
        self.pending.extend(queries.iter().flatten().map(|query| query.row));
        Ok(())
    }

    fn descend(&mut self, tree: &KdTree, rows: &[usize]) -> Result<()> {
        // Queries that fall in neighbouring leaves find the same nodes in cache, and take the same branches.
        let keyed = rows.iter().map(|&row| (tree.home(self.coordinates_of(row)) as u64) << 32 | row as u64);
        let mut order = memory::collect(keyed)?;
        order.sort_unstable();
        order.into_iter().try_for_each(|entry| self.descend_one(tree, entry as u32 as usize))
    }

    #[inline]
    fn descend_one(&mut self, tree: &KdTree, row: usize) -> Result<()> {
        let mut query = self.start(row);
        tree.search(&mut self.searcher, &mut query)?;
        self.searcher.finish(query)
    }

    /// Answers the queries that are bits too. The others stay pending.
    fn count_bits(&mut self, bits: &BitScan) -> Result<()> {
        let (points, before) = (self.searcher.points, self.pending.len());
        // A query with more candidates than a large batch has memory for starts again in a small one.
        // Under a radius that could be every query, at the end of its scan.
        let large = (self.k() > 0).then_some(planner::BIT_BATCH);
        for most in large.into_iter().chain([planner::most_scanned_exactly(points)]) {
            let most = most.min(planner::most_scanned(points.width(), self.k()));
            std::mem::take(&mut self.pending).chunks(most).try_for_each(|rows| self.scan_all_points(bits, rows))?;
        }
        screens::BY_BITS.fetch_add((before - self.pending.len()) as u64, Relaxed);
        Ok(())
    }

    /// Answers the pending queries that may meet gaps, if the gap screen suits them. The first to come builds it.
    fn scan_across_gaps(&mut self, screen: &OnDemand<Option<GapScreen>>) -> Result<()> {
        let (points, context) = (self.searcher.points, self.searcher.context);
        let meets_gaps = |row: &usize| points.space.gaps(self.coordinates_of(*row)) == Gaps::Possible;
        if !(self.pending.iter().any(meets_gaps) && planner::tries_gaps(points, self.k())) {
            return Ok(());
        }
        let Some(screen) = screen.get_optional(context, || GapScreen::new(points, context))? else { return Ok(()) };
        let (gapped, complete): (Vec<usize>, _) = self.pending.iter().copied().partition(meets_gaps);
        for rows in gapped.chunks(planner::most_scanned(points.width(), self.k())) {
            self.pending = rows.to_vec();
            let answered = self.screen(screen, rows.len() >= planner::FEWEST_FOR_PILOTS)?;
            screens::ACROSS_GAPS.fetch_add(answered, Relaxed);
            self.scan_exactly()?;
        }
        self.pending = complete;
        Ok(())
    }

    /// Answers all pending queries by brute force.
    fn scan(mut self, bytes: Option<&ByteScreen>) -> Result<()> {
        // A batch that was sized for the tree may be too large to have under way at once.
        let most = planner::most_scanned(self.searcher.points.width(), self.k());
        for rows in std::mem::take(&mut self.pending).chunks(most) {
            self.pending = rows.to_vec();
            self.scan_pending(bytes)?;
        }
        Ok(())
    }

    fn scan_pending(&mut self, bytes: Option<&ByteScreen>) -> Result<()> {
        let points = self.searcher.points;
        if planner::screens_may_pay(points, self.k()) {
            let (backend, before) = (self.searcher.backend, self.pending.len());
            let bytes = bytes.filter(|bytes| planner::tries_bytes(backend, bytes.row(), before));
            if let Some(bytes) = bytes {
                let answered = self.screen(bytes, before >= planner::FEWEST_FOR_PILOTS)?;
                screens::BY_BYTES.fetch_add(answered, Relaxed);
            }
            if planner::tries_floats(points, self.pending.len()) {
                let queries: Vec<&[f64]> = self.pending.iter().map(|&row| self.coordinates_of(row)).collect();
                if let Some(floats) = FloatScreen::new(points, &queries) {
                    let answered = self.screen(&floats, planner::floats_need_pilots(queries.len(), bytes.is_some()))?;
                    screens::BY_FLOATS.fetch_add(answered, Relaxed);
                }
            }
        }
        self.scan_exactly()
    }

    fn scan_exactly(&mut self) -> Result<()> {
        for rows in std::mem::take(&mut self.pending).chunks(planner::most_scanned_exactly(self.searcher.points)) {
            self.scan_all_points(&ExactScan, rows)?;
        }
        debug_assert!(self.pending.is_empty(), "the exact scan gives no query up");
        Ok(())
    }

    /// Returns how many queries the screen answered. The others stay pending.
    fn screen(&mut self, screen: &dyn Engine, with_pilots: bool) -> Result<u64> {
        let mut rows = std::mem::take(&mut self.pending);
        let count = rows.len();
        if with_pilots {
            self.scan_all_points(screen, &take_spread(&mut rows, PILOTS))?;
        }
        if planner::pilots_failed(self.pending.len()) {
            self.pending.append(&mut rows);
        } else {
            self.scan_all_points(screen, &rows)?;
        }
        Ok((count - self.pending.len()) as u64)
    }

    /// The rows that the engine gives up become pending.
    fn scan_all_points(&mut self, engine: &dyn Engine, rows: &[usize]) -> Result<()> {
        let mut queries: Vec<Query> = rows.iter().map(|&row| self.start(row)).collect();
        let (every_query, every_point) = (memory::collect(0..rows.len())?, 0..self.searcher.points.count());
        let mut scan = engine.prepare(&self.searcher, &queries)?;
        scan.scan(&mut self.searcher, &mut queries, &every_query, every_point)?;
        for (position, mut query) in queries.into_iter().enumerate() {
            if scan.settle(&mut self.searcher, position, &mut query)? {
                self.searcher.finish(query)?;
            } else {
                self.pending.push(query.row);
            }
        }
        Ok(())
    }
}

/// Takes `count` evenly spread rows out of a list.
fn take_spread(rows: &mut Vec<usize>, count: usize) -> Vec<usize> {
    let step = rows.len() / count;
    (0..count).rev().map(|at| rows.swap_remove(at * step)).collect()
}
