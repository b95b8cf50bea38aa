//! Fitting and reading trees.

use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;

use super::call::{filled, options, to_json};
use super::model::{PyModel, TrainingSpec};
use super::schema::PySchema;
use super::table::TableSpec;
use crate::error::invalid;
use crate::model::ListedNode;
use crate::model::{
    Model, Predictor,
    tree::{TreeClassifier, TreeClassifierRequest, apply},
};
use crate::table::Schema;
use crate::target::Task;
use crate::tree::classes::Criterion;
use crate::tree::{importances, pruning_path};

#[pyfunction]
pub fn fit_tree(training: TrainingSpec, request: &str) -> PyResult<(PyModel, Option<f64>)> {
    let request: TreeClassifierRequest = options(request)?;
    let (model, alpha) = training.read(false, None, |training, context| {
        let (schema, task) = (training.schema.clone(), training.examples.target.task());
        let (tree, alpha) = request.fit(training, context)?;
        Ok((Model { schema, task, predictor: Predictor::TreeClassifier(tree) }, alpha))
    })?;
    Ok((PyModel::new(model.into()), alpha))
}

#[pyfunction]
pub fn tree_from_nodes(description: &str) -> PyResult<PyModel> {
    let (schema, class_count, criterion, nodes): (Schema, usize, Criterion, Vec<ListedNode>) = options(description)?;
    schema.check()?;
    let predictor =
        Predictor::TreeClassifier(TreeClassifier::new(ListedNode::into_tree(nodes, &schema, class_count)?, criterion)?);
    Ok(PyModel::new(Arc::new(Model { schema: schema.into(), task: Task::Classification { class_count }, predictor })))
}

/// A model as a tree.
#[pyclass(frozen, name = "Tree", module = "nearwood._core")]
pub struct PyTree(Arc<Model>, PySchema);

impl PyTree {
    fn tree(&self) -> PyResult<&TreeClassifier> {
        let Predictor::TreeClassifier(tree) = &self.0.predictor else {
            return Err(invalid!("the model is not a tree").into());
        };
        Ok(tree)
    }
}

#[pymethods]
impl PyTree {
    #[new]
    fn new(model: &PyModel) -> Self {
        Self(model.model.clone(), model.schema.clone())
    }

    /// The criterion, the nodes and the class of each, as JSON.
    fn describe(&self) -> PyResult<String> {
        let model = self.tree()?;
        to_json(&(model.criterion, ListedNode::all(&model.tree), &model.winners))
    }

    fn depth(&self) -> PyResult<usize> {
        Ok(self.tree()?.tree.shape().depth()?)
    }

    fn leaf_count(&self) -> PyResult<usize> {
        Ok(self.tree()?.tree.shape().leaf_count())
    }

    fn importances(&self) -> PyResult<Vec<f64>> {
        let model = self.tree()?;
        Ok(importances(model.tree.shape(), &model.tree.costs(model.criterion)?, self.0.schema.width()))
    }

    fn pruning_path(&self) -> PyResult<Vec<(f64, f64)>> {
        let model = self.tree()?;
        Ok(pruning_path(model.tree.shape(), &model.tree.risks(model.criterion)?)?)
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        table: TableSpec,
        n_jobs: Option<i64>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let model = self.tree()?;
        filled(py, &[table.rows], |leaves| {
            self.1.score(&table, n_jobs, |rows, context| apply(&model.walker, rows, leaves, context))
        })
    }
}
