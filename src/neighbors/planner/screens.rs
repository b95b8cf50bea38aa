//! Which screens a batch tries, and when it gives one up.

use std::sync::atomic::Ordering::Relaxed;

use crate::neighbors::points::Points;
use crate::neighbors::screens::{ENABLED, FORCED};
use crate::simd::{Backend, Geometry, Level};

/// What a point costs besides its columns, in columns: its test, and the loop around it. An estimate.
pub(super) const POINT_OVERHEAD: usize = 8;

/// The cost of measuring every point against one query, in cells.
pub(super) fn scan_cells(points: &Points) -> usize {
    points.count() * (points.width() + POINT_OVERHEAD)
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

// Sparse rows

/// For each neighbour, so many of the points that share a query's rarest columns are offered before the others.
/// Check: `bench search-glosses`.
const SEEDS_PER_NEIGHBOR: usize = 8;

pub fn sparse_seeds(k: usize) -> usize {
    SEEDS_PER_NEIGHBOR * k
}

/// A sweep gives this many exact keys in the time of one that is measured by itself.
const SWEPT_PER_MEASURED: usize = 16;

/// A collector holds up to this many candidates for each neighbour before it tidies them.
const HELD_PER_NEIGHBOR: usize = 4;

/// How many candidates with mere bounds a query may hold before a sweep takes their place.
pub fn most_measured_sparsely(points: usize, k: usize) -> usize {
    points / SWEPT_PER_MEASURED + HELD_PER_NEIGHBOR * k
}
