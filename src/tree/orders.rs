//! The order of each sorted column, kept in half the memory of its records, so that many trees need only one sort.

use super::data::{Column, Sample, Storage, TreeData};
use super::sorting::{MISSING, Record};
use crate::error::Result;
use crate::runtime::{Context, memory};

struct Order {
    rows: Vec<u32>,
    /// A bit for each place in `rows`: whether its value differs from the one before.
    starts_run: Vec<u64>,
    /// The rows from here on have gaps.
    present: usize,
}

pub struct Orders<'a> {
    data: &'a TreeData<'a>,
    columns: Vec<(&'a Column, Order)>,
}

impl<'a> Orders<'a> {
    /// `all` is the sample that came with the data.
    pub fn new(data: &'a TreeData<'a>, all: Sample, context: &Context) -> Result<Self> {
        debug_assert_eq!(all.rows.len(), data.sources.len());
        let orders = context.map(all.records, |records| Order::new(&records))?;
        let sorted = data.columns.iter().filter(|column| matches!(column.storage, Storage::Sorted(_)));
        Ok(Self { data, columns: sorted.zip(orders).collect() })
    }

    /// The sample that has each of the table's rows as many times as `counts` says.
    pub fn sample(&self, counts: &[u8], context: &Context) -> Result<Sample> {
        let counts = memory::gather(counts, &self.data.sources)?;
        let mut rows = memory::with_capacity(counts.iter().copied().map(usize::from).sum())?;
        (0..).zip(&counts).for_each(|(row, &count)| rows.extend(std::iter::repeat_n(row, count.into())));
        let records = context.map(&self.columns, |(column, order)| {
            order.records(self.data, column, rows.len(), |row| counts[row as usize].into())
        })?;
        Ok(Sample::new(rows, records))
    }

    /// The sample of all rows again. Each order is freed as its records are made.
    pub fn into_all(self, context: &Context) -> Result<Sample> {
        let Self { data, columns } = self;
        let count = data.sources.len();
        let records = context.map(columns, |(column, order)| order.records(data, column, count, |_| 1))?;
        Ok(Sample::new(memory::collect(0..count as u32)?, records))
    }
}

impl Order {
    fn new(records: &[Record]) -> Result<Self> {
        let mut starts_run = memory::zeroed::<u64>(records.len().div_ceil(64))?;
        for at in 0..records.len() {
            starts_run[at / 64] |= u64::from(at == 0 || records[at].key != records[at - 1].key) << (at % 64);
        }
        let present = records.partition_point(|record| record.key != MISSING);
        Ok(Self { rows: memory::collect(records.iter().map(|record| record.row))?, starts_run, present })
    }

    fn records(
        &self,
        data: &TreeData,
        column: &Column,
        total: usize,
        count_of: impl Fn(u32) -> usize,
    ) -> Result<Vec<Record>> {
        // Each record is written before its count is looked at, which costs less than a branch, and one spare place.
        let mut records = memory::zeroed::<Record>(total + 1)?;
        let (mut key, mut end) = (0, 0);
        for (at, &row) in self.rows.iter().enumerate() {
            let starts_run = (self.starts_run[at / 64] >> (at % 64) & 1) as u32;
            key = match at {
                _ if at >= self.present => MISSING,
                _ if column.categorical && starts_run == 1 => data.value(column, Record { row, key }) as u32,
                0 => 0,
                _ => key + starts_run,
            };
            let count = count_of(row);
            records[end] = Record { row, key };
            if count > 1 {
                records[end..end + count].fill(Record { row, key });
            }
            end += count;
        }
        debug_assert_eq!(end, total);
        records.truncate(total);
        Ok(records)
    }
}
