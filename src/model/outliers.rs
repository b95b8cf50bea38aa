//! How unlike the others each row is.

use std::sync::Arc;

use crate::error::Result;
use crate::metric::{Metric, Preparation};
use crate::neighbors::{Algorithm, Asking, LivingIndex};
use crate::runtime::{Context, memory};
use crate::table::{Matrix, Rows, Schema};
use crate::transform::Scale;

/// Each row's Euclidean distance to its `k`-th nearest other row. The scaling is robust, or outliers would hide in it.
pub fn outlier_scores(schema: Arc<Schema>, rows: Matrix, k: usize, context: &Context) -> Result<Vec<f64>> {
    let preparation = Preparation {
        metric: Metric::Euclidean,
        weights: None,
        scale: Some(Scale::Robust),
        drops_constants: true,
        vdm: false,
    };
    let count = rows.rows();
    let columns = preparation.fit(&schema, &rows, context)?;
    let index = LivingIndex::new((&preparation.metric, columns), schema, rows, Algorithm::Auto, context)?;
    index.check_k(k, true, false)?;
    let (mut distances, mut neighbors) = (memory::zeroed_grid(count, k)?, memory::zeroed_grid(count, k)?);
    index.nearest(Asking::Own, k, (&mut distances, &mut neighbors), context)?;
    memory::collect(distances.chunks_exact(k).map(|nearest| nearest[k - 1]))
}
