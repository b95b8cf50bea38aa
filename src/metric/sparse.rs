//! A metric fitted to sparse rows. It gives the bits that a [`Space`] gives for the same rows in dense form.
//!
//! A column in which both rows have 0 adds exactly 0, so a sum over the others, in their order, is the dense sum. That
//! holds under any scaling too: each column has an *origin*, which its zeros become, and nothing need be centred.

use std::sync::Arc;

use super::catalogue::Metric;
use super::cosine::normalise;
use super::form::LastStep;
use super::limits::Limit;
use super::space::{Space, scaling_overflow};
use crate::error::{Error, InputKind, Result, invalid};
use crate::runtime::memory;
use crate::table::{Entry, Schema, aligned};
use crate::transform::{FittedColumn, Scaler};

/// What one column adds to a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparseTerm {
    Square,
    /// [`Self::Square`], between rows at length 1.
    UnitSquare,
    Absolute,
    Presence,
    /// The key is the negated sum.
    Product,
}

impl SparseTerm {
    pub fn of(metric: &Metric) -> Result<Self> {
        Ok(match metric {
            Metric::Euclidean | Metric::Sqeuclidean => Self::Square,
            Metric::Cosine => Self::UnitSquare,
            Metric::Manhattan => Self::Absolute,
            Metric::Jaccard => Self::Presence,
            Metric::InnerProduct => Self::Product,
            other => return Err(invalid!("metric '{}' takes no sparse rows", other.name())),
        })
    }

    /// Whether moving a column's origin changes no distance.
    pub fn ignores_shifts(self) -> bool {
        matches!(self, Self::Square | Self::Absolute)
    }

    /// What two coordinates of a column add.
    #[inline(always)]
    pub fn between(self, weight: f64, a: f64, b: f64) -> f64 {
        match self {
            Self::Square | Self::UnitSquare => weight * ((a - b) * (a - b)),
            Self::Absolute | Self::Presence => weight * (a - b).abs(),
            Self::Product => weight * (a * b),
        }
    }
}

/// A coordinate that may differ from its column's origin.
#[derive(Clone, Copy, Debug)]
pub struct SparseCell {
    pub column: u32,
    pub value: f64,
    pub origin: f64,
    pub weight: f64,
}

#[derive(Debug)]
pub struct SparseSpace {
    schema: Arc<Schema>,
    pub term: SparseTerm,
    last_step: LastStep,
    /// The same for every column.
    limit: Option<Limit>,
    /// The `source` of each of the `columns`, side by side for a fast search.
    sources: Vec<u32>,
    columns: Vec<FittedColumn>,
    /// What stands for the columns that are not listed, unless they are left out.
    others: Option<FittedColumn>,
    /// Every coordinate has the origin 0 and the weight 1.
    pub is_plain: bool,
    pub greatest_weight: f64,
}

impl SparseSpace {
    pub fn assemble(schema: Arc<Schema>, metric: &Metric, fitted: &[FittedColumn]) -> Result<Self> {
        // Where no column is in use, every row is at distance 0.
        let (term, last_step) = match (SparseTerm::of(metric)?, metric) {
            _ if fitted.is_empty() => (SparseTerm::Absolute, LastStep::Identity),
            (term, Metric::Euclidean) => (term, LastStep::Root),
            (term, Metric::Cosine) => (term, LastStep::Half),
            (term, _) => (term, LastStep::Identity),
        };
        let is_plain = |own: &FittedColumn| own.scaler.apply(0.0) == 0.0 && matches!(own.axis.weight, 0.0 | 1.0);
        let mut columns = memory::collect(fitted.iter().cloned())?;
        let others = columns.pop_if(|last| last.source == schema.width());
        Ok(Self {
            schema,
            term,
            last_step,
            limit: metric.definition().limit(0),
            sources: memory::collect(columns.iter().map(|column| column.source as u32))?,
            columns,
            others,
            is_plain: term == SparseTerm::UnitSquare || fitted.iter().all(is_plain),
            greatest_weight: fitted.iter().map(|column| column.axis.weight).fold(1.0, f64::max),
        })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    #[inline]
    fn column(&self, source: u32) -> Option<&FittedColumn> {
        let column = self.sources.binary_search(&source).map_or(self.others.as_ref(), |at| Some(&self.columns[at]));
        column.filter(|column| column.axis.weight > 0.0)
    }

    /// A column's origin and weight, as its coordinates have them.
    pub fn axis(&self, source: u32) -> (f64, f64) {
        let column = self.column(source).filter(|_| !self.is_plain);
        column.map_or((0.0, 1.0), |column| (column.scaler.apply(0.0), column.axis.weight))
    }

    /// Replaces `out` with a row's coordinates. Under cosine, those of a zero row are one NaN.
    pub fn coordinates(&self, entries: &[Entry], row: usize, out: &mut Vec<SparseCell>) -> Result<()> {
        out.clear();
        memory::reserve(out, entries.len() + 1)?;
        for &Entry { column, value } in entries {
            let Some(fitted) = self.column(column) else { continue };
            if let Some(limit) = self.limit {
                limit.check_cell(&fitted.scaler, value, (|| self.schema.label(column as usize), row))?;
            }
            let value = fitted.fill.filter(|_| value.is_nan()).unwrap_or(value);
            let (value, origin) = match &fitted.scaler {
                scaler if *scaler == Scaler::IDENTITY => (value, 0.0),
                scaler => (scaler.apply(value), scaler.apply(0.0)),
            };
            if value.is_infinite() {
                return Err(scaling_overflow(self.schema.label(column as usize), row));
            }
            let value = if self.term == SparseTerm::Presence { f64::from(value != 0.0) } else { value };
            out.extend((value != origin).then_some(SparseCell { column, value, origin, weight: fitted.axis.weight }));
        }
        if self.term == SparseTerm::UnitSquare { to_unit_length(out) } else { Ok(()) }
    }

    /// What each column adds between two rows, in the order of the sum, with either row's cell in it.
    #[inline(always)]
    pub fn terms<'a>(&self, a: &'a [SparseCell], b: &'a [SparseCell]) -> impl Iterator<Item = (&'a SparseCell, f64)> {
        let term = self.term;
        aligned(a, b, |cell| cell.column).filter_map(move |(a, b)| {
            let either = a.or(b)?;
            let [a, b] = [a, b].map(|cell| cell.map_or(either.origin, |cell| cell.value));
            Some((either, term.between(either.weight, a, b)))
        })
    }

