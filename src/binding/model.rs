//! Fitting models, and asking them for answers.

use std::sync::Arc;

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::Deserialize;

use super::call::{bytes, filled, options, run, to_json, warn};
use super::schema::PySchema;
use super::search::{Nearest, nearest};
use super::table::TableSpec;
use crate::error::{Result, ensure_input, invalid};
use crate::model::{Answers, Model, Predictor, Training, knn::Knn, tuning::KnnRequest};
use crate::runtime::{Context, memory};
use crate::table::{ColumnRef, Inference, Missing, Rows, Schema, Table};
use crate::target::{ClassWeight, Classes, Examples, Target};

/// What every classifier learns from.
#[derive(FromPyObject)]
pub struct TrainingSpec<'py> {
    table: TableSpec<'py>,
    classes: PyReadonlyArray1<'py, u16>,
    class_count: usize,
    sample_weight: Option<PyReadonlyArray1<'py, f64>>,
    options: String,
    n_jobs: Option<i64>,
}

#[derive(Deserialize)]
struct TrainingOptions {
    categorical: Vec<ColumnRef>,
    missing: Missing,
    class_weight: Option<ClassWeight>,
}

impl TrainingSpec<'_> {
    /// Runs `fit` on the rows, read through `schema` or else through one inferred from them.
    pub fn read<T: Send>(
        &self,
        booleans_are_numbers: bool,
        schema: Option<Arc<Schema>>,
        fit: impl FnOnce(Training, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let py = self.classes.py();
        let TrainingOptions { categorical, missing, class_weight } = options(&self.options)?;
        let classes = memory::collect(self.classes.as_slice()?.iter().copied())?;
        ensure_input!(
            classes.len() == self.table.rows,
            Shape,
            "X has {} rows, but y has {}",
            self.table.rows,
            classes.len()
        );
        let sample_weight = self
            .sample_weight
            .as_ref()
            .map(|weights| memory::collect(weights.as_array().iter().copied()))
            .transpose()?;
        let class_count = self.class_count;
        let inference = Inference { categorical: &categorical, missing, drops_ids: true, booleans_are_numbers };
        let mut warnings = Vec::new();
        let result = self.table.read(schema.clone().as_deref(), |table| {
            run(py, self.n_jobs, |context| {
                let examples = Examples::new(
                    Target::Classes(Classes { count: class_count, codes: classes }),
                    sample_weight,
                    class_weight.as_ref(),
                )?;
                let mut infer = |table: &Table| {
                    let inferred = inference.schema(table, context)?;
                    warnings = inferred.lookalike_warnings();
                    Ok(Arc::new(inferred))
                };
                Training::read(
                    table,
                    examples,
                    |table| schema.map_or_else(|| infer(table), Ok),
                    context,
                    |training| fit(training, context),
                )
            })
        })?;
        warn(py, "warn", warnings)?;
        Ok(result)
    }
}

/// The model, and as JSON the options in use with the report of their tuning.
#[pyfunction]
pub fn fit_knn(training: TrainingSpec, request: &str) -> PyResult<(PyModel, String)> {
    let request: KnnRequest = options(request)?;
    let booleans_are_numbers = !request.preparation.metric.takes_categories();
    let (model, report) = training.read(booleans_are_numbers, None, |training, context| {
        let (schema, task) = (training.schema.clone(), training.examples.target.task());
        let (knn, report) = request.fit(training, context)?;
        Ok((Model { schema, task, predictor: Predictor::Knn(knn) }, report))
    })?;
    let model = PyModel::new(model.into());
    let report = to_json(&(&model.knn()?.options, report))?;
    Ok((model, report))
}

#[pyfunction]
pub fn model_from_bytes<'a>(py: Python, content: &'a [u8], n_jobs: Option<i64>) -> PyResult<(PyModel, &'a str)> {
    let (model, estimator) = run(py, n_jobs, |context| Model::from_bytes(content, context))?;
    Ok((PyModel::new(model.into()), estimator))
}

