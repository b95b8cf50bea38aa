//! The row that is scored.

/// The right answer for a row.
#[derive(Clone, Copy)]
pub enum Truth {
    Class(u16),
    /// Standardised, as the ballots are.
    Value(f64),
}

/// The row that is scored, which must not vote for itself.
pub struct HeldOut {
    /// Absent where the row is not among those searched.
    pub point: Option<u32>,
    pub truth: Truth,
    pub weight: f64,
}
