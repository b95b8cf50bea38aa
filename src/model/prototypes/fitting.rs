//! Finding each class's prototype.

use super::predictor::{Prototype, PrototypeSet, Prototypes};
use super::{centroid, medoid};
use crate::error::Result;
use crate::metric::{Preparation, Space};
use crate::model::training::Training;
use crate::runtime::{Context, memory};
use crate::table::Rows;

pub fn fit_prototypes(
    preparation: &Preparation,
    is_medoid: bool,
    training: Training,
    context: &Context,
) -> Result<Prototypes> {
    let Training { schema, encoder, examples } = training;
    let rows = encoder.matrix(context)?;
    let columns = preparation.fit_examples(&schema, (&rows, &examples), context)?;
    let space = Space::assemble(schema.clone(), &preparation.metric, &columns, &rows, context)?;
    let classes = examples.target.classes()?;
    let mut members = vec![Vec::new(); classes.count];
    (0..).zip(&classes.codes).try_for_each(|(row, &class)| memory::push(&mut members[usize::from(class)], row))?;
    context.expect(rows.rows());
    let mut prototypes = Vec::new();
    for (class, members) in (0..=u16::MAX).zip(&members).filter(|(_, members)| !members.is_empty()) {
        let (own_rows, own_examples) = (rows.take(members, context)?, examples.take(members)?);
        let mut prototype = Prototype {
            class,
            class_weight: examples.class_weights.as_ref().map_or(1.0, |weights| weights[usize::from(class)]),
            rows: members.len() as u32,
            cells: Vec::new(),
            shares: Vec::new(),
            row_number: None,
        };
        if is_medoid {
            let row = members[medoid::find(&space, &preparation.metric, &own_rows, &own_examples, context)?];
            prototype.cells = rows.row(row as usize).into_iter().map(|cell| (!cell.is_nan()).then_some(cell)).collect();
            prototype.row_number = Some(examples.row_number(row));
        } else {
            (prototype.cells, prototype.shares) = centroid::of(&schema, &columns, &own_rows, &own_examples, context)?;
        }
        context.advance(members.len());
        prototypes.push(prototype);
    }
    // The training rows are not kept, so whatever the metric learnt from them is.
    let metric = space.settled(&preparation.metric);
    Prototypes::new(PrototypeSet { metric, columns, prototypes }, schema, classes.count, is_medoid, context)
}
