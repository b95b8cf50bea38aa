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
use crate::simd::words::{BLOCK_WORDS, WORD_ROWS};
use crate::simd::{Backend, FLOAT_ROWS, Geometry, Level, PANEL};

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

/// Whether the coordinates are made as soon as the index is.
pub fn starts_with_panels(points: &Points) -> bool {
    points.space.is_costly() || fits_in_cache(points)
}

/// Whether panels can take the place of the rows at no cost in memory.
pub fn panels_are_free(points: &Points) -> bool {
    // The gap screen reads single rows.
    let is_screened = points.space.has_stored_gaps() && tries_gaps(points, 1);
    points.space.changes_nothing() && points.bytes_per_point() == points.width() * size_of::<f64>() && !is_screened
}

/// Memory: in so few columns, panels and boxes take no more than an index may hold beside float32 rows.
const MOST_COLUMNS_FOR_TREE_PANELS: usize = 10;

/// Whether a kd-tree that was not asked for keeps panels, or makes those of each leaf as it gets there.
pub fn kd_tree_keeps_panels(points: &Points) -> bool {
    points.has_panels() || panels_are_free(points) || points.width() <= MOST_COLUMNS_FOR_TREE_PANELS
}

// The kd-tree

/// The points of a leaf: whole panels, few enough that boxes stay tight. Check: `bench search-blobs-3d`.
pub const LEAF: usize = 2 * PANEL;

/// Along so few axes the kd-tree is the faster tree on any data, and beyond so many the box tree is, where it serves.
/// Between them both are tried. Check: `sweep --planner` at 4, 8 and 12 columns.
const KD_AXES: (usize, usize) = (4, 10);

/// Boxes stop excluding anything once there are fewer points than corners.
const POINTS_PER_CORNER: usize = 128;

pub fn tries_kd_tree(points: &Points, has_box_tree: bool) -> bool {
    points.space.recipe().axes.len() <= KD_AXES.1 || !has_box_tree
}

pub fn tries_box_tree(points: &Points) -> bool {
    points.space.recipe().axes.len() > KD_AXES.0
}

/// Whether the kd-tree is known to answer faster than a scan, without a trial.
pub fn kd_tree_is_sure(points: &Points) -> bool {
    !tries_box_tree(points) && points.count() >= POINTS_PER_CORNER << points.space.recipe().axes.len()
}

/// The queries that try the tree before a batch settles on it. They are answered, so they cost only their order.
pub const PROBES: usize = 12;

/// A smaller batch would have little left to gain from its probes.
pub const FEWEST_TO_PROBE: usize = 4 * PROBES;

/// Several subtrees for each thread even out their work. Check: the build of `sweep ' 100000x2 k=10 '`.
const SUBTREES_PER_THREAD: usize = 4;

/// A subtree of no more points does not repay another parallel section. Check: the build of `sweep ' 10000x2 k=10 '`.
const SMALL_SUBTREE: usize = 4096;

/// Whether to split one more level before each thread takes whole subtrees.
pub fn wants_more_subtrees(subtrees: usize, points_in_each: usize, context: &Context) -> bool {
    subtrees < SUBTREES_PER_THREAD * context.threads() && points_in_each > SMALL_SUBTREE
}

// The box tree

/// The most points of a leaf, whose panels' boxes then fill one panel themselves.
pub const BOX_LEAF: usize = WORD_ROWS * WORD_ROWS;

/// Cache: this many queries go down the tree together. Their heads take 32 KiB.
pub const PACKET: usize = 256;

/// Memory: an index may hold 1.8 times its rows and 32 bytes for each. Row numbers, boxes and own parts take these.
const SPARE_SHARE: f64 = 0.8;
const SPARE_BYTES: f64 = 32.0 - 24.0;

/// Memory: the last panel of a leaf is half empty, which adds this share to the short heads.
const PANEL_PADDING: f64 = 0.05;

/// The lengths that the panel kernel is compiled for. On tiles, 24 words leave a quarter of the survivors of 16.
const SHORT_HEADS: [usize; 4] = [8, 16, 24, 32];

/// A long head, for rows of at least three times its length. On Fashion-MNIST, 64 and 192 words are slower than 128.
const LONG_HEADS: [usize; 2] = [64, 128];
const COLUMNS_PER_LONG_WORD: usize = 3;

/// Heads are learnt from this many points for each word. Three times as many leave 5 % fewer survivors on images.
const SAMPLE_PER_WORD: usize = 12;

/// The words of the heads of a box tree.
#[derive(Clone, Copy, Debug)]
pub struct HeadLengths {
    pub short: usize,
    /// 0 for none.
    pub long: usize,
}

impl HeadLengths {
    /// The longest that lattice rows of these `columns` have a use and the memory for.
    pub fn of(points: &Points, columns: usize, keeps_rows: bool) -> Self {
        let fits_long = |length: &usize| length * COLUMNS_PER_LONG_WORD <= columns;
        // Without the rows, nothing else stands between the short heads and the exact keys.
        let long = LONG_HEADS.into_iter().rfind(fits_long).unwrap_or(if keeps_rows { 0 } else { LONG_HEADS[0] });
        let spare_words = (SPARE_SHARE * points.bytes_per_point() as f64 + SPARE_BYTES) / size_of::<i16>() as f64;
        let has_room = |short: usize| (columns + long) as f64 + short as f64 * (1.0 + PANEL_PADDING) <= spare_words;
        // One-hot rows outgrow their table in any case.
        let is_one_hot = columns > points.width();
        let fits_short = |&short: &usize| 4 * short <= 3 * columns + 32 && (is_one_hot || has_room(short));
        Self { short: SHORT_HEADS.into_iter().rfind(fits_short).unwrap_or(SHORT_HEADS[0]), long }
    }

