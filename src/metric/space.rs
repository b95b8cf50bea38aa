//! A metric fitted to a table.

use std::sync::Arc;

use super::mahalanobis::Mahalanobis;
use super::{Metric, Preparation, Proxy, cosine, haversine, minkowski};
use crate::error::{Error, InputKind, Result};
use crate::numeric::power_of_two;
use crate::runtime::{Context, memory};
use crate::simd::{Axis, Gaps, Recipe, Term};
use crate::table::{Matrix, Missing, Rows, Schema};
use crate::transform::{FittedColumn, Transform};

/// What lies between the prepared columns and the kernel, and between the kernel and the distance.
#[derive(Clone, Debug)]
enum Form {
    /// The kernel's total is the distance.
    Plain,
    /// The kernel's total is the squared distance.
    Rooted,
    /// Coordinates are zeros and ones.
    Jaccard,
    /// Coordinates are normalised; those of a zero row are NaN.
    Cosine { root_weights: Vec<f64> },
    /// The kernel gives the Chebyshev distance, as a bound.
    Minkowski { p: f64 },
    /// Coordinates are a point on a sphere of diameter 1, then the two angles. The kernel's chord is a bound.
    Haversine { widest_angle: f64 },
    /// Coordinates are the whitened row, then the row. The kernel's whitened distance is a bound.
    Mahalanobis(Box<Mahalanobis>),
}

#[derive(Clone, Debug)]
pub struct Space {
    schema: Arc<Schema>,
    columns: Transform,
    form: Form,
    recipe: Recipe,
    width: usize,
    stored_gaps: bool,
    /// What rounding to subnormal numbers can add to a sum, or take from it.
    underflow: f64,
}

impl Space {
    pub fn fit(schema: Arc<Schema>, preparation: &Preparation, rows: &Matrix, context: &Context) -> Result<Self> {
        let fitted = preparation.fit(&schema, rows, context)?;
        Self::assemble(schema, &preparation.metric, &fitted, rows, context)
    }

