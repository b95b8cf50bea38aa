//! A fitted model of any kind.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::answers::Answers;
use super::batches::{Predict, for_each_batch};
use super::decision::Decision;
use super::forest::Forest;
use super::knn::Knn;
use super::linear::Linear;
use super::prototypes::Prototypes;
use super::rote::Rote;
use super::tree::{TreeClassifier, TreeRegressor};
use crate::error::{Result, ensure};
use crate::runtime::{Context, memory, ranges};
use crate::table::{Cells, Matrix, Rows, Schema};
use crate::target::{Examples, Task};
use crate::transform::FittedColumn;
use crate::tree::Shape;

/// A decision reads this many probabilities at a time, at most, or else one row's.
const DECIDED_CELLS: usize = 1 << 18;

pub struct Model {
    pub schema: Arc<Schema>,
    pub task: Task,
    /// Shared with the copies that differ in their decision.
    pub predictor: Arc<Predictor>,
    decision: Option<Decision>,
    /// The class of each node of a tree under the decision, which so takes no time when scoring. Absent
    /// where there are too many nodes and classes to decide them all at once.
    decided_nodes: Option<Vec<u16>>,
}

#[allow(clippy::large_enum_variant, reason = "a model has one predictor, so a box would save nothing")]
pub enum Predictor {
    Knn(Knn),
    TreeClassifier(TreeClassifier),
    TreeRegressor(TreeRegressor),
    Forest(Forest),
    Prototypes(Prototypes),
    Rote(Rote<Model>),
    Linear(Linear),
}

impl Model {
    pub fn new(schema: Arc<Schema>, task: Task, predictor: Predictor) -> Self {
        Self { schema, task, predictor: Arc::new(predictor), decision: None, decided_nodes: None }
    }

    /// The same classifier under another decision, or under none.
    pub fn with_decision(&self, decision: Option<Decision>, context: &Context) -> Result<Self> {
        let decision = decision.map(|decision| decision.checked(self.task.class_count()?)).transpose()?;
        let decided_nodes = match (&*self.predictor, &decision) {
            (Predictor::TreeClassifier(tree), Some(decision)) => tree.decided_nodes(decision, context)?,
            _ => None,
        };
        let (schema, predictor) = (self.schema.clone(), self.predictor.clone());
        Ok(Self { schema, task: self.task, predictor, decision, decided_nodes })
    }

    pub fn decision(&self) -> Option<&Decision> {
        self.decision.as_ref()
    }

    /// The class that a node of this model's `tree` predicts.
    #[inline]
    pub fn node_class(&self, tree: &TreeClassifier, at: usize) -> Result<u16> {
        Ok(match (&self.decided_nodes, &self.decision) {
            (Some(classes), _) => classes[at],
            (None, Some(decision)) => decision.class(&tree.node_probabilities(at)?),
            (None, None) => tree.probabilities.winners()[at],
        })
    }