    pub fn key(&self, a: &[SparseCell], b: &[SparseCell]) -> f64 {
        let (total, either) =
            self.terms(a, b).fold((0.0, 0.0), |(total, either), (cell, term)| (total + term, either + cell.weight));
        self.key_of_sums(total, either)
    }

    /// `either` is the weight of the columns in which either row has a coordinate.
    #[inline(always)]
    pub fn key_of_sums(&self, total: f64, either: f64) -> f64 {
        match self.term {
            SparseTerm::Square | SparseTerm::UnitSquare | SparseTerm::Absolute => Space::key_of_total(total),
            SparseTerm::Presence if either == 0.0 => 0.0,
            SparseTerm::Presence => total / either,
            SparseTerm::Product => 0.0 - total,
        }
    }

    /// Turns keys into distances.
    #[inline(always)]
    pub fn finish(&self, keys: &mut [f64]) {
        self.last_step.apply(keys);
    }

    /// The key of a distance, give or take rounding.
    pub fn key_near(&self, distance: f64) -> f64 {
        self.last_step.undo(distance)
    }

    /// Why query `row` is at infinity from another row. `other` says what that one is, and its number.
    pub fn overflow(&self, a: &[SparseCell], b: &[SparseCell], row: usize, (other, other_row): (&str, usize)) -> Error {
        let largest = self.terms(a, b).max_by(|a, b| a.1.total_cmp(&b.1));
        let label = self.schema.label(largest.map_or(0, |(cell, _)| cell.column as usize));
        Error::in_cell(InputKind::DistanceOverflow { other_row: Some(other_row) }, label, row, other)
    }
}

/// The weights go into the values.
fn to_unit_length(cells: &mut Vec<SparseCell>) -> Result<()> {
    /// Most rows are this short, and need no allocation.
    const SHORT: usize = 64;
    let (mut short, mut long) = ([0.0; 2 * SHORT], Vec::new());
    if cells.len() > SHORT {
        long = memory::zeroed(2 * cells.len())?;
    }
    let scratch = if long.is_empty() { &mut short[..2 * cells.len()] } else { &mut long[..] };
    let (values, root_weights) = scratch.split_at_mut(cells.len());
    for (cell, (value, root)) in cells.iter().zip(values.iter_mut().zip(&mut *root_weights)) {
        (*value, *root) = (cell.value, if cell.weight == 1.0 { 1.0 } else { cell.weight.sqrt() });
    }
    normalise(values, root_weights);
    cells.iter_mut().zip(&*values).for_each(|(cell, &value)| (cell.value, cell.weight) = (value, 1.0));
    cells.retain(|cell| cell.value != 0.0);
    if cells.first().is_none_or(|cell| cell.value.is_nan()) {
        cells.clear();
        cells.push(SparseCell { column: 0, value: f64::NAN, origin: 0.0, weight: 1.0 });
    }
    Ok(())
}
