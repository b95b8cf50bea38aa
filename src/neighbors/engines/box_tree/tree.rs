//! What a box tree holds.

use std::ops::Range;
use std::sync::Arc;

use super::basis::Basis;
use super::lattice::Fidelity;
use super::long_categories::LongCategories;
use super::partition::Plane;
use super::word_rows::WordRows;
use crate::simd::words::{Block, PanelSums, WORD_ROWS};

/// A split's lower side is the next node. Planes and leaves are numbered in the order of the nodes.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    Split { plane: u32, upper: u32 },
    Leaf(u32),
}

/// A *slot* is a place in the order of the leaves. Each leaf starts a new panel.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub slots: Range<usize>,
    pub first_panel: usize,
}

impl Leaf {
    pub fn panels(&self) -> Range<usize> {
        self.first_panel..self.first_panel + self.slots.len().div_ceil(WORD_ROWS)
    }
}

pub struct BoxTree {
    pub(super) basis: Arc<Basis>,
    pub(super) nodes: Vec<Node>,
    pub(super) planes: Vec<Plane>,
    pub(super) leaves: Vec<Leaf>,
    /// For each node, the lowest and the highest words of its points' boxed heads.
    pub(super) boxes: Vec<[Block; 2]>,
    /// For each leaf, a panel of the boxes of its panels.
    pub(super) panel_boxes: WordRows,
    /// The short heads, a panel a row.
    pub(super) panels: WordRows,
    pub(super) own_parts: Vec<PanelSums>,
    /// By slot. Their width is 0 where the shape has none.
    pub(super) long_heads: WordRows,
    pub(super) rows: WordRows,
    pub(super) long_own_parts: Vec<i32>,
    pub(super) row_own_parts: Vec<i32>,
    pub(super) fidelity: Vec<Fidelity>,
    pub(super) points: Vec<u32>,
    pub(super) long_categories: LongCategories,
    /// The points that have no words, and so no slot. Every query measures them.
    pub(super) strays: Vec<u32>,
    /// The largest residual of a point.
    pub(super) residual: f64,
}

impl BoxTree {
    /// Every point, with near ones together.
    pub fn points_by_leaf(&self) -> impl Iterator<Item = u32> {
        self.points.iter().chain(&self.strays).copied()
    }
}
