//! The sizes of batches of queries, and of blocks of points.

use super::screens::{FEWEST_FOR_PILOTS, POINT_OVERHEAD, scan_cells};
use super::storage::fits_in_cache;
use crate::neighbors::points::Points;
use crate::runtime::{Context, items_per_task};
use crate::simd::{FLOAT_ROWS, PANEL};

// Batches

/// The `k` that sizes the batches of a radius search, whose neighbours cannot be counted beforehand. A guess.
pub const RADIUS_NEIGHBORS: usize = 16;

/// Memory: a collector holds up to four candidates of three cells for each neighbour, and a little more.
const CELLS_PER_NEIGHBOR: usize = 16;

/// Memory: the coordinates and collectors of one scan take about 16 MiB.
const SCANNED_CELLS: usize = 1 << 21;

/// Whatever their memory, enough queries for pilots; and no more than repay a pass over the points.
/// Check: `bench search-blobs-128d` is cut by the second. No benchmark reaches the first.
const SCANNED_QUERIES: (usize, usize) = (FEWEST_FOR_PILOTS, 4096);

/// The most queries that one scan takes, where each keeps about `k` points.
pub fn most_scanned(width: usize, k: usize) -> usize {
    (SCANNED_CELLS / (width + CELLS_PER_NEIGHBOR * k)).clamp(SCANNED_QUERIES.0, SCANNED_QUERIES.1)
}

/// Cache: where the points stay in it, so should the queries. Their coordinates get 1 MiB, a sixteenth of a scan's.
const CACHED_COORDINATES_DIVISOR: usize = 16;

/// Cache: their collectors get 4 MiB, a quarter.
const CACHED_COLLECTORS_DIVISOR: usize = 4;

/// Memory: the coordinates of a tree's batch take 4 MiB. The larger it is, the more of its queries share a leaf.
const TREE_BATCH_CELLS: usize = 1 << 19;

/// Whatever the width, a tree's batch may be large enough to probe.
const FEWEST_IN_TREE_BATCH: usize = 64;

/// The points that a query measures in a tree, and how many more for each neighbour. Estimates, which size tasks.
const TREE_POINTS: usize = 256;
const TREE_POINTS_PER_NEIGHBOR: usize = 16;

/// The vector kernels take this many cells in the time that `items_per_task` counts as one.
const CELLS_PER_OPERATION: usize = 8;

/// A box tree's batch may be so many times a scan's, so that more queries share each reading of a leaf.
/// Check: `bench search-tiles`.
const BOX_BATCH_FACTOR: usize = 2;

/// Sparse queries differ much in their cost, so threads take few at a time.
const SPARSE_BATCH: usize = 256;

/// What sizes an engine's batches: the operations of one query, and the most queries that may be under way.
#[derive(Clone, Copy, Debug)]
pub struct Appetite {
    operations: usize,
    most: usize,
}

impl Appetite {
    pub fn of_kd_tree(points: &Points, k: usize) -> Self {
        let measured = points.count().min(TREE_POINTS) + TREE_POINTS_PER_NEIGHBOR * k;
        let most = (TREE_BATCH_CELLS / points.width()).max(FEWEST_IN_TREE_BATCH);
        Self { operations: measured * (points.width() + POINT_OVERHEAD), most }
    }

    /// Unlike the kd-tree, it has all the queries of a batch under way at once.
    pub fn of_box_tree(points: &Points, k: usize) -> Self {
        Self { most: BOX_BATCH_FACTOR * most_scanned(points.width(), k), ..Self::of_kd_tree(points, k) }
    }

    /// Its queries are answered one after another, so any number may make a batch.
    pub fn of_sparse_scan(points: usize) -> Self {
        Self { operations: points, most: SPARSE_BATCH }
    }

    pub fn of_scan(points: &Points, k: usize) -> Self {
        let most = if fits_in_cache(points) {
            most_scanned(points.width() * CACHED_COORDINATES_DIVISOR, k * CACHED_COLLECTORS_DIVISOR)
        } else {
            most_scanned(points.width(), k)
        };
        Self { operations: scan_cells(points) / CELLS_PER_OPERATION, most }
    }
}

/// How many of `queries` one thread takes at a time: an even share, small enough for memory, and worth a task.
pub fn batch_size(Appetite { operations, most }: Appetite, queries: usize, context: &Context) -> usize {
    let batches = queries.div_ceil(most).next_multiple_of(context.threads()).max(1);
    queries.div_ceil(batches).max(items_per_task(operations).min(most))
}

/// Memory: every point may tie with the k-th, and this many candidates take 768 MiB.
const MOST_TIED_CANDIDATES: usize = 1 << 25;

/// Enough queries to repay the packing of a block, and few enough for the cache. Check: `sweep chebyshev`.
const EXACT_BATCH: (usize, usize) = (16, 512);

