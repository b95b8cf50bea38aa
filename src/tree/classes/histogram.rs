//! The best threshold of a column with few values, from an exact histogram.

use super::measure::{Measure, rest, side};
use super::scope::Scope;
use crate::error::Result;
use crate::tree::bins::{Gathered, list_filled};
use crate::tree::candidate::{Candidate, Cut};
use crate::tree::data::{BINS, MOST_BINNED_CLASSES, STRIP};
use crate::tree::sorting::Record;

/// Additions to one cell wait for each other, so those to a bin that is likely to be common are spread over this many.
const SPARE_BINS: usize = 8;
/// While draws are added, the upper half of each cell counts their rows.
const ONE_ROW: u64 = 1 << 32;

/// All zeros between one column and the next.
pub struct Histogram {
    classes: usize,
    /// The weight of each class in each bin, bin by bin.
    weights: Vec<u64>,
    /// Kept only where rows have weights; otherwise a bin's weight is its number of rows.
    rows: Box<[u32; BINS]>,
    /// The bins that hold any row, ascending.
    filled: Vec<u8>,
    gathered: Gathered,
}

impl Default for Histogram {
    fn default() -> Self {
        Self {
            classes: 0,
            weights: Vec::new(),
            rows: Box::new([0; BINS]),
            filled: Vec::new(),
            gathered: Gathered::default(),
        }
    }
}

/// The rows on the left of a cut.
#[derive(Clone, Copy)]
struct Left {
    weights: [u64; MOST_BINNED_CLASSES],
    rows: usize,
}

impl Histogram {
    pub fn start_node(&mut self) {
        self.gathered.start_node();
    }

