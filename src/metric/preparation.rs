//! Fitting what happens to each column before distances are taken.

use serde::{Deserialize, Serialize};

use super::Metric;
use crate::error::{Result, ensure};
use crate::parallel::Context;
use crate::simd::Axis;
use crate::table::{Kind, Matrix, Missing, Rows, Scale, Scaler, Schema, extremes, map_columns, median};

/// The code that stands in for a missing category: unlike every known code, and unlike an unseen one.
const MISSING_CATEGORY: f64 = -2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    pub metric: Metric,
    /// One weight a column.
    pub weights: Option<Vec<f64>>,
    pub scale: Option<Scale>,
    /// Classifiers leave constant columns out; plain distances keep them.
    pub drops_constants: bool,
}

/// A column that takes part in distances.
#[derive(Clone, Debug)]
pub(super) struct FittedColumn {
    pub source: usize,
    /// Replaces a gap; NaN where gaps stay.
    pub fill: f64,
    pub scaler: Scaler,
    pub axis: Axis,
    pub has_gaps: bool,
}

impl Preparation {
    fn check(&self, schema: &Schema) -> Result<()> {
        let (name, width) = (self.metric.name(), schema.width());
        if let Some(weights) = &self.weights {
            ensure!(self.metric.takes_weights(), "metric '{name}' takes no column weights");
            ensure!(weights.len() == width, "{} column weights were given for {width} columns", weights.len());
            for (column, weight) in weights.iter().enumerate() {
                ensure!((0.0..1e300).contains(weight), "the weight of {} is {weight}", schema.label(column));
            }
        }
        if let Metric::Minkowski(p) = self.metric {
            ensure!(p > 0.0 && p.is_finite(), "p must be positive, not {p}");
        }
        if self.metric == Metric::Haversine {
            ensure!(width == 2, "metric 'haversine' takes 2 columns, latitude and longitude in radians, not {width}");
            ensure!(self.scale.is_none(), "metric 'haversine' takes angles as they are: scale must be None");
        }
        let gaps_are_fine = schema.missing != Missing::Ignore || self.metric.can_ignore_gaps();
        ensure!(gaps_are_fine, "metric '{name}' cannot leave a column out of one pair: use missing='impute'");
        for (column, field) in schema.fields.iter().enumerate().filter(|(column, _)| self.weight(*column) > 0.0) {
            let label = || schema.label(column);
            let is_category = matches!(field.kind, Kind::Category(_));
            ensure!(
                !is_category || self.metric.takes_categories(),
                "{} holds categories, which metric '{name}' does not take",
                label()
            );
            ensure!(
                field.is_read() || !self.metric.needs_every_column(),
                "{} has no numbers, but metric '{name}' needs it",
                label()
            );
        }
        Ok(())
    }

    fn weight(&self, column: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[column])
    }

    pub(super) fn fit(&self, schema: &Schema, rows: &Matrix, context: &Context) -> Result<Vec<FittedColumn>> {
        self.check(schema)?;
        let in_use = |&column: &usize| schema.fields[column].is_read() && self.weight(column) > 0.0;
        let sources: Vec<usize> = (0..schema.width()).filter(in_use).collect();
        let untouched = |source: usize| FittedColumn {
            source,
            fill: f64::NAN,
            scaler: Scaler::IDENTITY,
            axis: Axis {
                categorical: schema.fields[source].vocabulary().is_some(),
                weight: self.weight(source),
                range: 1.0,
            },
            has_gaps: false,
        };
        let needs_statistics = self.drops_constants || self.scale.is_some() || self.metric == Metric::Gower;
        if !needs_statistics && schema.missing == Missing::Error {
            return Ok(sources.into_iter().map(untouched).collect());
        }
        let read = |column, first, out: &mut [f64]| {
            rows.column(column, first, out);
            Ok(())
        };
        let fit = |source, values: &mut Vec<f64>, (): &mut ()| {
            self.fit_column(schema, untouched(source), values, rows.rows())
        };
        Ok(map_columns(rows.rows(), &sources, context, read, fit)?.into_iter().flatten().collect())
    }

    fn fit_column(
        &self,
        schema: &Schema,
        mut column: FittedColumn,
        values: &mut Vec<f64>,
        rows: usize,
    ) -> Result<Option<FittedColumn>> {
        if values.iter().fold(false, |any, value| any | value.is_nan()) {
            values.retain(|value| !value.is_nan());
        }
        let label = || schema.label(column.source);
        ensure!(!values.is_empty(), "{} has no values", label());
        if schema.missing == Missing::Impute {
            column.fill = if column.axis.categorical { MISSING_CATEGORY } else { median(values) };
            values.resize(rows, column.fill);
        }
        column.has_gaps = values.len() < rows;
        let (least, most) = extremes(values);
        // A constant is part of an unscaled row's angle, and of its set.
        let counts = matches!(self.metric, Metric::Cosine | Metric::Jaccard) && self.scale.is_none();
        if least == most && self.drops_constants && !counts && !self.metric.needs_every_column() {
            return Ok(None);
        }
        if column.axis.categorical {
            return Ok(Some(column));
        }
        if let Some(scale) = self.scale.filter(|_| least < most) {
            ensure!((most - least).is_finite(), "the range of {} overflows: {least:e} to {most:e}", label());
            column.scaler = Scaler::fit(scale, values)?;
        }
        let (low, high) = (column.scaler.apply(least), column.scaler.apply(most));
        ensure!(low.is_finite() && high.is_finite(), "{} overflows when scaled: {least:e} to {most:e}", label());
        if self.metric == Metric::Gower && low < high {
            column.axis.range = high - low;
            ensure!(column.axis.range.is_finite(), "the range of {} overflows: {least:e} to {most:e}", label());
        } else if self.metric == Metric::Gower {
            // Dividing by infinity puts every value at 0, so the column adds nothing but still counts.
            column.scaler = Scaler::Linear { centre: 0.0, spread: f64::INFINITY };
        }
        Ok(Some(column))
    }
}
