//! Every threshold that chooses an engine, a storage form, a batch or block size, or a screen's allowance.
//!
//! None of them can change an answer. Some follow from a cache size or a bound on memory, and say so. For the others,
//! no measurement that chose the value is on record: *Check* names the benchmark cases that lie on either side of it, or
//! that lean on it, to be run before and after a change. Those use two threads, so a thread gets half of a batch.
//!
//! | short for | command |
//! |---|---|
//! | `sweep CASES` | `benches/sweep.py --full --algorithms --only CASES` |
//! | `hard_data` | `benches/hard_data.py` |
//! | `bench NAME` | `make bench ARGS="--only NAME"` |

use std::sync::atomic::Ordering::Relaxed;

use super::points::Points;
use super::screens::{ENABLED, FORCED};
use crate::runtime::{Context, items_per_task};
use crate::simd::{Backend, FLOAT_ROWS, Level, PANEL};

// Costs

/// What a point costs besides its columns, in columns: its test, and the loop around it. An estimate.
const POINT_OVERHEAD: usize = 8;

/// The cost of measuring every point against one query, in cells.
fn scan_cells(points: &Points) -> usize {
    points.count() * (points.width() + POINT_OVERHEAD)
}

// Storage

/// Cache: 4 MiB of float64 coordinates. So few are worth a copy that is ready for the exact kernel.
const READY_CELLS: usize = 1 << 19;

fn fits_in_cache(points: &Points) -> bool {
    points.count() * points.width() <= READY_CELLS
}

/// Whether points that are cheap to make, and have no tree, become panels all the same.
pub fn keeps_panels(points: &Points, rows_are_float64: bool, has_byte_screen: bool) -> bool {
    // Where no screen reads single rows, panels can take the place of float64 rows at no cost in memory.
    let is_free = rows_are_float64 && !has_byte_screen && points.space.changes_nothing();
    is_free || fits_in_cache(points)
}

// The kd-tree

/// The points of a leaf: whole panels, few enough that boxes stay tight. Check: `bench search-blobs-3d`.
pub const LEAF: usize = 2 * PANEL;

/// Boxes exclude little along more axes. Check: `sweep '1000000x8 k=10 ' '1000000x12 k=10 '`.
const MOST_TREE_AXES: usize = 10;

/// Boxes stop excluding anything once there are fewer points than corners.
/// Check: `sweep ' 10000x4 k=10 ' ' 10000x8 k=10 ' ' 100000x8 k=10 '`, of which the second gets no tree.
const POINTS_PER_CORNER: usize = 128;

pub fn tree_pays(points: &Points) -> bool {
    let axes = points.space.recipe().axes.len();
    axes <= MOST_TREE_AXES && points.count() >= POINTS_PER_CORNER << axes
}

/// The queries that try the tree before a batch settles on it. They are answered, so they cost only their order.
pub const PROBES: usize = 12;

/// A smaller batch would have little left to gain from its probes.
pub const FEWEST_TO_PROBE: usize = 4 * PROBES;

/// A point in a leaf costs about this many times what it does in a screen.
/// Check: `sweep ' 100000x8 '` at a batch of 1000, where the automatic time should be near the better forced one.
const LEAF_COST: usize = 16;

/// Under either engine, each neighbour costs as much as this many screened points. Check: the same, over `k`.
const NEIGHBOR_COST: usize = 256;

/// Whether a scan beats a tree whose probes `measured` this many points.
pub fn tree_is_slower(points: &Points, measured: usize, k: usize) -> bool {
    measured * LEAF_COST > PROBES * (points.count() + NEIGHBOR_COST * k)
}

/// Several subtrees for each thread even out their work. Check: the build of `sweep ' 100000x2 k=10 '`.
const SUBTREES_PER_THREAD: usize = 4;

/// A subtree of no more points does not repay another parallel section. Check: the build of `sweep ' 10000x2 k=10 '`.
const SMALL_SUBTREE: usize = 4096;

/// Whether to split one more level before each thread takes whole subtrees.
pub fn wants_more_subtrees(subtrees: usize, points_in_each: usize, context: &Context) -> bool {
    subtrees < SUBTREES_PER_THREAD * context.threads() && points_in_each > SMALL_SUBTREE
}

