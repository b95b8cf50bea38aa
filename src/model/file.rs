//! A model as bytes: its logical content only. `docs/model-file.md` describes the format.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ListedNode;
use super::container::{Reader, Writer, damaged};
use super::{
    Model, Predictor,
    knn::{Knn, KnnOptions},
    linear::{Functions, Linear},
    prototypes::{PrototypeSet, Prototypes},
    rote::Rote,
    tree::TreeClassifier,
};
use crate::error::{Result, ensure, invalid};
use crate::runtime::Context;
use crate::table::{Cells, Matrix, Rows, Schema};
use crate::target::Task;
use crate::target::{Classes, Examples, MAX_CLASSES, Target};
use crate::tree::classes::Criterion;

#[derive(Serialize, Deserialize)]
struct Description<'a> {
    schema: Cow<'a, Schema>,
    class_count: usize,
    predictor: Content<'a>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Content<'a> {
    Knn(Cow<'a, KnnOptions>),
    Tree { criterion: Criterion, nodes: Vec<ListedNode> },
    Centroid(Cow<'a, PrototypeSet>),
    Medoid(Cow<'a, PrototypeSet>),
    Rote {},
    LeastSquares(Cow<'a, Functions>),
}

impl Model {
    /// All but the stored rows, as JSON.
    pub fn describe(&self) -> Result<String> {
        let predictor = match &self.predictor {
            Predictor::Knn(knn) => Content::Knn(Cow::Borrowed(&knn.options)),
            Predictor::TreeClassifier(model) => {
                Content::Tree { criterion: model.criterion, nodes: ListedNode::all(&model.tree) }
            }
            Predictor::Prototypes(model) if model.is_medoid => Content::Medoid(Cow::Borrowed(&model.set)),
            Predictor::Prototypes(model) => Content::Centroid(Cow::Borrowed(&model.set)),
            Predictor::Rote(_) => Content::Rote {},
            Predictor::Linear(linear) => Content::LeastSquares(Cow::Borrowed(&linear.functions)),
        };
        let description =
            Description { schema: Cow::Borrowed(&self.schema), class_count: self.task.class_count()?, predictor };
        serde_json::to_string(&description).map_err(damaged)
    }

    /// The training rows that the model keeps, in their first order.
    pub fn stored(&self) -> Result<Option<(Cow<'_, Matrix>, &Examples)>> {
        Ok(match &self.predictor {
            Predictor::Knn(knn) => Some((Cow::Owned(knn.index.rows()?), &knn.examples)),
            Predictor::Rote(rote) => Some((Cow::Borrowed(&rote.rows), &rote.examples)),
            _ => None,
        })
    }

    /// `estimator` is the caller's own description, which comes back unread.
    pub fn to_bytes(&self, estimator: &str) -> Result<Vec<u8>> {
        let (description, stored) = (self.describe()?, self.stored()?);
        let fallback = if let Predictor::Rote(rote) = &self.predictor { rote.fallback.as_ref() } else { None };
        let fallback = fallback.map(|model| model.to_bytes("null")).transpose()?;
        let mut writer = Writer::default();
        fallback.iter().for_each(|file| writer.add("fallback", file));
        writer.add("description", description.as_bytes());
        writer.add("estimator", estimator.as_bytes());
        if let Some((rows, examples)) = &stored {
            match &rows.cells {
                Cells::Narrow(cells) => writer.add("rows", cells),
                Cells::Wide(cells) => writer.add("rows", cells),
            }
            writer.add("classes", &examples.target.classes()?.codes);
            examples.weights.iter().for_each(|weights| writer.add("weights", weights));
            examples.row_numbers.iter().for_each(|numbers| writer.add("row_numbers", numbers));
        }
        writer.finish()
    }

    pub fn from_bytes<'a>(file: &'a [u8], context: &Context) -> Result<(Self, &'a str)> {
        let reader = Reader::new(file)?;
        let read = || {
            let estimator = str::from_utf8(reader.bytes::<u8>("estimator")?).map_err(|error| invalid!("{error}"))?;
            Ok((Self::read(&reader, context)?, estimator))
        };
        read().map_err(|error: crate::error::Error| if error.is_refusal() { damaged(error) } else { error })
    }

    fn read(reader: &Reader, context: &Context) -> Result<Self> {
        let description = serde_json::from_slice(reader.bytes::<u8>("description")?);
        let Description { schema, class_count, predictor } = description.map_err(|error| invalid!("{error}"))?;
        let schema = Arc::new(schema.into_owned());
        schema.check()?;
        ensure!((1..=MAX_CLASSES).contains(&class_count), "it has {class_count} classes");
        let model = |predictor| Self { schema: schema.clone(), task: Task::Classification { class_count }, predictor };
        match predictor {
            Content::Knn(options) => {
                let (rows, examples) = read_stored(reader, &schema, class_count)?;
                Ok(model(Predictor::Knn(Knn::fit(options.into_owned(), schema.clone(), (rows, examples), context)?)))
            }
            Content::Centroid(set) => Ok(model(Predictor::Prototypes(Prototypes::new(
                set.into_owned(),
                schema.clone(),
                class_count,
                false,
                context,
            )?))),
            Content::Medoid(set) => Ok(model(Predictor::Prototypes(Prototypes::new(
                set.into_owned(),
                schema.clone(),
                class_count,
                true,
                context,
            )?))),
            Content::LeastSquares(functions) => {
                Ok(model(Predictor::Linear(Linear::new(functions.into_owned(), schema.clone(), class_count)?)))
            }
            Content::Rote {} => {
                let (rows, examples) = read_stored(reader, &schema, class_count)?;
                let inner =
                    reader.has::<u8>("fallback").then(|| Reader::new(reader.bytes::<u8>("fallback")?)).transpose()?;
                ensure!(!inner.iter().any(|inner| inner.has::<u8>("fallback")), "its fallback has a fallback");
                let fallback = inner.map(|inner| Self::read(&inner, context)).transpose()?;
                Self::rote(schema, Rote::new(rows, examples, fallback.map(Arc::new), context)?)
            }
            Content::Tree { criterion, nodes } => {
                ensure!(nodes.iter().all(|node| !node.totals.is_empty()), "a node has no class counts");
                let tree = TreeClassifier::new(ListedNode::into_tree(nodes, &schema, class_count)?, criterion)?;
                Ok(model(Predictor::TreeClassifier(tree)))
            }
        }
    }
}

fn read_stored(reader: &Reader, schema: &Schema, class_count: usize) -> Result<(Matrix, Examples)> {
    let narrow = reader.has::<f32>("rows");
    let cells = if narrow { reader.bytes::<f32>("rows") } else { reader.bytes::<f64>("rows") }?;
    let rows = Matrix::from_bytes(cells, narrow, schema.width())?;
    schema.check_rows(&rows)?;
    let target = Target::Classes(Classes { count: class_count, codes: reader.array("classes")? });
    let examples = Examples::restore(target, reader.optional_array("weights")?, reader.optional_array("row_numbers")?)?;
    ensure!(examples.rows() == rows.rows(), "it has {} rows but {} classes of rows", rows.rows(), examples.rows());
    Ok((rows, examples))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Answers;

    /// The committed models, which cover every kind.
    fn fixtures() -> Vec<Vec<u8>> {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1")).unwrap();
        let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "nearwood"));
        paths.sort();
        paths.into_iter().map(|path| std::fs::read(path).unwrap()).collect()
    }

    /// Digits are changed to digits, so that the JSON stays whole and the checks behind the parser are reached.
    fn mutate(file: &mut [u8], (at, byte, only_digits): (prop::sample::Index, u8, bool)) {
        let places: Vec<usize> = (0..file.len()).filter(|&at| !only_digits || file[at].is_ascii_digit()).collect();
        file[*at.get(&places)] = if only_digits { b'0' + byte % 10 } else { byte };
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases * 8))]

        #[test]
        fn a_changed_file_with_a_right_checksum_is_refused_or_scores(
            which: prop::sample::Index,
            changes in prop::collection::vec(any::<(prop::sample::Index, u8, bool)>(), 1..4),
        ) {
            let mut file = which.get(&fixtures()).clone();
            changes.into_iter().for_each(|change| mutate(&mut file, change));
            file.truncate(file.len() - 4);
            file.extend(crc32fast::hash(&file).to_le_bytes());
            match Model::from_bytes(&file, &Context::new(1, None)) {
                Err(error) => prop_assert!(error.to_string().contains("model file"), "{error}"),
                Ok((model, _)) => {
                    let mut cells = vec![0.0; model.task.class_count().unwrap()];
                    let answers = Answers::Probabilities { cells: &mut cells, class_count: model.task.class_count().unwrap() };
                    if model.answer_one(vec![0.0; model.schema.width()], answers, None).is_ok() {
                        prop_assert!((cells.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{cells:?}");
                    }
                }
            }
        }
    }
}
