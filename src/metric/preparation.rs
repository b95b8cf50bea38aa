//! Fitting what happens to each column before distances are taken.

use serde::{Deserialize, Serialize};

use super::{FittedColumn, MISSING_CATEGORY, Metric};
use crate::error::{Result, ensure, ensure_input};
use crate::numeric::{extremes, median};
use crate::runtime::Context;
use crate::simd::Axis;
use crate::table::{Matrix, Missing, Rows, Schema};
use crate::transform::{Scale, Scaler};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    pub metric: Metric,
    /// One weight a column.
    pub weights: Option<Vec<f64>>,
    pub scale: Option<Scale>,
    /// Classifiers leave constant columns out; plain distances keep them.
    pub drops_constants: bool,
    /// Categories are compared by their class shares.
    pub vdm: bool,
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
        let is_scaled_angle = self.metric == Metric::Haversine && self.scale.is_some();
        ensure!(!is_scaled_angle, "metric 'haversine' takes angles as they are: scale must be None");
        ensure!(
            !self.vdm || self.metric.is_minkowski(),
            "categorical_distance='vdm' needs a metric of the Minkowski family, not '{name}'"
        );
        for (column, field) in schema.fields.iter().enumerate().filter(|_| self.metric.needs_every_column()) {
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

    /// The statistics of the columns in use. They do not depend on the labels, so VDM is not applied here.
    pub fn fit(&self, schema: &Schema, rows: &Matrix, context: &Context) -> Result<Vec<FittedColumn>> {
        self.check(schema)?;
        let in_use = |&column: &usize| schema.fields[column].is_read() && self.weight(column) > 0.0;
        let sources: Vec<usize> = (0..schema.width()).filter(in_use).collect();
        let untouched = |source: usize| FittedColumn {
            source,
            fill: None,
            scaler: Scaler::IDENTITY,
            axis: Axis {
                categorical: schema.fields[source].vocabulary().is_some(),
                weight: self.weight(source),
                range: 1.0,
            },
            has_gaps: false,
        };
        let plain: Vec<FittedColumn> = sources.iter().copied().map(untouched).collect();
        self.metric.check(schema, &plain)?;
        let needs_statistics = self.drops_constants || self.scale.is_some() || self.metric == Metric::Gower;
        if !needs_statistics && schema.missing == Missing::Error {
            return Ok(plain);
        }
        let fit = |source, values: &mut Vec<f64>, (): &mut ()| {
            self.fit_column(schema, untouched(source), values, rows.rows(), &context.single_threaded())
        };
        Ok(rows.map_columns(&sources, context, fit)?.into_iter().flatten().collect())
    }

    fn fit_column(
        &self,
        schema: &Schema,
        mut column: FittedColumn,
        values: &mut Vec<f64>,
        rows: usize,
        context: &Context,
    ) -> Result<Option<FittedColumn>> {
        if values.iter().fold(false, |any, value| any | value.is_nan()) {
            values.retain(|value| !value.is_nan());
        }
        let label = || schema.label(column.source);
        if values.is_empty() {
            ensure_input!(!self.metric.needs_every_column(), Column, label = label(), "{label} has no values");
            return Ok(None);
        }
        if schema.missing == Missing::Impute {
            let fill = if column.axis.categorical { MISSING_CATEGORY } else { median(values) };
            values.resize(rows, fill);
            column.fill = Some(fill);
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
            ensure_input!(
                (most - least).is_finite(),
                Overflow,
                label = label(),
                "the range of {label} overflows: {least:e} to {most:e}"
            );
            column.scaler = Scaler::fit(scale, values, context)?;
        }
        let (low, high) = (column.scaler.apply(least), column.scaler.apply(most));
        ensure_input!(
            low.is_finite() && high.is_finite(),
            Overflow,
            label = label(),
            "{label} overflows when scaled: {least:e} to {most:e}"
        );
        if self.metric == Metric::Gower && low < high {
            column.axis.range = high - low;
            ensure_input!(
                column.axis.range.is_finite(),
                Overflow,
                label = label(),
                "the range of {label} overflows: {least:e} to {most:e}"
            );
        } else if self.metric == Metric::Gower {
            // The column adds nothing, but still counts.
            column.scaler = Scaler::Flat;
        }
        Ok(Some(column))
    }
}
