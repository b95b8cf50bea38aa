//! The one rule for rows that tie at the k-th place: they share the places that are left.

use super::living::Match;

/// `tied_rows` rows are as far as the k-th, and compete for `places`.
#[derive(Clone, Copy, Debug)]
pub struct TieShare {
    distance: f64,
    tied_rows: usize,
    places: usize,
}

impl TieShare {
    /// `tied_rows` lie at `distance`, and the k-th is among them.
    #[inline]
    pub fn new(k: usize, nearer_rows: usize, tied_rows: usize, distance: f64) -> Self {
        debug_assert!(nearer_rows < k && k <= nearer_rows + tied_rows);
        Self { distance, tied_rows, places: k - nearer_rows }
    }

    /// `matches` are the points no farther than the `k`-th row, nearest first.
    #[inline]
    pub fn among(matches: &[Match], k: usize) -> Self {
        let farthest = matches[matches.len() - 1].distance;
        let (mut nearer_rows, mut tied_rows) = (0, 0);
        for own in matches {
            *(if own.distance == farthest { &mut tied_rows } else { &mut nearer_rows }) += own.rows as usize;
        }
        Self::new(k, nearer_rows, tied_rows, farthest)
    }

    /// How many times a row at this distance counts. Whole shares, not fractions of a place, keep equal votes equal.
    #[inline]
    pub fn shares(&self, distance: f64) -> f64 {
        (if distance == self.distance { self.places } else { self.tied_rows }) as f64
    }

    /// What a tied row counts where a nearer one counts 1.
    #[inline]
    pub fn fraction(&self) -> f64 {
        self.places as f64 / self.tied_rows as f64
    }
}
