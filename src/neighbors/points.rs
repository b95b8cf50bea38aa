//! The stored rows, as coordinates.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, Lanes, PANEL, TRANSPOSED_ROWS, prefetch_row, transpose, with_simd};
use crate::table::{BitRows, Cells, Matrix, Rows};

/// Eight cache lines.
const PREFETCHED_BYTES: usize = 512;

/// A point keeps its *number* for the life of its index. Engines know it by its *place* here, which is the same until
/// the points are reordered.
pub struct Points {
    pub space: Space,
    count: usize,
    storage: Storage,
    order: Option<Arc<Order>>,
}

enum Storage {
    /// Encoded rows in their own precision. Coordinates are made when they are needed.
    Rows(Arc<Matrix>),
    /// Coordinates as the exact kernel reads them. The rows stay too, unless the coordinates are the same numbers.
    Panels { lanes: Vec<Lanes>, rows: Option<Arc<Matrix>> },
}

/// The number of the point at each place, and the place of each number.
struct Order {
    numbers: Vec<u32>,
    places: Vec<u32>,
}

impl Points {
    pub fn new(space: Space, rows: Matrix) -> Self {
        Self { space, count: rows.rows(), storage: Storage::Rows(rows.into()), order: None }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn width(&self) -> usize {
        self.space.width()
    }

    #[inline(always)]
    pub fn number(&self, place: u32) -> u32 {
        self.order.as_ref().map_or(place, |order| order.numbers[place as usize])
    }

    #[inline(always)]
    pub fn place(&self, number: u32) -> usize {
        self.order.as_ref().map_or(number, |order| order.places[number as usize]) as usize
    }

    /// Up to `count` places, evenly spread.
    pub fn spread(&self, count: usize) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        let (all, count) = (self.count, count.min(self.count));
        (0..count).map(move |at| at * all / count)
    }

    /// Every `step`-th place, from the first.
    pub fn every(&self, step: usize) -> Result<Vec<u32>> {
        memory::collect((0..self.count as u32).step_by(step))
    }

    pub fn has_panels(&self) -> bool {
        matches!(self.storage, Storage::Panels { .. })
    }

    /// The bytes of a point in the form that it is stored in.
    pub fn bytes_per_point(&self) -> usize {
        let panels = if self.has_panels() { self.width() * size_of::<f64>() } else { 0 };
        panels + self.encoded().map_or(0, |rows| rows.row_bytes())
    }

    fn encoded(&self) -> Option<&Arc<Matrix>> {
        match &self.storage {
            Storage::Rows(rows) => Some(rows),
            Storage::Panels { rows, .. } => rows.as_ref(),
        }
    }

    /// The same points, with their coordinates made once and for all.
    pub fn with_panels(&self, context: &Context) -> Result<Self> {
        let storage = Storage::Panels {
            lanes: self.lanes(|place| place, context)?,
            rows: self.encoded().filter(|_| !self.space.changes_nothing()).cloned(),
        };
        Ok(Self { space: self.space.clone(), count: self.count, storage, order: self.order.clone() })
    }

    /// The same points, with point `numbers[i]` at place `i`.
    pub fn reordered(&self, numbers: Vec<u32>, as_panels: bool, context: &Context) -> Result<Self> {
        debug_assert!(self.order.is_none() && numbers.len() == self.count);
        let kept = self.encoded().filter(|_| !(as_panels && self.space.changes_nothing()));
        let storage = match kept.map(|rows| rows.take(&numbers, context).map(Arc::new)).transpose()? {
            Some(rows) if !as_panels => Storage::Rows(rows),
            rows => Storage::Panels { lanes: self.lanes(|place| numbers[place] as usize, context)?, rows },
        };
        let mut places = memory::zeroed(self.count)?;
        (0..).zip(&numbers).for_each(|(place, &number)| places[number as usize] = place);
        let order = Some(Order { numbers, places }.into());
        Ok(Self { space: self.space.clone(), count: self.count, storage, order })
    }

    fn lanes(&self, source: impl Fn(usize) -> usize + Sync, context: &Context) -> Result<Vec<Lanes>> {
        let (backend, width) = (Backend::current(), self.width());
        let mut lanes = memory::zeroed_grid(self.count.div_ceil(PANEL), width)?;
        let step = items_per_task(width * PANEL * 2);
        context.for_each(ranges(self.count, step * PANEL).zip(lanes.chunks_mut(step * width)), |(places, out)| {
            self.pack(backend, places.map(&source), out);
            Ok(())
        })?;
        Ok(lanes)
    }

    /// Starts loading a point's row, or as much of it as makes the hardware fetch the rest.
    #[inline(always)]
    pub fn prefetch(&self, point: usize) {
        if let Storage::Rows(rows) = &self.storage {
            prefetch_row(&rows.bytes_of(point)[..rows.row_bytes().min(PREFETCHED_BYTES)]);
        }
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

    /// Lays `points` out as panels. Lanes beyond the last point hold no matter what.
    pub fn pack(&self, backend: Backend, mut points: impl Iterator<Item = usize>, out: &mut [Lanes]) {
        let width = self.width();
        let mut rows = vec![0.0; TRANSPOSED_ROWS * width];
        let by_panel = self.encoded().filter(|_| !self.has_panels()).zip(self.space.panel_mapping());
        let mut count = 0;
        with_simd!(backend, simd => for first in (0..).step_by(TRANSPOSED_ROWS) {
            for (row, point) in rows.chunks_exact_mut(width).zip(points.by_ref()) {
                match by_panel {
                    Some((encoded, _)) => self.space.prepare(
                        #[inline(always)]
                        |column, out| encoded.widen(point, column, out),
                        row,
                    ),
                    None => self.coordinates(point, row),
                }
                count += 1;
            }
            if count <= first {
                break;
            }
            transpose(simd, &rows, first % PANEL, &mut out[first / PANEL * width..][..width]);
        });
        if let Some((_, mapping)) = by_panel {
            let panels = out.chunks_exact_mut(width).take(count.div_ceil(PANEL));
            panels.for_each(|panel| mapping.apply_to_panel(backend, panel));
        }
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
        if let Storage::Rows(rows) = &self.storage
            && let Cells::Wide(cells) = &rows.cells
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
        self.encoded()?.bits()
    }

    /// The encoded rows of some points, by their numbers.
    pub fn rows(&self, numbers: &[u32]) -> Result<Matrix> {
        let points = memory::collect(numbers.iter().map(|&number| self.place(number) as u32))?;
        if let Some(rows) = self.encoded() {
            return rows.take(&points, &Context::new(1, None));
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
