//! Finding one query's neighbours from its overlaps.
//!
//! With sizes `A` and `B` and the overlap `S`, the exact key is within `slack * (A + B) + underflow` of `A + B - S`: each
//! of the four sums has at most as many terms as both rows have coordinates, every term is off by a few roundings, and
//! no sum exceeds `2 * (A + B)`. Under Jaccard the same holds for both sides of the quotient, whose divisor is at least
//! half of `A + B`.

use std::ops::Range;

use super::postings::{Postings, key_of_overlap, reach_of_row, size_of_row};
use crate::error::Result;
use crate::metric::{SparseCell, SparseSpace, SparseTerm};
use crate::neighbors::collector::{Candidate, Collector};
use crate::neighbors::planner;
use crate::numeric::power_of_two;
use crate::runtime::memory;
use crate::simd::{Backend, Line, OVERLAP_BLOCK, set_bits, take_overlaps};

/// The slack for each term of the sums, with room to spare.
const ERROR_PER_TERM: f64 = power_of_two(-48);
/// The roundings of one term, and of the bounds themselves, count as this many more terms.
const EXTRA_TERMS: usize = 8;
/// Below these, no square and no sum of sizes overflows.
const MOST_REACH: f64 = 1e150;
const MOST_SIZE: f64 = 1e300;

/// One thread's scratch space.
pub struct Scan<'a> {
    space: &'a SparseSpace,
    postings: &'a Postings,
    /// A place for each point. All are 0 between queries.
    overlaps: Vec<f64>,
    lists: Vec<Range<usize>>,
}

/// How one query's overlaps bound its keys.
struct Bounds<'a> {
    space: &'a SparseSpace,
    size: f64,
    slack: f64,
    underflow: f64,
}

impl Bounds<'_> {
    #[inline(always)]
    fn candidate(&self, point: u32, size: f64, overlap: f64) -> Candidate {
        let key = key_of_overlap(self.space, self.size + size, overlap);
        let error = match self.space.term {
            _ if Postings::overlaps_are_exact(self.space) => return Candidate::exact(key, point),
            // A zero row under cosine.
            _ if size.is_nan() => return Candidate::exact(self.space.key_of_sums(size, 0.0), point),
            SparseTerm::Presence => self.slack,
            _ => self.slack * (self.size + size) + self.underflow,
        };
        Candidate { least: key - error, greatest: key + error, point }
    }

    /// The least overlap that a point of each size needs for a key of `limit` or less.
    fn gate(&self, limit: f64) -> Line {
        let (slope, allowed) = match self.space.term {
            SparseTerm::Product => return Line { slope: 0.0, offset: -limit },
            SparseTerm::Presence if limit >= 1.0 => return Line { slope: 0.0, offset: 0.0 },
            SparseTerm::Presence => ((1.0 - limit) / (2.0 - limit) - self.slack, 0.0),
            _ => (1.0 - self.slack, limit),
        };
        Line { slope, offset: slope * self.size - allowed * (1.0 + self.slack) - self.underflow }
    }
}

impl<'a> Scan<'a> {
    pub fn new(space: &'a SparseSpace, postings: &'a Postings) -> Result<Self> {
        Ok(Self { space, postings, overlaps: memory::zeroed(postings.count())?, lists: Vec::new() })
    }

    /// Offers every point that may be a neighbour, some of them with mere bounds.
    pub fn offer(&mut self, query: &[SparseCell], k: usize, collector: &mut Collector) -> Result<()> {
        let Self { space, postings, .. } = *self;
        let terms = (query.len() + postings.longest + EXTRA_TERMS) as f64;
        let bounds = Bounds {
            space,
            size: size_of_row(space.term, query),
            slack: terms * ERROR_PER_TERM,
            underflow: terms * (space.greatest_weight * f64::MIN_POSITIVE),
        };
        let reach = postings.reach.max(reach_of_row(query));
        let is_bounded = reach <= MOST_REACH && terms * space.greatest_weight * reach.max(reach * reach) <= MOST_SIZE;
        if is_bounded && !bounds.size.is_nan() && self.screen(query, &bounds, k, collector)? {
            return Ok(());
        }
        collector.start_over(&mut Vec::new());
        postings.keys(space, query, &mut self.overlaps)?;
        for (point, key) in (0..).zip(&mut self.overlaps) {
            collector.offer(Candidate::exact(std::mem::take(key), point))?;
        }
        Ok(())
    }

    /// False if so many points pass that a sweep measures them sooner.
    fn screen(&mut self, query: &[SparseCell], bounds: &Bounds, k: usize, collector: &mut Collector) -> Result<bool> {
        let Self { space, postings, overlaps, lists } = self;
        lists.clear();
        for cell in query {
            let entries = postings.columns.entries_of(cell.column);
            postings.add_overlap(space.term, cell, entries.clone(), overlaps);
            memory::push(lists, entries)?;
        }

        // The points that share a rare column with the query are its likeliest neighbours, and bring the gate down.
        lists.sort_unstable_by_key(Range::len);
        let listed = lists.iter().flat_map(|entries| &postings.columns.rows[entries.clone()]);
        for &point in listed.take(planner::sparse_seeds(k)) {
            let size = postings.sizes[point as usize];
            let overlap = &mut overlaps[point as usize];
            if *overlap != OFFERED && !size.is_nan() {
                collector.offer(bounds.candidate(point, size, std::mem::replace(overlap, OFFERED)))?;
            }
        }

        let is_exact = Postings::overlaps_are_exact(space);
        let most_held = if is_exact { usize::MAX } else { planner::most_measured_sparsely(postings.count(), k) };
        let (backend, mut first, mut taken) = (Backend::current(), 0, [0.0; OVERLAP_BLOCK]);
        while let Some((start, passed)) = take_overlaps(
            backend,
            (&mut overlaps[first..], &postings.sizes[first..]),
            bounds.gate(collector.limit()),
            &mut taken,
        ) {
            first += start;
            for at in set_bits(passed).filter(|&at| taken[at] != OFFERED) {
                collector.offer(bounds.candidate((first + at) as u32, postings.sizes[first + at], taken[at]))?;
            }
            if collector.held() > most_held {
                return Ok(false);
            }
            first = overlaps.len().min(first + OVERLAP_BLOCK);
        }
        Ok(true)
    }
}

/// Marks a point that has had its turn. No bounded overlap is infinite.
const OFFERED: f64 = f64::NEG_INFINITY;
