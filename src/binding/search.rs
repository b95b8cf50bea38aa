//! Distances and the index.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::call::{bytes, run, zeros};
use super::inference::{warn_of_lookalikes, with_encoded};
use super::records;
use super::schema::PySchema;
use super::table::TableSpec;
use crate::error::{Result, named};
use crate::file;
use crate::metric::{Preparation, Space};
use crate::model::FittedIndex;
use crate::neighbors::{self, Index, Queries};
use crate::runtime::Context;
use crate::table::{Inference, Missing};

/// The metric on the columns as they are.
fn unscaled(metric: records::Metric, weights: Option<Vec<f64>>) -> Result<Preparation> {
    Ok(Preparation { metric: metric.try_into()?, weights, scale: None, drops_constants: false, vdm: false })
}

fn inference(Preparation { metric, .. }: &Preparation) -> Inference {
    let missing = if metric.properties().ignores_gaps_by_default { Missing::Ignore } else { Missing::Error };
    Inference { booleans_are_numbers: metric.takes_booleans_for_numbers(), ..Inference::plain(missing) }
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
    let result = zeros(py, &[a.rows, b.as_ref().unwrap_or(&a).rows])?;
    let (space, a) = with_encoded(&a, &inference(&preparation), n_jobs, |schema, rows, context| {
        Ok((Space::fit(schema, &preparation, &rows, context)?, rows))
    })?;
    // A category that only B has is nothing to warn of: no model was fitted.
    let encode = |b| PySchema::new(space.schema().clone()).read(&b, n_jobs, |rows, context| rows.matrix(context));
    let b = b.map(encode).transpose()?;
    let mut cells = result.readwrite();
    let cells = cells.as_slice_mut()?;
    run(py, n_jobs, |context| neighbors::pairwise_distances(space, a, b, cells, context))?;
    Ok(result)
}

/// Runs `work` on the given queries, or else on the stored rows.
fn with_queries<T: Send>(
    py: Python,
    index: &Index,
    schema: &PySchema,
    queries: Option<TableSpec>,
    n_jobs: Option<i64>,
    work: impl FnOnce(&Queries, &Context) -> Result<T> + Send,
) -> PyResult<T> {
    match queries {
        Some(table) => schema.score(&table, n_jobs, |rows, context| work(&Queries::Rows(rows), context)),
        None => run(py, n_jobs, |context| work(&index.stored_queries()?, context)),
    }
}

pub type Nearest<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<i64>>);
type Within<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>);

/// The arrays that `search` fills with each query's `k` distances and rows.
pub fn nearest<'py>(
    py: Python<'py>,
    (index, schema): (&Index, &PySchema),
    queries: Option<TableSpec>,
    k: usize,
    n_jobs: Option<i64>,
    search: impl FnOnce(&Queries, (&mut [f64], &mut [i64]), &Context) -> Result<()> + Send,
) -> PyResult<Nearest<'py>> {
    index.check_k(k, queries.is_none())?;
    let shape = [queries.as_ref().map_or(index.groups().total_rows(), |table| table.rows), k];
    nearest_arrays(py, shape, |out| {
        with_queries(py, index, schema, queries, n_jobs, |queries, context| search(queries, out, context))
    })
}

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

#[pyclass(frozen, name = "Index", module = "nearwood._core")]
pub struct PyIndex {
    fitted: FittedIndex,
    #[pyo3(get)]
    schema: PySchema,
}

impl From<FittedIndex> for PyIndex {
    fn from(fitted: FittedIndex) -> Self {
        Self { schema: PySchema::new(fitted.index.space().schema().clone()), fitted }
    }
}

#[pyfunction]
pub fn index_from_bytes(py: Python, content: &[u8]) -> PyResult<PyIndex> {
    Ok(run(py, None, |context| file::load_index(content, context))?.into())
}

/// The name that a version 1 pickle of an index calls.
#[pyfunction]
pub fn index_from_parts(py: Python, description: &str, cells: &[u8]) -> PyResult<PyIndex> {
    Ok(run(py, None, |context| file::load_version1_index(description, cells, context))?.into())
}

#[pymethods]
impl PyIndex {
    #[new]
    fn new(
        py: Python,
        table: TableSpec,
        metric: records::Metric,
        weights: Option<Vec<f64>>,
        algorithm: &str,
        n_jobs: Option<i64>,
    ) -> PyResult<Self> {
        let (preparation, algorithm) = (unscaled(metric, weights)?, named(algorithm)?);
        let index: Self = with_encoded(&table, &inference(&preparation), n_jobs, |schema, rows, context| {
            let columns = preparation.fit(&schema, &rows, context)?;
            Ok(FittedIndex::new(preparation.metric.clone(), columns, schema, rows, algorithm, context)?.into())
        })?;
        warn_of_lookalikes(py, &index.schema.schema)?;
        Ok(index)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        let content = bytes(py, &run(py, Some(1), |_| file::save_index(&self.fitted))?)?;
        Ok((py.import("nearwood._core")?.getattr("index_from_bytes")?, (content,)))
    }

    #[getter]
    fn algorithm(&self) -> String {
        self.fitted.index.algorithm().to_string()
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Option<TableSpec>,
        k: usize,
        n_jobs: Option<i64>,
    ) -> PyResult<Nearest<'py>> {
        nearest(py, (&self.fitted.index, &self.schema), queries, k, n_jobs, |queries, (distances, rows), context| {
            self.fitted.index.nearest(queries, k, distances, rows, context)
        })
    }

    /// The distances and rows of all queries one after another, and how many each query has.
    fn within<'py>(
        &self,
        py: Python<'py>,
        queries: Option<TableSpec>,
        radii: Vec<f64>,
        n_jobs: Option<i64>,
    ) -> PyResult<Within<'py>> {
        let found = with_queries(py, &self.fitted.index, &self.schema, queries, n_jobs, |queries, context| {
            self.fitted.index.within(queries, &radii, context)
        })?;
        Ok((found.distances.into_pyarray(py), found.rows.into_pyarray(py), found.counts.into_pyarray(py)))
    }
}
