//! The training rows as the split search reads them.
//!
//! Rows are renumbered so that each class is one run. A column with few values keeps a byte a row; any other is sorted.

use super::binned::MOST_CLASSES;
use super::sorting::{bin, sort_codes, sort_numbers};
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::{Encoder, Grid, map_columns};
use crate::target::Examples;

/// The key of a gap.
pub const MISSING: u32 = u32::MAX;

/// A row in a sorted column. Keys ascend with the values.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Record {
    pub row: u32,
    pub key: u32,
}

/// Binned columns lie side by side in strips, so that one cache line serves many of them even for scattered rows.
pub const STRIP: usize = 16;

pub enum Storage {
    /// The position of the column among the binned ones, and the value of each bin.
    Binned { position: usize, values: Vec<f64> },
    /// The position of the column's records among those of all sorted columns.
    Sorted(usize),
}

enum Prepared {
    Binned(Vec<u8>, Vec<f64>),
    Sorted(Vec<Record>),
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
    pub strips: Vec<Vec<[u8; STRIP]>>,
}

impl<'a> Sample<'a> {
    /// The sample of the given rows, and the records of its sorted columns.
    pub fn new(
        encoder: &'a Encoder<'a>,
        examples: &Examples,
        mut sources: Vec<u32>,
        context: &Context,
    ) -> Result<(Self, Vec<Vec<Record>>)> {
        let given = examples.target.classes()?;
        let mut starts = vec![0; given.count];
        let class = |row: u32| given.codes[row as usize];
        sources.iter().for_each(|&row| starts[usize::from(class(row))] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for row in memory::collect(sources.iter().copied())? {
            sources[starts[usize::from(class(row))]] = row;
            starts[usize::from(class(row))] += 1;
        }

        let fields = &encoder.schema().fields;
        let in_use: Vec<usize> = (0..fields.len()).filter(|&column| fields[column].is_read()).collect();
        // Sorting a short column costs less than setting up its bins.
        let may_bin = given.count <= MOST_CLASSES && sources.len() >= 512;
        let read =
            |column, first: usize, out: &mut [f64]| encoder.gather(column, &sources[first..first + out.len()], out);
        // The records take twice the memory of float32 input, so the copies must stay small.
        let columns = (&in_use[..], in_use.len().div_ceil(6));
        let is_categorical = |source: usize| fields[source].vocabulary().is_some();
        let prepared =
            map_columns(sources.len(), columns, context, read, |source, values, spare: &mut Vec<Record>| {
                Ok(match if may_bin { bin(values)? } else { None } {
                    Some((bins, values)) => Prepared::Binned(bins, values),
                    None if is_categorical(source) => Prepared::Sorted(sort_codes(values, spare, context)?),
                    None => Prepared::Sorted(sort_numbers(values, spare, context)?),
                })
            })?;

        let (mut columns, mut all_bins, mut all_records) = (Vec::new(), Vec::new(), Vec::new());
        for (source, prepared) in in_use.into_iter().zip(prepared) {
            let storage = match prepared {
                Prepared::Binned(bins, values) => {
                    all_bins.push(bins);
                    Storage::Binned { position: all_bins.len() - 1, values }
                }
                Prepared::Sorted(records) => {
                    all_records.push(records);
                    Storage::Sorted(all_records.len() - 1)
                }
            };
            columns.push(Column { source, categorical: is_categorical(source), storage });
        }
        let strips = context.map(all_bins.chunks_mut(STRIP), interleave)?;
        let classes = memory::collect(sources.iter().map(|&row| class(row)))?;
        let weigh = |weights: &Vec<f64>| memory::collect(sources.iter().map(|&row| weights[row as usize]));
        let weights = examples.weights.as_ref().map(weigh).transpose()?.unwrap_or_default();
        Ok((Self { encoder, sources, classes, class_count: given.count, weights, columns, strips }, all_records))
    }

    /// The value behind a record of a numeric column. In a binned column the key is the bin.
    pub fn value(&self, column: &Column, record: Record) -> f64 {
        match &column.storage {
            Storage::Binned { values, .. } => values[record.key as usize],
            Storage::Sorted(_) => self.encoder.cell(self.sources[record.row as usize] as usize, column.source),
        }
    }
}

/// Moves the bins of some columns into one strip.
fn interleave(columns: &mut [Vec<u8>]) -> Result<Vec<[u8; STRIP]>> {
    const BLOCK: usize = 1024;
    let mut strip = memory::zeroed::<[u8; STRIP]>(columns[0].len())?;
    for (block, rows) in strip.chunks_mut(BLOCK).enumerate() {
        for (lane, bins) in columns.iter().enumerate() {
            rows.iter_mut().zip(&bins[block * BLOCK..]).for_each(|(row, &bin)| row[lane % STRIP] = bin);
        }
    }
    columns.fill(Vec::new());
    Ok(strip)
}
