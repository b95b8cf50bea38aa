//! The exact sums of each bin of a column with few values.

use super::scope::{Scope, Sums};
use crate::error::Result;
use crate::runtime::memory;
use crate::tree::bins::{Gathered, list_filled};
use crate::tree::data::BINS;
use crate::tree::sorting::{MISSING, Record};

#[derive(Default)]
pub struct Histogram {
    gathered: Gathered,
    /// The amount and the weight of each of the node's rows, once a binned column has asked for them.
    rows: Vec<(i64, u64)>,
    /// Zeros but for the `filled` bins.
    bins: Vec<Sums>,
    filled: Vec<u8>,
    /// A record for each filled bin. Both its row and its key are the bin, but for the key of the gaps.
    records: Vec<Record>,
}

impl Histogram {
    pub fn start_node(&mut self) {
        self.gathered.start_node();
        self.rows.clear();
    }

    /// The records of the filled bins, and the sums of all bins. `values` has the value of each bin.
    pub fn fill<const WEIGHTED: bool>(
        &mut self,
        scope: &Scope<WEIGHTED>,
        position: usize,
        values: &[f64],
    ) -> Result<(&[Record], &[Sums])> {
        if self.rows.is_empty() {
            memory::reserve(&mut self.rows, scope.rows.len())?;
            self.rows.extend(scope.rows.iter().copied().map(scope.reader()).map(|sums| (sums.amount, sums.weight)));
            self.bins.resize(BINS, Sums::default());
        }
        let bins = &mut self.bins[..BINS];
        self.filled.iter().for_each(|&bin| bins[usize::from(bin)] = Sums::default());
        let (gathered, lane) = self.gathered.column(scope.data, scope.rows, position)?;
        let mut is_filled = [0; BINS];
        for (strip, &(amount, weight)) in gathered.iter().zip(&self.rows) {
            let bin = usize::from(strip[lane]);
            bins[bin] = bins[bin] + Sums { amount, weight, rows: 1 };
            is_filled[bin] = 1;
        }
        list_filled(&is_filled, &mut self.filled);
        let record = |&bin: &u8| Record {
            row: bin.into(),
            key: if values[usize::from(bin)].is_nan() { MISSING } else { bin.into() },
        };
        self.records.clear();
        self.records.extend(self.filled.iter().map(record));
        Ok((&self.records, bins))
    }
}
