//! The training rows as the split search reads them, prepared once for any number of trees.
//!
//! Rows are renumbered so that each class is one run. A column with few values keeps a byte a row. Any other is sorted
//! for a single tree, and ranked for a forest.

use super::ranks::{Ranks, ranks_of};
use super::sorting::{Bins, Record, bin, bin_densely, code_key, sort_codes, sort_numbers};
use super::weights::RowWeights;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::{Encoder, Grid, map_columns};
use crate::target::{Examples, Target};

/// A bin is a byte.
pub const BINS: usize = 256;
/// Binned columns lie side by side in strips, so that one cache line serves many of them even for scattered rows.
pub const STRIP: usize = 16;
/// Beyond this many classes a histogram is too sparse to pay.
pub const MOST_BINNED_CLASSES: usize = 32;
/// Sorting a shorter column costs less than setting up its bins.
const FEWEST_BINNED_ROWS: usize = 512;
/// Records take twice the memory of float32 input, so only one column in this many is copied at a time.
const COLUMNS_PER_COPY: usize = 6;

pub enum Storage {
    /// The position of the column among the binned ones, and the value and key of each bin.
    Binned { position: usize, values: Vec<f64>, keys: Box<[u32; BINS]> },
    /// The position of the column's records among those of all sorted columns.
    Sorted(usize),
    /// The position of the column among the ranked ones.
    Ranked(usize),
}

enum Prepared {
    Binned(Bins),
    Sorted(Vec<Record>),
    Ranked(Vec<u32>),
}

/// What the data is prepared for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Tree,
    Forest,
}

pub struct Column {
    pub source: usize,
    pub categorical: bool,
    has_gaps: bool,
    pub storage: Storage,
}

/// What all trees of one table share, and no tree changes.
pub struct TreeData<'a> {
    encoder: &'a Encoder<'a>,
    /// The encoder's number of each row.
    pub(super) sources: Vec<u32>,
    /// In the order of `sources`.
    pub(super) examples: Examples,
    /// In that order too. Without them, each row is one observation.
    pub(super) observations: Option<Vec<f64>>,
    pub(super) columns: Vec<Column>,
    pub(super) strips: Vec<Vec<[u8; STRIP]>>,
    pub(super) ranks: Ranks,
}

/// The rows of one tree, which its growth rearranges. A row stands as many times as it counts.
pub struct Sample {
    /// Ascending.
    pub(super) rows: Vec<u32>,
    /// The same rows, in the order of each sorted column.
    pub(super) records: Vec<Vec<Record>>,
    /// For each row of the data, how often a bootstrap drew it. That multiplies its weight, and it stands only once.
    pub(super) draws: Vec<u8>,
}

impl Sample {
    pub(super) fn new(rows: Vec<u32>, records: Vec<Vec<Record>>) -> Self {
        Self { rows, records, draws: Vec::new() }
    }

    /// For a forest's data: the rows that a bootstrap drew.
    pub fn drawn(draws: Vec<u8>) -> Result<Self> {
        let (mut rows, mut count) = (memory::zeroed::<u32>(draws.len())?, 0);
        for (row, &draws) in (0..).zip(&draws) {
            rows[count] = row;
            count += usize::from(draws > 0);
        }
        rows.truncate(count);
        Ok(Self { rows, records: Vec::new(), draws })
    }

    pub fn size(&self) -> usize {
        self.rows.len()
    }
}

impl<'a> TreeData<'a> {
    /// The data, and the sample that has every row once. [`Orders`](super::Orders) draws other samples from that.
    pub fn prepare(encoder: &'a Encoder<'a>, examples: &Examples, context: &Context) -> Result<(Self, Sample)> {
        let sources = by_class(&examples.target)?;
        let all = memory::collect(0..sources.len() as u32)?;
        let (data, records) = Self::new(encoder, (examples.take(&sources)?, sources), Purpose::Tree, context)?;
        Ok((data, Sample::new(all, records)))
    }

    /// The data for [drawn samples](Sample::drawn). `sources` are the encoder's numbers of the `examples`, by class.
    pub fn for_forest(
        encoder: &'a Encoder<'a>,
        (examples, observations): (Examples, Option<Vec<f64>>),
        sources: Vec<u32>,
        context: &Context,
    ) -> Result<Self> {
        Ok(Self { observations, ..Self::new(encoder, (examples, sources), Purpose::Forest, context)?.0 })
    }

