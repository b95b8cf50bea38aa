//! Inferring a schema from Python's options, and passing on the doubts that come of it.

use std::sync::Arc;

use pyo3::prelude::*;

use super::call::{run, warn};
use super::cells::from_object;
use super::errors::column_object;
use super::table::{TableSpec, Wanted};
use crate::error::{Result, named};
use crate::runtime::Context;
use crate::table::{ColumnRef, Encoder, Ignored, Inference, Matrix, Note, Schema, Topic};

#[derive(FromPyObject)]
enum ColumnKey {
    Position(i64),
    Name(String),
}

/// `nearwood._records.Reading`.
#[derive(FromPyObject)]
pub struct ReadingSpec<'py> {
    categorical: Vec<ColumnKey>,
    ignored: Option<Vec<ColumnKey>>,
    missing: String,
    missing_values: Vec<Bound<'py, PyAny>>,
}

impl ReadingSpec<'_> {
    pub fn inference(&self) -> PyResult<Inference> {
        let column = |key: &ColumnKey| match key {
            ColumnKey::Position(position) => ColumnRef::Position(*position),
            ColumnKey::Name(name) => ColumnRef::Name(name.clone()),
        };
        Ok(Inference {
            categorical: self.categorical.iter().map(column).collect(),
            ignored: self
                .ignored
                .as_ref()
                .map_or(Ignored::Ids, |keys| Ignored::Listed(keys.iter().map(column).collect())),
            missing_values: self.missing_values.iter().map(from_object).collect::<PyResult<_>>()?,
            ..Inference::plain(named(&self.missing)?)
        })
    }
}

pub fn warn_of_notes(py: Python, notes: impl IntoIterator<Item = Note>) -> PyResult<()> {
    // The first rows of a wide table may leave hundreds of columns constant.
    let (of_first_rows, others): (Vec<Note>, Vec<Note>) =
        notes.into_iter().partition(|note| note.topic == Topic::FirstRows);
    for Note { topic, column, cause } in others.into_iter().chain(Note::merged(of_first_rows)) {
        let arguments = (cause, <&str>::from(topic), column_object(py, column)?);
        py.import("nearwood._warnings")?.call_method1("doubt", arguments)?;
    }
    Ok(())
}

pub fn warn_of_lookalikes(py: Python, schema: &Schema) -> PyResult<()> {
    warn(py, "warn", schema.lookalike_warnings())
}

/// Runs `work` on a table's own schema and its encoded rows, without the GIL, and warns of the columns in doubt.
pub fn with_encoded<T: Send>(
    table: &TableSpec,
    inference: &Inference,
    n_jobs: Option<i64>,
    work: impl FnOnce(Arc<Schema>, Matrix, &Context) -> Result<T> + Send,
) -> PyResult<T> {
    let (result, notes) = table.read(Wanted::ForFitting(inference), n_jobs, |rows| {
        run(table.py(), n_jobs, |context| {
            let (schema, mut notes) = inference.schema(rows, context)?;
            let mut encoder = Encoder::for_scoring(&schema, rows, schema.all_needed(), false, context)?;
            notes.extend(encoder.notes.drain(..).map(|(_, note)| note));
            let matrix = encoder.matrix(context)?;
            drop(encoder);
            Ok((work(Arc::new(schema), matrix, context)?, notes))
        })
    })?;
    warn_of_notes(table.py(), notes)?;
    Ok(result)
}
