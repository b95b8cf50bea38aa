//! One column's keys in one node of a forest's tree, and their order.
//!
//! A forest's node looks at a few columns of many. Keeping them all in order would cost more than sorting those few.

use super::data::{Column, STRIP, Storage, TreeData};
use super::sorting::{MISSING, Record};
use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Backend, MOST_RANKED, rank_by_counting};

/// The counters of a wider digit would not stay in the first cache.
const MOST_DIGIT_BITS: u32 = 11;
/// The low bits that tell equal keys apart while they are ranked.
const PLACE_BITS: u32 = MOST_RANKED.ilog2();

/// The ranks of fewer rows stay in the cache from one column to the next.
const FEWEST_ROWS_AHEAD: usize = 1024;
/// Each takes 4 bytes a row on every thread.
const MOST_COLUMNS_AHEAD: usize = 6;
/// So many rows' cache lines stay in the first cache.
const ROWS_AT_A_TIME: usize = 64;

/// What a node has of one column.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// The least and greatest key but for gaps. Both are [`MISSING`] if there are only gaps.
    pub least: u32,
    pub greatest: u32,
    pub has_gaps: bool,
}

impl Span {
    pub fn is_constant(self) -> bool {
        self.least == MISSING || (self.least == self.greatest && !self.has_gaps)
    }

    /// Numbers the keys from 0, with gaps last.
    #[inline(always)]
    fn offset(self, key: u32) -> u32 {
        key.min(self.greatest + 1) - self.least
    }

    /// Those of the greatest offset.
    pub fn bits(self) -> u32 {
        u32::BITS - self.offset(if self.has_gaps { MISSING } else { self.greatest }).leading_zeros()
    }
}

/// One thread's buffers.
pub struct NodeKeys {
    pub backend: Backend,
    /// One for each of the node's rows.
    pub keys: Vec<u32>,
    pub span: Span,
    /// The words of ranked columns that were gathered ahead, each with its position.
    ahead: Vec<(usize, Vec<u32>)>,
    spare_keys: Vec<Vec<u32>>,
    wanted: Vec<u32>,
    sorter: Sorter,
}

impl Default for NodeKeys {
    fn default() -> Self {
        let (keys, span, ahead, spare_keys, wanted, sorter) = Default::default();
        Self { backend: Backend::current(), keys, span, ahead, spare_keys, wanted, sorter }
    }
}

impl NodeKeys {
    /// Hears of the `columns` that will all be gathered next, in this order. A large node's rows outgrow the cache, so
    /// it reads several ranked columns from a few rows at a time.
    pub fn expect<'a>(
        &mut self,
        data: &TreeData,
        columns: impl Iterator<Item = &'a Column>,
        rows: &[u32],
    ) -> Result<()> {
        if rows.len() < FEWEST_ROWS_AHEAD || !self.ahead.is_empty() {
            return Ok(());
        }
        let ranked = columns.filter_map(|own| if let Storage::Ranked(at) = own.storage { Some(at) } else { None });
        for position in ranked.take(MOST_COLUMNS_AHEAD) {
            let mut keys = self.spare_keys.pop().unwrap_or_default();
            keys.clear();
            memory::reserve(&mut keys, rows.len())?;
            self.ahead.insert(0, (position, keys));
        }
        for block in rows.chunks(ROWS_AT_A_TIME) {
            for (position, keys) in &mut self.ahead {
                let word_of = data.ranks.words(*position);
                keys.extend(block.iter().map(move |&row| word_of(row)));
            }
        }
        Ok(())
    }

    /// In a binned column a number's key is its bin. A category's is always its code.
    pub fn gather(&mut self, data: &TreeData, column: &Column, rows: &[u32]) -> Result<Span> {
        self.keys.clear();
        memory::reserve(&mut self.keys, rows.len())?;
        match &column.storage {
            Storage::Binned { position, keys, .. } => {
                let (strip, lane) = (&data.strips[position / STRIP][..], position % STRIP);
                self.keys.extend(rows.iter().map(|&row| keys[usize::from(strip[row as usize][lane])]));
            }
            Storage::Ranked(position) if self.ahead.last().is_some_and(|(next, _)| next == position) => {
                let ahead = self.ahead.pop().map(|(_, keys)| std::mem::replace(&mut self.keys, keys));
                self.spare_keys.extend(ahead);
            }
            Storage::Ranked(position) => {
                let word_of = data.ranks.words(*position);
                self.keys.extend(rows.iter().map(move |&row| word_of(row)));
            }
            Storage::Sorted(_) => unreachable!("a forest's data has no sorted columns"),
        }
        self.span = match column.storage {
            Storage::Ranked(_) => self.unpack(data.ranks.unpacker()),
            _ => self.unpack(|key| key),
        };
        Ok(self.span)
    }

    /// Turns what was gathered into keys, and gives their span.
    #[inline(always)]
    fn unpack(&mut self, key_in: impl Fn(u32) -> u32) -> Span {
        let keys = &mut self.keys[..];
        let (least, last, after) = self.backend.vectorize(
            #[inline(always)]
            move || {
                keys.iter_mut().fold((MISSING, 0, 0), |(least, last, after): (u32, u32, u32), key| {
                    *key = key_in(*key);
                    // Adding 1 wraps the key of a gap around to the bottom.
                    (least.min(*key), last.max(*key), after.max(key.wrapping_add(1)))
                })
            },
        );
        Span { least, greatest: after.wrapping_sub(1), has_gaps: last == MISSING }
    }

    /// The records of the `rows` whose keys were gathered, in order. They are not all equal.
    pub fn sorted(&mut self, rows: &[u32]) -> Result<&[Record]> {
        let unsorted = rows.iter().zip(&self.keys).map(|(&row, &key)| Record { row, key });
        self.sorter.sort(self.backend, unsorted, self.span)
    }

    /// The same for the few rows whose key `is_wanted`.
    #[inline]
    pub fn sorted_where(&mut self, rows: &[u32], is_wanted: impl Fn(u32) -> bool) -> Result<&[Record]> {
        if self.wanted.len() < rows.len() {
            self.wanted = memory::zeroed(rows.len())?;
        }
        let (keys, wanted, mut count) = (&self.keys[..], &mut self.wanted[..rows.len()], 0);
        for (at, &key) in (0..).zip(keys) {
            // Writing each costs less than a branch that cannot be predicted.
            wanted[count] = at;
            count += usize::from(is_wanted(key));
        }
        let unsorted = wanted[..count].iter().map(|&at| Record { row: rows[at as usize], key: keys[at as usize] });
        self.sorter.sort(self.backend, unsorted, self.span)
    }
}