    /// With the boxed head.
    pub fn total(self) -> usize {
        self.short.min(BLOCK_WORDS) + self.short + self.long
    }

    /// How many points to learn them from.
    pub fn sample(self, points: &Points) -> usize {
        (SAMPLE_PER_WORD * self.short.max(self.long)).min(points.count())
    }
}

/// Memory: one-hot lattice rows are kept while they have at most this many words an axis, or are short.
const MOST_WORDS_PER_AXIS: usize = 8;
const SHORT_LATTICE_ROW: usize = 192;

pub fn keeps_lattice_rows(points: &Points, columns: usize) -> bool {
    columns <= SHORT_LATTICE_ROW.max(MOST_WORDS_PER_AXIS * points.space.recipe().axes.len())
}

/// A collector holds up to four candidates a neighbour before it tidies them. So many more mean that bounds overlap.
const CROWD: usize = 256;

/// The candidates at which a query measures them, where so many were `tied` when it last did.
pub fn crowd(k: usize, tied: usize) -> usize {
    4 * k + CROWD + 2 * tied
}

/// Memory: a batch of queries that each hold this many ties takes about 200 MiB. The exact scan has smaller batches.
const MOST_TIES: usize = 2048;

pub fn has_too_many_ties(k: usize, tied: usize) -> bool {
    tied > 2 * k + MOST_TIES
}

// Trying a tree on samples

/// Each sample of a trial has this many times the points of the one before.
pub const SAMPLE_GROWTH: usize = 4;

/// The first sample has at least one point in this many, a leaf of points, and several for each neighbour.
const SPARSEST_SAMPLE: usize = 64;
const SAMPLED_PER_NEIGHBOR: usize = 4;

/// The step between the points of a trial's first sample.
pub fn first_sample_step(points: &Points, k: usize) -> usize {
    let mut steps =
        std::iter::successors(Some(SPARSEST_SAMPLE), |step| Some(step / SAMPLE_GROWTH).filter(|step| *step > 0));
    steps.find(|step| points.count() / step >= BOX_LEAF.max(SAMPLED_PER_NEIGHBOR * k)).unwrap_or(1)
}

/// The stored points that stand for the queries in a trial. Their costs are skewed, so it takes more than a batch does.
pub const TRIAL_PROBES: usize = 24;

/// A trial that may come to nothing takes at most this share of the time that scans have.
pub const TRIAL_SHARE: f64 = 0.15;

/// After a trial has come to nothing, the next waits until scans have taken this many times as long.
pub const RETRIAL_FACTOR: f64 = 4.0;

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

/// With fewer queries, rounding the rows to float32 costs more than it saves, however wide they are.
const FEWEST_FOR_FLOATS: usize = 8;

/// Narrow rows need as many more queries as make this many cells, since each row has a fixed cost too.
/// Check: brute force in `sweep ' 100000x4 k=10 '`, at batches of 10 and 100.
const FLOAT_QUERY_CELLS: usize = 320;

/// With fewer axes, the exact kernel is as fast. Check: brute force in `sweep ' 100000x2 k=10 ' ' 100000x4 k=10 '`.
const FEWEST_FLOAT_AXES: usize = 4;

pub fn tries_floats(points: &Points, queries: usize) -> bool {
    let axes = points.space.recipe().axes.len();
    let more = if FORCED.load(Relaxed) { 0 } else { FLOAT_QUERY_CELLS / axes };
    queries >= FEWEST_FOR_FLOATS + more && axes >= FEWEST_FLOAT_AXES
}

/// In narrower rows the byte screen's test outweighs its sums, so float32 is faster once the rows are rounded.
/// Check: `bench search-blobs-16d` goes to floats, and `bench search-blobs-128d` to bytes.
const WIDE_BYTE_ROW: usize = 24;

/// This many queries repay that rounding. Check: `sweep ' 100000x16 k=10 '` stays with bytes, unlike the first above.
const MANY_QUERIES: usize = 512;

/// What a byte screen holds for each point.
#[derive(Clone, Copy, Debug)]
pub struct ByteRow {
    pub geometry: Geometry,
    pub bytes: usize,
}

/// Every CPU adds up the differences of bytes. Without their products, the int8 screen serves only a batch too small for
/// floats, as it still beats the exact scan. Check: `make bench-kernels` times both screens at every level.
pub fn tries_bytes(backend: Backend, ByteRow { geometry, bytes }: ByteRow, queries: usize) -> bool {
    let beats_floats = match geometry {
        Geometry::Euclidean => backend.has_byte_products() && (bytes >= WIDE_BYTE_ROW || queries < MANY_QUERIES),
        Geometry::Manhattan => bytes >= WIDE_BYTE_ROW || queries < MANY_QUERIES || backend.level < Level::Avx512,
    };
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
        Self { most: most_scanned(points.width(), k), ..Self::of_kd_tree(points, k) }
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
