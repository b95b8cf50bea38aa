//! Counting once the columns that several queries select.
//!
//! Queries are paired by what they have in common, and then the pairs are. A query's count starts from its pair's.

use std::ops::Range;

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Backend, BitColumn, BitCounts, COLUMN_GROUP, ColumnGroup, Slice, WORD_BITS, count_ones, set_bits};

/// Up to four queries share a count. A further round saves under 3 % of the columns of clustered rows.
const ROUNDS: usize = 2;

/// Fewer common columns do not repay a count of their own.
const FEWEST_COMMON_COLUMNS: u32 = 2 * COLUMN_GROUP as u32;

/// A query, or what two parts have in common.
#[derive(Clone, Default)]
struct Part {
    /// 0 for a query, and otherwise the round that made it.
    round: usize,
    /// The part whose count this one goes on from.
    base: Option<usize>,
    /// The columns that it adds.
    groups: Range<usize>,
}

/// The columns that each query of a batch selects.
pub struct Selections {
    /// First the queries.
    parts: Vec<Part>,
    groups: Vec<ColumnGroup>,
}

impl Selections {
    /// `selected` has `row_words` for each query. The `filler` is a column of zeros, after all others.
    ///
    /// Each part judges one partner for each of the `panels` to be scanned, which adds a few percent to its work.
    pub fn new(mut selected: Vec<u64>, row_words: usize, filler: u32, panels: usize) -> Result<Self> {
        let mut parts = memory::filled(Part::default(), selected.len() / row_words)?;
        for round in 1..=ROUNDS {
            let roots = memory::collect((0..parts.len()).filter(|&part| parts[part].base.is_none()))?;
            for pair in pairs(roots, (&selected, row_words), panels)? {
                memory::reserve(&mut selected, row_words)?;
                for word in 0..row_words {
                    selected.push(selected[pair[0] * row_words + word] & selected[pair[1] * row_words + word]);
                }
                pair.into_iter().for_each(|member| parts[member].base = Some(parts.len()));
                memory::push(&mut parts, Part { round, ..Part::default() })?;
            }
        }
        let mut selections = Self { parts, groups: Vec::new() };
        selections.list_columns(&mut selected, row_words, filler)?;
        Ok(selections)
    }

    /// Gives each part the columns that its base has not counted. A common part takes only whole groups.
    fn list_columns(&mut self, selected: &mut [u64], row_words: usize, filler: u32) -> Result<()> {
        let mut columns = memory::with_capacity(row_words * WORD_BITS)?;
        // In the order of a scan, which then reads them as one stream. A base comes before its parts.
        let mut order = memory::collect(0..self.parts.len())?;
        self.arrange(&mut order);
        for at in order {
            let part = &mut self.parts[at];
            columns.clear();
            for word in 0..row_words {
                let counted = part.base.map_or(0, |base| selected[base * row_words + word]);
                let left = selected[at * row_words + word] & !counted;
                columns.extend(set_bits(left).map(|bit| (word * WORD_BITS + bit) as u32));
            }
            if part.round == 0 {
                columns.resize(columns.len().next_multiple_of(COLUMN_GROUP), filler);
            }
            let (groups, passed_on) = columns.as_chunks();
            // Its words now say what its count covers, so its parts take up the rest.
            for column in passed_on.iter().map(|&column| column as usize) {
                selected[at * row_words + column / WORD_BITS] ^= 1 << (column % WORD_BITS);
            }
            part.groups = self.groups.len()..self.groups.len() + groups.len();
            memory::reserve(&mut self.groups, groups.len())?;
            self.groups.extend(groups.iter().copied().map(ColumnGroup::new));
        }
        Ok(())
    }

    /// Orders queries, or any parts, so that each base is followed by all that go on from it.
    pub fn arrange(&self, parts: &mut [usize]) {
        parts.sort_by_cached_key(|&part| {
            let mut lineage = [None; ROUNDS + 1];
            for ancestor in std::iter::successors(Some(part), |&part| self.parts[part].base) {
                lineage[ROUNDS - self.parts[ancestor].round] = Some(ancestor);
            }
            lineage
        });
    }
}

/// Pairs each part with the one, among the next `partners`, with which it has most columns in common.
fn pairs(mut parts: Vec<usize>, (selected, row_words): (&[u64], usize), partners: usize) -> Result<Vec<[usize; 2]>> {
    let mut pairs = memory::with_capacity(parts.len() / 2)?;
    Backend::current().vectorize(
        #[inline(always)]
        || {
            let words = |part: usize| &selected[part * row_words..][..row_words];
            parts.retain(|&part| count_ones(words(part).iter().copied()) >= FEWEST_COMMON_COLUMNS);
            while let Some(part) = parts.pop() {
                let (mut most, mut best) = (FEWEST_COMMON_COLUMNS - 1, None);
                for (place, &other) in parts.iter().enumerate().rev().take(partners) {
                    let common = count_ones(words(part).iter().zip(words(other)).map(|(a, b)| a & b));
                    if common > most {
                        (most, best) = (common, Some(place));
                    }
                }
                pairs.extend(best.map(|place| [part, parts.swap_remove(place)]));
            }
        },
    );
    Ok(pairs)
}

/// The counts in one panel of the latest part of each round.
pub struct PanelCounts<'a> {
    selections: &'a Selections,
    backend: Backend,
    panel: &'a [BitColumn],
    counts: [BitCounts; ROUNDS + 1],
    counted: [Option<usize>; ROUNDS + 1],
}

impl<'a> PanelCounts<'a> {
    pub fn new(selections: &'a Selections, backend: Backend) -> Self {
        Self { selections, backend, panel: &[], counts: [BitCounts::EMPTY; ROUNDS + 1], counted: Default::default() }
    }

    pub fn start(&mut self, panel: &'a [BitColumn]) {
        (self.panel, self.counted) = (panel, Default::default());
    }

    /// Counts the columns of a query, or of any other part, and returns the rows that have at least `least`.
    pub fn count(&mut self, part: usize, least: u32) -> Slice {
        let Selections { parts, groups } = self.selections;
        let own = &parts[part];
        if let Some(base) = own.base.filter(|&base| self.counted[parts[base].round] != Some(base)) {
            self.count(base, 0);
        }
        self.counted[own.round] = Some(part);
        let (counts, later) = self.counts[own.round..].split_first_mut().expect("each round has its counts");
        let base = own.base.map_or(&BitCounts::EMPTY, |base| &later[parts[base].round - own.round - 1]);
        counts.count(self.backend, base, (self.panel, &groups[own.groups.clone()]), least)
    }

    /// The counts of the query that was counted last.
    pub fn of_query(&self) -> &BitCounts {
        &self.counts[0]
    }
}
