//! What each step of a search or a build takes, in nanoseconds of one core.
//!
//! The figures were fitted to timings on a Zen 3 with AVX2, and vector work is scaled by the width of the CPU's vectors.
//! They are only ever compared with each other, so a machine that is faster all round makes the same choices.
//! Check: `benches/sweep.py --planner`.

use super::planner::{self, ByteRow};
use super::points::Points;
use crate::simd::{Backend, Term};

/// How much longer vector work takes than with AVX2.
fn slowness(backend: Backend) -> f64 {
    32.0 / backend.vector_bytes() as f64
}

// Exact keys

/// One point against one query, where the point lies in a panel that is in the cache.
pub fn of_key_in_panel(backend: Backend, points: &Points) -> f64 {
    (0.17 + 0.09 * points.space.recipe().axes.len() as f64) * slowness(backend)
}

/// The same for a point that must be fetched, and refined if the metric asks for that.
pub fn of_gathered_key(points: &Points) -> f64 {
    let width = points.width() as f64;
    let refining = if points.space.needs_refining() { 20.0 * width } else { 0.0 };
    50.0 + 0.7 * width + refining
}

// The kd-tree

/// The boxes on the way to a leaf, and its reading from memory.
pub fn of_kd_leaf(points: &Points) -> f64 {
    let per_column = if points.has_panels() { 12.0 } else { 30.0 };
    40.0 + per_column * points.width() as f64
}

/// A query along few axes.
pub fn of_sure_kd_query(points: &Points, k: usize) -> f64 {
    (400.0 + 25.0 * k as f64) * (1.0 + points.width().pow(2) as f64 / 6.0)
}

pub fn of_kd_build(points: &Points) -> f64 {
    let (levels, width) = (f64::from((points.count() / planner::LEAF).max(1).ilog2()), points.width() as f64);
    points.count() as f64 * (levels * (4.5 + 0.1 * width.min(32.0)) + 9.0 * width)
}

// The box tree

/// What a query spends on memory that it is the first to touch, and on ordering its neighbours.
pub const BOX_QUERY: f64 = 1200.0;
pub const BOX: f64 = 2.5;
pub const OFFER: f64 = 35.0;
/// A survivor that its long categories rule out.
pub const CODES: f64 = 8.0;

/// Rounding a row of these `columns`, and making heads of so many `words` in all.
pub fn of_words(backend: Backend, columns: usize, words: usize) -> f64 {
    60.0 + columns as f64 * (1.0 + 0.02 * words as f64 * slowness(backend))
}

/// The boxes of a leaf's panels.
pub fn of_panel_boxes(backend: Backend, words: usize) -> f64 {
    6.0 + words as f64 * slowness(backend)
}

pub fn of_panel(backend: Backend, words: usize) -> f64 {
    3.0 + 0.45 * words as f64 * slowness(backend)
}

/// A survivor's longer row.
pub fn of_step(backend: Backend, words: usize) -> f64 {
    5.0 + 0.04 * words as f64 * slowness(backend).max(0.7)
}

/// The boxes and panels on the way, for an easy query in a table that is large enough for a tree.
const LEAST_WALK: f64 = 800.0;

/// A query that meets few more points than its neighbours.
pub fn of_best_box_query(points: &Points, columns: usize, words: usize, k: usize) -> f64 {
    let backend = Backend::current();
    let per_neighbor = of_gathered_key(points) + 3.0 * (OFFER + of_step(backend, columns));
    BOX_QUERY + LEAST_WALK + of_words(backend, columns, words) + k as f64 * per_neighbor
}

/// Learning heads of up to so many `words` from a `sample` of points.
pub fn of_basis(columns: usize, words: usize, sample: usize) -> f64 {
    100_000.0 + (columns * (sample + 512)) as f64 * (4.0 + 0.35 * words as f64)
}

pub fn of_box_build(backend: Backend, points: &Points, columns: usize, words: usize) -> f64 {
    points.count() as f64 * (200.0 + 2.5 * columns as f64 + of_words(backend, columns, words))
}

// Scans

/// The time of one thread's batch, in whichever way the planner would scan it.
#[derive(Clone, Copy)]
pub struct ScanCosts<'a> {
    points: &'a Points,
    backend: Backend,
}

impl<'a> ScanCosts<'a> {
    pub fn new(points: &'a Points) -> Self {
        Self { points, backend: Backend::current() }
    }

    /// With the points as they are.
    pub fn without_bytes(self, queries: usize, k: usize) -> f64 {
        let (points, width) = (self.points, self.points.width() as f64);
        let term = points.space.recipe().term;
        let has_screen = term == Term::Product || (term.geometry().is_some() && points.space.has_upper_bounds());
        if has_screen && planner::screens_may_pay(points, k) && planner::tries_floats(points, queries) {
            return self.total(28.0 + width, (0.15 + 0.03 * width) * slowness(self.backend), queries, k, true);
        }
        self.exactly(points.has_panels(), queries, k)
    }

    /// With the points as panels, or else with these `bytes`.
    pub fn at_best(self, bytes: Option<ByteRow>, queries: usize, k: usize) -> f64 {
        let plain = self.without_bytes(queries, k);
        match bytes {
            Some(row)
                if planner::screens_may_pay(self.points, k) && planner::tries_bytes(self.backend, row, queries) =>
            {
                // Instructions that add their products need half as many.
                let fusing = if self.backend.largest_query_code() > 64.0 { 0.7 } else { 1.0 };
                let pair = (0.22 + 0.0125 * row.bytes as f64 * fusing) * slowness(self.backend);
                self.total(0.5 + 0.07 * row.bytes as f64, pair, queries, k, true)
            }
            None if planner::panels_are_free(self.points) => plain.min(self.exactly(true, queries, k)),
            _ => plain,
        }
    }

    /// Making that form.
    pub fn of_best_form(self, bytes: Option<ByteRow>) -> f64 {
        let width = self.points.width() as f64;
        self.points.count() as f64 * bytes.map_or(3.0 + 2.0 * width, |row| 30.0 + 1.3 * row.bytes as f64)
    }

    fn exactly(self, in_panels: bool, queries: usize, k: usize) -> f64 {
        let width = self.points.width() as f64;
        let pass = if in_panels { 0.5 + 0.2 * width } else { 4.0 + 0.6 * width };
        self.total(pass, of_key_in_panel(self.backend, self.points), queries, k, false)
    }

    /// `pass` is paid once for each point, and `pair` for each query too.
    fn total(self, pass: f64, pair: f64, queries: usize, k: usize, is_screened: bool) -> f64 {
        let (count, k) = (self.points.count() as f64, k.min(self.points.count()) as f64);
        // In random order, about `k ln(n / k)` points are among the nearest so far.
        let offers = k * (1.0 + (count / k.max(1.0)).ln());
        let finding = if is_screened { 60.0 * offers + 1.5 * k * of_gathered_key(self.points) } else { 30.0 * offers };
        count * pass + queries as f64 * (count * pair + finding)
    }
}
