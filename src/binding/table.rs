//! The tables that `nearwood._input` describes.

use foldhash::HashMap;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::cells::{as_time, with_cell};
use super::errors::locate;
use crate::error::{ColumnName, ensure_input};
use crate::runtime::memory;
use crate::table::{Cell, Coded, Column, Float, Numbers, Schema, Strided, Table, Value};

#[derive(FromPyObject)]
pub struct TableSpec<'py> {
    pub rows: usize,
    names: Option<Vec<String>>,
    body: Bound<'py, PyAny>,
}

#[derive(FromPyObject)]
struct ColumnSpec<'py> {
    /// A float array, or a list of cells.
    values: Bound<'py, PyAny>,
    /// Positions in `values`, or -1 for a gap.
    codes: Option<PyReadonlyArray1<'py, i64>>,
    is_time: bool,
    is_declared: bool,
}

/// The arrays of a table, borrowed for as long as this lives.
enum Body<'py> {
    Narrow(PyReadonlyArray2<'py, f32>),
    Wide(PyReadonlyArray2<'py, f64>),
    Columns(Vec<Option<(Floats<'py>, bool)>>),
}

enum Floats<'py> {
    Narrow(PyReadonlyArray1<'py, f32>),
    Wide(PyReadonlyArray1<'py, f64>),
}

impl<'py> TableSpec<'py> {
    /// Calls `then` with the table. A fitted `schema` says which text stands for dates.
    pub fn read<T>(&self, schema: Option<&Schema>, then: impl FnOnce(&Table) -> PyResult<T>) -> PyResult<T> {
        let mut columns = Vec::new();
        let body = if let Ok(list) = self.body.cast::<PyList>() {
            let mut arrays = Vec::new();
            for (position, spec) in list.iter().enumerate() {
                let spec: Option<ColumnSpec> = spec.extract()?;
                let cells = spec.as_ref().and_then(|spec| Some((spec, spec.values.cast::<PyList>().ok()?)));
                let label = || ColumnName::new(self.names.as_ref().map(|names| names[position].as_str()), position);
                columns.push(
                    cells
                        .map(|(spec, cells)| coded(spec, cells, label))
                        .transpose()?
                        .map_or(Column::Unread, Column::Coded),
                );
                arrays.push(spec.as_ref().filter(|_| cells.is_none()).map(floats).transpose()?);
            }
            Body::Columns(arrays)
        } else if let Ok(array) = self.body.extract() {
            Body::Wide(array)
        } else {
            Body::Narrow(self.body.extract()?)
        };
        match &body {
            Body::Narrow(array) => then(&self.dense(array)?),
            Body::Wide(array) => then(&self.dense(array)?),
            Body::Columns(arrays) => {
                for (column, array) in columns.iter_mut().zip(arrays) {
                    if let Some((array, is_time)) = array {
                        let numbers = match array {
                            Floats::Narrow(array) => self.numbers(array)?,
                            Floats::Wide(array) => self.numbers(array)?,
                        };
                        *column = if *is_time { Column::Times(numbers) } else { Column::Numbers(numbers) };
                    }
                }
                if let Some(schema) = schema {
                    self.parse_times(schema, &mut columns)?;
                }
                then(&Table::new(self.rows, self.names.clone(), columns)?)
            }
        }
    }

    pub fn py(&self) -> Python<'py> {
        self.body.py()
    }

    fn dense<'a, T: Float + Element>(&self, array: &'a PyReadonlyArray2<T>) -> PyResult<Table<'a>> {
        let shape = (array.shape()[0], array.shape()[1]);
        Ok(Table::dense(array.as_slice()?, shape, array.is_c_contiguous(), self.names.clone())?)
    }

    fn numbers<'a, T: Float + Element>(&self, array: &'a PyReadonlyArray1<T>) -> PyResult<Numbers<'a>> {
        ensure_input!(array.len() == self.rows, Shape, "the columns differ in length");
        Ok(T::numbers(Strided { data: array.as_slice()?.into(), stride: 1 }))
    }

    fn parse_times(&self, schema: &Schema, columns: &mut [Column]) -> PyResult<()> {
        if !schema.fields.iter().any(|field| field.holds_times()) {
            return Ok(());
        }
        let positions = schema.locate(self.names.as_deref(), columns.len())?;
        for (_, position) in schema.fields.iter().zip(positions).filter(|(field, _)| field.holds_times()) {
            if let Some(Column::Coded(coded)) = position.map(|position| &mut columns[position]) {
                for value in &mut coded.values {
                    *value = as_time(self.body.py(), value.cell())?.owned();
                }
            }
        }
        Ok(())
    }
}

fn floats<'py>(spec: &ColumnSpec<'py>) -> PyResult<(Floats<'py>, bool)> {
    let array = spec.values.extract().map(Floats::Wide).or_else(|_| spec.values.extract().map(Floats::Narrow))?;
    Ok((array, spec.is_time))
}

fn coded(spec: &ColumnSpec, cells: &Bound<PyList>, label: impl Fn() -> ColumnName) -> PyResult<Coded> {
    let py = cells.py();
    let mut values = vec![Value::Missing];
    let mut texts: HashMap<String, u32> = HashMap::default();
    let mut codes = memory::with_capacity(cells.len())?;
    for (row, object) in cells.iter().enumerate() {
        if row % 4096 == 4095 {
            py.check_signals()?;
        }
        let mut add = |cell: Cell| {
            let next = values.len() as u32;
            match cell {
                Cell::Missing => return Ok(0),
                Cell::Text(text) => {
                    if let Some(&code) = texts.get(text) {
                        return Ok(code);
                    }
                    texts.try_reserve(1).map_err(|_| memory::exhausted::<String>(texts.len()))?;
                    texts.insert(text.to_owned(), next);
                }
                _ => {}
            }
            memory::push(&mut values, cell.owned()).map(|()| next)
        };
        let first_row = || spec.codes.iter().flat_map(|codes| codes.as_array()).position(|&code| code == row as i64);
        codes.push(
            with_cell(&object, &mut add).map_err(|error| locate(py, error, label(), first_row().unwrap_or(row)))??,
        );
    }
    if let Some(positions) = &spec.codes {
        codes = memory::collect(positions.as_slice()?.iter().map(|&at| codes.get(at as usize).copied().unwrap_or(0)))?;
    }
    Ok(Coded { values, codes, declared: spec.is_declared })
}

#[pyfunction]
pub fn check_shape(rows: usize, columns: usize) -> PyResult<()> {
    Ok(Table::check_shape(rows, columns)?)
}
