//! The standardised Euclidean distance. Each column weighs the inverse of its variance, from its fit on.

use super::definition::{Definition, Properties, Scaling, Stored};
use super::form::{Form, LastStep};
use crate::error::{Result, ensure, ensure_input};
use crate::numeric::{extremes, fsum_of, is_constant};
use crate::runtime::Context;
use crate::simd::Term;
use crate::table::{Matrix, Rows, Schema};
use crate::transform::FittedColumn;

/// The variances whose inverses are weights that a column may have.
const VARIANCES: std::ops::RangeInclusive<f64> = 1e-300..=1e300;

pub(super) struct Seuclidean<'a> {
    /// One for each column of the table. Without them, those of the rows are learnt.
    pub variances: Option<&'a [f64]>,
}

impl Definition for Seuclidean<'_> {
    fn properties(&self) -> Properties {
        Properties {
            name: "seuclidean",
            term: Term::Square,
            takes_categories: false,
            takes_weights: false,
            scaling: Scaling::Allowed,
            can_ignore_gaps: true,
            ignores_gaps_by_default: false,
            obeys_triangle_inequality: true,
            can_be_negative: false,
            is_minkowski: false,
            needs_every_column: false,
            constants_count: false,
            divides_by_range: false,
            has_centroid_of_numbers: true,
            has_centroid_of_categories: false,
        }
    }

    fn form(&self, stored: &Stored) -> Result<Form> {
        Ok(Form::direct(stored.axes, LastStep::Root))
    }

    fn learn(&self, schema: &Schema, columns: &mut [FittedColumn], rows: &Matrix, context: &Context) -> Result<()> {
        let variances = match self.variances {
            Some(given) => chosen(given, schema, columns)?,
            None => measured(schema, columns, rows, context)?,
        };
        columns.iter_mut().zip(variances).for_each(|(column, variance)| column.axis.weight = 1.0 / variance);
        Ok(())
    }
}

fn chosen(given: &[f64], schema: &Schema, columns: &[FittedColumn]) -> Result<Vec<f64>> {
    ensure!(given.len() == schema.width(), "V has {} variances for {} columns", given.len(), schema.width());
    for (column, variance) in given.iter().enumerate() {
        ensure!(
            VARIANCES.contains(variance),
            "V gives {} a variance of {variance:?}, but it must be from 1e-300 to 1e300",
            schema.label(column)
        );
    }
    Ok(columns.iter().map(|column| given[column.source]).collect())
}

/// The sample variances of the filled and scaled columns, with the bits of a covariance's diagonal.
fn measured(schema: &Schema, columns: &[FittedColumn], rows: &Matrix, context: &Context) -> Result<Vec<f64>> {
    ensure_input!(
        rows.rows() > 1 || columns.is_empty(),
        Shape,
        "metric 'seuclidean' needs variances, which 1 sample does not give"
    );
    let sources: Vec<usize> = columns.iter().map(|column| column.source).collect();
    rows.map_columns(&sources, context, |source, values, (): &mut ()| {
        let FittedColumn { fill, scaler, .. } = &columns[sources.partition_point(|other| *other < source)];
        values.iter_mut().for_each(|value| *value = scaler.apply(fill.filter(|_| value.is_nan()).unwrap_or(*value)));
        values.retain(|value| !value.is_nan());
        let ((least, most), count) = (extremes(values), values.len() as f64);
        ensure_input!(
            count > 1.0 && !is_constant(least, most),
            Column,
            label = schema.label(source),
            "{label} is constant, so metric 'seuclidean' cannot divide by its variance. Drop it, or give V in \
             metric_params"
        );
        let mean = fsum_of(values, |value| value) / count;
        let variance = fsum_of(values, |value| (value - mean) * (value - mean)) / (count - 1.0);
        ensure_input!(
            VARIANCES.contains(&variance),
            Overflow,
            label = schema.label(source),
            "the variance of {label} is beyond 1e-300 to 1e300, so metric 'seuclidean' overflows"
        );
        Ok(variance)
    })
}
