//! Samples that keep each class in view.

/// About `most` positions among rows that are in class order, evenly spaced within each class. A rare class gets more
/// than its share, up to `per_class` and in all a quarter of `most`; the factor beside each position makes up for that.
pub fn stratified(classes: &[u16], most: usize, per_class: usize) -> Vec<(usize, f64)> {
    let count = classes.len();
    let floor = per_class.min(most / 4 / classes.chunk_by(|a, b| a == b).count());
    let (mut taken, mut start) = (Vec::new(), 0);
    for size in classes.chunk_by(|a, b| a == b).map(<[u16]>::len) {
        let share = (start + size) * most.min(count) / count - start * most.min(count) / count;
        let quota = share.max(floor.min(size));
        let factor = if quota > share { (size * most) as f64 / (count * quota) as f64 } else { 1.0 };
        taken.extend((0..quota).map(|at| (start + (2 * at + 1) * size / (2 * quota), factor)));
        start += size;
    }
    taken
}
