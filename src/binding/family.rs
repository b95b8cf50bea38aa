//! Fitting and reading the centroid, medoid, rote and least-squares models.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::call::{filled, options, to_json};
use super::model::{PyModel, TrainingSpec};
use super::schema::PySchema;
use super::table::TableSpec;
use crate::error::invalid;
use crate::metric::Preparation;
use crate::model::{
    Answers, Model, Predictor, Training,
    linear::{self, Functions, Linear},
    prototypes,
    rote::{NO_MATCH, Rote},
};
use crate::runtime::memory;
use crate::table::Rows;
use crate::target::Task;
use crate::target::sorted_by_content;

#[pyfunction]
pub fn fit_prototypes(training: TrainingSpec, preparation: &str, is_medoid: bool) -> PyResult<PyModel> {
    let preparation: Preparation = options(preparation)?;
    let booleans_are_numbers = !preparation.metric.takes_categories();
    let model = training.read(booleans_are_numbers, None, |training, context| {
        let (schema, task) = (training.schema.clone(), training.examples.target.task());
        Ok(Model {
            schema,
            task,
            predictor: Predictor::Prototypes(prototypes::fit_prototypes(&preparation, is_medoid, training, context)?),
        })
    })?;
    Ok(PyModel::new(model.into()))
}

/// With a fallback, the rows are read through its schema, so that one encoded row serves both.
#[pyfunction]
pub fn fit_rote(training: TrainingSpec, fallback: Option<&PyModel>) -> PyResult<PyModel> {
    let fallback = fallback.map(|fallback| fallback.model.clone());
    let model = training.read(false, fallback.as_ref().map(|model| model.schema.clone()), |training, context| {
        if let Some(unseen) = training.encoder.unseen.first() {
            let label = training.schema.label(unseen.column);
            return Err(invalid!("the fallback's class weights remove every row with some category of {label}"));
        }
        Model::rote(
            training.schema,
            Rote::new(training.encoder.matrix(context)?, training.examples, fallback, context)?,
        )
    })?;
    Ok(PyModel::new(model.into()))
}

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Standardised<'py> = (PySchema, String, Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<u16>>, Option<Floats<'py>>);

/// The schema, the columns' statistics as JSON, and the rows, classes and weights in an order that follows from their content.
#[pyfunction]
pub fn standardise<'py>(py: Python<'py>, training: TrainingSpec) -> PyResult<Standardised<'py>> {
    let (schema, (standards, cells), examples) =
        training.read(false, None, |Training { schema, encoder, examples }, context| {
            let order = sorted_by_content(encoder, &examples, context)?;
            let standardised = linear::standardise(encoder, &examples, &order, context)?;
            Ok((schema, standardised, examples.take(&order)?))
        })?;
    let rows = cells.into_pyarray(py).reshape([examples.rows(), schema.width()])?;
    let classes = examples.target.classes()?.codes.clone();
    let weights = examples.weights.map(|weights| weights.into_pyarray(py));
    Ok((PySchema::new(schema), to_json(&standards)?, rows, classes.into_pyarray(py), weights))
}

#[pyfunction]
pub fn linear_model(schema: &PySchema, class_count: usize, functions: &str) -> PyResult<PyModel> {
    let functions: Functions = options(functions)?;
    let predictor = Predictor::Linear(Linear::new(functions, schema.schema.clone(), class_count)?);
    Ok(PyModel::new(
        Model { schema: schema.schema.clone(), task: Task::Classification { class_count }, predictor }.into(),
    ))
}

#[pyfunction]
pub fn linear_values<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: TableSpec,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let Predictor::Linear(linear) = &model.model.predictor else {
        return Err(invalid!("the model is not linear").into());
    };
    filled(py, &[table.rows, linear.count()], |cells| {
        model.schema.score(&table, n_jobs, |rows, context| linear.values(rows, cells, context))
    })
}

/// The distance from each row to each prototype.
#[pyfunction]
pub fn prototype_distances<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: TableSpec,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let Predictor::Prototypes(prototypes) = &model.model.predictor else {
        return Err(invalid!("the model has no prototypes").into());
    };
    filled(py, &[table.rows, prototypes.set.prototypes.len()], |cells| {
        model.schema.score(&table, Some(1), |rows, context| prototypes.distances(rows, 0..rows.rows(), cells, context))
    })
}

fn rote(model: &PyModel) -> PyResult<&Rote<Model>> {
    let Predictor::Rote(rote) = &model.model.predictor else {
        return Err(invalid!("the model is not a rote one").into());
    };
    Ok(rote)
}

#[pyfunction]
pub fn rote_matches<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: TableSpec,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let rote = rote(model)?;
    let found = model.schema.score(&table, n_jobs, |rows, context| rote.matches(rows, context))?;
    Ok(memory::collect(found.into_iter().map(|group| group != NO_MATCH))?.into_pyarray(py))
}

#[pyfunction]
pub fn rote_fallback(model: &PyModel) -> PyResult<Option<PyModel>> {
    Ok(rote(model)?.fallback.clone().map(PyModel::new))
}

/// For the training rows that a model puts in each of two classes, the weight and the number of each true class.
#[pyfunction]
pub fn side_totals(training: TrainingSpec, model: &PyModel) -> PyResult<Vec<(Vec<f64>, Vec<u32>)>> {
    training.read(false, Some(model.model.schema.clone()), |Training { encoder, examples, .. }, context| {
        let mut sides = memory::zeroed(encoder.rows())?;
        model.model.answer(encoder, Answers::Classes(&mut sides), context)?;
        let totals = |side| {
            let own =
                examples.take(&memory::collect((0..sides.len() as u32).filter(|&row| sides[row as usize] == side))?)?;
            let classes = own.target.classes()?;
            Ok((own.class_totals(classes), classes.sizes()))
        };
        (0..2).map(totals).collect()
    })
}
