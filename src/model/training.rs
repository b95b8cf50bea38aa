//! From the user's table and target to what a model is fitted on.

use std::sync::Arc;

use crate::error::{Result, ensure_input};
use crate::runtime::{Context, memory};
use crate::table::{Encoder, Schema, Table};
use crate::target::Examples;

/// The rows that a model learns from.
pub struct Training<'a> {
    pub schema: Arc<Schema>,
    pub encoder: &'a Encoder<'a>,
    pub examples: Examples,
}

impl Training<'_> {
    /// Calls `fit` with the table's rows. Those of weight 0 go before the schema is inferred, so they leave no trace.
    pub fn read<T>(
        table: &Table,
        examples: Examples,
        infer: impl FnOnce(&Table) -> Result<Arc<Schema>>,
        context: &Context,
        fit: impl FnOnce(Training) -> Result<T>,
    ) -> Result<T> {
        let numbers = examples.row_numbers.as_ref().map(|rows| memory::collect(rows.iter().copied())).transpose()?;
        let kept = numbers.as_ref().map(|rows| table.take(rows, context)).transpose()?;
        let table = kept.as_ref().unwrap_or(table);
        ensure_input!(table.rows() == examples.rows(), Shape, "X and y have different numbers of rows");
        let schema = infer(table)?;
        fit(Training { schema: schema.clone(), encoder: &Encoder::new(&schema, table, context)?, examples })
    }
}
