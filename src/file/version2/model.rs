//! A whole model in version 2. Reading builds the search structures again, but learns nothing.

use std::sync::Arc;

use super::description::{self, Description, finish};
use super::distance::{
    INVERSE_COVARIANCE, read_columns, read_matrix, read_metric, read_trend, settled, write_columns, write_matrix,
    write_metric, write_trend,
};
use super::forest::{read_forest, write_forest};
use super::linear::{read_functions, write_functions};
use super::nodes::{read_class_tree, read_value_tree, write_class_tree, write_value_tree};
use super::prototypes::{read_prototypes, write_prototypes};
use crate::error::{Result, ensure, named};
use crate::file::container::{Reader, Writer};
use crate::file::rows::{classification, read_examples, write_examples, write_rows};
use crate::metric::{Covariance, Metric, Preparation};
use crate::model::knn::{Knn, KnnOptions, Measure, Weighting};
use crate::model::linear::{Linear, Method};
use crate::model::prototypes::{PrototypeSet, Prototypes};
use crate::model::rote::Rote;
use crate::model::{Model, Predictor};
use crate::runtime::Context;
use crate::table::{Matrix, Schema};
use crate::target::Task;

const LEARNT_MATRIX: &str = "learnt_inverse_covariance";

pub fn write_model(model: &Model, estimator: &str) -> Result<Vec<u8>> {
    // An index keeps each distinct row once, so its rows are a copy, which must outlive the writer.
    let knn_rows = knn_of(model).map(|knn| knn.index.rows()).transpose()?;
    let mut writer = Writer::default();
    writer.add("estimator", estimator.as_bytes());
    let predictor = write_predictor(&mut writer, model, knn_rows.as_ref())?;
    let class_count = model.task.class_count().ok();
    let (schema, decision) = (description::Schema::of(&model.schema), model.decision().map(Into::into));
    finish(writer, &Description { schema, class_count, predictor, decision })
}

/// The model's own neighbours, or its fallback's.
fn knn_of(model: &Model) -> Option<&Knn> {
    match &*model.predictor {
        Predictor::Knn(knn) => Some(knn),
        Predictor::Rote(rote) => knn_of(rote.fallback.as_ref()?),
        _ => None,
    }
}

fn write_predictor<'a>(
    writer: &mut Writer<'a>,
    model: &'a Model,
    knn_rows: Option<&'a Matrix>,
) -> Result<description::Predictor> {
    Ok(match &*model.predictor {
        Predictor::Knn(knn) => {
            let KnnOptions { n_neighbors, weighting, smoothing, ref preparation, algorithm, is_legacy, is_learned } =
                knn.options;
            knn_rows.into_iter().try_for_each(|rows| write_rows(writer, rows))?;
            write_examples(writer, &knn.examples);
            write_columns(writer, &knn.columns)?;
            knn.trend().into_iter().try_for_each(|trend| write_trend(writer, trend))?;
            write_matrix(writer, LEARNT_MATRIX, knn.index.space().inverse_covariance())?;
            preparation.weights.iter().for_each(|weights| writer.add("feature_weights", weights));
            description::Predictor::Knn {
                n_neighbors,
                weighting: weighting.to_string(),
                smoothing,
                algorithm: algorithm.to_string(),
                metric: write_metric(writer, &preparation.metric)?,
                scale: preparation.scale.map(|scale| scale.to_string()),
                vdm: preparation.vdm,
                legacy: Some(is_legacy),
                learned: is_learned,
            }
        }
        Predictor::TreeClassifier(model) => description::Predictor::Tree(write_class_tree(writer, model)?),
        Predictor::TreeRegressor(model) => description::Predictor::Tree(write_value_tree(writer, model)?),
        Predictor::Forest(forest) => description::Predictor::Forest(write_forest(writer, forest)?),
        Predictor::Prototypes(Prototypes { set, is_medoid, .. }) => {
            write_columns(writer, &set.columns)?;
            write_prototypes(writer, &set.prototypes, *is_medoid)?;
            let metric = write_metric(writer, &set.metric)?;
            if *is_medoid {
                description::Predictor::Medoid { metric }
            } else {
                description::Predictor::Centroid { metric }
            }
        }
        Predictor::Rote(rote) => {
            write_rows(writer, &rote.rows)?;
            write_examples(writer, &rote.examples);
            let fallback = rote
                .fallback
                .as_ref()
                .map(|model| writer.within("fallback", |writer| write_predictor(writer, model, knn_rows)));
            description::Predictor::Rote { fallback: fallback.transpose()?.map(Box::new) }
        }
        Predictor::Linear(linear) => {
            write_functions(writer, &linear.functions)?;
            description::Predictor::LeastSquares { divides: matches!(linear.functions.method, Method::Sides(_)) }
        }
    })
}

