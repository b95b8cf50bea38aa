//! Asking a model of any kind for answers, and saving it.

use std::sync::Arc;

use numpy::{Ix1, Ix2, PyArray1, PyArray2, PyArray3, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::call::{bytes, filled, run};
use super::records::{self, Costs, Threshold};
use super::schema::PySchema;
use super::sparse::sparse_record;
use super::table::TableSpec;
use crate::error::{ensure, invalid};
use crate::file;
use crate::model::{Answers, Decision, Model};
use crate::table::{Matrix, Rows};
use crate::target::{Target, Task};

#[pyclass(frozen, name = "Model", module = "nearwood._core")]
pub struct PyModel {
    pub model: Arc<Model>,
    #[pyo3(get)]
    pub schema: PySchema,
}

impl From<Model> for PyModel {
    fn from(model: Model) -> Self {
        Self::new(Arc::new(model))
    }
}

impl PyModel {
    pub fn new(model: Arc<Model>) -> Self {
        Self { schema: PySchema::needing(model.schema.clone(), model.needed_columns()), model }
    }

    /// The error for a call that is for another kind of model.
    pub fn is_not(&self, kind: &str) -> PyErr {
        invalid!("this is a {} model, not a {kind} one", self.model.kind()).into()
    }

    fn decision_for(&self, columns: usize) -> PyResult<&Decision> {
        ensure!(columns == self.model.task.class_count()?, "these are no probabilities of this model");
        Ok(self.model.decision().ok_or_else(|| invalid!("the model has no decision"))?)
    }

    pub fn answer(&self, table: &TableSpec, answers: Answers, n_jobs: Option<i64>) -> PyResult<()> {
        self.schema.score(table, n_jobs, |rows, context| self.model.answer(rows, answers, context))
    }
}

#[pymethods]
impl PyModel {
    /// None for a regressor.
    #[getter]
    fn class_count(&self) -> Option<usize> {
        match self.model.task {
            Task::Classification { class_count } => Some(class_count),
            Task::Regression => None,
        }
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.model.kind()
    }

    #[getter]
    fn decision(&self) -> Option<records::Decision> {
        Some(match self.model.decision()? {
            &Decision::Threshold { positive, threshold } => {
                records::Decision::Threshold(Threshold { positive, threshold })
            }
            Decision::Costs(costs) => {
                let mut entries = costs.clone();
                entries.sort_unstable_by_key(|&(actual, assigned, _)| (actual, assigned));
                records::Decision::Costs(Costs { entries })
            }
        })
    }

    /// A copy that shares all that was learnt.
    fn with_decision(&self, py: Python, decision: Option<records::Decision>) -> PyResult<Self> {
        let decision = decision.map(|decision| match decision {
            records::Decision::Threshold(Threshold { positive, threshold }) => {
                Decision::Threshold { positive, threshold }
            }
            records::Decision::Costs(Costs { entries }) => Decision::Costs(entries),
        });
        Ok(run(py, Some(1), |context| self.model.with_decision(decision, context))?.into())
    }

    /// The position of the class that the decision gives each row of `predict_proba`.
    fn decide<'py>(
        &self,
        py: Python<'py>,
        probabilities: PyReadonlyArray2<f64>,
    ) -> PyResult<Bound<'py, PyArray1<u16>>> {
        let (cells, class_count) = (probabilities.as_slice()?, probabilities.shape()[1]);
        ensure!(probabilities.is_c_contiguous(), "the probabilities do not lie row by row");
        let decision = self.decision_for(class_count)?;
        filled(py, &[cells.len() / class_count], |classes| {
            classes
                .iter_mut()
                .zip(cells.chunks_exact(class_count))
                .for_each(|(class, row)| *class = decision.class(row));
            Ok(())
        })
    }

    /// That of assigning each class under the decision, given one row of `predict_proba`.
    fn expected_costs(&self, probabilities: Vec<f64>) -> PyResult<Vec<f64>> {
        Ok(self.decision_for(probabilities.len())?.expected_costs(&probabilities))
    }

    /// Each row's value, or the position of its class.
    fn predict<'py>(&self, py: Python<'py>, table: TableSpec, n_jobs: Option<i64>) -> PyResult<Bound<'py, PyAny>> {
        Ok(if self.model.task == Task::Regression {
            filled::<_, Ix1>(py, &[table.rows], |values| self.answer(&table, Answers::Values(values), n_jobs))?
                .into_any()
        } else {
            filled::<_, Ix1>(py, &[table.rows], |classes| self.answer(&table, Answers::Classes(classes), n_jobs))?
                .into_any()
        })
    }

    fn predict_proba<'py>(
        &self,
        py: Python<'py>,
        table: TableSpec,
        n_jobs: Option<i64>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let class_count = self.model.task.class_count()?;
        filled(py, &[table.rows, class_count], |cells| {
            self.answer(&table, Answers::Probabilities { cells, class_count }, n_jobs)
        })
    }

    /// Each output's baseline, and the Shapley values as rows × columns × outputs.
    fn contributions<'py>(
        &self,
        py: Python<'py>,
        table: TableSpec,
        n_jobs: Option<i64>,
    ) -> PyResult<(Vec<f64>, Bound<'py, PyArray3<f64>>)> {
        let mut baseline = Vec::new();
        let values = filled(py, &[table.rows, self.model.schema.width(), self.model.task.output_count()], |values| {
            baseline =
                self.schema.score(&table, n_jobs, |rows, context| self.model.contributions(rows, values, context))?;
            Ok(())
        })?;
        Ok((baseline, values))
    }

    /// The training rows that the model keeps, as `StoredRows`.
    fn stored<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (rows, examples) = run(py, Some(1), |context| self.model.stored(context))?
            .ok_or_else(|| self.is_not("nearest-neighbour or rote"))?;
        let cells = stored_cells(py, &rows)?;
        let target = match &examples.target {
            Target::Classes(classes) => PyArray1::from_slice(py, &classes.codes).into_any(),
            Target::Values(values) => PyArray1::from_slice(py, values).into_any(),
        };
        py.import("nearwood._records")?
            .call_method1("StoredRows", (cells, target, &examples.weights, &examples.row_numbers))
    }

    fn to_bytes<'py>(&self, py: Python<'py>, estimator: &str) -> PyResult<Bound<'py, PyBytes>> {
        bytes(py, &run(py, Some(1), |context| file::save_model(&self.model, estimator, context))?)
    }
}

/// Encoded rows as an array, or as `SparseRows`.
pub fn stored_cells<'py>(py: Python<'py>, rows: &Matrix) -> PyResult<Bound<'py, PyAny>> {
    if let Some(rows) = rows.sparse() {
        return sparse_record(py, rows);
    }
    Ok(filled::<f64, Ix2>(py, &[rows.rows(), rows.width], |cells| Ok(rows.read(0..rows.rows(), cells)?))?.into_any())
}

/// The JSON that describes the estimator of a file, whatever kind that is.
#[pyfunction]
pub fn estimator_from_bytes<'a>(py: Python, content: &'a [u8]) -> PyResult<&'a str> {
    run(py, Some(1), |_| file::load_estimator(content))
}

#[pyfunction]
pub fn model_from_bytes<'a>(py: Python, content: &'a [u8], n_jobs: Option<i64>) -> PyResult<(PyModel, &'a str)> {
    let (model, estimator) = run(py, n_jobs, |context| file::load_model(content, context))?;
    Ok((model.into(), estimator))
}