// Which screens to try

/// Four panels of a screen. With fewer points, rounding the queries is much of the work. No benchmark isolates it.
const FEWEST_SCREENED_POINTS: usize = 256;

/// With fewer points for each neighbour, too many survive. Check: `sweep ' 10000x128 '`, at `k` of 100 and 1000.
const POINTS_PER_NEIGHBOR: usize = 16;

/// A scan must cost this many cells for each survivor that a screen will leave to be measured.
/// Check: `sweep ' 1000x32 k=10 ' ' 1000x128 k=10 '`, of which the first gets no screen.
const CELLS_PER_SURVIVOR: usize = 4096;

/// The survivors beyond the `k` neighbours. An estimate.
const EXTRA_SURVIVORS: usize = 6;

/// For a larger `k`, [`POINTS_PER_NEIGHBOR`] decides. Check: `sweep ' 10000x32 k=100 '`, which it admits.
const MOST_COUNTED_NEIGHBORS: usize = 64;

/// Whether a search is large enough, and selective enough, for any screen.
pub fn screens_may_pay(points: &Points, k: usize) -> bool {
    let survivors = k.min(MOST_COUNTED_NEIGHBORS) + EXTRA_SURVIVORS;
    let outweighs_survivors = scan_cells(points) >= CELLS_PER_SURVIVOR * survivors || FORCED.load(Relaxed);
    let is_selective = points.count() >= FEWEST_SCREENED_POINTS && k <= points.count() / POINTS_PER_NEIGHBOR;
    is_selective && outweighs_survivors && ENABLED.load(Relaxed)
}

/// With fewer number columns, the test outweighs the sums. Check: brute force in `sweep ' 10000x4 ' ' 10000x8 '`.
const FEWEST_BYTE_AXES: usize = 8;

/// One-hot rows of more bytes an axis cost as much as the float32 screen, which compares codes in four.
const MOST_BYTES_PER_AXIS: usize = 3;

/// Whether to keep a row of `axes`, some of them `categorical`, as this many `bytes` too.
pub fn bytes_pay(axes: usize, categorical: usize, bytes: usize) -> bool {
    axes - categorical >= FEWEST_BYTE_AXES && bytes <= MOST_BYTES_PER_AXIS * axes
}

/// With fewer queries, rounding the rows to float32 costs more than it saves.
/// Check: brute force in `sweep ' 100000x4 k=10 '`, at batches of 10 and 100.
const FEWEST_FOR_FLOATS: usize = 8;

/// With fewer axes, the exact kernel is as fast. Check: brute force in `sweep ' 100000x2 k=10 ' ' 100000x4 k=10 '`.
const FEWEST_FLOAT_AXES: usize = 4;

pub fn tries_floats(points: &Points, queries: usize) -> bool {
    queries >= FEWEST_FOR_FLOATS && points.space.recipe().axes.len() >= FEWEST_FLOAT_AXES
}

/// In narrower rows the byte screen's test outweighs its sums, so float32 is faster once the rows are rounded.
/// Check: `bench search-blobs-16d` goes to floats, and `bench search-blobs-128d` to bytes.
const WIDE_BYTE_ROW: usize = 24;

/// This many queries repay that rounding. Check: `sweep ' 100000x16 k=10 '` stays with bytes, unlike the first above.
const MANY_QUERIES: usize = 512;

/// The portable level has no byte products. Check: `make bench-kernels` times both screens at every level.
pub fn tries_bytes(backend: Backend, bytes_per_row: usize, queries: usize) -> bool {
    let beats_floats = backend.level > Level::Portable && (bytes_per_row >= WIDE_BYTE_ROW || queries < MANY_QUERIES);
    beats_floats || queries < FEWEST_FOR_FLOATS
}

// Giving a screen up

/// The queries that try a screen first: one tile of its kernel. Check, for all of this part: `hard_data`.
pub const PILOTS: usize = 6;

/// A smaller batch would have little left to gain from its pilots.
pub const FEWEST_FOR_PILOTS: usize = 4 * PILOTS;

