//! An index that stands alone, with all that it takes to build it again.

use std::sync::Arc;

use crate::error::Result;
use crate::metric::{Metric, Space};
use crate::neighbors::{Algorithm, Index};
use crate::runtime::Context;
use crate::table::{Matrix, Schema};
use crate::transform::FittedColumn;

pub struct FittedIndex {
    pub index: Index,
    pub metric: Metric,
    pub columns: Vec<FittedColumn>,
}

impl FittedIndex {
    pub fn new(
        metric: Metric,
        columns: Vec<FittedColumn>,
        schema: Arc<Schema>,
        rows: Matrix,
        algorithm: Algorithm,
        context: &Context,
    ) -> Result<Self> {
        let space = Space::assemble(schema, &metric, &columns, &rows, context)?;
        Ok(Self { index: Index::new(space, rows, algorithm, context)?, metric, columns })
    }
}
