//! What each row weighs in one tree: the user's weight, times how often the bootstrap drew it.

use crate::numeric::Shift;

/// A node's weights are scaled so that their sum has this binary exponent.
pub const NODE_WEIGHT_EXPONENT: i32 = 60;

#[derive(Clone, Copy)]
pub struct RowWeights<'a> {
    /// Empty where the user gave none.
    pub given: &'a [f64],
    /// Empty without a bootstrap.
    pub draws: &'a [u8],
}

impl RowWeights<'_> {
    #[inline(always)]
    pub fn of(&self, row: u32) -> f64 {
        let given = self.given.get(row as usize).copied().unwrap_or(1.0);
        self.draws.get(row as usize).map_or(given, |&draws| given * f64::from(draws))
    }

    /// How often the bootstrap drew some rows. There must be one.
    #[inline]
    pub fn draws_of(&self, rows: &[u32]) -> u64 {
        rows.iter().map(|&row| u64::from(self.draws[row as usize])).sum()
    }
}

/// The weights of one node's rows, as integers.
#[derive(Clone, Copy)]
pub struct FixedWeights<'a> {
    pub rows: RowWeights<'a>,
    shift: Shift,
}

impl<'a> FixedWeights<'a> {
    pub fn new(rows: RowWeights<'a>, node_weight: f64) -> Self {
        Self { rows, shift: Shift::to_exponent(node_weight, NODE_WEIGHT_EXPONENT) }
    }

    /// [`Self::of`], or just the draws if there is no other weight, which is that over a power of two.
    #[inline(always)]
    pub fn whole(&self, row: u32) -> u64 {
        if self.rows.given.is_empty() { self.rows.draws[row as usize].into() } else { self.of(row) }
    }

    /// No row weighs less than 1, however light it is beside the others.
    #[inline(always)]
    pub fn of(&self, row: u32) -> u64 {
        (self.shift.apply(self.rows.of(row)) as i64).max(1) as u64
    }
}
