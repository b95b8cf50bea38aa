//! Fitted models. Every prediction, whoever asks for it, goes through [`Model::answer`].

mod answers;
mod centroid;
mod container;
mod design;
mod explanation;
mod file;
mod knn;
mod linear;
mod listed_nodes;
mod medoid;
mod prototypes;
mod rote;
mod tree;
mod tuning;
mod votes;

use std::sync::Arc;

pub use answers::Answers;
pub use design::standardise;
pub use knn::{Knn, KnnOptions, KnnRequest};
pub use linear::{Functions, Linear};
pub use listed_nodes::ListedNode;
pub use prototypes::{PrototypeSet, Prototypes, fit_prototypes};
pub use rote::{NO_MATCH, Rote};
pub use tree::{Pruning, TreeModel, TreeRequest};
pub use votes::Weighting;

use crate::error::{Result, ensure_input};
use crate::runtime::{Context, memory};
use crate::table::{Cells, Encoder, Matrix, Rows, Schema, Table};
use crate::target::Examples;

pub struct Model {
    pub schema: Arc<Schema>,
    pub class_count: usize,
    pub predictor: Predictor,
}

#[allow(clippy::large_enum_variant, reason = "a model has one predictor, so a box would save nothing")]
pub enum Predictor {
    Knn(Knn),
    Tree(TreeModel),
    Prototypes(Prototypes),
    Rote(Rote),
    Linear(Linear),
}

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
        let kept = numbers.as_ref().map(|rows| table.take(rows)).transpose()?;
        let table = kept.as_ref().unwrap_or(table);
        ensure_input!(table.rows() == examples.rows(), Shape, "X and y have different numbers of rows");
        let schema = infer(table)?;
        fit(Training { schema: schema.clone(), encoder: &Encoder::new(&schema, table, context)?, examples })
    }
}

impl Model {
    pub fn kind(&self) -> &'static str {
        match &self.predictor {
            Predictor::Knn(_) => "knn",
            Predictor::Tree(_) => "tree",
            Predictor::Prototypes(prototypes) if prototypes.is_medoid => "medoid",
            Predictor::Prototypes(_) => "centroid",
            Predictor::Rote(_) => "rote",
            Predictor::Linear(_) => "least_squares",
        }
    }

    /// Whether one row takes so little time that it needs no context.
    pub fn answers_at_once(&self) -> bool {
        matches!(self.predictor, Predictor::Tree(_))
    }

    /// [`Self::answer`] for one encoded row.
    #[inline]
    pub fn answer_one(&self, row: Vec<f64>, mut answers: Answers, context: Option<&Context>) -> Result<()> {
        if let Predictor::Tree(tree) = &self.predictor {
            tree.answer_one(&row, &mut answers);
            return Ok(());
        }
        let row = Matrix { width: row.len(), cells: Cells::Wide(row) };
        self.answer(&row, answers, context.unwrap_or(&Context::new(1, None)))
    }

    pub fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        match &self.predictor {
            Predictor::Knn(knn) => knn.answer(rows, answers, context),
            Predictor::Tree(tree) => tree.answer(rows, answers, context),
            Predictor::Prototypes(prototypes) => prototypes.answer(rows, answers, context),
            Predictor::Rote(rote) => rote.answer(rows, answers, context),
            Predictor::Linear(linear) => linear.answer(rows, self.class_count, answers, context),
        }
    }
}
