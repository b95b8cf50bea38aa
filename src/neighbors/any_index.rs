//! An index of dense rows or of sparse ones, behind one interface.

use std::ops::Range;
use std::sync::Arc;

use super::collector::{Hit, Wanted};
use super::index::Index;
use super::layout::Algorithm;
use super::queries::Queries;
use super::row_set::RowSet;
use super::sparse::SparseIndex;
use crate::error::Result;
use crate::metric::{Metric, Space, SparseSpace};
use crate::runtime::{Context, memory};
use crate::table::{Groups, Matrix, Schema};
use crate::transform::FittedColumn;

#[allow(clippy::large_enum_variant, reason = "it only passes through")]
pub enum AnySpace {
    Dense(Space),
    /// It does not depend on the stored rows, so several indexes can share it.
    Sparse(Arc<SparseSpace>),
}

impl AnySpace {
    pub fn assemble(
        schema: Arc<Schema>,
        metric: &Metric,
        columns: &[FittedColumn],
        rows: &Matrix,
        context: &Context,
    ) -> Result<Self> {
        Ok(if schema.is_sparse() {
            Self::Sparse(SparseSpace::assemble(schema, metric, columns)?.into())
        } else {
            Self::Dense(Space::assemble(schema, metric, columns, rows, context)?)
        })
    }
}

#[allow(clippy::large_enum_variant, reason = "an index is far larger than its place here")]
pub enum AnyIndex {
    Dense(Index),
    Sparse(SparseIndex),
}

impl AnyIndex {
    pub fn new(space: AnySpace, rows: Matrix, algorithm: Algorithm, context: &Context) -> Result<Self> {
        match space {
            AnySpace::Dense(space) => Index::new(space, rows, algorithm, context).map(Self::Dense),
            AnySpace::Sparse(space) => SparseIndex::new(space, rows, context).map(Self::Sparse),
        }
    }

    /// The rows of each point.
    #[inline]
    pub fn groups(&self) -> &Groups {
        match self {
            Self::Dense(index) => index.groups(),
            Self::Sparse(index) => &index.groups,
        }
    }

    pub fn algorithm(&self) -> Algorithm {
        match self {
            Self::Dense(index) => index.algorithm(),
            Self::Sparse(_) => Algorithm::Brute,
        }
    }

    /// The encoded rows of some points.
    pub fn rows_of(&self, points: &[u32]) -> Result<Matrix> {
        match self {
            Self::Dense(index) => index.rows_of(points),
            Self::Sparse(index) => index.rows_of(points),
        }
    }

    /// Every row, with near ones together where it is known which those are.
    pub(super) fn rows_by_leaf(&self) -> Result<Vec<u32>> {
        match self {
            Self::Dense(index) => index.rows_by_leaf(),
            Self::Sparse(index) => memory::collect(0..index.groups.total_rows() as u32),
        }
    }

    /// As [`Index::prepare`].
    pub fn prepare(&self, queries: usize, k: usize, context: &Context) -> Result<()> {
        match self {
            Self::Dense(index) => index.prepare(queries, k, context),
            Self::Sparse(_) => Ok(()),
        }
    }

    /// As [`Index::batch_size`].
    pub fn batch_size(&self, queries: usize, k: usize, context: &Context) -> usize {
        match self {
            Self::Dense(index) => index.batch_size(queries, k, context),
            Self::Sparse(index) => index.batch_size(queries, context),
        }
    }

    /// As [`Index::search_among`].
    pub fn search(
        &self,
        queries: (&Queries, Range<usize>),
        wanted: (&dyn Fn(usize) -> Wanted, Option<&Arc<RowSet>>),
        context: &Context,
        sink: &mut dyn FnMut(usize, &[Hit]) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Dense(index) => index.search_among(queries, wanted, context, sink),
            Self::Sparse(index) => index.search(queries, wanted, context, sink),
        }
    }
}