pub fn read_model(reader: &Reader, context: &Context) -> Result<Model> {
    let Description { schema, class_count, predictor, decision } = reader.json("description")?;
    let task = class_count.map_or(Ok(Task::Regression), classification)?;
    read_predictor(reader, predictor, Arc::new(schema.restore()?), task, context)?
        .with_decision(decision.map(Into::into), context)
}

fn read_predictor(
    reader: &Reader,
    described: description::Predictor,
    schema: Arc<Schema>,
    task: Task,
    context: &Context,
) -> Result<Model> {
    let prototypes = |metric, is_medoid| {
        let prototypes = read_prototypes(reader, schema.width(), is_medoid)?;
        let columns = read_columns(reader)?;
        let set = PrototypeSet {
            metric: settled(read_metric(reader, metric)?, &columns, INVERSE_COVARIANCE)?,
            columns,
            prototypes,
        };
        Prototypes::new(set, schema.clone(), task.class_count()?, is_medoid, context).map(Predictor::Prototypes)
    };
    let predictor = match described {
        description::Predictor::Knn {
            n_neighbors,
            weighting,
            smoothing,
            algorithm,
            metric,
            scale,
            vdm,
            legacy,
            learned,
        } => {
            let preparation = Preparation {
                metric: read_metric(reader, metric)?,
                weights: reader.optional_array("feature_weights")?,
                scale: scale.as_deref().map(named).transpose()?,
                drops_constants: true,
                vdm,
            };
            let options = KnnOptions {
                n_neighbors,
                weighting: named(&weighting)?,
                smoothing,
                preparation,
                algorithm: named(&algorithm)?,
                is_legacy: legacy.unwrap_or(true),
                is_learned: learned,
            };
            Predictor::Knn(read_knn(reader, options, schema.clone(), task, context)?)
        }
        description::Predictor::Tree(tree) if task == Task::Regression => {
            Predictor::TreeRegressor(read_value_tree(reader, &schema, tree)?)
        }
        description::Predictor::Tree(tree) => {
            Predictor::TreeClassifier(read_class_tree(reader, &schema, task.class_count()?, tree)?)
        }
        description::Predictor::Forest(forest) => {
            Predictor::Forest(read_forest(reader, (&schema, task), forest, context)?)
        }
        description::Predictor::Centroid { metric } => prototypes(metric, false)?,
        description::Predictor::Medoid { metric } => prototypes(metric, true)?,
        description::Predictor::LeastSquares { divides } => Predictor::Linear(Linear::new(
            read_functions(reader, &schema, divides)?,
            schema.clone(),
            task.class_count()?,
        )?),
        description::Predictor::Rote { fallback } => {
            ensure!(
                !matches!(fallback.as_deref(), Some(description::Predictor::Rote { .. })),
                "its fallback is a rote model"
            );
            let (rows, examples) = read_examples(reader, &schema, task)?;
            let fallback =
                fallback.map(|own| read_predictor(&reader.within("fallback"), *own, schema.clone(), task, context));
            return Model::rote(schema, Rote::new(rows, examples, fallback.transpose()?.map(Arc::new), context)?);
        }
    };
    Ok(Model::new(schema, task, predictor))
}

fn read_knn(reader: &Reader, options: KnnOptions, schema: Arc<Schema>, task: Task, context: &Context) -> Result<Knn> {
    let metric = match (&options.preparation.metric, read_matrix(reader, LEARNT_MATRIX)?) {
        (Metric::Mahalanobis(_), Some(inverse)) => Metric::Mahalanobis(Covariance::Inverse(inverse)),
        (metric, _) => metric.clone(),
    };
    let columns = read_columns(reader)?;
    let metric = settled(metric, &columns, LEARNT_MATRIX)?;
    options.preparation.check(&schema)?;
    metric.check_fitted(&schema, &columns)?;
    let stored = read_examples(reader, &schema, task)?;
    let trend = (options.weighting == Weighting::Corrected).then(|| read_trend(reader, &schema, task)).transpose()?;
    Knn::assemble(options, (&metric, Measure { columns, trend }), schema, stored, context)
}
