//! A function of a number that is linear between its knots, and level beyond them.

/// The most pieces that each of the two kinds of knots cuts a column into.
const MOST_PIECES: usize = 16;
/// A shorter column has one piece for this many of the root of its rows.
const ROOT_ROWS_PER_PIECE: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// At least two, ascending.
    pub knots: Vec<f64>,
    pub heights: Vec<f64>,
}

impl Curve {
    /// A flat curve with knots at even steps through the sorted column, and through its distinct values. The second
    /// kind resolves the tail of a column that is mostly one value.
    ///
    /// `last_positions` has the last position of each of the distinct `values` in the sorted column.
    pub fn flat(values: &[f64], last_positions: &[u32]) -> Self {
        let last_value = values.len() - 1;
        let last_row = last_positions[last_value] as usize;
        let pieces = ((last_row + 1).isqrt() / ROOT_ROWS_PER_PIECE).clamp(1, MOST_PIECES);
        let value_at = |row: usize| last_positions.partition_point(|&last| (last as usize) < row);
        let mut places: Vec<usize> =
            (0..=pieces).flat_map(|step| [value_at(step * last_row / pieces), step * last_value / pieces]).collect();
        places.sort_unstable();
        places.dedup();
        Self { knots: places.iter().map(|&at| values[at]).collect(), heights: vec![0.0; places.len()] }
    }

    /// The knots on either side of a value, each with its part in it.
    pub fn parts(&self, value: f64) -> [(usize, f64); 2] {
        let above = self.knots.partition_point(|knot| *knot <= value).clamp(1, self.knots.len() - 1);
        let (low, high) = (self.knots[above - 1], self.knots[above]);
        let along = (value.clamp(low, high) - low) / (high - low);
        [(above - 1, 1.0 - along), (above, along)]
    }

    /// A gap stays a gap.
    pub fn apply(&self, value: f64) -> f64 {
        let [below, above] = self.parts(value).map(|(knot, part)| self.heights[knot] * part);
        below + above
    }

    pub fn is_valid(&self) -> bool {
        are_knots(&self.knots)
            && self.heights.len() == self.knots.len()
            && self.heights.iter().all(|height| height.is_finite())
    }
}

/// Whether values can be interpolated between these.
pub(super) fn are_knots(knots: &[f64]) -> bool {
    knots.len() >= 2 && knots.is_sorted_by(|a, b| a < b) && (knots[knots.len() - 1] - knots[0]).is_finite()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_interpolates_and_levels_off() {
        let curve = Curve { knots: vec![0.0, 2.0, 6.0], heights: vec![1.0, 3.0, -1.0] };
        assert_eq!([-5.0, 1.0, 2.0, 5.0, 9.0].map(|value| curve.apply(value)), [1.0, 2.0, 3.0, 0.0, -1.0]);
        assert!(curve.apply(f64::NAN).is_nan());
    }
}
