//! A model as bytes: its logical content only. Indexes are rebuilt when it is read.

use std::sync::Arc;

use bytemuck::Pod;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{KnnOptions, Model, Predictor, TreeModel};
use crate::error::{Error, Result, invalid};
use crate::memory;
use crate::parallel::Context;
use crate::table::{Cells, Labels, Matrix, Schema};
use crate::tree::{Criterion, Node, Tree};

#[derive(Serialize, Deserialize)]
struct Description {
    schema: Schema,
    class_count: usize,
    predictor: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Content {
    Knn(KnnOptions),
    Tree { criterion: Criterion, nodes: Vec<Node> },
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    invalid!("the model is damaged: {cause}")
}

fn view<T: Pod>(dtype: Dtype, cells: &[T]) -> Result<TensorView<'_>> {
    TensorView::new(dtype, vec![cells.len()], bytemuck::cast_slice(cells)).map_err(damaged)
}

fn read<T: Pod>(tensors: &SafeTensors, name: &str, dtype: Dtype) -> Result<Option<Vec<T>>> {
    let tensor = tensors.tensor(name).ok().filter(|tensor| tensor.dtype() == dtype);
    tensor.map(|tensor| memory::from_bytes(tensor.data())).transpose()
}

impl Model {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let predictor = match &self.predictor {
            Predictor::Knn(knn) => Content::Knn(knn.options.clone()),
            Predictor::Tree(model) => Content::Tree { criterion: model.criterion, nodes: model.tree.nodes().to_vec() },
        };
        let description = Description { schema: (*self.schema).clone(), class_count: self.class_count, predictor };
        let description = serde_json::to_vec(&description).map_err(damaged)?;
        let Predictor::Knn(knn) = &self.predictor else {
            return safetensors::serialize([("description", view(Dtype::U8, &description)?)], None).map_err(damaged);
        };
        let rows = knn.index.rows()?;
        let mut tensors =
            vec![("description", view(Dtype::U8, &description)?), ("classes", view(Dtype::U16, &knn.labels.classes)?)];
        tensors.push(match &rows.cells {
            Cells::Narrow(cells) => ("rows", view(Dtype::F32, cells)?),
            Cells::Wide(cells) => ("rows", view(Dtype::F64, cells)?),
        });
        if let Some(weights) = &knn.labels.weights {
            tensors.push(("weights", view(Dtype::F64, weights)?));
        }
        if let Some(numbers) = &knn.labels.row_numbers {
            tensors.push(("row_numbers", view(Dtype::U32, numbers)?));
        }
        safetensors::serialize(tensors, None).map_err(damaged)
    }

    pub fn from_bytes(bytes: &[u8], context: &Context) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let description = tensors.tensor("description").map_err(damaged)?;
        let Description { schema, class_count, predictor } =
            serde_json::from_slice(description.data()).map_err(damaged)?;
        let options = match predictor {
            Content::Knn(options) => options,
            Content::Tree { criterion, nodes } => {
                let predictor =
                    Predictor::Tree(TreeModel::new(Tree::checked(nodes, &schema, class_count)?, criterion)?);
                return Ok(Self { schema: schema.into(), class_count, predictor });
            }
        };
        let cells = read(&tensors, "rows", Dtype::F32)?
            .map(Cells::Narrow)
            .or(read(&tensors, "rows", Dtype::F64)?.map(Cells::Wide));
        let rows = Matrix { cells: cells.ok_or_else(|| damaged("it has no rows"))?, width: schema.width() };
        let labels = Labels {
            class_count,
            classes: read(&tensors, "classes", Dtype::U16)?.ok_or_else(|| damaged("it has no classes"))?,
            weights: read(&tensors, "weights", Dtype::F64)?,
            row_numbers: read(&tensors, "row_numbers", Dtype::U32)?,
        };
        labels.check()?;
        options.fit(Arc::new(schema), rows, labels, context)
    }
}
