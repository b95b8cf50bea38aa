//! The training rows that a model keeps, as every version so far stores them.

use std::sync::Arc;

use super::container::{Reader, Writer};
use crate::error::{Result, ensure};
use crate::runtime::memory;
use crate::table::{Cells, Entry, Matrix, Rows, Schema, SparseRows};
use crate::target::{Classes, Examples, MAX_CLASSES, Target, Task};

pub fn write_rows<'a>(writer: &mut Writer<'a>, rows: &'a Matrix) -> Result<()> {
    match &rows.cells {
        Cells::Narrow(cells) => writer.add("rows", cells),
        Cells::Wide(cells) => writer.add("rows", cells),
        Cells::Sparse(sparse) => {
            writer.lists("rows.columns", sparse.iter().map(|row| row.iter().map(|entry| entry.column)))?;
            writer.collect("rows", sparse.entries().iter().map(|entry| entry.value))?;
        }
        // Files have no form for bits.
        Cells::Bits(bits) => {
            let mut row = memory::zeroed::<f32>(bits.width())?;
            let mut bytes = memory::with_capacity(bits.rows().saturating_mul(size_of_val(&row[..])))?;
            for at in 0..bits.rows() {
                bits.unpack(at, 0, &mut row);
                bytes.extend_from_slice(bytemuck::cast_slice(&row));
            }
            writer.push::<f32>("rows", bytes.into());
        }
    }
    Ok(())
}

pub fn read_rows(reader: &Reader, schema: &Schema) -> Result<Matrix> {
    let narrow = reader.has::<f32>("rows");
    let cells = if narrow { reader.bytes::<f32>("rows") } else { reader.bytes::<f64>("rows") }?;
    let rows = if schema.is_sparse() {
        read_sparse_rows(reader, schema.width())
    } else {
        Matrix::from_bytes(cells, narrow, schema.width())
    }?;
    schema.check_rows(&rows)?;
    Ok(rows)
}

fn read_sparse_rows(reader: &Reader, width: usize) -> Result<Matrix> {
    let (lengths, columns) = (reader.array::<u32>("rows.columns.lengths")?, reader.array::<u32>("rows.columns")?);
    ensure!(!lengths.is_empty(), "it has no rows");
    let cells = reader.exactly::<f64>("rows", columns.len())?.into_iter().zip(columns);
    let entries = memory::collect(cells.map(|(value, column)| Entry { column, value }))?;
    Ok(Arc::new(SparseRows::restore(width, &lengths, entries)?).into())
}

pub fn write_examples<'a>(writer: &mut Writer<'a>, examples: &'a Examples) {
    match &examples.target {
        Target::Classes(classes) => writer.add("classes", &classes.codes),
        Target::Values(values) => writer.add("values", values),
    }
    examples.weights.iter().for_each(|weights| writer.add("weights", weights));
    examples.row_numbers.iter().for_each(|numbers| writer.add("row_numbers", numbers));
}

/// The rows, with their targets and weights.
pub fn read_examples(reader: &Reader, schema: &Schema, task: Task) -> Result<(Matrix, Examples)> {
    let rows = read_rows(reader, schema)?;
    let target = match task {
        Task::Classification { class_count } => {
            Target::Classes(Classes { count: class_count, codes: reader.exactly("classes", rows.rows())? })
        }
        Task::Regression => Target::Values(reader.exactly("values", rows.rows())?),
    };
    Ok((rows, Examples::restore(target, reader.optional_array("weights")?, reader.optional_array("row_numbers")?)?))
}

pub fn classification(class_count: usize) -> Result<Task> {
    ensure!((1..=MAX_CLASSES).contains(&class_count), "it has {class_count} classes");
    Ok(Task::Classification { class_count })
}
