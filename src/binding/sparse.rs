//! Sparse rows as they cross the boundary.

use numpy::{Element, IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::call::run;
use crate::runtime::memory;
use crate::table::{Float, SparseRows};

#[derive(FromPyObject)]
enum Values<'py> {
    Wide(PyReadonlyArray1<'py, f64>),
    Narrow(PyReadonlyArray1<'py, f32>),
}

/// `nearwood._input.sparse.SparseRows`.
#[derive(FromPyObject)]
pub struct SparseSpec<'py> {
    starts: Bound<'py, PyAny>,
    columns: Bound<'py, PyAny>,
    values: Values<'py>,
    width: usize,
    pub may_stay_sparse: bool,
}

impl SparseSpec<'_> {
    pub fn read(&self, n_jobs: Option<i64>) -> PyResult<SparseRows> {
        let are_short = self.columns.extract::<PyReadonlyArray1<i32>>().is_ok();
        match (&self.values, are_short) {
            (Values::Wide(values), true) => self.read_as::<i32, _>(values.as_slice()?, n_jobs),
            (Values::Wide(values), false) => self.read_as::<i64, _>(values.as_slice()?, n_jobs),
            (Values::Narrow(values), true) => self.read_as::<i32, _>(values.as_slice()?, n_jobs),
            (Values::Narrow(values), false) => self.read_as::<i64, _>(values.as_slice()?, n_jobs),
        }
    }

    fn read_as<Position: Element + Copy + TryInto<usize>, T: Float>(
        &self,
        values: &[T],
        n_jobs: Option<i64>,
    ) -> PyResult<SparseRows> {
        let (starts, columns): (PyReadonlyArray1<Position>, PyReadonlyArray1<Position>) =
            (self.starts.extract()?, self.columns.extract()?);
        let (arrays, width) = ((starts.as_slice()?, columns.as_slice()?, values), self.width);
        run(self.starts.py(), n_jobs, |context| SparseRows::from_csr(arrays, width, context))
    }
}

pub fn sparse_record<'py>(py: Python<'py>, rows: &SparseRows) -> PyResult<Bound<'py, PyAny>> {
    let starts = memory::collect(rows.starts().iter().map(|&start| start as i64))?.into_pyarray(py);
    let columns = memory::collect(rows.entries().iter().map(|entry| i64::from(entry.column)))?.into_pyarray(py);
    let values = memory::collect(rows.entries().iter().map(|entry| entry.value))?.into_pyarray(py);
    py.import("nearwood._input.sparse")?.call_method1("SparseRows", (starts, columns, values, rows.width()))
}
