//! Sorting rows by their content, one column at a time.
//!
//! Leading columns often tie, as categories do. Sorting each run of ties by its next column reads a cell once, where a
//! comparison of whole rows would read it at every step of the sort.

use std::cmp::Ordering;

use super::Examples;
use crate::error::Result;
use crate::numeric::ordered_bits;
use crate::runtime::{Context, memory};
use crate::table::Grid;

/// So few rows are compared whole.
const SHORT_RUN: usize = 8;
/// A longer run is sorted by all threads together, and a table of fewer rows than the second by one.
const LONG_RUN: usize = 1 << 16;
const FEWEST_FOR_THREADS: usize = 1 << 12;

/// What a row is being sorted by, and its number.
type Entry = (i64, u32);

/// Rows that tie in all the columns before this one.
struct Run<'a> {
    column: usize,
    entries: &'a mut [Entry],
}

/// The rows by stratum, then cell by cell, then by target and weight. Identical rows are interchangeable neighbours.
pub fn sorted_by_content(rows: &impl Grid, examples: &Examples, context: &Context) -> Result<Vec<u32>> {
    let alone = context.single_threaded();
    let context = if examples.rows() < FEWEST_FOR_THREADS { &alone } else { context };
    let strata = (0..examples.rows()).map(|row| (examples.target.stratum(row).into(), row as u32));
    let (mut entries, mut pending, mut shared_out) = (memory::collect(strata)?, Vec::new(), Vec::new());
    sort_into_runs(&mut entries, 0, &mut pending, context)?;
    while let Some(run) = pending.pop() {
        match run.entries.len() {
            LONG_RUN.. => refine(run, (rows, examples), &mut pending, context)?,
            _ => memory::push(&mut shared_out, run)?,
        }
    }
    context.for_each(shared_out, |run| {
        let mut pending = vec![run];
        while let Some(run) = pending.pop() {
            refine(run, (rows, examples), &mut pending, &alone)?;
        }
        Ok(())
    })?;
    memory::collect(entries.into_iter().map(|(_, row)| row))
}

/// Sorts a run by its column, and adds the runs that still tie to `pending`.
fn refine<'a>(
    Run { column, entries }: Run<'a>,
    (rows, examples): (&impl Grid, &Examples),
    pending: &mut Vec<Run<'a>>,
    context: &Context,
) -> Result<()> {
    let are_identical = column == rows.width();
    if are_identical || entries.len() <= SHORT_RUN || rows.sparse().is_some() {
        return context.sort(entries, |&(_, a), &(_, b)| {
            let (a, b) = (a as usize, b as usize);
            (if are_identical { Ordering::Equal } else { rows.compare_rows(a, b) })
                .then_with(|| examples.target.compare_rows(a, b))
                .then_with(|| examples.weight(a).total_cmp(&examples.weight(b)))
        });
    }
    entries.iter_mut().for_each(|(key, row)| *key = key_of(rows.cell(*row as usize, column)));
    sort_into_runs(entries, column + 1, pending, context)
}

fn sort_into_runs<'a>(
    entries: &'a mut [Entry],
    column: usize,
    pending: &mut Vec<Run<'a>>,
    context: &Context,
) -> Result<()> {
    context.sort(entries, |a, b| a.0.cmp(&b.0))?;
    let mut tied = entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|entries| entries.len() > 1);
    tied.try_for_each(|entries| memory::push(pending, Run { column, entries }))
}

/// It orders as `compare_cells` does: the two zeros are equal, and gaps come last.
fn key_of(cell: f64) -> i64 {
    if cell.is_nan() { i64::MAX } else { ordered_bits(cell + 0.0) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Generator;
    use crate::table::{Cells, Matrix, compare_cells};
    use crate::target::{Classes, Target};

    #[test]
    fn runs_of_any_length_end_in_the_order_of_whole_rows() {
        let (mut generator, width) = (Generator::new(0), 4);
        for count in [1, SHORT_RUN, 300, 2 * FEWEST_FOR_THREADS, 3 * LONG_RUN] {
            let cells = (0..count * width).map(|_| [-1.0, -0.0, 0.0, 2.5, f64::NAN][generator.below(5)]).collect();
            let rows = Matrix { cells: Cells::Wide(cells), width };
            let codes = (0..count).map(|_| generator.below(2) as u16).collect();
            let weights = (0..count).map(|_| 1.0 + generator.below(3) as f64).collect();
            let examples = Examples::new(Target::Classes(Classes { count: 2, codes }), Some(weights), None).unwrap();
            let mut order = sorted_by_content(&rows, &examples, &Context::new(2, None)).unwrap();
            assert!(order.is_sorted_by(|&a, &b| {
                let (a, b) = (a as usize, b as usize);
                let by_cells = examples.target.compare_rows(a, b).then_with(|| rows.compare_rows(a, b));
                by_cells.then(examples.weight(a).total_cmp(&examples.weight(b))).is_le()
            }));
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count as u32));
        }
    }

    #[test]
    fn keys_order_as_cells_do() {
        let cells = [f64::MIN, -1.0, -0.0, 0.0, f64::MIN_POSITIVE, f64::INFINITY, f64::NAN, -f64::NAN];
        for (a, b) in cells.iter().flat_map(|&a| cells.map(|b| (a, b))) {
            assert_eq!(key_of(a).cmp(&key_of(b)), compare_cells(a, b), "{a} and {b}");
        }
    }
}