    /// The name of its kind, in the model file and in Python.
    pub fn kind(&self) -> &'static str {
        match &*self.predictor {
            Predictor::Knn(_) if self.task == Task::Regression => "knn_regressor",
            Predictor::Knn(_) => "knn",
            Predictor::TreeClassifier(_) => "tree",
            Predictor::TreeRegressor(_) => "tree_regressor",
            Predictor::Forest(_) if self.task == Task::Regression => "forest_regressor",
            Predictor::Forest(_) => "forest",
            Predictor::Prototypes(prototypes) if prototypes.is_medoid => "medoid",
            Predictor::Prototypes(_) => "centroid",
            Predictor::Rote(_) => "rote",
            Predictor::Linear(_) => "least_squares",
        }
    }

    /// A rote model, whose fallback must read the same rows and give the same classes.
    pub fn rote(schema: Arc<Schema>, rote: Rote<Self>) -> Result<Self> {
        let task = rote.examples.target.task();
        let agrees = |fallback: &Arc<Self>| fallback.task == task && fallback.schema == schema;
        ensure!(rote.fallback.iter().all(agrees), "the fallback was fitted on other data");
        Ok(Self::new(schema, task, Predictor::Rote(rote)))
    }

    /// The training rows that the model keeps, in their first order.
    pub fn stored(&self, context: &Context) -> Result<Option<(Cow<'_, Matrix>, Cow<'_, Examples>)>> {
        Ok(match &*self.predictor {
            Predictor::Knn(knn) => Some((Cow::Owned(knn.index.rows(context)?), Cow::Owned(knn.examples()?))),
            Predictor::Rote(rote) => Some((Cow::Borrowed(&rote.rows), Cow::Borrowed(&rote.examples))),
            Predictor::Forest(forest) => {
                forest.kept.as_ref().map(|kept| (Cow::Borrowed(&kept.rows), Cow::Borrowed(&kept.examples)))
            }
            _ => None,
        })
    }

    /// For each column, whether scoring needs it.
    pub fn needed_columns(&self) -> Vec<bool> {
        let measured = |columns: &[FittedColumn]| self.schema.needed(columns.iter().map(|column| column.source));
        let split_on = |tree: &Shape| {
            self.schema.needed(tree.nodes().iter().flat_map(|node| &node.split).map(|split| split.column as usize))
        };
        match &*self.predictor {
            Predictor::Knn(knn) => self.schema.needed(knn.all_columns().map(|column| column.source)),
            Predictor::Prototypes(prototypes) => measured(&prototypes.set.columns),
            Predictor::TreeClassifier(model) => split_on(model.tree.shape()),
            Predictor::TreeRegressor(model) => split_on(model.tree.shape()),
            Predictor::Forest(forest) => self.schema.needed(forest.trees.columns_split_on()),
            Predictor::Rote(_) | Predictor::Linear(_) => self.schema.all_needed(),
        }
    }

    fn as_predict(&self) -> &dyn Predict {
        match &*self.predictor {
            Predictor::Knn(knn) => knn,
            Predictor::TreeClassifier(tree) => tree,
            Predictor::TreeRegressor(tree) => tree,
            Predictor::Forest(forest) => forest,
            Predictor::Prototypes(prototypes) => prototypes,
            Predictor::Rote(rote) => rote,
            Predictor::Linear(linear) => linear,
        }
    }

    pub fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        debug_assert!(answers.suit(self.task) && rows.width() == self.schema.width());
        self.prepare(rows.rows(), context)?;
        let step = self.batch_size(rows, context);
        for_each_batch(rows.rows(), step, answers.chunks(step), context, |batch, answers| {
            self.answer_batch(rows, batch, answers, context)
        })
    }

    /// Whether one row takes so little time that it needs no context.
    pub fn answers_at_once(&self) -> bool {
        matches!(*self.predictor, Predictor::TreeClassifier(_) | Predictor::TreeRegressor(_) | Predictor::Forest(_))
    }

    /// [`Self::answer`] for one encoded row.
    #[inline]
    pub fn answer_one(&self, row: Vec<f64>, mut answers: Answers, context: Option<&Context>) -> Result<()> {
        debug_assert!(answers.suit(self.task) && row.len() == self.schema.width());
        match &*self.predictor {
            Predictor::TreeClassifier(tree) => match (tree.walker.leaf(&row), &mut answers) {
                (leaf, Answers::Classes(out)) => out[0] = self.node_class(tree, leaf)?,
                (leaf, answers) => tree.write(leaf, 0, answers),
            },
            Predictor::TreeRegressor(tree) => tree.answer_one(&row, &mut answers),
            _ => {
                let row = Matrix { width: row.len(), cells: Cells::Wide(row) };
                let unwatched = Context::new(1, None);
                let context = context.unwrap_or(&unwatched);
                self.prepare(1, context)?;
                self.answer_batch(&row, 0..1, answers, context)?;
            }
        }
        Ok(())
    }
}

impl Predict for Model {
    fn prepare(&self, rows: usize, context: &Context) -> Result<()> {
        self.as_predict().prepare(rows, context)
    }

    fn batch_size(&self, rows: &dyn Rows, context: &Context) -> usize {
        self.as_predict().batch_size(rows, context)
    }

    fn answer_batch(&self, rows: &dyn Rows, batch: Range<usize>, answers: Answers, context: &Context) -> Result<()> {
        let predictor = self.as_predict();
        match (answers, &self.decision, (&*self.predictor, &self.decided_nodes)) {
            (Answers::Classes(out), _, (Predictor::TreeClassifier(tree), Some(classes))) => {
                tree.classify(classes, rows, batch, out, context)
            }
            (Answers::Classes(out), Some(decision), _) => {
                let class_count = self.task.class_count()?;
                let step = (DECIDED_CELLS / class_count).max(1);
                for (part, out) in ranges(batch.len(), step).zip(out.chunks_mut(step)) {
                    let mut cells = memory::zeroed_grid(part.len(), class_count)?;
                    let part = batch.start + part.start..batch.start + part.end;
                    predictor.answer_batch(
                        rows,
                        part,
                        Answers::Probabilities { cells: &mut cells, class_count },
                        context,
                    )?;
                    out.iter_mut()
                        .zip(cells.chunks_exact(class_count))
                        .for_each(|(out, row)| *out = decision.class(row));
                }
                Ok(())
            }
            (answers, ..) => predictor.answer_batch(rows, batch, answers, context),
        }
    }
}
