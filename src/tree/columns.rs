//! The training rows as the split search reads them.
//!
//! Rows are renumbered so that each class is one run. A column with few values keeps a byte a row; any other is sorted.

use super::binned::MOST_CLASSES;
use super::sorting::{bin, sort_codes, sort_numbers};
use crate::error::Result;
use crate::memory;
use crate::parallel::Context;
use crate::table::{Encoder, Labels, map_columns};

/// The key of a gap.
pub const MISSING: u32 = u32::MAX;

/// A row in a sorted column. Keys ascend with the values.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Record {
    pub row: u32,
    pub key: u32,
}

pub enum Storage {
    Binned {
        bins: Vec<u8>,
        values: Vec<f64>,
    },
    /// The position of the column's records among those of all sorted columns.
    Sorted(usize),
}

pub struct Column {
    pub source: usize,
    pub categorical: bool,
    pub storage: Storage,
}

pub struct Sample<'a> {
    encoder: &'a Encoder<'a>,
    /// The encoder's number of each row.
    sources: Vec<u32>,
    pub classes: Vec<u16>,
    pub class_count: usize,
    /// Empty where every row weighs 1.
    pub weights: Vec<f64>,
    pub columns: Vec<Column>,
}

impl<'a> Sample<'a> {
    /// The sample of the given rows, and the records of its sorted columns.
    pub fn new(
        encoder: &'a Encoder<'a>,
        labels: &Labels,
        mut sources: Vec<u32>,
        context: &Context,
    ) -> Result<(Self, Vec<Vec<Record>>)> {
        let mut starts = vec![0; labels.class_count];
        let class = |row: u32| labels.classes[row as usize];
        sources.iter().for_each(|&row| starts[usize::from(class(row))] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for row in memory::collect(sources.iter().copied())? {
            sources[starts[usize::from(class(row))]] = row;
            starts[usize::from(class(row))] += 1;
        }

        let fields = &encoder.schema().fields;
        let in_use: Vec<usize> = (0..fields.len()).filter(|&column| fields[column].is_read()).collect();
        // Sorting a short column costs less than setting up its bins.
        let may_bin = labels.class_count <= MOST_CLASSES && sources.len() >= 512;
        let read =
            |column, first: usize, out: &mut [f64]| encoder.gather(column, &sources[first..first + out.len()], out);
        let prepared =
            map_columns(sources.len(), &in_use, context, read, |source, values, spare: &mut Vec<Record>| {
                let categorical = fields[source].vocabulary().is_some();
                let (storage, records) = match if may_bin { bin(values)? } else { None } {
                    Some((bins, values)) => (Storage::Binned { bins, values }, Vec::new()),
                    None if categorical => (Storage::Sorted(0), sort_codes(values, spare, context)?),
                    None => (Storage::Sorted(0), sort_numbers(values, spare, context)?),
                };
                Ok((Column { source, categorical, storage }, records))
            })?;

        let (mut columns, mut all_records) = (Vec::new(), Vec::new());
        for (mut column, records) in prepared {
            if let Storage::Sorted(position) = &mut column.storage {
                *position = all_records.len();
                all_records.push(records);
            }
            columns.push(column);
        }
        let classes = memory::collect(sources.iter().map(|&row| class(row)))?;
        let weigh = |weights: &Vec<f64>| memory::collect(sources.iter().map(|&row| weights[row as usize]));
        let weights = labels.weights.as_ref().map(weigh).transpose()?.unwrap_or_default();
        Ok((Self { encoder, sources, classes, class_count: labels.class_count, weights, columns }, all_records))
    }

    /// The value behind a record of a numeric column. In a binned column the key is the bin.
    pub fn value(&self, column: &Column, record: Record) -> f64 {
        match &column.storage {
            Storage::Binned { values, .. } => values[record.key as usize],
            Storage::Sorted(_) => self.encoder.cell(self.sources[record.row as usize] as usize, column.source),
        }
    }
}
