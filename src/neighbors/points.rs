//! The stored rows, as coordinates.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, Lanes, PANEL};
use crate::table::{BitRows, Cells, Matrix, Rows};

pub struct Points {
    pub space: Space,
    count: usize,
    storage: Storage,
}

enum Storage {
    /// Encoded rows in their own precision. Coordinates are made when they are needed.
    Rows(Matrix),
    /// Coordinates as the exact kernel reads them. The rows stay too, unless the coordinates are the same numbers.
    Panels { lanes: Vec<Lanes>, rows: Option<Matrix> },
}

impl Points {
    pub fn new(space: Space, rows: Matrix) -> Self {
        Self { space, count: rows.rows(), storage: Storage::Rows(rows) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn width(&self) -> usize {
        self.space.width()
    }

    /// Makes the coordinates once and for all. If there is an `order`, point `i` becomes this one's `order[i]`.
    pub fn into_panels(self, order: Option<&[u32]>, context: &Context) -> Result<Self> {
        let (backend, width) = (Backend::current(), self.width());
        let source = |point: usize| order.map_or(point, |order| order[point] as usize);
        let mut lanes = memory::zeroed_grid(self.count.div_ceil(PANEL), width)?;
        let step = items_per_task(width * PANEL * 2);
        context.for_each(ranges(self.count, step * PANEL).zip(lanes.chunks_mut(step * width)), |(points, out)| {
            self.pack(backend, points.map(source), out);
            Ok(())
        })?;
        let rows = match self.storage {
            _ if self.space.changes_nothing() => None,
            Storage::Rows(rows) | Storage::Panels { rows: Some(rows), .. } => {
                Some(if let Some(order) = order { rows.take(order, context)? } else { rows })
            }
            Storage::Panels { rows: None, .. } => None,
        };
        Ok(Self { storage: Storage::Panels { lanes, rows }, ..self })
    }

    #[inline(always)]
    pub fn coordinates(&self, point: usize, out: &mut [f64]) {
        debug_assert!(point < self.count && out.len() == self.width());
        match &self.storage {
            Storage::Rows(rows) => self.space.coordinates(
                #[inline(always)]
                |column, out| rows.widen(point, column, out),
                out,
            ),
            Storage::Panels { lanes, .. } => {
                let panel = &lanes[point / PANEL * out.len()..];
                out.iter_mut().zip(panel).for_each(|(value, column)| *value = column.0[point % PANEL]);
            }
        }
    }

    /// Lays `points` out as panels. Lanes beyond the last point keep whatever they held.
    pub fn pack(&self, backend: Backend, points: impl Iterator<Item = usize>, out: &mut [Lanes]) {
        let mut row = vec![0.0; self.width()];
        backend.vectorize(
            #[inline(always)]
            || {
                for (slot, point) in points.enumerate() {
                    self.coordinates(point, &mut row);
                    let panel = &mut out[slot / PANEL * row.len()..];
                    panel.iter_mut().zip(&row).for_each(|(column, value)| column.0[slot % PANEL] = *value);
                }
            },
        );
    }

    /// The panels of a range of points that starts at a panel's first row.
    #[inline]
    pub fn panels<'a>(
        &'a self,
        backend: Backend,
        points: Range<usize>,
        scratch: &'a mut Vec<Lanes>,
    ) -> Result<&'a [Lanes]> {
        debug_assert!(points.start.is_multiple_of(PANEL) && points.end <= self.count, "the panels of {points:?}");
        let (start, end) = (points.start / PANEL * self.width(), points.end.div_ceil(PANEL) * self.width());
        if let Storage::Panels { lanes, .. } = &self.storage {
            return Ok(&lanes[start..end]);
        }
        if scratch.len() < end - start {
            *scratch = memory::zeroed(end - start)?;
        }
        self.pack(backend, points, scratch);
        Ok(&scratch[..end - start])
    }

    /// All coordinates, row by row.
    pub fn row_major(&self, context: &Context) -> Result<Cow<'_, [f64]>> {
        if let Storage::Rows(Matrix { cells: Cells::Wide(cells), .. }) = &self.storage
            && self.space.changes_nothing()
        {
            return Ok(cells.into());
        }
        let width = self.width();
        let mut all = memory::zeroed_grid(self.count, width)?;
        let step = items_per_task(width * 4);
        context.for_each(ranges(self.count, step).zip(all.chunks_mut(step * width)), |(points, out)| {
            points.zip(out.chunks_exact_mut(width)).for_each(|(point, out)| self.coordinates(point, out));
            Ok(())
        })?;
        Ok(all.into())
    }

    /// The encoded rows of all points, where they are kept as bits.
    pub fn bits(&self) -> Option<&Arc<BitRows>> {
        let (Storage::Rows(rows) | Storage::Panels { rows: Some(rows), .. }) = &self.storage else { return None };
        rows.bits()
    }

    /// The encoded rows of some points.
    pub fn rows(&self, points: &[u32]) -> Result<Matrix> {
        if let Storage::Rows(rows) | Storage::Panels { rows: Some(rows), .. } = &self.storage {
            return rows.take(points, &Context::new(1, None));
        }
        let width = self.width();
        let mut cells = memory::zeroed_grid(points.len(), width)?;
        points
            .iter()
            .zip(cells.chunks_exact_mut(width))
            .for_each(|(&point, out)| self.coordinates(point as usize, out));
        Ok(Matrix { cells: Cells::Wide(cells), width })
    }
}
