//! How a row becomes words. That is learnt from a sample, and serves any tree on the same table.

use std::sync::Arc;

use fearless_simd::Simd;

use super::column_groups::column_groups;
use super::heads::Projection;
use super::lattice::{Lattice, Placement, Rounder};
use super::principal_axes::principal_axes;
use super::word_rows::WordRows;
use crate::error::Result;
use crate::neighbors::engines::byte_screen::ByteScreen;
use crate::neighbors::planner::{self, ByteRow, HeadLengths};
use crate::neighbors::points::Points;
use crate::runtime::Context;
use crate::simd::{Backend, Geometry, with_simd};

/// The sizes of a tree's parts.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The words of a lattice row.
    pub columns: usize,
    pub heads: HeadLengths,
    /// Whether survivors are stepped up to their lattice rows, which bound a key from above too.
    pub keeps_rows: bool,
    /// The points that the heads are learnt from.
    pub sample: usize,
    /// A row of the byte screen, which is the fastest scan where there is one.
    pub byte_row: Option<ByteRow>,
}

impl Shape {
    /// `None` where the points can have no tree.
    pub fn of(points: &Points) -> Option<Self> {
        let columns = Lattice::unscaled(points)?.columns;
        let keeps_rows = planner::keeps_lattice_rows(points, columns);
        let heads = HeadLengths::of(points, columns, keeps_rows);
        Some(Self {
            columns,
            heads,
            keeps_rows,
            sample: heads.sample(points, columns),
            byte_row: ByteScreen::row_for(points),
        })
    }
}

pub struct Basis {
    pub(super) shape: Shape,
    pub(super) lattice: Lattice,
    /// The heads that boxes enclose, that panels hold, and that survivors are stepped up to.
    pub(super) boxed: Projection,
    pub(super) short: Projection,
    pub(super) long: Option<Projection>,
}

impl Basis {
    /// `None` where the points can have no tree.
    pub fn fit(points: &Points, context: &Context) -> Result<Option<Arc<Self>>> {
        let (Some(shape), Some(lattice)) = (Shape::of(points), Lattice::fit(points)?) else { return Ok(None) };
        let sampled: Vec<u32> = points.spread(shape.sample).map(|point| point as u32).collect();
        let mut sample = RoundedRows::new(&lattice, points, sampled.len())?;
        with_simd!(Backend::current(), simd => sample.round(simd, &sampled));
        let (sample, columns, HeadLengths { boxed, short, long }) = (&sample.words, shape.columns, shape.heads);
        let axes = match lattice.geometry {
            Geometry::Euclidean => Some(principal_axes(sample, columns, columns.min(short.max(long)), context)?),
            Geometry::Manhattan => None,
        };
        let projection = |length| match &axes {
            Some(axes) => Projection::onto_axes(axes, length, context),
            None => Projection::onto_groups(&column_groups(sample, columns, length, context)?, length, sample),
        };
        let (boxed, short) = (projection(boxed)?, projection(short)?);
        let long = (long > 0).then(|| projection(long)).transpose()?;
        Ok(Some(Arc::new(Self { shape, lattice, boxed, short, long })))
    }
}

/// Scratch space for rounding a few points.
pub struct RoundedRows<'a> {
    points: &'a Points,
    rounder: Rounder<'a>,
    coordinates: Vec<f64>,
    pub words: WordRows,
    pub placements: Vec<Option<Placement>>,
}

impl<'a> RoundedRows<'a> {
    pub fn new(lattice: &'a Lattice, points: &'a Points, rows: usize) -> Result<Self> {
        let words = WordRows::zeroed(rows, lattice.padded_columns())?;
        let coordinates = vec![0.0; points.width()];
        Ok(Self { points, rounder: lattice.rounder(), coordinates, words, placements: vec![None; rows] })
    }

    #[inline(always)]
    pub fn round<S: Simd>(&mut self, simd: S, members: &[u32]) {
        for (at, &point) in members.iter().enumerate() {
            self.points.coordinates(point as usize, &mut self.coordinates);
            self.placements[at] = self.rounder.round(simd, &self.coordinates, self.words.row_mut(at));
        }
    }
}