    /// The data, and the records of its sorted columns.
    fn new(
        encoder: &'a Encoder<'a>,
        (examples, sources): (Examples, Vec<u32>),
        purpose: Purpose,
        context: &Context,
    ) -> Result<(Self, Vec<Vec<Record>>)> {
        let fields = &encoder.schema().fields;
        let in_use: Vec<usize> = (0..fields.len()).filter(|&column| fields[column].is_read()).collect();
        let has_many_classes =
            matches!(&examples.target, Target::Classes(classes) if classes.count > MOST_BINNED_CLASSES);
        let may_bin = !has_many_classes && sources.len() >= FEWEST_BINNED_ROWS;
        let read =
            |column, first: usize, out: &mut [f64]| encoder.gather(column, &sources[first..first + out.len()], out);
        let columns = (&in_use[..], in_use.len().div_ceil(COLUMNS_PER_COPY));
        let is_categorical = |source: usize| fields[source].vocabulary().is_some();
        let prepared =
            map_columns(sources.len(), columns, context, read, |source, values, spare: &mut Vec<Record>| {
                let bins = match purpose {
                    _ if !may_bin => None,
                    Purpose::Tree => bin(values)?,
                    Purpose::Forest => bin_densely(values)?,
                };
                let prepared = match (bins, purpose, is_categorical(source)) {
                    (Some(bins), ..) => Prepared::Binned(bins),
                    (None, Purpose::Tree, true) => Prepared::Sorted(sort_codes(values, spare, context)?),
                    (None, Purpose::Tree, false) => Prepared::Sorted(sort_numbers(values, spare, context)?),
                    (None, Purpose::Forest, true) => Prepared::Ranked(memory::collect(values.iter().map(code_key))?),
                    (None, Purpose::Forest, false) => {
                        Prepared::Ranked(ranks_of(&sort_numbers(values, spare, context)?)?)
                    }
                };
                Ok((prepared, values.iter().fold(false, |found, value| found | value.is_nan())))
            })?;

        let (mut columns, mut all_bins, mut all_records, mut all_ranks) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (source, (prepared, has_gaps)) in in_use.into_iter().zip(prepared) {
            let storage = match prepared {
                Prepared::Binned((bins, values)) => {
                    all_bins.push(bins);
                    let key = |bin: usize| match values.get(bin) {
                        Some(value) if value.is_nan() || is_categorical(source) => code_key(value),
                        _ => bin as u32,
                    };
                    Storage::Binned { position: all_bins.len() - 1, keys: Box::new(std::array::from_fn(key)), values }
                }
                Prepared::Ranked(ranks) => {
                    all_ranks.push(ranks);
                    Storage::Ranked(all_ranks.len() - 1)
                }
                Prepared::Sorted(records) => {
                    all_records.push(records);
                    Storage::Sorted(all_records.len() - 1)
                }
            };
            columns.push(Column { source, categorical: is_categorical(source), has_gaps, storage });
        }
        let strips = context.map(all_bins.chunks_mut(STRIP), interleave)?;
        let ranks = Ranks::interleave(all_ranks, context)?;
        Ok((Self { encoder, examples, observations: None, sources, columns, strips, ranks }, all_records))
    }

    pub(super) fn weights<'b>(&'b self, draws: &'b [u8]) -> RowWeights<'b> {
        RowWeights { given: self.examples.weights.as_deref().unwrap_or_default(), draws }
    }

    /// The rows of equal weight that would give a mean as reliable as these rows do (Kish's formula).
    pub(super) fn effective_rows(&self, rows: &[u32], weight_of: impl Fn(u32) -> f64) -> f64 {
        let observed = self.observations.as_deref().unwrap_or_default();
        let (total, squares) = rows.iter().fold((0.0, 0.0), |(total, squares), &row| {
            let weight = weight_of(row);
            (total + weight, squares + observed.get(row as usize).map_or(weight * weight, |own| weight * weight / own))
        });
        total * total / squares
    }

    /// Lets each row stand for some number of observations. They are in the encoder's order.
    pub fn observe(&mut self, observations: &[f64]) -> Result<()> {
        self.observations = Some(memory::gather(observations, &self.sources)?);
        Ok(())
    }

    pub(super) fn observations_in(&self, rows: &[u32]) -> f64 {
        let sum = |observations: &Vec<f64>| rows.iter().map(|&row| observations[row as usize]).sum();
        self.observations.as_ref().map_or(rows.len() as f64, sum)
    }

    /// For each column of the schema, whether it is read and has a gap.
    pub fn had_gaps(&self) -> Vec<bool> {
        let mut had_gaps = vec![false; self.encoder.schema().width()];
        self.columns.iter().for_each(|column| had_gaps[column.source] = column.has_gaps);
        had_gaps
    }

    /// The columns that are read.
    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    pub fn examples(&self) -> &Examples {
        &self.examples
    }

    /// Encodes some rows.
    pub fn read(&self, rows: &[u32], cells: &mut [f64]) -> Result<()> {
        self.encoder.take(&memory::gather(&self.sources, rows)?, cells);
        Ok(())
    }

    pub fn encoder(&self) -> &'a Encoder<'a> {
        self.encoder
    }

    /// The value behind a record. In a binned column the key is the bin.
    pub(super) fn value(&self, column: &Column, record: Record) -> f64 {
        match &column.storage {
            Storage::Binned { values, .. } => values[record.key as usize],
            _ => self.encoder.cell(self.sources[record.row as usize] as usize, column.source),
        }
    }
}

/// All rows, in a stable order by class.
fn by_class(target: &Target) -> Result<Vec<u32>> {
    let Target::Classes(classes) = target else { return memory::collect(0..target.rows() as u32) };
    let (mut starts, mut rows) = (classes.sizes(), memory::zeroed(target.rows())?);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for (row, &class) in classes.codes.iter().enumerate() {
        rows[starts[usize::from(class)] as usize] = row as u32;
        starts[usize::from(class)] += 1;
    }
    Ok(rows)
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
