//! Orders of the rows that follow from their content alone, for samples and folds that no shuffle can change.
//!
//! They depend only on how cells compare, so a change of units cannot change them either.

use super::Target;
use crate::error::Result;
use crate::runtime::{Context, Generator, memory};
use crate::table::{Grid, Schema, compare_cells};

/// Shuffles each stratum of a sorted order in a fixed way. Every fifth row of a sorted grid would be far from a fair sample.
pub fn scrambled(mut order: Vec<u32>, target: &Target) -> Vec<u32> {
    let mut generator = Generator::new(0);
    for stratum in order.chunk_by_mut(|&a, &b| target.stratum(a as usize) == target.stratum(b as usize)) {
        generator.shuffle(stratum);
    }
    order
}

/// A few repeats are chance, and change no choice: up to one row in this many.
const ROWS_PER_HARMLESS_COPY: usize = 20;
/// The rows that are looked at to tell whether a column is a measurement.
const PROBED_ROWS: usize = 500;
/// With more values than this, a column is too varied to be a mere count or grade.
const MOST_GRADES: usize = 100;
/// A table with no more different rows than this may list every case of a rule, repeated so that it is learnt by heart.
pub(super) const MOST_CASES: usize = 100;
/// No join or oversampling repeats one row more often than this, if that is also more than one row in this many. It is a
/// value that many rows share, such as a balance of 0.
const MOST_COPIES: usize = 100;

/// Drops from a sorted `order` the repeats that chance cannot explain: all of them if some column is a measurement and
/// they do not look like chance, or else those of a table that stands there several times over. Such copies come from
/// joins or oversampling, and each would give the other's target away.
pub fn without_copies(
    schema: &Schema,
    rows: &impl Grid,
    target: &Target,
    order: Vec<u32>,
    context: &Context,
) -> Result<Vec<u32>> {
    let are_copies = |&a: &u32, &b: &u32| {
        target.compare_rows(a as usize, b as usize).is_eq() && rows.compare_rows(a as usize, b as usize).is_eq()
    };
    let (mut distinct, mut times_over) = (memory::with_capacity(order.len())?, 0);
    for (step, copies) in order.chunk_by(are_copies).enumerate() {
        context.check_now_and_then(step)?;
        distinct.push(Repeated { row: copies[0], times: copies.len() as u32 });
        times_over = greatest_common_divisor(copies.len(), times_over);
    }
    if are_few_copies(distinct.len(), order.len()) {
        return Ok(order);
    }
    if has_measurement(schema, rows, &distinct) && !repeat_by_chance(rows, &distinct, order.len(), context)? {
        return memory::collect(distinct.iter().map(|own| own.row));
    }
    let step = if distinct.len() > MOST_CASES { times_over } else { 1 };
    memory::collect(order.into_iter().step_by(step))
}

/// A row, and how often its cells and target stand in the table.
#[derive(Clone, Copy)]
struct Repeated {
    row: u32,
    times: u32,
}

/// Whether more than a few of the repeats are no copies: their cells also occur with another target, or too often.
fn repeat_by_chance(rows: &impl Grid, distinct: &[Repeated], all: usize, context: &Context) -> Result<bool> {
    let compare = |a: &Repeated, b: &Repeated| rows.compare_rows(a.row as usize, b.row as usize);
    let mut by_cells = memory::collect(distinct.iter().copied())?;
    context.sort(&mut by_cells, compare)?;
    let by_chance = |alike: &[Repeated]| {
        let times: usize = alike.iter().map(|own| own.times as usize).sum();
        if alike.len() > 1 || times > MOST_COPIES.max(all / MOST_COPIES) { times - alike.len() } else { 0 }
    };
    let chance_repeats: usize = by_cells.chunk_by(|a, b| compare(a, b).is_eq()).map(by_chance).sum();
    Ok(chance_repeats * ROWS_PER_HARMLESS_COPY >= all - distinct.len())
}

pub(super) fn are_few_copies(distinct: usize, rows: usize) -> bool {
    (rows - distinct) * ROWS_PER_HARMLESS_COPY < rows
}

/// Whether most values of some numeric column differ. `distinct` are different rows, in content order.
fn has_measurement(schema: &Schema, rows: &impl Grid, distinct: &[Repeated]) -> bool {
    let probe = distinct.iter().step_by(distinct.len().div_ceil(PROBED_ROWS));
    let is_measurement = |column: usize| {
        let mut values: Vec<f64> = probe.clone().map(|own| rows.cell(own.row as usize, column)).collect();
        values.sort_unstable_by(|a, b| compare_cells(*a, *b));
        values.dedup_by(|a, b| compare_cells(*a, *b).is_eq());
        schema.fields[column].vocabulary().is_none() && values.len() * 2 > probe.len() && values.len() > MOST_GRADES
    };
    let Some(sparse) = rows.sparse() else { return (0..rows.width()).any(is_measurement) };
    // No sparse column is a measurement by itself, but rows whose cells mostly differ say as much.
    let mut cells: Vec<(u32, u64)> = probe
        .flat_map(|own| sparse.row(own.row as usize).iter().take(PROBED_ROWS))
        .map(|entry| (entry.column, entry.value.to_bits()))
        .collect();
    let count = cells.len();
    cells.sort_unstable();
    cells.dedup();
    cells.len() * 2 > count && cells.len() > MOST_GRADES
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
