//! Classifiers with one prototype a class: its centroid, or its medoid.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::answers::Share;
use super::centroid::{self, Frequencies};
use super::{Answers, Model, Predictor, Training, Weighting, medoid};
use crate::error::{Result, ensure};
use crate::metric::{Covariance, Metric, Preparation, Space};
use crate::neighbors::{Queries, Targets};
use crate::numeric::fsum;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::{Cells, Matrix, Missing, Rows, Schema};
use crate::transform::FittedColumn;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prototype {
    pub class: u16,
    pub class_weight: f64,
    /// The training rows of the class.
    pub rows: u32,
    /// An encoded row. A centroid has gaps in its category columns.
    pub cells: Vec<Option<f64>>,
    /// A centroid's category shares, one list a column.
    pub shares: Vec<Frequencies>,
    /// A medoid's number in the user's table.
    pub row_number: Option<u32>,
}

/// The logical content of the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrototypeSet {
    pub metric: Metric,
    pub columns: Vec<FittedColumn>,
    pub prototypes: Vec<Prototype>,
}

pub struct Prototypes {
    pub set: PrototypeSet,
    pub is_medoid: bool,
    pub targets: Targets,
}

pub fn fit_prototypes(
    preparation: &Preparation,
    is_medoid: bool,
    training: Training,
    context: &Context,
) -> Result<Model> {
    let Training { schema, encoder, examples } = training;
    let rows = encoder.matrix(context)?;
    let columns = preparation.fit(&schema, &rows, context)?;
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
    let metric = space
        .inverse_covariance()
        .map_or(preparation.metric.clone(), |inverse| Metric::Mahalanobis(Covariance::Inverse(inverse)));
    PrototypeSet { metric, columns, prototypes }.into_model(schema, classes.count, is_medoid, context)
}

impl PrototypeSet {
    pub fn into_model(
        self,
        schema: Arc<Schema>,
        class_count: usize,
        is_medoid: bool,
        context: &Context,
    ) -> Result<Model> {
        let width = schema.width();
        self.metric.check(&schema, &self.columns)?;
        let is_valid = |prototype: &Prototype| {
            let shaped = prototype.cells.len() == width && prototype.shares.len() == if is_medoid { 0 } else { width };
            let weighs = prototype.class_weight > 0.0 && prototype.class_weight < 1e300;
            shaped
                && weighs
                && usize::from(prototype.class) < class_count
                && prototype.shares.iter().all(Frequencies::is_valid)
        };
        let in_order = self.prototypes.is_sorted_by(|a, b| a.class < b.class);
        ensure!(
            !self.prototypes.is_empty() && in_order && self.prototypes.iter().all(is_valid),
            "the prototypes are invalid"
        );
        let cells = self.prototypes.iter().flat_map(|prototype| &prototype.cells).map(|cell| cell.unwrap_or(f64::NAN));
        let rows = Matrix { cells: Cells::Wide(cells.collect()), width };
        if is_medoid {
            schema.check_rows(&rows)?;
        } else {
            centroid::check(&self.metric, &schema, &self.columns)?;
        }
        let targets =
            Targets::new(Space::assemble(schema.clone(), &self.metric, &self.columns, &rows, context)?, rows, context)?;
        Ok(Model {
            schema,
            class_count,
            predictor: Predictor::Prototypes(Prototypes { set: self, is_medoid, targets }),
        })
    }
}

impl Prototypes {
    /// Writes the distance from each row of `batch` to each prototype.
    pub fn distances(&self, rows: &dyn Rows, batch: Range<usize>, out: &mut [f64], context: &Context) -> Result<()> {
        let coordinates = self.targets.coordinates(&Queries::Rows(rows), batch.clone())?;
        if self.is_medoid || self.set.columns.iter().all(|column| !column.axis.categorical) {
            return self.targets.distances(batch.start, &coordinates, out, context);
        }
        let space = self.targets.space();
        let centroids = self.targets.coordinates(
            &Queries::Stored((0..self.set.prototypes.len() as u32).collect()),
            0..self.set.prototypes.len(),
        )?;
        let ignores_gaps = space.schema().missing == Missing::Ignore;
        for (row, (query, out)) in
            batch.zip(coordinates.chunks_exact(space.width()).zip(out.chunks_exact_mut(self.set.prototypes.len())))
        {
            for ((prototype, centre), key) in
                self.set.prototypes.iter().zip(centroids.chunks_exact(space.width())).zip(&mut *out)
            {
                *key = centroid::key(space.recipe(), &self.set.columns, query, centre, &prototype.shares, ignores_gaps);
                if key.is_infinite() {
                    space.overflow(query, centre, row, ("a centroid", None)).map_or(Ok(()), Err)?;
                }
            }
            space.finish(out);
        }
        Ok(())
    }

    pub(super) fn answer(&self, rows: &dyn Rows, answers: Answers, context: &Context) -> Result<()> {
        const BLOCK: usize = 128;
        let prototypes = &self.set.prototypes;
        let step = items_per_task(rows.width() * prototypes.len().div_ceil(16) + 4 * prototypes.len());
        let weighs_alike = prototypes.iter().all(|prototype| prototype.class_weight == prototypes[0].class_weight);
        context.expect(rows.rows());
        context.for_each(ranges(rows.rows(), step).zip(answers.chunks(step)), |(batch, mut answers)| {
            let mut all = memory::zeroed_grid(BLOCK.min(batch.len()), prototypes.len())?;
            for block in ranges(batch.len(), BLOCK) {
                let all = &mut all[..block.len() * prototypes.len()];
                self.distances(rows, batch.start + block.start..batch.start + block.end, all, context)?;
                for (row, distances) in block.zip(all.chunks_exact(prototypes.len())) {
                    let nearest =
                        distances.iter().fold(f64::INFINITY, |least, &next| if next < least { next } else { least });
                    let vote = |at: usize| {
                        prototypes[at].class_weight * Weighting::InverseSquare.strength(distances[at], nearest)
                    };
                    let rank = |&at: &usize| {
                        (vote(at).to_bits(), Reverse(distances[at].to_bits()), prototypes[at].rows, Reverse(at))
                    };
                    let contenders = (0..prototypes.len()).filter(|&at| !weighs_alike || distances[at] == nearest);
                    let winner = contenders.max_by_key(rank).unwrap_or(0);
                    answers.write(row, prototypes[winner].class, || {
                        let total = fsum((0..prototypes.len()).map(vote));
                        (0..prototypes.len())
                            .map(move |at| Share { class: prototypes[at].class, probability: vote(at) / total })
                    });
                }
            }
            context.advance(batch.len());
            Ok(())
        })
    }
}
