//! The form that points are kept in.

use super::screens::tries_gaps;
use super::trees::kd_tree_is_sure;
use crate::neighbors::points::Points;

/// Cache: 4 MiB of float64 coordinates. So few are worth a copy that is ready for the exact kernel.
const READY_CELLS: usize = 1 << 19;

pub(super) fn fits_in_cache(points: &Points) -> bool {
    points.count() * points.width() <= READY_CELLS
}

/// Whether the coordinates are made as soon as the index is.
pub fn starts_with_panels(points: &Points) -> bool {
    // A kd-tree would soon make them again, in its own order.
    points.space.is_costly() || (fits_in_cache(points) && !kd_tree_is_sure(points))
}

/// Whether panels can take the place of the rows at no cost in memory.
pub fn panels_are_free(points: &Points) -> bool {
    // The gap screen reads single rows.
    let is_screened = points.space.has_stored_gaps() && tries_gaps(points, 1);
    points.space.changes_nothing() && points.bytes_per_point() == points.width() * size_of::<f64>() && !is_screened
}

/// Memory: in so few columns, panels and boxes take no more than an index may hold beside float32 rows.
const MOST_COLUMNS_FOR_TREE_PANELS: usize = 10;

/// Whether a kd-tree that was not asked for keeps panels, or makes those of each leaf as it gets there.
pub fn kd_tree_keeps_panels(points: &Points) -> bool {
    points.has_panels() || panels_are_free(points) || points.width() <= MOST_COLUMNS_FOR_TREE_PANELS
}
