//! Fitting and reading rote models.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::inference::warn_of_notes;
use super::model::PyModel;
use super::table::TableSpec;
use super::training::{TrainingSpec, Typing};
use crate::error::{ensure_input, invalid};
use crate::model::rote::{NO_MATCH, Rote};
use crate::model::{Model, Predictor};
use crate::runtime::memory;

fn rote(model: &PyModel) -> PyResult<&Rote<Model>> {
    if let Predictor::Rote(rote) = &*model.model.predictor { Ok(rote) } else { Err(model.is_not("rote")) }
}

/// With a fallback, the rows are read through its schema, so that one encoded row serves both.
#[pyfunction]
pub fn fit_rote(py: Python, training: TrainingSpec, fallback: Option<&PyModel>) -> PyResult<PyModel> {
    let fallback = fallback.map(|fallback| fallback.model.clone());
    let typing = fallback.as_ref().map_or(Typing::Exact, |model| Typing::Given(model.schema.clone()));
    let (model, notes) = training.read(typing, |training, context| {
        if let Some(unseen) = training.encoder.unseen.first() {
            let label = training.schema.label(unseen.column);
            return Err(invalid!("the fallback's class weights remove every row with some category of {label}"));
        }
        let notes = training.encoder.rounding_notes();
        let rote = Rote::new(training.encoder.matrix(context)?, training.examples, fallback, context)?;
        Ok((Model::rote(training.schema, rote)?, notes))
    })?;
    warn_of_notes(py, notes)?;
    Ok(model.into())
}

#[pyfunction]
pub fn rote_matches<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: TableSpec,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let rote = rote(model)?;
    let found = model.schema.score(&table, n_jobs, |rows, context| rote.matches(rows, context))?;
    Ok(memory::collect(found.into_iter().map(|group| group != NO_MATCH))?.into_pyarray(py))
}

/// The training rows that one row matches.
#[pyfunction]
pub fn rote_evidence(model: &PyModel, row: TableSpec) -> PyResult<Vec<u32>> {
    ensure_input!(row.rows == 1, Shape, "expected one row, got {}", row.rows);
    let rote = rote(model)?;
    model.schema.read(&row, Some(1), |rows, context| rote.rows_of(rote.matches(rows, context)?[0]))
}

#[pyfunction]
pub fn rote_fallback(model: &PyModel) -> PyResult<Option<PyModel>> {
    Ok(rote(model)?.fallback.clone().map(PyModel::new))
}
