//! A column's fitted statistics.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::simd::Axis;
use crate::table::Schema;
use crate::transform::Scaler;

/// The code that stands in for a missing category: unlike every known code, and unlike an unseen one.
pub const MISSING_CATEGORY: f64 = -2.0;

/// A column that takes part in distances.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FittedColumn {
    pub source: usize,
    /// Replaces a gap, unless gaps stay.
    pub fill: Option<f64>,
    pub scaler: Scaler,
    pub axis: Axis,
    pub has_gaps: bool,
}

impl FittedColumn {
    /// For a column that comes from outside.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let Axis { categorical, weight, range } = self.axis;
        let field = schema.fields.get(self.source).filter(|field| field.is_read());
        let suits = field.is_some_and(|field| field.vocabulary().is_some() == categorical);
        let stays_a_code = self.scaler == Scaler::IDENTITY && self.fill.is_none_or(|fill| fill == MISSING_CATEGORY);
        let positive = weight > 0.0 && weight < 1e300 && range > 0.0;
        ensure!(
            suits && positive && self.scaler.is_valid() && (stays_a_code || !categorical),
            "a column's statistics are invalid"
        );
        Ok(())
    }
}