/// `out[i] = labels[codes[i]]`, on the labels' bytes. NumPy would first widen every code, which takes longer than a tree does.
#[pyfunction]
pub fn take_labels(
    labels: &[u8],
    size: usize,
    codes: PyReadonlyArray1<u16>,
    mut out: PyReadwriteArray1<u8>,
) -> PyResult<()> {
    fn take<const SIZE: usize>(labels: &[u8], codes: &[u16], out: &mut [u8]) {
        let labels = labels.as_chunks::<SIZE>().0;
        out.as_chunks_mut().0.iter_mut().zip(codes).for_each(|(out, &code)| *out = labels[usize::from(code)]);
    }
    let (codes, out) = (codes.as_slice()?, out.as_slice_mut()?);
    match size {
        1 => take::<1>(labels, codes, out),
        4 => take::<4>(labels, codes, out),
        8 => take::<8>(labels, codes, out),
        _ => out
            .chunks_exact_mut(size)
            .zip(codes)
            .for_each(|(out, &code)| out.copy_from_slice(&labels[usize::from(code) * size..][..size])),
    }
    Ok(())
}

#[pyclass(frozen, name = "Model", module = "nearwood._core")]
pub struct PyModel {
    pub model: Arc<Model>,
    #[pyo3(get)]
    pub schema: PySchema,
}

type Stored<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<u16>>, Option<Vec<f64>>, Option<Vec<u32>>);

impl PyModel {
    pub fn new(model: Arc<Model>) -> Self {
        Self { schema: PySchema::new(model.schema.clone()), model }
    }

    fn answer(&self, table: &TableSpec, answers: Answers, n_jobs: Option<i64>) -> PyResult<()> {
        self.schema.score(table, n_jobs, |rows, context| self.model.answer(rows, answers, context))
    }

    fn knn(&self) -> PyResult<&Knn> {
        let Predictor::Knn(knn) = &self.model.predictor else {
            return Err(invalid!("the model has no neighbours").into());
        };
        Ok(knn)
    }
}

#[pymethods]
impl PyModel {
    #[getter]
    fn class_count(&self) -> PyResult<usize> {
        Ok(self.model.task.class_count()?)
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.model.kind()
    }

    #[getter]
    fn n_neighbors(&self) -> PyResult<usize> {
        Ok(self.knn()?.options.n_neighbors)
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        table: TableSpec,
        n_jobs: Option<i64>,
    ) -> PyResult<Bound<'py, PyArray1<u16>>> {
        filled(py, &[table.rows], |classes| self.answer(&table, Answers::Classes(classes), n_jobs))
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

    fn kneighbors<'py>(
        &self,
        py: Python<'py>,
        queries: Option<TableSpec>,
        k: usize,
        n_jobs: Option<i64>,
    ) -> PyResult<Nearest<'py>> {
        let (distances, rows) = nearest(py, &self.knn()?.index, &self.schema, queries, k, n_jobs)?;
        if let Some(numbers) = &self.knn()?.examples.row_numbers {
            rows.readwrite().as_slice_mut()?.iter_mut().for_each(|row| *row = numbers[*row as usize].into());
        }
        Ok((distances, rows))
    }

    fn describe(&self) -> PyResult<String> {
        Ok(self.model.describe()?)
    }

    /// The encoded training rows, their classes, weights and numbers, if the model keeps any.
    fn stored<'py>(&self, py: Python<'py>) -> PyResult<Option<Stored<'py>>> {
        let Some((rows, examples)) = self.model.stored()? else { return Ok(None) };
        let cells = filled(py, &[rows.rows(), rows.width], |cells| Ok(rows.read(0..rows.rows(), cells)?))?;
        Ok(Some((
            cells,
            PyArray1::from_slice(py, &examples.target.classes()?.codes),
            examples.weights.clone(),
            examples.row_numbers.clone(),
        )))
    }

    fn to_bytes<'py>(&self, py: Python<'py>, estimator: &str) -> PyResult<Bound<'py, PyBytes>> {
        bytes(py, &run(py, Some(1), |_| self.model.to_bytes(estimator))?)
    }
}
