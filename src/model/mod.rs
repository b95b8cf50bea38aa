//! Fitted models. Every prediction, whoever asks for it, goes through [`Model::answer`].

mod answers;
mod file;
mod knn;
mod tree;
mod votes;

use std::sync::Arc;

pub use answers::Answers;
pub use knn::{Knn, KnnOptions, KnnRequest};
pub use tree::{Pruning, TreeModel, TreeRequest};
pub use votes::Weighting;

use crate::error::{Result, ensure};
use crate::memory;
use crate::parallel::Context;
use crate::table::{Encoder, Inference, Labels, Rows, Schema, Table};

pub struct Model {
    pub schema: Arc<Schema>,
    pub class_count: usize,
    pub predictor: Predictor,
}

#[allow(clippy::large_enum_variant, reason = "a model has one predictor, so a box would save nothing")]
pub enum Predictor {
    Knn(Knn),
    Tree(TreeModel),
}

/// The rows that a model learns from.
pub struct Training<'a> {
    pub schema: Arc<Schema>,
    pub encoder: &'a Encoder<'a>,
    pub labels: Labels,
}

impl Training<'_> {
    /// Calls `fit` with the table's rows. Those of weight 0 go before the schema is inferred, so they leave no trace.
    pub fn read<T>(
        table: &Table,
        labels: Labels,
        inference: Inference,
        context: &Context,
        fit: impl FnOnce(Training) -> Result<T>,
    ) -> Result<T> {
        let numbers = labels.row_numbers.as_ref().map(|rows| memory::collect(rows.iter().copied())).transpose()?;
        let kept = numbers.as_ref().map(|rows| table.take(rows)).transpose()?;
        let table = kept.as_ref().unwrap_or(table);
        ensure!(table.rows() == labels.classes.len(), "X and y have different numbers of rows");
        let schema = Arc::new(inference.schema(table, context)?);
        fit(Training { schema: schema.clone(), encoder: &Encoder::new(&schema, table, context)?, labels })
    }
}

impl Model {
    pub fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        match &self.predictor {
            Predictor::Knn(knn) => knn.answer(rows, answers, context),
            Predictor::Tree(tree) => tree.answer(rows, answers, context),
        }
    }
}
