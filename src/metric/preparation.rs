//! Fitting what happens to each column before distances are taken.

use super::catalogue::Metric;
use super::definition::{Properties, Scaling};
use super::limits::Limits;
use crate::error::{Result, ensure, ensure_input};
use crate::numeric::is_constant;
use crate::runtime::Context;
use crate::table::{Field, Kind, Matrix, Missing, Rows, Schema};
use crate::target::Examples;
use crate::transform::{ColumnRules, FittedColumn, Scale};

#[derive(Clone, Debug, PartialEq)]
pub struct Preparation {
    pub metric: Metric,
    /// One weight a column.
    pub weights: Option<Vec<f64>>,
    pub scale: Option<Scale>,
    /// Estimators leave constant columns out; plain distances keep them.
    pub drops_constants: bool,
    /// Categories are compared by what their rows say of the target.
    pub vdm: bool,
}

impl Preparation {
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let Properties { name, takes_weights, scaling, is_minkowski, needs_every_column, .. } =
            self.metric.properties();
        let width = schema.width();
        if let Some(weights) = &self.weights {
            ensure!(takes_weights, "metric '{name}' takes no column weights");
            ensure!(weights.len() == width, "{} column weights were given for {width} columns", weights.len());
            for (column, weight) in weights.iter().enumerate() {
                ensure!((0.0..1e300).contains(weight), "the weight of {} is {weight:?}", schema.label(column));
            }
        }
        if let Scaling::Refused { cells } = scaling {
            ensure!(self.scale.is_none(), "metric '{name}' takes {cells} as they are: scale must be None");
        }
        ensure!(
            !self.vdm || is_minkowski,
            "categorical_distance='vdm' needs a metric of the Minkowski family, not '{name}'"
        );
        for (column, field) in schema.fields.iter().enumerate().filter(|_| needs_every_column) {
            ensure_input!(
                field.is_read(),
                Column,
                label = schema.label(column),
                "{label} has no numbers, but metric '{name}' needs it"
            );
        }
        Ok(())
    }

    pub fn weight(&self, column: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[column])
    }

    /// The columns that can matter, without statistics.
    pub fn plain_columns(&self, schema: &Schema) -> Result<Vec<FittedColumn>> {
        self.check(schema)?;
        let keeps_empty = self.keeps_empty_columns(schema);
        let counts = |field: &Field| field.is_read() || (keeps_empty && field.kind == Kind::Empty);
        let in_use = |&column: &usize| counts(&schema.fields[column]) && self.weight(column) > 0.0;
        let plain = |source: usize| FittedColumn::plain(schema, source, self.weight(source));
        let columns: Vec<FittedColumn> = (0..schema.width()).filter(in_use).map(plain).collect();
        self.metric.check(schema, &columns)?;
        Ok(columns)
    }

    /// The statistics of the columns in use. They do not depend on the target, so VDM is not applied here.
    pub fn fit(&self, schema: &Schema, rows: &Matrix, context: &Context) -> Result<Vec<FittedColumn>> {
        if let Some(rows) = rows.sparse() {
            return self.fit_sparse(schema, rows, context);
        }
        let (plain, definition) = (self.plain_columns(schema)?, self.metric.definition());
        Limits::new(|at| definition.limit(at), schema, &plain).check_rows(schema, rows)?;
        let mut columns = self.with_statistics(plain, schema, rows, context)?;
        definition.check_training(schema, &columns, rows, context)?;
        definition.learn(schema, &mut columns, rows, context)?;
        Ok(columns)
    }

    /// As [`Self::fit`], with an error's row counted in the user's table, where some rows may weigh 0.
    pub fn fit_examples(
        &self,
        schema: &Schema,
        (rows, examples): (&Matrix, &Examples),
        context: &Context,
    ) -> Result<Vec<FittedColumn>> {
        self.fit(schema, rows, context)
            .map_err(|error| error.renumbered(|row| examples.row_number(row as u32) as usize))
    }

    fn with_statistics(
        &self,
        columns: Vec<FittedColumn>,
        schema: &Schema,
        rows: &Matrix,
        context: &Context,
    ) -> Result<Vec<FittedColumn>> {
        if self.needs_statistics(schema) { self.rules().fit(schema, &columns, rows, context) } else { Ok(columns) }
    }

    pub(super) fn needs_statistics(&self, schema: &Schema) -> bool {
        self.reshapes_columns() || (schema.missing != Missing::Error && !self.keeps_empty_columns(schema))
    }

    fn reshapes_columns(&self) -> bool {
        self.drops_constants || self.scale.is_some() || self.metric.properties().divides_by_range
    }

    /// A plain distance across gaps grows with the weight of all columns, so even one without any value stays.
    fn keeps_empty_columns(&self, schema: &Schema) -> bool {
        let ignores_gaps = schema.missing == Missing::Ignore && self.metric.properties().ignores_gaps_by_default;
        ignores_gaps && !self.reshapes_columns()
    }

    pub(super) fn rules(&self) -> ColumnRules {
        let Properties { constants_count, needs_every_column, divides_by_range, .. } = self.metric.properties();
        let keeps_constants = needs_every_column || (constants_count && self.scale.is_none());
        ColumnRules {
            scale: self.scale,
            is_constant,
            drops_constants: self.drops_constants && !keeps_constants,
            refuses_empty: needs_every_column,
            measures_range: divides_by_range,
        }
    }
}
