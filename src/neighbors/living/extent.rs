//! The extremes of a column so far.

use crate::numeric::is_constant;

#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub source: usize,
    pub least: f64,
    pub most: f64,
}

impl Extent {
    /// So is one without values.
    pub fn is_constant(&self) -> bool {
        self.least > self.most || is_constant(self.least, self.most)
    }
}