/// The float32 screen's pilots cost one more rounding of every row, so they need a large batch.
/// Check: `hard_data --columns 6`, which has no byte screen.
const FEWEST_FOR_FLOAT_PILOTS: usize = 64 * PILOTS;

/// Queries that have flooded the byte screen are a reason for pilots in a small batch too.
pub fn floats_need_pilots(queries: usize, after_bytes: bool) -> bool {
    queries >= if after_bytes { FEWEST_FOR_PILOTS } else { FEWEST_FOR_FLOAT_PILOTS }
}

/// If most pilots flood a screen, the other queries skip it.
pub fn pilots_failed(flooded: usize) -> bool {
    2 * flooded > PILOTS
}

/// A screen may make this many times the offers of a perfect one, for the width of its bounds.
const OFFER_FACTOR: usize = 2;

/// And this many more, for chance.
const SPARE_OFFERS: usize = 128;

/// And one for this many cells of a scan, so that a flood costs a fair part of what the next engine will.
const CELLS_PER_OFFER: usize = 4096;

/// Measuring a survivor grows with the width as a scan does, so wider rows earn no more offers.
const WIDEST_EARNING_ROW: usize = 256;

/// Memory: the candidates of these offers take 192 KiB for each query.
const MOST_EARNED_OFFERS: usize = 8192;

/// How many points a screen may offer one query before it gives that query up.
pub fn screen_allowance(points: &Points, k: usize) -> usize {
    // In random order, about `k (1 + ln(n / k))` points are among the nearest so far; 7 / 10 stands for ln 2.
    let perfect = k * (1 + (points.count() / k.max(1)).max(1).ilog2() as usize * 7 / 10);
    let earned = points.count() * points.width().min(WIDEST_EARNING_ROW) / CELLS_PER_OFFER;
    OFFER_FACTOR * perfect + SPARE_OFFERS + earned.min(MOST_EARNED_OFFERS)
}

// The gap screen

/// Along fewer axes, so many points share a query's bytes that the exact kernel is about as fast.
const FEWEST_GAP_AXES: usize = 3;

/// The gap screen measures about `k ln(n / k)` points, each at several times its cost in a scan.
const POINTS_PER_GAP_NEIGHBOR: usize = 64;

/// And however few neighbours are wanted, it measures as many points as for this many more.
const EXTRA_GAP_NEIGHBORS: usize = 6;

/// Whether queries that may meet gaps try the gap screen.
pub fn tries_gaps(points: &Points, k: usize) -> bool {
    let recipe = points.space.recipe();
    let is_selective = points.count() >= POINTS_PER_GAP_NEIGHBOR * (k + EXTRA_GAP_NEIGHBORS) || FORCED.load(Relaxed);
    let has_screen = recipe.term.geometry().is_some() && recipe.axes.len() >= FEWEST_GAP_AXES;
    has_screen && is_selective && screens_may_pay(points, k)
}

/// Only the exact scan comes after the gap screen, and measuring one point in this many costs a fair part of that.
const POINTS_PER_GAP_OFFER: usize = 16;

/// How many points the gap screen may measure for one query before it gives that query up.
pub fn gap_allowance(points: &Points, k: usize) -> usize {
    screen_allowance(points, k) + points.count() / POINTS_PER_GAP_OFFER
}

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

/// How many of `queries` one thread takes at a time: an even share, small enough for memory, and worth a task.
pub fn batch_size(points: &Points, has_tree: bool, queries: usize, k: usize, context: &Context) -> usize {
    let width = points.width();
    let (operations, most) = if has_tree {
        let measured = points.count().min(TREE_POINTS) + TREE_POINTS_PER_NEIGHBOR * k;
        (measured * (width + POINT_OVERHEAD), (TREE_BATCH_CELLS / width).max(FEWEST_IN_TREE_BATCH))
    } else if fits_in_cache(points) {
        let most = most_scanned(width * CACHED_COORDINATES_DIVISOR, k * CACHED_COLLECTORS_DIVISOR);
        (scan_cells(points) / CELLS_PER_OPERATION, most)
    } else {
        (scan_cells(points) / CELLS_PER_OPERATION, most_scanned(width, k))
    };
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
