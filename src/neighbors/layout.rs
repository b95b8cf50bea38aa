//! The points in one of their forms, with the one structure that is built on them.

use std::sync::Arc;

use super::engines::{Basis, BitScan, BoxTree, ByteScreen, GapScreen, KdTree, kd_build};
use super::planner::{self, Appetite};
use super::points::Points;
use super::spare_bytes::SpareBytes;
use crate::error::Result;
use crate::runtime::{Context, OnDemand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Algorithm {
    Auto,
    Brute,
    KdTree,
    BoxTree,
}

/// A tree takes the place of the bytes, which keeps an index within its memory.
pub enum Built {
    Nothing,
    Bytes(Box<ByteScreen>),
    Bits(Box<BitScan>),
    KdTree(KdTree),
    BoxTree(Box<BoxTree>),
}

pub struct Layout {
    pub points: Arc<Points>,
    pub built: Built,
    /// Any query may bring the first gap.
    pub gaps: OnDemand<Option<GapScreen>>,
    pub spare_bytes: SpareBytes,
}

impl Layout {
    pub fn of(points: Arc<Points>, built: Built) -> Self {
        Self { points, built, gaps: OnDemand::default(), spare_bytes: SpareBytes::default() }
    }

    /// With the tree that `algorithm` names, if the points can have it.
    pub fn new(points: Points, algorithm: Algorithm, context: &Context) -> Result<Self> {
        if algorithm == Algorithm::KdTree
            && let Some(layout) = Self::with_kd_tree(&points, true, context)?
        {
            return Ok(layout);
        }
        let rows = Arc::new(points);
        let points = if planner::starts_with_panels(&rows) { rows.with_panels(context)?.into() } else { rows.clone() };
        if algorithm == Algorithm::BoxTree
            && let Some(basis) = Basis::fit(&points, context)?
            && let Some(layout) = Self::with_box_tree(&points, basis, 1, context)?
        {
            return Ok(layout);
        }
        // Bits cost less to lay out than one scan of any other kind.
        let bits = BitScan::new(&rows, context)?.map(|scan| Built::Bits(scan.into()));
        Ok(Self::of(points, bits.unwrap_or(Built::Nothing)))
    }

    /// The tree holds every `step`-th point.
    pub fn with_box_tree(
        points: &Arc<Points>,
        basis: Arc<Basis>,
        step: usize,
        context: &Context,
    ) -> Result<Option<Self>> {
        let tree = BoxTree::new(basis, points, &points.every(step)?, context)?;
        Ok(tree.map(|tree| Self::of(points.clone(), Built::BoxTree(tree.into()))))
    }

    pub fn with_kd_tree(points: &Points, as_panels: bool, context: &Context) -> Result<Option<Self>> {
        let built = kd_build::build(points, as_panels, context)?;
        Ok(built.map(|(tree, points)| Self::of(points.into(), Built::KdTree(tree))))
    }

    /// The fastest form to scan, if there is a faster one than this.
    pub fn for_scans(&self, context: &Context) -> Result<Option<Self>> {
        if planner::screens_may_pay(&self.points, 1)
            && let Some(bytes) = ByteScreen::new(&self.points, context)?
        {
            return Ok(Some(Self::of(self.points.clone(), Built::Bytes(bytes.into()))));
        }
        let gains_panels = !self.points.has_panels() && planner::panels_are_free(&self.points);
        let panels = gains_panels.then(|| self.points.with_panels(context)).transpose()?;
        Ok(panels.map(|points| Self::of(points.into(), Built::Nothing)))
    }

    /// Whether no other layout can take its place.
    pub fn is_final(&self) -> bool {
        matches!(self.built, Built::Bits(_) | Built::KdTree(_) | Built::BoxTree(_))
    }

    pub fn appetite(&self, k: usize) -> Appetite {
        match self.built {
            Built::KdTree(_) => Appetite::of_kd_tree(&self.points, k),
            Built::BoxTree(_) => Appetite::of_box_tree(&self.points, k),
            Built::Nothing | Built::Bytes(_) | Built::Bits(_) => Appetite::of_scan(&self.points, k),
        }
    }
}
