//! The fitted schema, and the warnings that reading through it raises.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::call::{run, warn, zeros};
use super::cells::{from_object, to_object};
use super::table::TableSpec;
use crate::error::{Result, named};
use crate::runtime::Context;
use crate::table::{Encoder, Field, Kind, Rows, Schema, Unseen};

/// Python remembers each distinct warning for good, so an endless stream of them would grow memory and flood the log.
const WARNINGS_PER_COLUMN: u8 = 10;

#[pyclass(frozen, name = "Schema", module = "nearwood._core")]
#[derive(Clone)]
pub struct PySchema {
    pub schema: Arc<Schema>,
    warnings_left: Arc<[AtomicU8]>,
}

type UnseenValues<'py> = Vec<(usize, Bound<'py, PyAny>)>;

impl PySchema {
    pub fn new(schema: Arc<Schema>) -> Self {
        Self { warnings_left: schema.fields.iter().map(|_| AtomicU8::new(WARNINGS_PER_COLUMN)).collect(), schema }
    }

    pub fn warn_of_lookalikes(&self, py: Python) -> PyResult<()> {
        warn(py, "warn", self.schema.lookalike_warnings())
    }

    /// [`Self::score`] without the warning.
    pub fn read<T: Send>(
        &self,
        table: &TableSpec,
        n_jobs: Option<i64>,
        work: impl FnOnce(&Encoder, &Context) -> Result<T> + Send,
    ) -> PyResult<(T, Vec<Unseen>)> {
        table.read(Some(&self.schema), |rows| {
            run(table.py(), n_jobs, |context| {
                let encoder = Encoder::new(&self.schema, rows, context)?;
                Ok((work(&encoder, context)?, encoder.unseen))
            })
        })
    }

    /// Runs `work` on the encoded rows, and warns of unseen categories.
    pub fn score<T: Send>(
        &self,
        table: &TableSpec,
        n_jobs: Option<i64>,
        work: impl FnOnce(&Encoder, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (result, mut unseen) = self.read(table, n_jobs, work)?;
        let mut is_last = true;
        unseen.retain(|unseen| {
            let left = self.warnings_left[unseen.column].fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
            is_last &= left.is_err() || left == Ok(1);
            left.is_ok()
        });
        warn(table.py(), "unseen", Unseen::warning(&unseen, &self.schema, is_last))?;
        Ok(result)
    }
}

/// `nearwood._display.Feature`.
#[derive(FromPyObject)]
struct FieldSpec<'py> {
    name: Option<String>,
    kind: String,
    categories: Vec<Bound<'py, PyAny>>,
}

#[pymethods]
impl PySchema {
    /// For a model that is written by hand.
    #[new]
    fn of_features(features: Vec<FieldSpec>, missing: &str) -> PyResult<Self> {
        let field = |FieldSpec { name, kind, categories }: FieldSpec| {
            let categories = categories.iter().map(from_object).collect::<PyResult<_>>()?;
            Ok(Field { name, kind: Kind::from_name(&kind, categories)? })
        };
        let schema = Schema::checked(features.into_iter().map(field).collect::<PyResult<_>>()?, named(missing)?)?;
        Ok(Self::new(schema.into()))
    }

    #[getter]
    fn names(&self) -> Option<Vec<&str>> {
        self.schema.fields.iter().map(|field| field.name.as_deref()).collect()
    }

    #[getter]
    fn kinds(&self) -> Vec<&'static str> {
        self.schema.fields.iter().map(|field| field.kind.name()).collect()
    }

    #[getter]
    fn missing(&self) -> String {
        self.schema.missing.to_string()
    }

    fn categories<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let known = self.schema.fields.get(column).and_then(|field| field.vocabulary());
        known.iter().flat_map(|known| known.categories()).map(|value| to_object(py, value)).collect()
    }

    /// The rows as models see them, and one unseen value of each column that has any. It does not warn.
    fn encode<'py>(
        &self,
        py: Python<'py>,
        table: TableSpec,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, UnseenValues<'py>)> {
        let result = zeros(py, &[table.rows, self.schema.width()])?;
        let mut cells = result.readwrite();
        let cells = cells.as_slice_mut()?;
        let ((), unseen) = self.read(&table, Some(1), |rows, _| rows.read(0..rows.rows(), cells))?;
        let first = |unseen: &Unseen| Ok((unseen.column, to_object(py, &unseen.values[0])?));
        Ok((result, unseen.iter().map(first).collect::<PyResult<_>>()?))
    }
}
