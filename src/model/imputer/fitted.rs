//! A fitted imputer.

use std::sync::Arc;

use super::column::{Column, Donors, find_lacking};
use super::donor_index::DonorIndex;
use super::fills::Fills;
use super::receivers::Receivers;
use super::rounds::Rounds;
use super::training_table::TrainingTable;
use super::vote::{Donor, Vote};
use crate::error::{Result, ensure};
use crate::metric::{Metric, Preparation, Space};
use crate::model::knn::Weighting;
use crate::runtime::{Context, memory};
use crate::table::{Cells, Field, Kind, Matrix, Missing, Rows, Schema};
use crate::transform::{FittedColumn, Scale};

#[derive(Clone, Copy, Debug)]
pub struct ImputerOptions {
    pub n_neighbors: usize,
    pub weighting: Weighting,
    pub scale: Option<Scale>,
}

pub struct Imputer {
    pub options: ImputerOptions,
    /// The columns of the distance.
    pub measured: Vec<FittedColumn>,
    /// The rows that are not nearly blank.
    training: DonorIndex,
    /// One for each column that is read, ascending.
    columns: Vec<Column>,
}

impl Imputer {
    pub fn fit(schema: Arc<Schema>, rows: Matrix, options: ImputerOptions, context: &Context) -> Result<Self> {
        // Unscaled, the distance is scikit-learn's, in which a constant column counts among the shared ones.
        let (scale, drops_constants) = (options.scale, options.scale.is_some());
        let preparation = Preparation { metric: Metric::Euclidean, weights: None, scale, drops_constants, vdm: false };
        let measured = preparation.fit(&schema, &rows, context)?;
        let vote_of_all = |_, vote: &Vote, cells: &[f64]| {
            let mut donors = memory::collect(cells.iter().map(|&cell| Donor { distance: 0.0, cell, rows: 1 }))?;
            Ok(vote.among(&mut donors, 1, Weighting::Uniform))
        };
        Self::assemble(schema, rows, (options, measured), vote_of_all, context)
    }

    /// For parts that come from outside. `fallbacks` is an encoded row.
    pub fn restore(
        schema: Arc<Schema>,
        rows: Matrix,
        (options, measured): (ImputerOptions, Vec<FittedColumn>),
        fallbacks: Vec<f64>,
        context: &Context,
    ) -> Result<Self> {
        ensure!(schema.missing == Missing::Ignore, "an imputer's distance must ignore gaps");
        Metric::Euclidean.check_fitted(&schema, &measured, 0)?;
        schema.check_rows(&Matrix { cells: Cells::Wide(fallbacks.clone()), width: schema.width() })?;
        let saved = |column: usize, _: &Vote, _: &[f64]| {
            let fallback = fallbacks[column];
            let suits = schema.fields[column].kind != Kind::Boolean || fallback == 0.0 || fallback == 1.0;
            ensure!(suits && !fallback.is_nan(), "{} has no valid fallback", schema.label(column));
            Ok(fallback)
        };
        Self::assemble(schema.clone(), rows, (options, measured), saved, context)
    }

    fn assemble(
        schema: Arc<Schema>,
        rows: Matrix,
        (options, measured): (ImputerOptions, Vec<FittedColumn>),
        fallback: impl Fn(usize, &Vote, &[f64]) -> Result<f64> + Sync,
        context: &Context,
    ) -> Result<Self> {
        ensure!(options.n_neighbors >= 1, "the number of neighbours must be at least 1");
        let is_plain = matches!(options.weighting, Weighting::Uniform | Weighting::Distance | Weighting::InverseSquare);
        ensure!(is_plain, "an imputer takes no '{}' vote", options.weighting);
        let read = memory::collect((0..schema.width()).filter(|&column| schema.fields[column].is_read()))?;
        ensure!(rows.rows() > 0, "an imputer must have a training row");
        // Unscaled, the donors and their distances are scikit-learn's.
        let table = Arc::new(match options.scale {
            Some(_) => TrainingTable::with_stand_ins(rows, &measured, context)?,
            None => TrainingTable::plain(rows)?,
        });
        let mut columns = table.rows.map_columns(&read, context, |position, cells, (): &mut ()| {
            cells.retain(|cell| !cell.is_nan());
            ensure!(!cells.is_empty(), "{} has no values", schema.label(position));
            let vote = Vote::new(&schema.fields[position].kind, cells)?;
            let donors = Donors::of(&table, position, cells.len(), options.n_neighbors);
            Ok(Column { position, donors, fallback: fallback(position, &vote, cells)?, vote })
        })?;
        find_lacking(&mut columns, &table, &measured, context)?;
        let space = |rows: &Matrix| Space::assemble(schema, &Metric::Euclidean, &measured, rows, context);
        let ordinary = memory::collect(table.ordinary_rows())?;
        let training = DonorIndex::new(table, ordinary, space, context)?;
        Ok(Self { options, measured, training, columns })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        self.training.index.space().schema()
    }

    /// The schema with its ordered columns as categories. It tells an unseen level from a gap, which the other cannot.
    pub fn unordered_schema(&self) -> Schema {
        let unordered = |field: &Field| match &field.kind {
            Kind::Ordered(levels) => {
                Field { name: field.name.clone(), kind: Kind::Category(levels.vocabulary().clone()) }
            }
            _ => field.clone(),
        };
        Schema { fields: self.schema().fields.iter().map(unordered).collect(), ..Schema::clone(self.schema()) }
    }

    /// The encoded training rows.
    pub fn rows(&self) -> &Matrix {
        &self.training.table().rows
    }

    /// What fills each column where no donor shares a column with the receiver. It is NaN for those that are not read.
    pub fn fallbacks(&self) -> Result<Vec<f64>> {
        let mut row = memory::filled(f64::NAN, self.schema().width())?;
        self.columns.iter().for_each(|column| row[column.position] = column.fallback);
        Ok(row)
    }

    /// The values for the gaps of each column that is read, and has any.
    pub fn fill(&self, table: &dyn Rows, context: &Context) -> Result<Vec<Fills>> {
        let read = memory::collect(self.columns.iter().map(|column| column.position))?;
        let receivers = Receivers::find(table, &read, self.training.index.space(), context)?;
        let rounds = Rounds {
            training: &self.training,
            columns: &self.columns,
            measured: &self.measured,
            k: self.options.n_neighbors,
            weighting: self.options.weighting,
            receivers: &receivers,
            context,
        };
        Fills::of(&receivers, &rounds.fill()?, &read, context)
    }
}
