//! Fitted models. Every prediction, whoever asks for it, goes through [`Model::answer`].

mod answers;
mod file;
mod knn;
mod votes;

use std::sync::Arc;

pub use answers::Answers;
pub use knn::{Knn, KnnOptions, KnnRequest};
pub use votes::Weighting;

use crate::error::{Result, ensure};
use crate::parallel::Context;
use crate::table::{Encoder, Inference, Labels, Matrix, Rows, Schema, Table};

pub struct Model {
    pub schema: Arc<Schema>,
    pub class_count: usize,
    pub predictor: Predictor,
}

pub enum Predictor {
    Knn(Knn),
}

/// The rows that a model learns from, encoded.
pub struct Training {
    pub schema: Arc<Schema>,
    pub rows: Matrix,
    pub labels: Labels,
}

impl Training {
    /// Rows of weight 0 are gone before the schema is inferred, so they leave no trace.
    pub fn new(table: &Table, labels: Labels, inference: Inference, context: &Context) -> Result<Self> {
        let kept = labels.row_numbers.as_ref().map(|rows| table.take(rows)).transpose()?;
        let (schema, rows) = inference.encode(kept.as_ref().unwrap_or(table), context)?;
        ensure!(rows.rows() == labels.classes.len(), "X and y have different numbers of rows");
        Ok(Self { schema, rows, labels })
    }
}

impl Model {
    pub fn encoder<'a>(&'a self, table: &'a Table, context: &Context) -> Result<Encoder<'a>> {
        Encoder::new(&self.schema, table, context)
    }

    pub fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        match &self.predictor {
            Predictor::Knn(knn) => knn.answer(rows, answers, context),
        }
    }
}
