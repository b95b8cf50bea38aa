//! How many independent observations each labelled row amounts to, which is what any test of significance needs.
//!
//! A weight may count identical cases, and then a row is that many observations. Or it may say how much the row matters,
//! as in a survey, and then a row is one at most. The table shows which: see [`are_counts`].

use super::content_order::{MOST_CASES, are_few_copies, has_measurement, without_copies};
use super::{Classes, Examples};
use crate::error::Result;
use crate::numeric::fsum;
use crate::runtime::{Context, memory};
use crate::table::{Grid, Groups, Matrix, Schema, compare_cells};

/// Observations are whole multiples of one over this, so that their sums are exact in any order.
const STEPS: f64 = 1024.0;
/// So are sums of counts, up to this.
const MOST_CASES_IN_ALL: f64 = (1u64 << 53) as f64;
/// No survey weighs a row so little.
const SMALL_COUNT: f64 = 10.0;
/// Tallying the rows of a table leaves many that stand for one case: at least one in this many.
const ROWS_PER_SINGLE_CASE: usize = 5;
/// In a cross table, at least one row in this many has the cells of a row of another class.
const ROWS_PER_SHARED_CELLS: usize = 4;
/// Or else it lists nearly all combinations of its columns' values, of which each has at most this many.
const MOST_GRID_VALUES: usize = 10;

/// One number a row; or none, if there are neither weights nor copies.
pub fn observations(
    schema: &Schema,
    mut rows: Matrix,
    examples: &Examples,
    context: &Context,
) -> Result<Option<Vec<f64>>> {
    let classes = examples.target.classes()?;
    rows.unify_equal_cells();
    let (groups, counts) = (Groups::of(&rows, context)?, whole_sample_weights(examples, classes)?);
    let counted = if counts.is_none() && are_few_copies(groups.count(), examples.rows()) {
        memory::collect(0..examples.rows() as u32)?
    } else {
        let order = groups_sorted_by_content(&rows, &groups, examples, context)?;
        if let Some(counts) = counts
            && are_counts(&counts, schema, (&rows, &groups, classes), &order)?
        {
            return Ok(Some(counts));
        }
        without_copies(schema, &rows, &examples.target, order, context)?
    };
    if examples.weights.is_none() && counted.len() == examples.rows() {
        return Ok(None);
    }
    let full_weights = full_weights(examples, classes, context)?;
    let mut observed = memory::zeroed::<f64>(examples.rows())?;
    for row in counted.into_iter().map(|row| row as usize) {
        let share = examples.weight(row) / full_weights[usize::from(classes.codes[row])];
        observed[row] = (share * STEPS).ceil().clamp(1.0, STEPS) / STEPS;
    }
    Ok(Some(observed))
}

/// The order of `sorted_by_content` for classes, without comparing the cells of identical rows again and again.
fn groups_sorted_by_content(
    rows: &Matrix,
    groups: &Groups,
    examples: &Examples,
    context: &Context,
) -> Result<Vec<u32>> {
    let mut sorted = memory::collect((0..groups.count()).map(|group| groups.rows(group)))?;
    context.sort(&mut sorted, |a, b| rows.compare_rows(a[0] as usize, b[0] as usize))?;
    let ranked = (0u32..).zip(sorted).flat_map(|(rank, members)| members.iter().map(move |&row| (rank, row)));
    // Weights are positive, so they order as their bits do.
    let key = |(rank, row): (u32, u32)| {
        (examples.target.stratum(row as usize), rank, examples.weight(row as usize).to_bits(), row)
    };
    let mut keys = memory::collect(ranked.map(key))?;
    context.sort(&mut keys, Ord::cmp)?;
    memory::collect(keys.into_iter().map(|(.., row)| row))
}

/// For each class, the weight from which a row is a whole observation: half the mean, or half the ninth decile if that is
/// less, since one huge weight must not make all others count for nothing.
fn full_weights(examples: &Examples, classes: &Classes, context: &Context) -> Result<Vec<f64>> {
    let mut sorted =
        memory::collect(classes.codes.iter().enumerate().map(|(row, &class)| (class, examples.weight(row))))?;
    context.sort(&mut sorted, |a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
    let mut full = vec![0.0; classes.count];
    for own in sorted.chunk_by(|a, b| a.0 == b.0) {
        let mean = fsum(own.iter().map(|(_, weight)| *weight)) / own.len() as f64;
        let (class, decile) = own[(own.len() - 1) * 9 / 10];
        full[usize::from(class)] = mean.min(decile) / 2.0;
    }
    Ok(full)
}

/// The weights without the class weights, if they are whole numbers that are not all the same.
fn whole_sample_weights(examples: &Examples, classes: &Classes) -> Result<Option<Vec<f64>>> {
    let Some(weights) = &examples.weights else { return Ok(None) };
    let factor =
        |row: usize| examples.class_weights.as_ref().map_or(1.0, |factors| factors[usize::from(classes.codes[row])]);
    let counts = memory::collect(weights.iter().enumerate().map(|(row, weight)| (weight / factor(row)).round()))?;
    let are_whole = counts.iter().enumerate().all(|(row, count)| count * factor(row) == weights[row]);
    let differ = counts.iter().any(|count| *count != counts[0]);
    Ok((are_whole && differ && counts.iter().sum::<f64>() < MOST_CASES_IN_ALL).then_some(counts))
}

/// Whether whole weights count cases. They do where small ones are common, unless a column is a measurement, whose
/// values do not repeat by chance. And they do in a cross table, which has each combination of cells and class once.
fn are_counts(
    counts: &[f64],
    schema: &Schema,
    (rows, groups, classes): (&Matrix, &Groups, &Classes),
    order: &[u32],
) -> Result<bool> {
    let compare = |a: &u32, b: &u32| rows.compare_rows(*a as usize, *b as usize);
    let are_copies =
        |a: &u32, b: &u32| classes.codes[*a as usize] == classes.codes[*b as usize] && compare(a, b).is_eq();
    let distinct = memory::collect(order.chunk_by(are_copies).map(|copies| copies[0]))?;
    let has_small_counts = if counts.len() <= MOST_CASES {
        counts.iter().any(|count| *count < SMALL_COUNT)
    } else {
        counts.iter().filter(|count| **count == 1.0).count() * ROWS_PER_SINGLE_CASE >= counts.len()
    };
    if has_small_counts && !has_measurement(schema, rows, &distinct) {
        return Ok(true);
    }
    if distinct.len() < order.len() {
        return Ok(false);
    }
    let sharing: usize = (0..groups.count()).map(|group| groups.size(group)).filter(|size| *size > 1).sum();
    Ok(sharing * ROWS_PER_SHARED_CELLS >= order.len() || is_grid(rows, order.len()))
}

/// Whether the rows are at least half as many as the combinations of their columns' few values.
fn is_grid(rows: &impl Grid, count: usize) -> bool {
    let values = |column: usize| {
        let mut seen: Vec<f64> = Vec::new();
        for cell in (0..count).map(|row| rows.cell(row, column)) {
            if seen.iter().all(|known| compare_cells(*known, cell).is_ne()) {
                seen.push(cell);
            }
            if seen.len() > MOST_GRID_VALUES {
                return None;
            }
        }
        Some(seen.len())
    };
    let combine = |combinations: usize, column| Some(combinations * values(column)?).filter(|all| *all <= 2 * count);
    (0..rows.width()).try_fold(1, combine).is_some()
}
