//! The segments, and all that it takes to build another.

use std::sync::Arc;

use super::extent::Extent;
use super::segment::Segment;
use crate::error::{Result, ensure};
use crate::metric::{Metric, SparseSpace};
use crate::neighbors::any_index::{AnyIndex, AnySpace};
use crate::neighbors::layout::Algorithm;
use crate::runtime::{Context, memory};
use crate::table::{MAX_ROWS, Matrix, Rows, Schema};
use crate::transform::FittedColumn;

/// A copy is cheap, and shares everything.
#[derive(Clone)]
pub struct LivingIndex {
    pub schema: Arc<Schema>,
    /// With whatever it has learnt from the first rows.
    pub metric: Arc<Metric>,
    pub columns: Arc<Vec<FittedColumn>>,
    /// What the user asked for.
    pub requested: Algorithm,
    /// The number that the next row gets. No number is given twice.
    pub next_number: usize,
    /// The rows removed since it last looked for categories that no row has.
    pub(super) unswept_removals: usize,
    pub(super) sparse_space: Option<Arc<SparseSpace>>,
    /// The columns that add nothing and have not varied yet. Absent until rows are added.
    pub(super) constants: Option<Arc<Vec<Extent>>>,
    /// By ascending numbers. Each has a row that counts.
    pub(super) segments: Vec<Segment>,
}

impl LivingIndex {
    /// The rows are numbered from 0.
    pub fn new(
        (metric, columns): (&Metric, Vec<FittedColumn>),
        schema: Arc<Schema>,
        rows: Matrix,
        algorithm: Algorithm,
        context: &Context,
    ) -> Result<Self> {
        let count = rows.rows();
        Self::numbered((metric, columns), schema, (rows, None, count), algorithm, context)
    }

    /// The rows have these `numbers`, or else those from 0, and all are below `next_number`.
    pub fn numbered(
        (metric, columns): (&Metric, Vec<FittedColumn>),
        schema: Arc<Schema>,
        (rows, numbers, next_number): (Matrix, Option<Vec<u32>>, usize),
        requested: Algorithm,
        context: &Context,
    ) -> Result<Self> {
        let numbers = numbers.map_or_else(|| memory::collect(0..rows.rows() as u32), Ok)?;
        let are_below = next_number <= MAX_ROWS && numbers.last().is_none_or(|&last| (last as usize) < next_number);
        let are_numbering = numbers.len() == rows.rows() && numbers.is_sorted_by(|a, b| a < b) && are_below;
        ensure!(are_numbering, "its row numbers do not fit its rows");
        let has_space = schema.is_sparse() || rows.rows() > 0;
        let space =
            has_space.then(|| AnySpace::assemble(schema.clone(), metric, &columns, &rows, context)).transpose()?;
        let (metric, sparse_space) = match &space {
            Some(AnySpace::Dense(space)) => (space.settled(metric), None),
            Some(AnySpace::Sparse(space)) => (metric.clone(), Some(space.clone())),
            None => (metric.clone(), None),
        };
        let mut segments = Vec::new();
        if let Some(space) = space.filter(|_| rows.rows() > 0) {
            let index = AnyIndex::new(space, rows, requested, context)
                .map_err(|error| error.renumbered(|row| numbers[row] as usize))?;
            segments.push(Segment::new(index, numbers));
        }
        Ok(Self {
            schema,
            metric: metric.into(),
            columns: columns.into(),
            requested,
            next_number,
            unswept_removals: 0,
            sparse_space,
            constants: None,
            segments,
        })
    }

    pub(super) fn segment_of(
        &self,
        (rows, numbers): (Matrix, Vec<u32>),
        algorithm: Algorithm,
        context: &Context,
    ) -> Result<Segment> {
        let space = match &self.sparse_space {
            Some(space) => AnySpace::Sparse(space.clone()),
            None => AnySpace::assemble(self.schema.clone(), &self.metric, &self.columns, &rows, context)?,
        };
        Ok(Segment::new(AnyIndex::new(space, rows, algorithm, context)?, numbers))
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn count(&self) -> usize {
        self.segments.iter().map(Segment::count).sum()
    }

    pub(super) fn largest(&self) -> Option<&Segment> {
        self.segments.iter().max_by_key(|segment| segment.capacity())
    }

    /// That of the segment with the most rows.
    pub fn algorithm(&self) -> Algorithm {
        self.largest().map_or(Algorithm::Brute, |segment| segment.index().algorithm())
    }

    /// The number of each row, ascending.
    pub fn numbers(&self) -> Result<Vec<u32>> {
        let mut numbers = memory::with_capacity(self.count())?;
        for segment in &self.segments {
            numbers.extend(segment.kept_rows()?.into_iter().map(|row| segment.number(row)));
        }
        Ok(numbers)
    }

    /// The encoded rows, in the order of their numbers.
    pub fn rows(&self, context: &Context) -> Result<Matrix> {
        Ok(self.joined(contents(&self.segments, context)?, context)?.0)
    }

    /// Several runs of rows with their numbers, as one.
    pub(super) fn joined(&self, runs: Vec<(Matrix, Vec<u32>)>, context: &Context) -> Result<(Matrix, Vec<u32>)> {
        let mut numbers = memory::with_capacity(runs.iter().map(|(_, numbers)| numbers.len()).sum())?;
        runs.iter().for_each(|(_, own)| numbers.extend(own));
        if runs.is_empty() {
            return Ok((Matrix::empty(self.schema.width(), self.schema.is_sparse()), numbers));
        }
        Ok((Matrix::joined(runs.into_iter().map(|(rows, _)| rows).collect(), context)?, numbers))
    }
}

/// The rows that count in each segment, with their numbers.
pub(super) fn contents(segments: &[Segment], context: &Context) -> Result<Vec<(Matrix, Vec<u32>)>> {
    segments.iter().map(|segment| segment.take(&segment.kept_rows()?, context)).collect()
}
