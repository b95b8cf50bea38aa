//! Outlier scores.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::inference::{ReadingSpec, warn_of_lookalikes, with_encoded};
use super::table::TableSpec;
use crate::model;
use crate::table::Inference;

#[pyfunction]
pub fn outlier_scores<'py>(
    py: Python<'py>,
    table: TableSpec,
    k: usize,
    reading: ReadingSpec,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let inference = Inference { booleans_are_numbers: true, ..reading.inference()? };
    let (scores, schema) = with_encoded(&table, &inference, n_jobs, |schema, rows, context| {
        Ok((model::outlier_scores(schema.clone(), rows, k, context)?, schema))
    })?;
    warn_of_lookalikes(py, &schema)?;
    Ok(scores.into_pyarray(py))
}
