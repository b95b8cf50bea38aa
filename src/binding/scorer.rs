//! Scoring one row, with no Python in between.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::call::{run, warn};
use super::cells::with_cell;
use super::model::PyModel;
use crate::error::ensure;
use crate::model::{Answers, Model};
use crate::table::grammar::Spelling;
use crate::table::{Cell, CellReader, Kind, Missing, Unseen};
use crate::target::Task;

#[pyclass(frozen, subclass, module = "nearwood._core")]
pub struct RowScorer {
    #[pyo3(get, name = "_model")]
    model: Py<PyModel>,
    /// None for a regressor.
    labels: Vec<Py<PyAny>>,
    /// The columns' names, if they have any.
    keys: Option<Vec<Py<PyString>>>,
    /// Whether every finite float is its own encoded form.
    all_numbers: bool,
    has_warned: Vec<AtomicBool>,
}

impl RowScorer {
    fn core(&self) -> &Model {
        &self.model.get().model
    }

    fn needed(&self) -> &[bool] {
        &self.model.get().schema.needed
    }

    /// Anything but a plain, valid row takes the path of a table, which also words the errors.
    fn encode(&self, row: &Bound<PyAny>) -> PyResult<Vec<f64>> {
        if let Some(cells) = self.encode_plain(row)? {
            return Ok(cells);
        }
        let encode = row.py().import("nearwood.scorer")?.getattr("encode_row")?;
        let (cells, unseen): (Vec<f64>, Vec<(usize, Bound<PyAny>)>) = encode.call1((&self.model, row))?.extract()?;
        ensure!(cells.len() == self.core().schema.width(), "the row was not encoded");
        unseen
            .iter()
            .filter(|(column, _)| self.needed()[*column])
            .try_for_each(|(column, value)| self.warn_once(*column, value))?;
        Ok(cells)
    }

    fn encode_plain(&self, row: &Bound<PyAny>) -> PyResult<Option<Vec<f64>>> {
        let schema = &self.core().schema;
        let width = schema.width();
        if let Ok(record) = row.cast::<PyDict>() {
            let Some(keys) = &self.keys else { return Ok(None) };
            self.encode_cells(|column| record.get_item(&keys[column]).ok().flatten())
        } else if let Some(list) = row.cast_exact::<PyList>().ok().filter(|list| list.len() == width) {
            self.encode_cells(|column| list.get_item(column).ok())
        } else if let Some(tuple) = row.cast_exact::<PyTuple>().ok().filter(|tuple| tuple.len() == width) {
            self.encode_cells(|column| tuple.get_item(column).ok())
        } else {
            let Some(mut cells) = floats(row).filter(|cells| cells.len() == width) else { return Ok(None) };
            let allows_gaps = schema.missing != Missing::Error;
            if self.all_numbers {
                let valid =
                    cells.iter().fold(true, |valid, cell| valid & (cell.is_finite() | (cell.is_nan() & allows_gaps)));
                return Ok(valid.then_some(cells));
            }
            let reader = CellReader::new(schema, Spelling::plain());
            for (column, cell) in cells.iter_mut().enumerate() {
                match reader.encode(column, Cell::real(*cell), || 0) {
                    _ if !self.needed()[column] => *cell = f64::NAN,
                    Ok(encoded) if !encoded.is_unseen => *cell = encoded.cell,
                    _ => return Ok(None),
                }
            }
            Ok(Some(cells))
        }
    }

