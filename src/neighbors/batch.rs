//! Taking one batch of queries through the engines, from the cheapest that suits it to the plain exact scan.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::kd_tree::KdTree;
use super::query::{Query, Searcher};
use super::screens::{self, ByteScreen, FloatScreen, Ledger};
use super::{Wanted, exact_scan};
use crate::error::Result;
use crate::runtime::memory;

/// With fewer queries, rounding the rows to float32 costs more than it saves.
const FEWEST_FOR_FLOATS: usize = 8;

/// The queries that try a screen first. If most of them flood it, the others skip it.
const PILOTS: usize = 6;

type Scan<'a> = &'a dyn Fn(&Searcher, &mut Ledger) -> Result<()>;

/// The most queries that one scan takes, where each keeps about `k` points.
pub fn most_scanned(width: usize, k: usize) -> usize {
    ((1 << 21) / (width + 16 * k)).clamp(24, 4096)
}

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

    /// 0 for a radius search.
    fn k(&self) -> usize {
        if let Wanted::Nearest(k) = (self.wanted)(self.first_row) { k } else { 0 }
    }

    /// Answers the queries with the tree. If it `may_yield`, it stops once a few of them show that scanning is faster.
    pub fn descend(&mut self, tree: &KdTree, may_yield: bool) -> Result<()> {
        const PROBES: usize = 12;
        // A point in a leaf costs about this many times what it does in a screen.
        const LEAF_COST: usize = 16;
        if may_yield && self.pending.len() >= 4 * PROBES {
            for probe in (0..PROBES).rev() {
                let row = self.pending.swap_remove(probe * (self.pending.len() / PROBES));
                self.descend_one(tree, row)?;
            }
            // Either way, the neighbours themselves cost as much as a few hundred points each.
            if self.searcher.measured * LEAF_COST > PROBES * (self.searcher.points.count() + 256 * self.k()) {
                return Ok(());
            }
        }
        // Queries that fall in neighbouring leaves find the same nodes in cache, and take the same branches.
        let keyed = self.pending.iter().map(|&row| (tree.home(self.coordinates_of(row)) as u64) << 32 | row as u64);
        let mut order = memory::collect(keyed)?;
        order.sort_unstable();
        self.pending.clear();
        order.into_iter().try_for_each(|entry| self.descend_one(tree, entry as u32 as usize))
    }

    #[inline]
    fn descend_one(&mut self, tree: &KdTree, row: usize) -> Result<()> {
        let mut query = self.start(row);
        tree.search(&mut self.searcher, &mut query)?;
        self.searcher.finish(query)
    }

    /// Answers all pending queries by brute force.
    pub fn scan(mut self, bytes: Option<&ByteScreen>) -> Result<()> {
        // A batch that was sized for the tree may be too large to have under way at once.
        for rows in std::mem::take(&mut self.pending).chunks(most_scanned(self.searcher.points.width(), self.k())) {
            self.pending = rows.to_vec();
            self.scan_pending(bytes)?;
        }
        Ok(())
    }

    fn scan_pending(&mut self, bytes: Option<&ByteScreen>) -> Result<()> {
        let points = self.searcher.points;
        let (count, columns) = (points.count(), points.space.recipe().axes.len());
        if screens::may_pay(points, self.k()) {
            let (backend, before) = (self.searcher.backend, self.pending.len());
            let bytes = bytes.filter(|bytes| before < FEWEST_FOR_FLOATS || bytes.beats_floats(backend, before));
            if let Some(bytes) = bytes {
                let answered = self.screen(before >= 4 * PILOTS, &|searcher, ledger| bytes.scan(searcher, ledger))?;
                screens::BY_BYTES.fetch_add(answered, Relaxed);
            }
            if self.pending.len() >= FEWEST_FOR_FLOATS && columns >= 4 {
                let queries: Vec<&[f64]> = self.pending.iter().map(|&row| self.coordinates_of(row)).collect();
                if let Some(floats) = FloatScreen::new(points, &queries) {
                    // Here the pilots cost one more rounding of every row, so they need a reason or a large batch.
                    let with_pilots = queries.len() >= if bytes.is_some() { 4 * PILOTS } else { 64 * PILOTS };
                    let answered = self.screen(with_pilots, &|searcher, ledger| floats.scan(searcher, ledger))?;
                    screens::BY_FLOATS.fetch_add(answered, Relaxed);
                }
            }
        }
        // Every point may tie with the k-th, so the more there are, the fewer queries are under way at once.
        for rows in std::mem::take(&mut self.pending).chunks(((1 << 25) / count).clamp(16, 512)) {
            let mut queries: Vec<Query> = rows.iter().map(|&row| self.start(row)).collect();
            exact_scan::scan(&mut self.searcher, &mut queries)?;
            for query in queries {
                self.searcher.spend(query.collector.held())?;
                self.searcher.finish(query)?;
            }
        }
        Ok(())
    }

    /// Returns how many queries the screen answered. The others stay pending.
    fn screen(&mut self, with_pilots: bool, scan: Scan) -> Result<u64> {
        let mut rows = std::mem::take(&mut self.pending);
        let count = rows.len();
        if with_pilots {
            let pilots: Vec<usize> = (0..PILOTS).rev().map(|at| rows.swap_remove(at * (count / PILOTS))).collect();
            self.screen_rows(&pilots, scan)?;
        }
        if 2 * self.pending.len() > PILOTS {
            self.pending.append(&mut rows);
        } else {
            self.screen_rows(&rows, scan)?;
        }
        Ok((count - self.pending.len()) as u64)
    }

    fn screen_rows(&mut self, rows: &[usize], scan: Scan) -> Result<()> {
        let mut queries: Vec<Query> = rows.iter().map(|&row| self.start(row)).collect();
        let (count, width) = (self.searcher.points.count(), self.searcher.points.width());
        // A screen is given up once its offers cost a fair part of what the next engine would.
        let mut ledger = Ledger::new(&mut queries, count, self.k(), count * width.min(256) / 4096);
        scan(&self.searcher, &mut ledger)?;
        let complete = ledger.close()?;
        for (mut query, is_complete) in queries.into_iter().zip(complete) {
            if is_complete {
                self.searcher.measure_survivors(&mut query)?;
                self.searcher.finish(query)?;
            } else {
                self.pending.push(query.row);
            }
        }
        Ok(())
    }
}
