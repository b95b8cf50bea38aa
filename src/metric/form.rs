//! What lies between the prepared columns and the exact kernel, and between the kernel and the distance.
//!
//! A row goes through the [`Mapping`], a pair through the kernel and the [`Refinement`], and its key through the
//! [`LastStep`]. The simplest metrics have none of the three.

use std::fmt::Debug;
use std::sync::Arc;

use crate::simd::{Axis, Backend, Lanes, PANEL, QuadraticForm, Recipe};

#[derive(Clone, Debug)]
pub(super) struct Form {
    /// One for each coordinate that the kernel reads.
    pub axes: Vec<Axis>,
    /// Without one, the coordinates are the prepared columns.
    pub mapping: Option<Arc<dyn Mapping>>,
    /// Without one, the kernel's total is the key.
    pub refinement: Option<Arc<dyn Refinement>>,
    pub last_step: LastStep,
}

impl Form {
    /// The kernel reads the prepared columns, and its total is the key.
    pub fn direct(axes: &[Axis], last_step: LastStep) -> Self {
        Self { axes: axes.to_vec(), mapping: None, refinement: None, last_step }
    }
}

/// Makes a row's coordinates: an *embedding*, which may be empty, and then the prepared columns.
pub(super) trait Mapping: Debug + Send + Sync {
    fn embedding_width(&self) -> usize;

    /// Fills the embedding, or changes the prepared columns in place. A value that is infinite must stay so.
    fn apply(&self, embedding: &mut [f64], prepared: &mut [f64]);

    /// The same mapping for whole panels, if it has that form.
    fn by_panel(&self) -> Option<&dyn PanelMapping> {
        None
    }
}

/// A [`Mapping`] without an embedding. A sum along one row is a chain of steps, but those of a panel's rows vectorise.
pub trait PanelMapping {
    /// Changes the prepared columns in place, to the bits that each finite row would get by itself.
    fn apply_to_panel(&self, backend: Backend, panel: &mut [Lanes]);
}

/// Gives the key where the kernel's total only bounds it from below. Rows come without their embedding.
pub(super) trait Refinement: Debug + Send + Sync {
    /// Never NaN. A key above `limit` may be any value above it.
    fn key(&self, recipe: &Recipe, a: &[f64], b: &[f64], limit: f64) -> f64;

    /// For this query and any stored row, the kernel's sum of terms is at most `key * factor + margin`.
    fn factor_and_margin(&self, recipe: &Recipe, query: &[f64]) -> (f64, f64);

    /// Where that sum is also at least `key * factor / stretch - margin`, which screens rely on, the stretch.
    fn stretch(&self) -> Option<f64>;

    /// What an explanation shows for two values of a prepared column.
    fn term(&self, recipe: &Recipe, position: usize, a: f64, b: f64) -> f64;

    /// Where the key is [`key_of_form`] of a quadratic form, that form.
    fn quadratic_form(&self) -> Option<QuadraticForm<'_>>;

    /// Where a panel's keys cost less together than one by one, the way to them.
    fn panel_keys(&self) -> Option<&dyn PanelKeys> {
        None
    }
}

pub(super) trait PanelKeys {
    /// The bits of [`Refinement::key`], for `a` and each row of a panel. `scratch` has a place for each axis.
    fn keys(&self, backend: Backend, a: &[f64], panel: &[Lanes], scratch: &mut [Lanes]) -> [f64; PANEL];
}

/// Rounding can make a form negative, and overflow can make it anything that is not finite.
#[inline(always)]
pub(super) fn key_of_form(form: f64) -> f64 {
    if form.is_finite() { form.max(0.0) } else { f64::INFINITY }
}

/// From a key to its distance. It never falls as the key grows.
#[derive(Clone, Copy, Debug)]
pub(super) enum LastStep {
    Identity,
    Root,
    Half,
    RootOfHalf,
    RootOfMultiple(f64),
    Other { distance: fn(f64) -> f64, key_near: fn(f64) -> f64 },
}

impl LastStep {
    #[inline(always)]
    pub fn apply(self, keys: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Root => keys.iter_mut().for_each(|key| *key = key.sqrt()),
            Self::Half => keys.iter_mut().for_each(|key| *key /= 2.0),
            Self::RootOfHalf => keys.iter_mut().for_each(|key| *key = (*key / 2.0).sqrt()),
            Self::RootOfMultiple(factor) => keys.iter_mut().for_each(|key| *key = (*key * factor).sqrt()),
            Self::Other { distance, .. } => keys.iter_mut().for_each(|key| *key = distance(*key)),
        }
    }

    /// The key of a distance, give or take rounding.
    #[inline(always)]
    pub fn undo(self, distance: f64) -> f64 {
        match self {
            Self::Identity => distance,
            Self::Root => distance * distance,
            Self::Half => distance * 2.0,
            Self::RootOfHalf => distance * distance * 2.0,
            Self::RootOfMultiple(factor) => distance * distance / factor,
            Self::Other { key_near, .. } => key_near(distance),
        }
    }
}
