//! Cross-validation of a tree, on folds that follow from the rows' content.

use super::data::{Sample, TreeData};
use super::nodes::Shape;
use super::orders::Orders;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::simd::release_free_pages;
use crate::table::Grid;

/// The held-out rows that are walked between two looks for an interrupt.
const WALKED_ROWS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Folds {
    pub count: usize,
    /// No further fold is tried once this many rows have been held out.
    pub enough_rows: usize,
}

/// The rows that one tree did not see, by their numbers in the table.
pub struct HeldOut<'a> {
    data: &'a TreeData<'a>,
    rows: Vec<u32>,
}

impl HeldOut<'_> {
    /// Calls `visit(row, node)` for each node on each row's way to its leaf.
    pub fn walk(&self, shape: &Shape, context: &Context, mut visit: impl FnMut(usize, usize)) -> Result<()> {
        for block in self.rows.chunks(WALKED_ROWS) {
            context.check()?;
            for row in block.iter().map(|&row| row as usize) {
                shape.path(|column| self.data.encoder().cell(row, column)).for_each(|node| visit(row, node));
            }
        }
        Ok(())
    }
}

/// Deals the rows of `order` into folds like cards, and calls `trial` with each fold and the sample of all the others.
/// Rows that are not in `order` take no part. Gives back the sample of `all` rows.
pub fn for_each_fold(
    data: &TreeData,
    all: Sample,
    (order, plan): (&[u32], Folds),
    context: &Context,
    mut trial: impl FnMut(Sample, &HeldOut) -> Result<()>,
) -> Result<Sample> {
    let folds = plan.count.min(order.len());
    if folds < 2 {
        return Ok(all);
    }
    let tried = plan.enough_rows.div_ceil(order.len() / folds).min(folds);
    context.expect(tried * (order.len() - order.len() / folds));
    let cells = all.rows.len() * all.records.len();
    let orders = Orders::new(data, all, context)?;
    release_free_pages(cells);
    let mut counts = memory::zeroed::<u8>(data.sources.len())?;
    for fold in 0..tried {
        order.iter().enumerate().for_each(|(at, &row)| counts[row as usize] = u8::from(at % folds != fold));
        let rows = memory::collect(order.iter().copied().skip(fold).step_by(folds))?;
        trial(orders.sample(&counts, context)?, &HeldOut { data, rows })?;
        release_free_pages(cells);
    }
    let all = orders.into_all(context)?;
    release_free_pages(cells);
    Ok(all)
}
