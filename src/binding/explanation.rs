//! What explanations need from the core, as JSON.

use pyo3::prelude::*;

use super::call::to_json;
use super::model::PyModel;
use super::table::TableSpec;
use crate::error::ensure;
use crate::model::Predictor;

/// For one row: a neighbour model's voters, a prototype model's distances, or the training rows that a rote model matches.
#[pyfunction]
pub fn evidence(model: &PyModel, table: TableSpec) -> PyResult<String> {
    ensure!(table.rows == 1, "expected one row, got {}", table.rows);
    let schema = &model.schema;
    match &model.model.predictor {
        Predictor::Knn(knn) => to_json(&schema.read(&table, Some(1), |rows, context| knn.voters(rows, context))?.0),
        Predictor::Prototypes(set) => {
            to_json(&schema.read(&table, Some(1), |rows, context| set.explain(rows, context))?.0)
        }
        Predictor::Rote(rote) => {
            let (groups, _) = schema.read(&table, Some(1), |rows, context| rote.matches(rows, context))?;

            to_json(&rote.rows_of(groups[0])?)
        }
        Predictor::TreeClassifier(_) | Predictor::Linear(_) => to_json(&()),
    }
}