    fn encode_cells<'py>(&self, object_of: impl Fn(usize) -> Option<Bound<'py, PyAny>>) -> PyResult<Option<Vec<f64>>> {
        let schema = &self.core().schema;
        let reader = CellReader::new(schema, Spelling::plain());
        let mut cells = Vec::with_capacity(schema.width());
        for (column, &is_needed) in self.needed().iter().enumerate() {
            if !is_needed {
                cells.push(f64::NAN);
                continue;
            }
            let Some(object) = object_of(column) else { return Ok(None) };
            if let Some(cell) = usual_cell(&reader, column, &object) {
                cells.push(cell);
                continue;
            }
            let Ok(Ok(encoded)) = with_cell(&object, |cell| reader.encode(column, cell, || 0)) else { return Ok(None) };
            if encoded.is_unseen {
                self.warn_once(column, &object)?;
            }
            cells.push(encoded.cell);
        }
        Ok(Some(cells))
    }

    fn warn_once(&self, column: usize, value: &Bound<PyAny>) -> PyResult<()> {
        if self.has_warned.get(column).is_none_or(|has_warned| has_warned.swap(true, Relaxed)) {
            return Ok(());
        }
        let unseen = [Unseen { column, values: vec![with_cell(value, |cell| cell.canonical().owned())?] }];
        warn(value.py(), "unseen", Unseen::warning(&unseen, &self.core().schema, true))
    }

    fn answer(&self, row: &Bound<PyAny>, answers: Answers) -> PyResult<()> {
        if self.core().schema.is_sparse() {
            let read_row = row.py().import("nearwood._input.containers")?.getattr("read_row")?;
            let table = read_row.call1((row, self.model.get().schema.clone()))?;
            return self.model.get().answer(&table.extract()?, answers, Some(1));
        }
        let (model, cells) = (self.core(), self.encode(row)?);
        if model.answers_at_once() {
            Ok(model.answer_one(cells, answers, None)?)
        } else {
            run(row.py(), Some(1), |context| model.answer_one(cells, answers, Some(context)))
        }
    }
}

/// Most cells of a record are encoded here, without the cost of passing a `Cell` and a `Result` through memory.
#[inline(always)]
fn usual_cell(reader: &CellReader, column: usize, object: &Bound<PyAny>) -> Option<f64> {
    if let Ok(text) = object.cast_exact::<PyString>() {
        reader.usual_text(column, text.to_str().ok()?)
    } else if let Ok(number) = object.cast_exact::<PyFloat>() {
        reader.usual_number(column, number.value())
    } else {
        reader.usual_number(column, object.cast_exact::<PyInt>().ok()?.extract::<i64>().ok()? as f64)
    }
}

/// The cells of a plain, contiguous array of floats.
fn floats(row: &Bound<PyAny>) -> Option<Vec<f64>> {
    if let Ok(array) = row.cast_exact::<PyArray1<f64>>() {
        array.try_readonly().ok()?.as_slice().ok().map(<[f64]>::to_vec)
    } else {
        let array = row.cast_exact::<PyArray1<f32>>().ok()?.try_readonly().ok()?;
        Some(array.as_slice().ok()?.iter().map(|&cell| cell.into()).collect())
    }
}

#[pymethods]
impl RowScorer {
    #[new]
    fn new(py: Python, model: &PyModel, labels: Vec<Py<PyAny>>) -> PyResult<Self> {
        let fields = &model.model.schema.fields;
        ensure!(labels.len() == model.model.task.class_count().unwrap_or(0), "the model needs one label a class");
        Ok(Self {
            model: Py::new(py, PyModel::new(model.model.clone()))?,
            labels,
            keys: fields.iter().map(|field| Some(PyString::intern(py, field.name.as_deref()?).unbind())).collect(),
            all_numbers: fields.iter().all(|field| matches!(field.kind, Kind::Number | Kind::Boolean))
                && model.model.schema.missing_values.values().is_empty(),
            has_warned: fields.iter().map(|_| AtomicBool::new(false)).collect(),
        })
    }

    /// Return the label or the value of one row: a dict, a sequence or a 1-D array.
    fn predict_one(&self, row: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        if self.core().task == Task::Regression {
            let mut value = [0.0];
            self.answer(row, Answers::Values(&mut value))?;
            return value[0].into_py_any(row.py());
        }
        let mut class = [0];
        self.answer(row, Answers::Classes(&mut class))?;
        Ok(self.labels[usize::from(class[0])].clone_ref(row.py()))
    }

    /// Return the class probabilities of one row, in the order of `classes_`.
    fn predict_proba_one<'py>(&self, row: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let class_count = self.core().task.class_count()?;
        let mut cells = vec![0.0; class_count];
        self.answer(row, Answers::Probabilities { cells: &mut cells, class_count })?;
        Ok(PyArray1::from_slice(row.py(), &cells))
    }
}