    pub fn fill<M: Measure>(&mut self, scope: &Scope<M>, position: usize) -> Result<()> {
        let (gathered, lane) = self.gathered.column(scope.data, scope.rows, position)?;
        let classes = scope.totals.len();
        self.classes = classes;
        if self.weights.len() < (BINS + SPARE_BINS) * classes {
            self.weights.resize((BINS + SPARE_BINS) * classes, 0);
        }
        let mut is_filled = [0u8; BINS];
        for (class, run) in scope.runs.iter().enumerate() {
            let weights = &mut self.weights[class..];
            let common = usize::from(gathered[run.start][lane]);
            let mut add = |at: usize, bins: &[u8; STRIP], weight: u64| {
                let bin = usize::from(bins[lane]);
                let place = std::hint::select_unpredictable(bin == common, BINS + at % SPARE_BINS, bin);
                weights[place * classes] += weight;
                is_filled[bin] = 1;
                if M::WEIGHTED {
                    self.rows[bin] += 1;
                }
            };
            let own = gathered[run.clone()].iter().enumerate();
            if M::DRAWN {
                own.zip(&scope.draws[run.clone()])
                    .for_each(|((at, bins), &draws)| add(at, bins, u64::from(draws) + ONE_ROW));
            } else {
                own.zip(&scope.rows[run.clone()]).for_each(|((at, bins), &row)| add(at, bins, scope.weight_of(row)));
            }
            for spare in BINS..BINS + SPARE_BINS.min(run.len()) {
                weights[common * classes] += std::mem::take(&mut weights[spare * classes]);
            }
        }
        list_filled(&is_filled, &mut self.filled);
        if M::DRAWN {
            for bin in self.filled.iter().map(|&bin| usize::from(bin)) {
                let cells = &mut self.weights[bin * classes..][..classes];
                self.rows[bin] = (cells.iter().sum::<u64>() / ONE_ROW) as u32;
                cells.iter_mut().for_each(|cell| *cell %= ONE_ROW);
            }
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        if self.filled.len() > 24 {
            self.weights[..BINS * self.classes].fill(0);
            self.rows.fill(0);
            return;
        }
        for &bin in &self.filled {
            self.weights[usize::from(bin) * self.classes..][..self.classes].fill(0);
            self.rows[usize::from(bin)] = 0;
        }
    }

    /// Each bin that holds any row, with the number of its rows and its class weights.
    pub fn bins<M: Measure>(&self) -> impl Iterator<Item = (usize, usize, &[u64])> {
        self.filled.iter().map(|&bin| (usize::from(bin), self.rows_of::<M>(bin), self.weights_of(bin)))
    }

    #[inline(always)]
    fn weights_of(&self, bin: u8) -> &[u64] {
        &self.weights[usize::from(bin) * self.classes..][..self.classes]
    }

    #[inline(always)]
    fn rows_of<M: Measure>(&self, bin: u8) -> usize {
        if !M::COUNTS_ROWS {
            self.rows[usize::from(bin)] as usize
        } else {
            self.weights_of(bin).iter().sum::<u64>() as usize
        }
    }

    #[inline(always)]
    fn shift<M: Measure>(&self, bin: u8, left: &mut Left) {
        let mut total = 0;
        for (left, weight) in left.weights.iter_mut().zip(self.weights_of(bin)) {
            *left += weight;
            total += weight;
        }
        left.rows += if M::COUNTS_ROWS { total as usize } else { self.rows[usize::from(bin)] as usize };
    }

    pub fn search<M: Measure>(&self, scope: &Scope<M>, values: &[f64], best: &mut Candidate) {
        let Some((&last, others)) = self.filled.split_last().filter(|(_, others)| !others.is_empty()) else { return };
        let has_gaps = values[usize::from(last)].is_nan();
        let present = if has_gaps { others } else { &self.filled };
        let mut left = Left { weights: [0; MOST_BINNED_CLASSES], rows: 0 };
        self.sweep(scope, present, left, has_gaps.then_some(false), best);
        if has_gaps {
            self.shift::<M>(last, &mut left);
            let gaps = self.weights_of(last);
            let (missing, others) =
                (side(scope.measure, gaps.iter().copied()), rest(scope.measure, &scope.totals, gaps));
            if scope.limit.allows(left.rows) {
                best.offer(scope.measure.score(missing, others), others.1, || Cut::Present);
            }
            self.sweep(scope, present, left, Some(true), best);
        }
        best.span = [present[0], present[present.len() - 1]].map(record);
    }

    /// Rows can only add impurity to a side, so a block's cuts are no better than the two sides without that block.
    fn sweep<M: Measure>(
        &self,
        scope: &Scope<M>,
        present: &[u8],
        mut left: Left,
        missing_left: Option<bool>,
        best: &mut Candidate,
    ) {
        let measure = scope.measure;
        let left_side = |left: &Left| side(measure, left.weights[..self.classes].iter().copied());
        let right_side = |left: &Left| rest(measure, &scope.totals, &left.weights);
        let block_rows = scope.rows.len() / 8;
        let mut start = 0;
        while start + 1 < present.len() {
            // The first bin is on the left in all of the block's cuts, which keeps a heavy one out of the bound.
            self.shift::<M>(present[start], &mut left);
            let (least, full, mut end) = (left_side(&left), left.rows + block_rows, start + 1);
            while end + 1 < present.len() && left.rows < full {
                self.shift::<M>(present[end], &mut left);
                end += 1;
            }
            let most = right_side(&left);
            let floor = best.score - scope.tolerance - measure.headroom(scope.weight - least.1 - most.1);
            if measure.may_beat(least, most, floor) {
                present[start + 1..end].iter().for_each(|&bin| self.shift_back::<M>(bin, &mut left));
                for at in start..end {
                    if at > start {
                        self.shift::<M>(present[at], &mut left);
                    }
                    let (on_left, on_right) =
                        if end == start + 1 { (least, most) } else { (left_side(&left), right_side(&left)) };
                    if measure.may_beat(on_left, on_right, best.score) && scope.limit.allows(left.rows) {
                        let (low, high) = (record(present[at]), record(present[at + 1]));
                        best.offer(measure.score(on_left, on_right), on_left.1, || Cut::Between {
                            low,
                            high,
                            missing_left,
                        });
                    }
                }
            }
            start = end;
        }
    }

    fn shift_back<M: Measure>(&self, bin: u8, left: &mut Left) {
        left.weights.iter_mut().zip(self.weights_of(bin)).for_each(|(left, weight)| *left -= weight);
        left.rows -= self.rows_of::<M>(bin);
    }
}

fn record(bin: u8) -> Record {
    Record { row: 0, key: bin.into() }
}