    /// The space of columns that are already fitted, in which `rows` are stored.
    pub fn assemble(
        schema: Arc<Schema>,
        metric: &Metric,
        fitted: &[FittedColumn],
        rows: &Matrix,
        context: &Context,
    ) -> Result<Self> {
        let unfilled = fitted.iter().filter(|column| column.fill.is_none()).map(|column| column.source);
        let stored_gaps = schema.missing != Missing::Error && rows.has_gaps_in(unfilled);
        let axes: Vec<Axis> = fitted.iter().map(|column| column.axis).collect();
        let columns = Transform::new(fitted);
        let plain = |count| vec![Axis::PLAIN; count];
        let count = columns.width();
        let (form, term, axes) = match metric {
            // One coordinate that is always 0 puts every row at distance 0.
            _ if count == 0 => (Form::Plain, Term::Absolute, plain(1)),
            Metric::Euclidean => (Form::Rooted, Term::Square, axes),
            Metric::Sqeuclidean => (Form::Plain, Term::Square, axes),
            Metric::Manhattan => (Form::Plain, Term::Absolute, axes),
            Metric::Chebyshev => (Form::Plain, Term::Largest, axes),
            Metric::Hamming => (Form::Plain, Term::Unequal, axes),
            Metric::Gower => (Form::Plain, Term::Ranged, axes),
            Metric::Jaccard => (Form::Jaccard, Term::Presence, axes),
            Metric::Minkowski(p) => (Form::Minkowski { p: *p }, Term::Largest, axes),
            Metric::Cosine => {
                let root_weights = axes.iter().map(|axis| axis.weight.sqrt()).collect();
                (Form::Cosine { root_weights }, Term::Square, plain(count))
            }
            Metric::Haversine => {
                let angles = prepared_columns(&columns, rows, context)?;
                let widest_angle = angles.iter().flatten().fold(0.0, |widest, angle| angle.abs().max(widest));
                (Form::Haversine { widest_angle }, Term::Square, plain(3))
            }
            Metric::Mahalanobis(covariance) => {
                let label = |position: usize| schema.label(columns.sources[position]);
                let form = Mahalanobis::fit(covariance, &prepared_columns(&columns, rows, context)?, &label, context)?;
                (Form::Mahalanobis(Box::new(form)), Term::Square, plain(count))
            }
        };
        let embedded = matches!(form, Form::Haversine { .. } | Form::Mahalanobis(_));
        let width = axes.len() + if embedded { count } else { 0 };
        let recipe = Recipe::new(term, axes);
        let underflow = (recipe.total_weight + (width * width) as f64) * f64::MIN_POSITIVE;
        Ok(Self { schema, columns, form, recipe, width, stored_gaps, underflow })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The coordinates of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Each category axis, with the number of its known categories.
    pub fn category_counts(&self) -> impl Iterator<Item = (usize, usize)> {
        let count = |(axis, &source): (usize, &usize)| {
            Some((axis, self.schema.fields[source].vocabulary()?.categories().len()))
        };
        let is_category = |(axis, _): &(usize, usize)| self.recipe.axes[*axis].categorical;
        self.columns.sources.iter().enumerate().filter_map(count).filter(is_category)
    }

    /// Mahalanobis's matrix.
    pub fn inverse_covariance(&self) -> Option<Vec<Vec<f64>>> {
        if let Form::Mahalanobis(form) = &self.form { Some(form.inverse()) } else { None }
    }

    pub fn has_stored_gaps(&self) -> bool {
        self.stored_gaps
    }

    /// Whether coordinates are the encoded cells themselves.
    pub fn changes_nothing(&self) -> bool {
        matches!(self.form, Form::Plain | Form::Rooted | Form::Minkowski { .. })
            && self.columns.changes_nothing(self.schema.width())
    }

    /// Whether making coordinates costs much more than reading them.
    pub fn is_costly(&self) -> bool {
        self.columns.has_lookups() || self.embedding() > 0
    }

    /// The coordinates that come before the prepared columns.
    fn embedding(&self) -> usize {
        self.width - self.columns.width()
    }

    /// Makes a row's coordinates. `cells(column, out)` copies the encoded row from `column` on.
    #[inline(always)]
    pub fn coordinates(&self, cells: impl Fn(usize, &mut [f64]), out: &mut [f64]) {
        let (embedded, row) = out.split_at_mut(self.embedding());
        self.columns.apply(cells, row);
        match &self.form {
            Form::Plain | Form::Rooted | Form::Minkowski { .. } => {
                if let [constant] = embedded {
                    *constant = 0.0;
                }
            }
            Form::Jaccard => row.iter_mut().for_each(|x| *x = if x.is_finite() { f64::from(*x != 0.0) } else { *x }),
            Form::Cosine { root_weights } => cosine::normalise(row, root_weights),
            Form::Haversine { .. } => embedded.copy_from_slice(&haversine::on_sphere(row[0], row[1])),
            Form::Mahalanobis(form) => form.whiten(row, embedded),
        }
    }

    /// Refuses coordinates that overflowed.
    #[inline(always)]
    pub fn check(&self, coordinates: &[f64], row: usize) -> Result<()> {
        let prepared = &coordinates[self.embedding()..];
        if prepared.iter().fold(false, |any, value| any | value.is_infinite()) {
            let position = prepared.iter().position(|value| value.is_infinite()).unwrap_or(0);
            let label = self.schema.label(self.columns.sources[position]);
            return Err(Error::in_cell(InputKind::Overflow, label, row, "the value overflows when scaled"));
        }
        Ok(())
    }

    /// Whether the kernel must look for gaps between this query and the stored rows.
    pub fn gaps(&self, query: &[f64]) -> Gaps {
        let ignored = self.schema.missing == Missing::Ignore;
        if ignored && (self.stored_gaps || query.iter().any(|value| value.is_nan())) {
            Gaps::Possible
        } else {
            Gaps::Absent
        }
    }

    /// Whether the kernel's total only bounds the key, which [`Self::key`] then gives.
    pub fn needs_refining(&self) -> bool {
        matches!(self.form, Form::Minkowski { .. } | Form::Haversine { .. } | Form::Mahalanobis(_))
    }

    /// The key for a total from the kernel, where that needs no refining.
    #[inline(always)]
    pub fn key_of_total(total: f64) -> f64 {
        // Only a zero row under cosine makes NaN, and its distance is 1.
        if total.is_nan() { 2.0 } else { total }
    }

    /// The key of a pair, where the kernel's total needs refining. A key above `limit` may be any value above it.
    pub fn key(&self, a: &[f64], b: &[f64], limit: f64) -> f64 {
        let (a, b) = (&a[self.embedding()..], &b[self.embedding()..]);
        match &self.form {
            Form::Minkowski { p } => minkowski::distance(&self.recipe, *p, a, b, limit),
            Form::Mahalanobis(form) => form.form(a, b),
            _ => haversine::key(a, b),
        }
    }

    /// Turns keys into distances.
    #[inline(always)]
    pub fn finish(&self, keys: &mut [f64]) {
        match self.form {
            Form::Plain | Form::Jaccard | Form::Minkowski { .. } => {}
            Form::Rooted | Form::Mahalanobis(_) => keys.iter_mut().for_each(|key| *key = key.sqrt()),
            Form::Cosine { .. } => keys.iter_mut().for_each(|key| *key /= 2.0),
            Form::Haversine { .. } => keys.iter_mut().for_each(|key| *key = haversine::distance(*key)),
        }
    }

    /// The key of a distance, give or take rounding.
    pub fn key_near(&self, distance: f64) -> f64 {
        match self.form {
            Form::Plain | Form::Jaccard | Form::Minkowski { .. } => distance,
            Form::Rooted | Form::Mahalanobis(_) => distance * distance,
            Form::Cosine { .. } => distance * 2.0,
            Form::Haversine { .. } => haversine::key_near(distance),
        }
    }

    pub fn proxy(&self, query: &[f64]) -> Proxy {
        let prepared = &query[self.embedding()..];
        let (factor, margin) = match &self.form {
            Form::Haversine { widest_angle } => {
                (1.0, (1.0 + widest_angle + prepared[0].abs() + prepared[1].abs()) * power_of_two(-47))
            }
            Form::Mahalanobis(form) => (1.0, form.margin(prepared)),
            Form::Minkowski { p } => {
                // The largest difference alone makes the distance at least its own size times this root.
                let lightest = self.recipe.axes.iter().map(|axis| axis.weight).fold(1.0, f64::min);
                (if lightest < 1.0 { libm::pow(lightest, -1.0 / p) * (1.0 + 1e-9) } else { 1.0 }, 0.0)
            }
            _ if self.recipe.term.is_averaged() => (self.recipe.total_weight, 0.0),
            _ => (1.0, 0.0),
        };
        Proxy::new(self.width, factor, margin + self.underflow)
    }

    /// For each prepared column, its source and what it adds between two rows: NaN for a gap, and the squared
    /// difference under metrics whose columns do not add up separately.
    pub fn terms(&self, a: &[f64], b: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let apart = a.iter().zip(b).skip(self.embedding()).map(|(a, b)| (a - b).abs());
        self.columns.sources.iter().zip(apart).enumerate().map(|(at, (&source, apart))| {
            let axis = || &self.recipe.axes[at];
            let term = match self.form {
                _ if apart.is_nan() => apart,
                Form::Haversine { .. } | Form::Mahalanobis(_) => apart * apart,
                Form::Minkowski { p } if !axis().categorical => axis().weight * libm::pow(apart, p),
                Form::Minkowski { .. } => Term::Absolute.of(axis(), apart),
                _ => self.recipe.term.of(axis(), apart),
            };
            (source, term)
        })
    }

    /// Why query `row` is at infinity from another, unless it is because they share no column. `other` says what that
    /// one is, and its number if it has any.
    pub fn overflow(
        &self,
        a: &[f64],
        b: &[f64],
        row: usize,
        (other, other_row): (&str, Option<usize>),
    ) -> Option<Error> {
        let apart = a.iter().zip(b).skip(self.embedding()).map(|(a, b)| (a - b).abs());
        let (position, _) =
            apart.enumerate().filter(|(_, apart)| !apart.is_nan()).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let label = self.schema.label(self.columns.sources[position]);
        Some(Error::in_cell(InputKind::DistanceOverflow { other_row }, label, row, other))
    }
}

fn prepared_columns(columns: &Transform, rows: &Matrix, context: &Context) -> Result<Vec<Vec<f64>>> {
    let mut prepared = (0..columns.width()).map(|_| memory::zeroed(rows.rows())).collect::<Result<Vec<Vec<f64>>>>()?;
    let mut values = vec![0.0; columns.width()];
    for row in 0..rows.rows() {
        if row % 256 == 0 {
            context.check()?;
        }
        columns.apply(|column, out| rows.widen(row, column, out), &mut values);
        prepared.iter_mut().zip(&values).for_each(|(column, value)| column[row] = *value);
    }
    Ok(prepared)
}
