//! The imputer.

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};

use super::call::{bytes, filled, run};
use super::cells::with_cell;
use super::inference::{ReadingSpec, warn_of_lookalikes, with_encoded};
use super::schema::PySchema;
use super::table::TableSpec;
use crate::error::named;
use crate::file;
use crate::model::imputer::{Fills, Imputer, ImputerOptions};
use crate::table::grammar::Spelling;
use crate::table::{CellReader, Inference, Kind, Rows, Unseen};

/// A column's position, the rows of its gaps, and their encoded values.
type ColumnFills<'py> = (usize, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>);

#[pyclass(frozen, name = "Imputer", module = "nearwood._core")]
pub struct PyImputer {
    imputer: Imputer,
    #[pyo3(get)]
    schema: PySchema,
}

impl From<Imputer> for PyImputer {
    fn from(imputer: Imputer) -> Self {
        Self { schema: PySchema::new(imputer.schema().clone()), imputer }
    }
}

#[pyfunction]
pub fn imputer_from_bytes<'a>(py: Python, content: &'a [u8], n_jobs: Option<i64>) -> PyResult<(PyImputer, &'a str)> {
    let (imputer, estimator) = run(py, n_jobs, |context| file::load_imputer(content, context))?;
    Ok((imputer.into(), estimator))
}

#[pymethods]
impl PyImputer {
    #[new]
    fn new(
        table: TableSpec,
        reading: ReadingSpec,
        n_neighbors: usize,
        weighting: &str,
        scale: Option<&str>,
        n_jobs: Option<i64>,
    ) -> PyResult<Self> {
        let options =
            ImputerOptions { n_neighbors, weighting: named(weighting)?, scale: scale.map(named).transpose()? };
        let inference = Inference { booleans_are_numbers: true, keys_are_categories: true, ..reading.inference()? };
        let imputer = with_encoded(&table, &inference, n_jobs, |schema, rows, context| {
            Imputer::fit(schema, rows, options, context)
        })?;
        warn_of_lookalikes(table.py(), imputer.schema())?;
        Ok(imputer.into())
    }

    #[getter]
    fn kind(&self) -> &'static str {
        "knn_imputer"
    }

    /// The number of neighbours, the weighting and the scale.
    #[getter]
    fn options(&self) -> (usize, String, Option<String>) {
        let ImputerOptions { n_neighbors, weighting, scale } = self.imputer.options;
        (n_neighbors, weighting.to_string(), scale.map(|scale| scale.to_string()))
    }

    /// The encoded training rows.
    fn stored<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let rows = self.imputer.rows();
        filled(py, &[rows.rows(), rows.width()], |cells| Ok(rows.read(0..rows.rows(), cells)?))
    }

    /// What goes into each column that has gaps.
    fn fill<'py>(&self, py: Python<'py>, table: TableSpec, n_jobs: Option<i64>) -> PyResult<Vec<ColumnFills<'py>>> {
        let is_level = |unseen: &Unseen| matches!(self.imputer.schema().fields[unseen.column].kind, Kind::Ordered(_));
        let (mut all, has_unseen_levels) = self.schema.score(&table, n_jobs, |rows, context| {
            Ok((self.imputer.fill(rows, context)?, rows.unseen.iter().any(is_level)))
        })?;
        // An unseen level is a gap to the distance, but it is not the imputer's to replace.
        if has_unseen_levels {
            PySchema::new(self.imputer.unordered_schema().into()).read(&table, n_jobs, |rows, context| {
                let rows = rows.matrix(context)?;
                all.iter_mut().for_each(|fills| fills.keep_gaps_of(&rows));
                Ok(())
            })?;
            all.retain(|fills| !fills.rows.is_empty());
        }
        let arrays = |Fills { column, rows, cells }| (column, rows.into_pyarray(py), cells.into_pyarray(py));
        Ok(all.into_iter().map(arrays).collect())
    }

    /// Some cells as one column would encode them, with NaN for those that it would refuse.
    fn encode_cells<'py>(&self, column: usize, cells: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let schema = self.imputer.schema();
        if column >= schema.width() {
            return Err(PyIndexError::new_err(format!("there is no column {column}")));
        }
        let reader = CellReader::new(schema, Spelling::plain());
        filled(cells.py(), &[cells.len()], |out| {
            for (cell, out) in cells.iter().zip(out) {
                *out = with_cell(&cell, |cell| reader.encode(column, cell, || 0).map_or(f64::NAN, |read| read.cell))?;
            }
            Ok(())
        })
    }

    fn to_bytes<'py>(&self, py: Python<'py>, estimator: &str) -> PyResult<Bound<'py, PyBytes>> {
        bytes(py, &run(py, Some(1), |_| file::save_imputer(&self.imputer, estimator))?)
    }
}
