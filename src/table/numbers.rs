//! Columns of floats in either precision, borrowed where possible.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;

use crate::error::Result;
use crate::runtime::memory;

/// With gaps last.
pub fn compare_cells(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

/// `f32` or `f64`.
pub trait Float: Pod + Into<f64> + PartialOrd + Debug + Send + Sync {
    fn from_f64(value: f64) -> Self;
    /// The greatest value that is no more than `limit`.
    fn at_most(limit: f64) -> Self;
    fn is_finite(self) -> bool;
    fn numbers(column: Strided<'_, Self>) -> Numbers<'_>;
}

impl Float for f32 {
    fn at_most(limit: f64) -> Self {
        if f64::from(limit as f32) > limit { (limit as f32).next_down() } else { limit as f32 }
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.is_finite()
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }

    fn numbers(column: Strided<'_, Self>) -> Numbers<'_> {
        Numbers::Narrow(column)
    }
}

impl Float for f64 {
    fn at_most(limit: f64) -> Self {
        limit
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.is_finite()
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }

    fn numbers(column: Strided<'_, Self>) -> Numbers<'_> {
        Numbers::Wide(column)
    }
}

/// Every `stride`-th element of `data`.
#[derive(Clone, Debug)]
pub struct Strided<'a, T: Float> {
    pub data: Cow<'a, [T]>,
    pub stride: usize,
}

impl<T: Float> Strided<'_, T> {
    #[inline]
    pub fn get(&self, row: usize) -> T {
        self.data[row * self.stride]
    }

    fn take(&self, rows: &[u32]) -> Result<Strided<'static, T>> {
        Ok(Strided { data: memory::collect(rows.iter().map(|&row| self.get(row as usize)))?.into(), stride: 1 })
    }
}

/// Floats, with NaN for a gap.
#[derive(Clone, Debug)]
pub enum Numbers<'a> {
    Narrow(Strided<'a, f32>),
    Wide(Strided<'a, f64>),
}

impl Numbers<'_> {
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match self {
            Self::Narrow(column) => column.get(row).into(),
            Self::Wide(column) => column.get(row),
        }
    }

    pub(super) fn borrowed(&self) -> Numbers<'_> {
        match self {
            Self::Narrow(column) => Numbers::Narrow(Strided { data: (*column.data).into(), stride: column.stride }),
            Self::Wide(column) => Numbers::Wide(Strided { data: (*column.data).into(), stride: column.stride }),
        }
    }

    pub(super) fn take(&self, rows: &[u32]) -> Result<Numbers<'static>> {
        Ok(match self {
            Self::Narrow(column) => Numbers::Narrow(column.take(rows)?),
            Self::Wide(column) => Numbers::Wide(column.take(rows)?),
        })
    }
}
