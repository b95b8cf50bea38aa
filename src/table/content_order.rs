//! Orders of the rows that follow from their content alone, for samples and folds that no shuffle can change.
//!
//! They depend only on how cells compare, so a change of units cannot change them either.

use std::cmp::Ordering;

use super::Labels;
use crate::error::Result;
use crate::runtime::{Context, Generator, memory};

/// With gaps last.
pub fn compare_cells(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

/// The rows by class, then cell by cell, then by weight. Identical rows are interchangeable neighbours.
pub fn sorted_by_content(
    width: usize,
    cell: impl Fn(usize, usize) -> f64 + Sync,
    labels: &Labels,
    context: &Context,
) -> Result<Vec<u32>> {
    // The first cell travels with the row's number, which spares most comparisons a trip to memory.
    let mut keys =
        memory::collect((0..).zip(&labels.classes).map(|(row, &class)| (class, cell(row as usize, 0), row)))?;
    context.sort(&mut keys, |&(class, first, a): &(u16, f64, u32), &(other_class, other_first, b)| {
        let (a, b) = (a as usize, b as usize);
        let rest =
            || (1..width).map(|column| compare_cells(cell(a, column), cell(b, column))).find(|order| order.is_ne());
        let by_weight = || labels.weight(a).total_cmp(&labels.weight(b));
        class.cmp(&other_class).then(compare_cells(first, other_first)).then_with(|| rest().unwrap_or_else(by_weight))
    })?;
    memory::collect(keys.into_iter().map(|(_, _, row)| row))
}

/// Shuffles each class of a sorted order in a fixed way. Every fifth row of a sorted grid would be far from a fair sample.
pub fn scrambled(mut order: Vec<u32>, labels: &Labels) -> Vec<u32> {
    let mut generator = Generator::new(0);
    for class in order.chunk_by_mut(|&a, &b| labels.classes[a as usize] == labels.classes[b as usize]) {
        generator.shuffle(class);
    }
    order
}