/// The most queries that one exact scan takes.
pub fn most_scanned_exactly(points: &Points) -> usize {
    (MOST_TIED_CANDIDATES / points.count()).clamp(EXACT_BATCH.0, EXACT_BATCH.1)
}

/// The more queries a bit scan takes, the more they have in common. Check: `bench search-jaccard`.
pub const BIT_BATCH: usize = 1024;

/// Memory: so many candidates for each query of that batch take 96 MiB, in buffers of up to twice that.
const MOST_TIES_IN_BIT_BATCH: usize = 4096;

/// The candidates that each of so many queries may hold. In a batch as small as an exact scan's, that is every point.
pub fn most_held(points: &Points, queries: usize, k: usize) -> usize {
    if queries <= most_scanned_exactly(points) { points.count() } else { 2 * k + MOST_TIES_IN_BIT_BATCH }
}

/// So few queries are faster one by one than in a tile that is mostly spare. Check: batches of 1 and 10 in `sweep`.
const MOST_SINGLE_QUERIES: usize = 2;

pub fn scans_singly(queries: usize) -> bool {
    queries <= MOST_SINGLE_QUERIES
}

/// Cache: this many queries are encoded at a time, and are still there when their coordinates are made.
pub const ENCODED_QUERIES: usize = 64;

/// Enough rows to repay a pass over the targets, and few enough that the cache still holds them when their next block
/// is written. Check: `bench pairwise-euclidean`.
const PAIRWISE_ROWS: usize = 64;

/// The rows of a distance matrix that one task fills.
pub fn pairwise_rows(targets: &Points) -> usize {
    items_per_task(targets.count() * targets.width() / CELLS_PER_OPERATION).max(PAIRWISE_ROWS)
}

/// Among several threads, copying a distance across the diagonal can cost more than measuring fewer columns again.
const FEWEST_MIRRORED_COLUMNS: usize = 16;

/// A refined key costs at least as much as this many columns.
const REFINED_COLUMNS: usize = 64;

/// Mirroring is a parallel section of its own, which each thread must have this many cells of the full matrix to repay.
const MIRRORED_CELLS_PER_THREAD: usize = 1 << 20;

/// Whether the matrix of one table measures each pair once.
pub fn mirroring_pays(targets: &Points, context: &Context) -> bool {
    let columns = targets.width() + if targets.space.needs_refining() { REFINED_COLUMNS } else { 0 };
    let cells = targets.count().saturating_pow(2).saturating_mul(columns + POINT_OVERHEAD);
    (columns >= FEWEST_MIRRORED_COLUMNS || context.threads() == 1)
        && cells >= MIRRORED_CELLS_PER_THREAD * context.threads()
}

/// Bands shorten down the matrix, so several for each thread even out their work.
const BANDS_PER_THREAD: usize = 4;

/// The rows of a mirrored matrix that one task fills: whole panels, since its targets start at its first row.
pub fn mirrored_rows(targets: &Points, context: &Context) -> usize {
    whole_panels(targets.count() / (BANDS_PER_THREAD * context.threads()), PANEL, PAIRWISE_ROWS)
}

/// Whether so many targets are faster as a panel, spare lanes and all, than one by one.
pub fn fills_a_panel(targets: usize) -> bool {
    2 * targets >= PANEL
}

// Blocks: the points whose panels stay in cache while every query passes over them

/// Cache: 64 KiB of float64, for the second level.
const EXACT_BLOCK_CELLS: usize = 8192;

/// Cache: the totals of a tile take 16 KiB. Gates also tighten only between blocks.
const MOST_EXACT_BLOCK_ROWS: usize = 512;

/// Cache: 24 KiB of float32, for the first level.
const FLOAT_BLOCK_CELLS: usize = 6144;

/// Cache: 128 KiB, for the second level.
const BYTE_BLOCK_CELLS: usize = 1 << 17;

/// Short blocks scatter sorted rows well, and let a flooded screen stop soon. No benchmark isolates it.
const MOST_SCREEN_BLOCK_ROWS: usize = 1024;

fn whole_panels(rows: usize, panel_rows: usize, most: usize) -> usize {
    rows.clamp(panel_rows, most) / panel_rows * panel_rows
}

pub fn exact_block_rows(width: usize) -> usize {
    whole_panels(EXACT_BLOCK_CELLS / width, PANEL, MOST_EXACT_BLOCK_ROWS)
}

pub fn float_block_rows(axes: usize) -> usize {
    whole_panels(FLOAT_BLOCK_CELLS / axes, FLOAT_ROWS, MOST_SCREEN_BLOCK_ROWS)
}

pub fn byte_block_rows(bytes_per_row: usize, panel_rows: usize) -> usize {
    whole_panels(BYTE_BLOCK_CELLS / bytes_per_row, panel_rows, MOST_SCREEN_BLOCK_ROWS)
}
