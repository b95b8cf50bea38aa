//! Outlier scores.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::call::run;
use super::schema::PySchema;
use super::table::TableSpec;
use super::training::ColumnSpec;
use crate::model;
use crate::table::{ColumnRef, Inference, Missing};

/// The scores, and the schema that the table was read with.
#[pyfunction]
pub fn outlier_scores<'py>(
    py: Python<'py>,
    table: TableSpec,
    k: usize,
    categorical: Vec<ColumnSpec>,
    n_jobs: Option<i64>,
) -> PyResult<(Bound<'py, PyArray1<f64>>, PySchema)> {
    let categorical: Vec<ColumnRef> = categorical.iter().map(Into::into).collect();
    let inference =
        Inference { categorical: &categorical, missing: Missing::Impute, drops_ids: true, booleans_are_numbers: false };
    let (scores, schema) = table.read(None, |table| {
        run(py, n_jobs, |context| {
            let (schema, rows) = inference.encode(table, context)?;
            Ok((model::outlier_scores(schema.clone(), rows, k, context)?, PySchema::new(schema)))
        })
    })?;
    schema.warn_of_lookalikes(py)?;
    Ok((scores.into_pyarray(py), schema))
}
