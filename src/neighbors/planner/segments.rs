//! When the segments of a living index are merged or built again.

use std::sync::atomic::Ordering::Relaxed;

use crate::neighbors::screens::FORCED;

/// A segment stays while it has over this many times the rows of all after it. A larger ratio leaves fewer segments to
/// search, and moves each row more often. Check: `bench index-growth`.
const SEGMENT_RATIO: usize = 4;

/// A segment of so few bytes is built again in about the time that it takes to make a new one.
const SMALL_SEGMENT_BYTES: usize = 1 << 14;

/// What indexing a row costs besides its cells, in bytes. An estimate.
const ROW_OVERHEAD: usize = 64;

/// Whether a segment of `rows` joins the `later` ones.
pub fn merges(rows: usize, later: usize, row_bytes: usize) -> bool {
    let is_small = rows * (row_bytes + ROW_OVERHEAD) <= SMALL_SEGMENT_BYTES && !FORCED.load(Relaxed);
    rows <= SEGMENT_RATIO * later || is_small
}

/// A segment is built again once it has lost one row in this many, which bounds the time and memory that those waste.
const ROWS_PER_REMOVED: usize = 4;

pub fn rebuilds(kept: usize, capacity: usize) -> bool {
    (capacity - kept) * ROWS_PER_REMOVED >= capacity
}

/// Indexing a row costs about as much as this many queries' passes over it.
const QUERIES_PER_COPY: usize = 16;

/// A screen can turn away one offer in this many without running out of its allowance.
const OFFERS_PER_REFUSAL: usize = 4;

/// Whether so many `queries` among the `chosen` of all `rows` are faster in an index of just those.
pub fn copies_chosen_rows(chosen: usize, rows: usize, queries: usize) -> bool {
    let floods_screens = (rows - chosen) * OFFERS_PER_REFUSAL > rows;
    floods_screens && chosen.saturating_mul(QUERIES_PER_COPY + queries) <= rows.saturating_mul(queries)
}

/// Memory: so many matches take 48 MiB.
const MOST_HELD_MATCHES: usize = 1 << 21;

/// Whether a query with `own` matches must wait for a search by itself, where its batch holds so many.
pub fn holds_too_many(held: usize, own: usize, k: usize) -> bool {
    // The matches of a radius are the answer itself.
    k > 0 && own > 2 * k && held > MOST_HELD_MATCHES
}
