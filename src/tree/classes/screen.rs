//! The best Gini threshold between two classes in a forest's node, without sorting the column.
//!
//! In a small node, every pair of rows is compared in vector lanes. In a large one, the rows are counted into buckets
//! of keys, and only the buckets that may hold the best cut are sorted and swept. Both find the cut that a sweep would.

use super::measure::{Measure, rest, side};
use super::scope::Scope;
use super::sweep;
use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{BucketEdges, MOST_RANKED, SMALL_FIELD_BITS, SmallCuts, set_bits};
use crate::tree::candidate::{Candidate, Cut};
use crate::tree::node_keys::{NodeKeys, Span};
use crate::tree::sorting::Record;

/// A large node's *mark* holds the first class's weight, the second's, and the rows, each in a field of this many bits.
const FIELD_BITS: u32 = 21;
/// Fewer rows to a bucket would cost more in bounds than they save in sorting.
const ROWS_PER_BUCKET: usize = 4;
const MOST_BUCKETS: usize = 512;

/// One thread's buffers.
#[derive(Default)]
pub struct Screen {
    /// A mark for each of the node's rows, once a column has asked for them.
    small_marks: Vec<i32>,
    marks: Vec<u64>,
    cuts: SmallCuts,
    buckets: Vec<u64>,
    edges: [Vec<i32>; 3],
    flags: Vec<u8>,
}

impl Screen {
    pub fn start_node(&mut self) {
        self.small_marks.clear();
        self.marks.clear();
    }

    /// Whether the node's sums fit their fields.
    pub fn suits<M: Measure>(scope: &Scope<M>) -> bool {
        let bits = if scope.rows.len() <= MOST_RANKED { SMALL_FIELD_BITS } else { FIELD_BITS };
        scope.totals.len() == 2 && scope.weight < 1 << bits
    }

    /// The column has no gaps, and the measure is Gini's, of draws.
    pub fn search<M: Measure>(&mut self, scope: &Scope<M>, keys: &mut NodeKeys, best: &mut Candidate) -> Result<()> {
        debug_assert!(Self::suits(scope) && !keys.span.has_gaps && M::DRAWN);
        if scope.rows.len() <= MOST_RANKED {
            self.search_small(scope, keys, best);
            Ok(())
        } else {
            self.search_large(scope, keys, best)
        }
    }

    fn search_small<M: Measure>(&mut self, scope: &Scope<M>, keys: &NodeKeys, best: &mut Candidate) {
        if self.small_marks.is_empty() {
            add_marks(scope, SMALL_FIELD_BITS, &mut self.small_marks, |mark| mark as i32);
        }
        let mut signed = [i32::MAX; MOST_RANKED];
        signed.iter_mut().zip(&keys.keys).for_each(|(signed, &key)| *signed = (key ^ 1 << 31) as i32);
        let totals = [scope.totals[0] as f32, scope.totals[1] as f32];
        // Float32 rounds a gain by far less than the tolerance.
        let near = self.cuts.weigh(
            keys.backend,
            (&signed, &self.small_marks),
            (totals, scope.limit.least_rows),
            ((best.score - scope.unsplit) as f32, scope.tolerance as f32),
        );
        let record = |at: usize| Record { row: scope.rows[at], key: keys.keys[at] };
        let mut found: Option<(f64, u64, Record)> = None;
        for at in set_bits(near) {
            let on_left = fields(self.cuts.left[at] as u64, SMALL_FIELD_BITS);
            let left = side(scope.measure, on_left[..2].iter().copied());
            let score = scope.measure.score(left, rest(scope.measure, &scope.totals, &on_left));
            if found.is_none_or(|(most, _, low)| score > most || (score == most && keys.keys[at] < low.key)) {
                found = Some((score, left.1, record(at)));
            }
        }
        if let Some((score, left_weight, low)) = found {
            best.offer(score, left_weight, || {
                // The difference wraps around for the keys on the left.
                let after = |(at, key): (usize, &u32)| u64::from(key.wrapping_sub(low.key + 1)) << 32 | at as u64;
                let high = keys.keys.iter().enumerate().map(after).fold(u64::MAX, u64::min);
                Cut::Between { low, high: record(high as u32 as usize), missing_left: None }
            });
        }
    }

    fn search_large<M: Measure>(&mut self, scope: &Scope<M>, keys: &mut NodeKeys, best: &mut Candidate) -> Result<()> {
        if self.marks.is_empty() {
            memory::reserve(&mut self.marks, scope.rows.len())?;
            add_marks(scope, FIELD_BITS, &mut self.marks, |mark| mark);
            self.buckets.resize(MOST_BUCKETS, 0);
            self.flags.resize(MOST_BUCKETS, 0);
            self.edges.iter_mut().for_each(|edges| edges.resize(MOST_BUCKETS + 1, 0));
        }
        let Span { least, greatest, .. } = keys.span;
        let wanted = (scope.rows.len() / ROWS_PER_BUCKET).next_power_of_two().min(MOST_BUCKETS);
        let shift = keys.span.bits().saturating_sub(wanted.ilog2());
        let bucket_of = |key: u32| ((key - least) >> shift) as usize % MOST_BUCKETS;
        let (count, buckets) = (bucket_of(greatest) + 1, &mut self.buckets[..MOST_BUCKETS]);
        keys.keys.iter().zip(&self.marks).for_each(|(&key, &mark)| buckets[bucket_of(key)] += mark);

        let [first, second, rows] = self.edges.each_mut().map(|edges| &mut edges[..=count]);
        let mut before = 0;
        for at in 0..count {
            before += std::mem::take(&mut buckets[at]);
            [first[at + 1], second[at + 1], rows[at + 1]] = fields(before, FIELD_BITS).map(|field| field as i32);
        }
        let (flags, floor) = (&mut self.flags[..MOST_BUCKETS], (best.score - scope.unsplit, scope.tolerance));
        BucketEdges { first, second, rows }.flag(keys.backend, scope.limit.least_rows, floor, &mut flags[..count]);
        if !flags[..count].contains(&1) {
            return Ok(());
        }
        let mut records = keys.sorted_where(scope.rows, |key| flags[bucket_of(key)] == 1)?;
        while let [next, ..] = records {
            // Empty buckets add nothing, so a run of flags may as well start at its first row.
            let start = bucket_of(next.key);
            let end = start + flags[start..count].iter().take_while(|flag| **flag == 1).count();
            let own;
            (own, records) = records.split_at((rows[end] - rows[start]) as usize);
            let on_left = [first[start] as u64, second[start] as u64];
            sweep::search_part(scope, own, (on_left, rows[start] as usize), best);
        }
        Ok(())
    }
}

/// Adds a mark for each of the node's rows, in the type that `narrow` gives.
#[inline(always)]
fn add_marks<M: Measure, T>(scope: &Scope<M>, bits: u32, marks: &mut Vec<T>, narrow: impl Fn(u64) -> T) {
    for (run, shift) in scope.runs.iter().zip([0, bits]) {
        marks.extend(scope.draws[run.clone()].iter().map(|&draws| narrow(u64::from(draws) << shift | 1 << (2 * bits))));
    }
}

#[inline(always)]
fn fields(mark: u64, bits: u32) -> [u64; 3] {
    [mark % (1 << bits), (mark >> bits) % (1 << bits), mark >> (2 * bits)]
}