#[derive(Default)]
struct Sorter {
    records: Vec<Record>,
    spare: Vec<Record>,
    starts: Vec<u32>,
}

impl Sorter {
    fn sort(&mut self, backend: Backend, unsorted: impl Unsorted, span: Span) -> Result<&[Record]> {
        let count = unsorted.len();
        if self.records.len() < count {
            (self.records, self.spare) = (memory::zeroed(count)?, memory::zeroed(count)?);
        }
        if count <= MOST_RANKED && span.bits() + PLACE_BITS < u32::BITS {
            self.sort_by_counting(backend, unsorted, span);
        } else {
            self.sort_by_digits(unsorted, span);
        }
        Ok(&self.records[..count])
    }

    fn sort_by_counting(&mut self, backend: Backend, unsorted: impl Unsorted, span: Span) {
        let (mut distinct, mut ranks) = ([0; MOST_RANKED], [0; MOST_RANKED]);
        for (place, (distinct, record)) in (0..).zip(distinct.iter_mut().zip(unsorted.clone())) {
            *distinct = (span.offset(record.key) << PLACE_BITS | place) as i32;
        }
        rank_by_counting(backend, &distinct, unsorted.len(), &mut ranks);
        unsorted.zip(ranks).for_each(|(record, rank)| self.records[rank as usize] = record);
    }

    /// A radix sort, with no more counters than about twice the rows.
    fn sort_by_digits(&mut self, unsorted: impl Unsorted, span: Span) {
        let count = unsorted.len();
        let passes = span.bits().div_ceil((count.max(MOST_RANKED).ilog2() + 1).min(MOST_DIGIT_BITS));
        let bits = span.bits().div_ceil(passes);
        distribute(unsorted, (span, 0, bits), &mut self.starts, &mut self.records);
        for pass in 1..passes {
            let sorted = self.records[..count].iter().copied();
            distribute(sorted, (span, pass * bits, bits), &mut self.starts, &mut self.spare);
            std::mem::swap(&mut self.records, &mut self.spare);
        }
    }
}

trait Unsorted: ExactSizeIterator<Item = Record> + Clone {}

impl<T: ExactSizeIterator<Item = Record> + Clone> Unsorted for T {}

/// A stable counting sort by the `bits` of each offset from `shift` up.
#[inline(always)]
fn distribute(
    records: impl Unsorted,
    (span, shift, bits): (Span, u32, u32),
    starts: &mut Vec<u32>,
    out: &mut [Record],
) {
    let mask = (1 << bits) - 1;
    starts.clear();
    starts.resize(mask + 1, 0);
    let starts = &mut starts[..=mask];
    let digit = |record: Record| (span.offset(record.key) >> shift) as usize & mask;
    records.clone().for_each(|record| starts[digit(record)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for record in records {
        let next = &mut starts[digit(record)];
        out[*next as usize] = record;
        *next += 1;
    }
}
