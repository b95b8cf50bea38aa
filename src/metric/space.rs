//! A metric fitted to a table.

use std::sync::Arc;

use super::catalogue::Metric;
use super::definition::Stored;
use super::form::{Form, LastStep, Mapping, PanelMapping, Refinement};
use super::limits::Limits;
use super::mahalanobis::Covariance;
use super::pools::Pools;
use super::preparation::Preparation;
use super::proxy::Proxy;
use crate::error::{ColumnName, Error, InputKind, Result};
use crate::runtime::{Context, memory};
use crate::simd::{Axis, Backend, Gaps, Lanes, PANEL, QuadraticForm, Recipe, Term};
use crate::table::{Matrix, Missing, Rows, Schema, UNSEEN};
use crate::transform::{FittedColumn, Transform};

#[derive(Clone, Debug)]
pub struct Space {
    schema: Arc<Schema>,
    limits: Limits,
    columns: Transform,
    mapping: Option<Arc<dyn Mapping>>,
    recipe: Recipe,
    refinement: Option<Arc<dyn Refinement>>,
    /// For [`Term::Pooled`].
    pools: Option<Pools>,
    last_step: LastStep,
    width: usize,
    stored_gaps: bool,
    can_be_negative: bool,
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
        let unfilled = fitted.iter().filter(|column| column.keeps_gaps()).map(|column| column.source);
        let stored_gaps = schema.missing != Missing::Error && rows.has_gaps_in(unfilled);
        let axes: Vec<Axis> = fitted.iter().map(|column| column.axis).collect();
        let columns = Transform::new(fitted);
        let stored = Stored { schema: &schema, columns: &columns, axes: &axes, rows, context };
        let (term, Form { axes, mapping, refinement, last_step }) = if axes.is_empty() {
            (Term::Absolute, Origin::form())
        } else {
            (metric.properties().term, metric.definition().form(&stored)?)
        };
        let pools = (term == Term::Pooled).then(|| Pools::new(&stored)).transpose()?;
        let width = mapping.as_ref().map_or(0, |mapping| mapping.embedding_width()) + columns.width();
        debug_assert!((1..=width).contains(&axes.len()), "the kernel reads some of the coordinates");
        let recipe = Recipe::new(term, axes);
        let underflow = (recipe.total_weight + (width * width) as f64) * f64::MIN_POSITIVE;
        let definition = metric.definition();
        let limits = Limits::new(|at| definition.limit(at), &schema, fitted);
        let limits = match limits.check_rows(&schema, rows) {
            // Fitting refuses such angles, but a saved model may hold them, and must go on answering.
            Err(_) if *metric == Metric::Haversine => Limits::default(),
            checked => checked.map(|()| limits)?,
        };
        Ok(Self {
            schema,
            limits,
            columns,
            mapping,
            recipe,
            refinement,
            pools,
            last_step,
            width,
            stored_gaps,
            can_be_negative: metric.can_be_negative(),
            underflow,
        })
    }

    /// For a Euclidean space on some of the columns of a `whole` one: it gives the distances that rows with gaps in the
    /// other columns have there.
    pub fn standing_for(self, whole: &Self) -> Self {
        debug_assert!(matches!((self.last_step, whole.last_step), (LastStep::Root, LastStep::Root)));
        Self { last_step: LastStep::RootOfMultiple(whole.recipe.total_weight / self.recipe.total_weight), ..self }
    }

    /// Refuses rows that are added after the fit, where a query with their cells would be refused.
    pub fn check_added(
        schema: &Arc<Schema>,
        metric: &Metric,
        fitted: &[FittedColumn],
        rows: &Matrix,
        context: &Context,
    ) -> Result<()> {
        Limits::new(|at| metric.definition().limit(at), schema, fitted).check_rows(schema, rows)?;
        let columns = Transform::new(fitted);
        let mut prepared = memory::zeroed(columns.width())?;
        for row in 0..if columns.changes_nothing(rows.width) { 0 } else { rows.rows() } {
            context.check_now_and_then(row)?;
            columns.apply(|column, out| rows.widen(row, column, out), &mut prepared);
            check_finite(&prepared, (schema, &columns), row)?;
        }
        Ok(())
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
        let count = |(axis, &source): (usize, &usize)| Some((axis, self.schema.fields[source].vocabulary()?.count()));
        let is_category = |(axis, _): &(usize, usize)| self.recipe.axes[*axis].categorical;
        self.columns.sources.iter().enumerate().filter_map(count).filter(is_category)
    }

    /// Makes the categories that were added after this space unseen ones, in some rows of coordinates.
    pub fn forget_later_categories(&self, coordinates: &mut [f64]) {
        if self.recipe.plain {
            return;
        }
        for (axis, count) in self.category_counts() {
            let codes = coordinates.iter_mut().skip(axis).step_by(self.width);
            codes.filter(|code| **code >= count as f64).for_each(|code| *code = UNSEEN);
        }
    }

    /// Mahalanobis's matrix.
    pub fn inverse_covariance(&self) -> Option<Vec<Vec<f64>>> {
        let form = self.quadratic_form()?;
        Some((0..form.width).map(|row| (0..form.width).map(|column| form.cell(row, column)).collect()).collect())
    }

    fn quadratic_form(&self) -> Option<QuadraticForm<'_>> {
        self.refinement.as_ref()?.quadratic_form()
    }

    /// This space's `metric` with what it has learnt from the rows, so that assembling it again learns nothing.
    pub fn settled(&self, metric: &Metric) -> Metric {
        self.inverse_covariance()
            .map_or_else(|| metric.clone(), |inverse| Metric::Mahalanobis(Covariance::inverse(inverse)))
    }

    pub fn has_stored_gaps(&self) -> bool {
        self.stored_gaps
    }

    /// Whether coordinates are the encoded cells themselves.
    pub fn changes_nothing(&self) -> bool {
        self.mapping.is_none() && self.columns.changes_nothing(self.schema.width())
    }

    /// Whether [`Self::check`] can refuse a row that is not scaled.
    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// Whether distances may be below 0.
    pub fn can_be_negative(&self) -> bool {
        self.can_be_negative
    }

    /// For assertions. NaN and -0.0 are never distances.
    pub fn can_give(&self, distance: f64) -> bool {
        (distance >= 0.0 && distance.is_sign_positive()) || (distance < 0.0 && self.can_be_negative)
    }

    /// The encoded column of each coordinate, where each follows from one cell of its own.
    pub fn sources(&self) -> Option<&[usize]> {
        // That of sets is the only mapping that takes each column by itself.
        let is_by_column = self.mapping.is_none() || self.recipe.term.compares_sets();
        (is_by_column && self.columns.sources.is_sorted_by(|a, b| a < b)).then_some(&self.columns.sources)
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
        self.prepare(cells, row);
        if let Some(mapping) = &self.mapping {
            mapping.apply(embedded, row);
        }
    }

    /// If there is one, coordinates can be made faster: by [`Self::prepare`] for each row, and then by it for their panel.
    pub fn panel_mapping(&self) -> Option<&dyn PanelMapping> {
        self.mapping.as_ref()?.by_panel()
    }

    /// Selects, fills and scales a row's columns.
    #[inline(always)]
    pub fn prepare(&self, cells: impl Fn(usize, &mut [f64]), out: &mut [f64]) {
        self.columns.apply(cells, out);
    }

    /// Refuses rows that the metric has no meaning for.
    pub fn check_rows(&self, rows: &Matrix) -> Result<()> {
        self.limits.check_rows(&self.schema, rows)
    }

    /// Refuses an encoded row that the metric has no meaning for, or whose coordinates overflowed.
    #[inline(always)]
    pub fn check(&self, cells: &[f64], coordinates: &[f64], row: usize) -> Result<()> {
        self.limits.check_row(&self.schema, row, cells)?;
        check_finite(&coordinates[self.embedding()..], (&self.schema, &self.columns), row)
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
        self.refinement.is_some()
    }

    /// Whether the sum of terms bounds the key from above as well as from below.
    pub fn has_upper_bounds(&self) -> bool {
        !self.stored_gaps && self.stretch().is_some() && self.pools.as_ref().is_none_or(Pools::are_positive)
    }

    fn stretch(&self) -> Option<f64> {
        self.refinement.as_ref().map_or(Some(1.0), |refinement| refinement.stretch())
    }

    /// The key for a total from the kernel, where that needs no refining.
    #[inline(always)]
    pub fn key_of_total(total: f64) -> f64 {
        // Only a zero row under cosine, or a constant one under correlation, makes NaN, and its distance is 1.
        if total.is_nan() { 2.0 } else { total }
    }

    /// The key of a pair, where the kernel's total needs refining. A key above `limit` may be any value above it.
    pub fn key(&self, a: &[f64], b: &[f64], limit: f64) -> f64 {
        let refinement = self.refinement.as_ref().expect("only a space that needs refining is asked for keys");
        let key = refinement.key(&self.recipe, &a[self.embedding()..], &b[self.embedding()..], limit);
        debug_assert!(key >= 0.0, "a key is {key}");
        key
    }

    /// Whether [`Self::panel_keys`] can stand in for [`Self::key`].
    pub fn has_panel_keys(&self) -> bool {
        self.refinement.as_ref().is_some_and(|refinement| refinement.panel_keys().is_some())
    }

    /// The keys of `a` with each row of a panel. `scratch` has a place for each axis.
    pub fn panel_keys(&self, backend: Backend, a: &[f64], panel: &[Lanes], scratch: &mut [Lanes]) -> [f64; PANEL] {
        let way = self.refinement.as_ref().and_then(|refinement| refinement.panel_keys());
        let way = way.expect("only a space that has panel keys is asked for them");
        way.keys(backend, &a[self.embedding()..], &panel[self.embedding()..], scratch)
    }

    /// Turns keys into distances.
    #[inline(always)]
    pub fn finish(&self, keys: &mut [f64]) {
        self.last_step.apply(keys);
    }

    /// The key of a distance, give or take rounding.
    pub fn key_near(&self, distance: f64) -> f64 {
        self.last_step.undo(distance)
    }

    fn factor_and_margin(&self, query: &[f64]) -> (f64, f64) {
        match &self.refinement {
            Some(refinement) => refinement.factor_and_margin(&self.recipe, &query[self.embedding()..]),
            None if self.recipe.term.is_averaged() => (self.recipe.total_weight, 0.0),
            None => (1.0, 0.0),
        }
    }

    /// Under Bray-Curtis, what a screen needs for closer bounds on each row than [`Self::proxy`] gives.
    pub fn pools(&self) -> Option<&Pools> {
        self.pools.as_ref()
    }

    pub fn proxy(&self, query: &[f64]) -> Proxy {
        if let Some(pools) = &self.pools {
            return pools.proxy(pools.of_query(query));
        }
        let (factor, margin) = self.factor_and_margin(query);
        Proxy::new(self.width, (factor, self.stretch().unwrap_or(1.0)), margin + self.underflow)
    }

    /// What cancellation can add to a distance from `query` to a stored row, or take from it, however small that is.
    pub fn absolute_error(&self, query: &[f64]) -> f64 {
        let (factor, margin) = self.factor_and_margin(query);
        let mut error = [margin / factor];
        self.finish(&mut error);
        error[0]
    }

    /// For each prepared column, its source and what it adds between two rows: NaN for a gap, and the squared
    /// difference under metrics whose columns do not add up separately.
    pub fn terms(&self, a: &[f64], b: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let pairs = a.iter().zip(b).skip(self.embedding());
        self.columns.sources.iter().zip(pairs).enumerate().map(|(at, (&source, (&a, &b)))| {
            let term = match &self.refinement {
                _ if (a - b).is_nan() => f64::NAN,
                Some(refinement) => refinement.term(&self.recipe, at, a, b),
                None => self.recipe.term.between(&self.recipe.axes[at], a, b),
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
        // Bray and Curtis put opposite rows at infinity, and the limits rule an overflow of their sums out.
        if self.recipe.term == Term::Pooled {
            return None;
        }
        let apart = a.iter().zip(b).skip(self.embedding()).map(|(a, b)| (a - b).abs());
        let (position, _) =
            apart.enumerate().filter(|(_, apart)| !apart.is_nan()).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let label = self.schema.label(self.columns.sources[position]);
        Some(Error::in_cell(InputKind::DistanceOverflow { other_row }, label, row, other))
    }
}

#[inline(always)]
fn check_finite(prepared: &[f64], (schema, columns): (&Schema, &Transform), row: usize) -> Result<()> {
    if prepared.iter().fold(false, |any, value| any | value.is_infinite()) {
        let position = prepared.iter().position(|value| value.is_infinite()).unwrap_or(0);
        return Err(scaling_overflow(schema.label(columns.sources[position]), row));
    }
    Ok(())
}

pub(super) fn scaling_overflow(column: ColumnName, row: usize) -> Error {
    Error::in_cell(InputKind::Overflow, column, row, "the value overflows when scaled")
}

/// Where no column is in use, one coordinate that is always 0 puts every row at distance 0.
#[derive(Debug)]
struct Origin;

impl Origin {
    fn form() -> Form {
        Form { axes: vec![Axis::PLAIN], mapping: Some(Arc::new(Self)), refinement: None, last_step: LastStep::Identity }
    }
}

impl Mapping for Origin {
    fn embedding_width(&self) -> usize {
        1
    }

    fn apply(&self, embedding: &mut [f64], _: &mut [f64]) {
        embedding.fill(0.0);
    }
}
