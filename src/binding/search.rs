//! Distances, and listing neighbours.

use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::call::{run, unwritten, zeros};
use super::inference::with_encoded;
use super::records;
use super::schema::PySchema;
use super::table::TableSpec;
use crate::error::Result;
use crate::metric::{Preparation, Space, SparseSpace};
use crate::neighbors::{self, Asking, LivingIndex};
use crate::runtime::Context;
use crate::table::{Inference, Matrix, Missing, Rows};

/// The metric on the columns as they are.
pub fn unscaled(metric: records::Metric, weights: Option<Vec<f64>>) -> Result<Preparation> {
    Ok(Preparation { metric: metric.try_into()?, weights, scale: None, drops_constants: false, vdm: false })
}

/// How a table is read where there are no options for that.
pub fn plain_inference(Preparation { metric, .. }: &Preparation) -> Inference {
    let missing = if metric.properties().ignores_gaps_by_default { Missing::Ignore } else { Missing::Error };
    metric.reading(Inference::plain(missing))
}

#[pyfunction]
pub fn pairwise_distances<'py>(
    py: Python<'py>,
    a: TableSpec<'py>,
    b: Option<TableSpec<'py>>,
    metric: records::Metric,
    weights: Option<Vec<f64>>,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let preparation = unscaled(metric, weights)?;
    let result = unwritten(py, [a.rows, b.as_ref().unwrap_or(&a).rows])?;
    let (schema, columns, a) = with_encoded(&a, &plain_inference(&preparation), n_jobs, |schema, rows, context| {
        let columns = preparation.fit(&schema, &rows, context)?;
        Ok((schema, columns, rows))
    })?;
    // A category that only B has is nothing to warn of: no model was fitted.
    let encode = |b| PySchema::new(schema.clone()).read(&b, n_jobs, |rows, context| rows.matrix(context));
    let b: Option<Matrix> = b.map(encode).transpose()?;
    let mut cells = result.readwrite();
    let (cells, metric) = (cells.as_slice_mut()?, &preparation.metric);
    run(py, n_jobs, |context| match a.sparse() {
        Some(a) => {
            let space = SparseSpace::assemble(schema, metric, &columns)?;
            neighbors::sparse_pairwise_distances(&space, a, b.as_ref().and_then(Rows::sparse), cells, context)
        }
        None => {
            neighbors::pairwise_distances(Space::assemble(schema, metric, &columns, &a, context)?, a, b, cells, context)
        }
    })?;
    Ok(result)
}

/// An index to search, the schema that reads its queries, and the index that its rows were chosen from, if they were.
#[derive(Clone, Copy)]
pub struct Searched<'a> {
    pub index: &'a LivingIndex,
    pub schema: &'a PySchema,
    pub whole: Option<&'a LivingIndex>,
}

impl Searched<'_> {
    fn own_rows(&self) -> Asking<'_> {
        self.whole.map_or(Asking::Own, Asking::RowsOf)
    }

    /// Runs `work` on the given queries, or else on the stored rows.
    pub fn ask<T: Send>(
        &self,
        py: Python,
        queries: Option<TableSpec>,
        n_jobs: Option<i64>,
        work: impl FnOnce(Asking, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        match (queries, self.own_rows()) {
            (Some(table), _) => self.schema.score(&table, n_jobs, |rows, context| work(Asking::Rows(rows), context)),
            (None, own) => run(py, n_jobs, |context| work(own, context)),
        }
    }

    /// Each query's `k` distances and rows.
    pub fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Option<TableSpec>,
        k: usize,
        n_jobs: Option<i64>,
    ) -> PyResult<Nearest<'py>> {
        let index = self.index;
        index.check_k(k, queries.is_none(), self.whole.is_some())?;
        let count = queries.as_ref().map_or(index.query_count(self.own_rows()), |table| table.rows);
        nearest_arrays(py, [count, k], |out| {
            self.ask(py, queries, n_jobs, |asking, context| index.nearest(asking, k, out, context))
        })
    }
}

pub type Nearest<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<i64>>);

/// Distances and rows that `fill` has written.
pub fn nearest_arrays<'py>(
    py: Python<'py>,
    shape: [usize; 2],
    fill: impl FnOnce((&mut [f64], &mut [i64])) -> PyResult<()>,
) -> PyResult<Nearest<'py>> {
    let result: Nearest = (zeros(py, &shape)?, zeros(py, &shape)?);
    fill((result.0.readwrite().as_slice_mut()?, result.1.readwrite().as_slice_mut()?))?;
    Ok(result)
}
