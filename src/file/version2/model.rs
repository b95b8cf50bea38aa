//! A whole model in version 2. Reading builds the search structures again, but learns nothing.

use std::sync::Arc;

use super::description::{self, Description, finish};
use super::distance::{INVERSE_COVARIANCE, read_columns, read_metric, settled, write_columns, write_metric};
use super::forest::{read_forest, write_forest};
use super::knn::{StoredKnn, read_knn};
use super::linear::{read_functions, write_functions};
use super::nodes::{read_class_tree, read_value_tree, write_class_tree, write_value_tree};
use super::prototypes::{read_prototypes, write_prototypes};
use crate::error::{Result, ensure};
use crate::file::container::{Reader, Writer};
use crate::file::rows::{classification, read_examples, write_examples, write_rows};
use crate::model::knn::Knn;
use crate::model::linear::{Linear, Method};
use crate::model::prototypes::{PrototypeSet, Prototypes};
use crate::model::rote::Rote;
use crate::model::{Model, Predictor};
use crate::runtime::Context;
use crate::table::Schema;
use crate::target::Task;

pub fn write_model(model: &Model, estimator: &str, context: &Context) -> Result<Vec<u8>> {
    let stored = knn_of(model).map(|knn| StoredKnn::of(knn, context)).transpose()?;
    let mut writer = Writer::default();
    writer.add("estimator", estimator.as_bytes());
    let predictor = write_predictor(&mut writer, model, stored.as_ref())?;
    let class_count = model.task.class_count().ok();
    let schema = description::Schema::of(stored.as_ref().map_or(&model.schema, StoredKnn::schema));
    finish(writer, &Description { schema, class_count, predictor, decision: model.decision().map(Into::into) })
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
    stored: Option<&'a StoredKnn>,
) -> Result<description::Predictor> {
    Ok(match &*model.predictor {
        Predictor::Knn(_) => description::Predictor::Knn(stored.expect("the rows were copied").write(writer)?),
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
                .map(|model| writer.within("fallback", |writer| write_predictor(writer, model, stored)));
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
    let schema = schema.restore()?;
    ensure!(
        !schema.is_sparse() || matches!(predictor, description::Predictor::Knn(_)),
        "only neighbours keep sparse rows"
    );
    read_predictor(reader, predictor, Arc::new(schema), task, context)?.with_decision(decision.map(Into::into), context)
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
        description::Predictor::Knn(knn) => Predictor::Knn(read_knn(reader, knn, schema.clone(), task, context)?),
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
