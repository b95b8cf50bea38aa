//! How many independent observations each labelled row amounts to, which is what any test of significance needs.
//!
//! A weight may count identical cases, and then a row is that many observations. Or it may say how much the row matters,
//! as in a survey, and then a row is one at most. The table shows which: see [`are_counts`].

use super::content_order::{MOST_CASES, are_few_copies, without_copies};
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
/// So few rows can show no pattern, unless their small weights count cases.
const HANDFUL: usize = 30;
/// In a cross table, one row in this many has the cells of a row of another class; or this many rows for each class do.
/// In any other table, rows of one class would share their cells about as often.
const ROWS_PER_SHARED_CELLS: usize = 4;
const SHARING_ROWS_PER_CLASS: usize = 10;
/// Or else chance would have made at least this many pairs of its rows the same.
const EXPECTED_PAIRS: f64 = 10.0;

/// One number a row; or none, if there are neither weights nor copies.
pub fn observations(
    schema: &Schema,
    mut rows: Matrix,
    examples: &Examples,
    context: &Context,
) -> Result<Option<Vec<f64>>> {
    let classes = examples.target.classes()?;
    rows.unify_equal_cells();
    let groups = Groups::of(&rows, context)?;
    if let Some(counts) = whole_sample_weights(examples, classes)?
        && are_counts(&counts, &rows, &groups, classes, context)?
    {
        return Ok(Some(counts));
    }
    let counted = if are_few_copies(groups.count(), examples.rows()) {
        memory::collect(0..examples.rows() as u32)?
    } else {
        let order = groups_sorted_by_content(&rows, &groups, examples, context)?;
        without_copies(schema, &rows, &examples.target, order, context)?
    };
    if examples.weights.is_none() && counted.len() == examples.rows() {
        return Ok(None);
    }
    let usual_weights = usual_weights(examples, classes, context)?;
    let mut observed = memory::zeroed::<f64>(examples.rows())?;
    for row in counted.into_iter().map(|row| row as usize) {
        let share = examples.weight(row) / usual_weights[usize::from(classes.codes[row])] * 2.0;
        observed[row] = (share * STEPS).ceil().clamp(1.0, STEPS) / STEPS;
    }
    Ok(Some(observed))
}

/// How many cases each row stands for, if its weight says so.
pub(super) fn case_counts(rows: &Matrix, examples: &Examples, context: &Context) -> Result<Option<Vec<f64>>> {
    let classes = examples.target.classes()?;
    let Some(counts) = whole_sample_weights(examples, classes)? else { return Ok(None) };
    let mut rows = rows.copy(context)?;
    rows.unify_equal_cells();
    Ok(are_counts(&counts, &rows, &Groups::of(&rows, context)?, classes, context)?.then_some(counts))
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

/// For each class, the weight of which half makes a row a whole observation: the mean, or the ninth decile if that is
/// less, since one huge weight must not make all others count for nothing.
fn usual_weights(examples: &Examples, classes: &Classes, context: &Context) -> Result<Vec<f64>> {
    let mut sorted =
        memory::collect(classes.codes.iter().enumerate().map(|(row, &class)| (class, examples.weight(row))))?;
    context.sort(&mut sorted, |a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
    let mut usual = vec![0.0; classes.count];
    for own in sorted.chunk_by(|a, b| a.0 == b.0) {
        let mean = fsum(own.iter().map(|(_, weight)| *weight)) / own.len() as f64;
        let (class, decile) = own[(own.len() - 1) * 9 / 10];
        usual[usize::from(class)] = mean.min(decile);
    }
    Ok(usual)
}

/// The weights without the class weights, if they are whole numbers that differ within some class.
fn whole_sample_weights(examples: &Examples, classes: &Classes) -> Result<Option<Vec<f64>>> {
    let Some(weights) = &examples.weights else { return Ok(None) };
    let factor =
        |row: usize| examples.class_weights.as_ref().map_or(1.0, |factors| factors[usize::from(classes.codes[row])]);
    let counts = memory::collect(weights.iter().enumerate().map(|(row, weight)| (weight / factor(row)).round()))?;
    let are_whole = counts.iter().enumerate().all(|(row, count)| count * factor(row) == weights[row]);
    let mut first_counts = vec![None; classes.count];
    let mut by_class = classes.codes.iter().zip(&counts);
    let differ = by_class.any(|(&class, &count)| *first_counts[usize::from(class)].get_or_insert(count) != count);
    Ok((are_whole && differ && counts.iter().sum::<f64>() < MOST_CASES_IN_ALL).then_some(counts))
}

/// Whether whole weights count cases. They do in a cross table, which has each combination of cells and class once; and
/// small ones do in a small table that could be a cross table without some of its columns.
fn are_counts(counts: &[f64], rows: &Matrix, groups: &Groups, classes: &Classes, context: &Context) -> Result<bool> {
    let (mut sharing, mut repeats, mut own) = (0, 0, Vec::new());
    for group in 0..groups.count() {
        own.clear();
        memory::reserve(&mut own, groups.size(group))?;
        own.extend(groups.rows(group).iter().map(|&row| classes.codes[row as usize]));
        own.sort_unstable();
        own.dedup();
        sharing += if own.len() > 1 { groups.size(group) } else { 0 };
        repeats += groups.size(group) - own.len();
    }
    let many_share = sharing * ROWS_PER_SHARED_CELLS >= counts.len();
    let is_small = counts.len() <= if many_share { MOST_CASES } else { HANDFUL };
    let present = classes.sizes().into_iter().filter(|size| *size > 0).count();
    let has_small_count = counts.iter().any(|count| *count < SMALL_COUNT);
    if repeats > 0 || (is_small && has_small_count) {
        return Ok(is_small && has_small_count);
    }
    Ok(many_share
        || sharing >= SHARING_ROWS_PER_CLASS * present
        || (has_small_count && would_repeat(rows, classes, context)?))
}

/// Whether many rows would be the same, if the class and the columns were drawn independently.
fn would_repeat(rows: &Matrix, classes: &Classes, context: &Context) -> Result<bool> {
    let pairs = |count: usize| count as u64 * (count as u64).saturating_sub(1) / 2;
    let count = classes.codes.len();
    let mut expected = classes.sizes().into_iter().map(|size| pairs(size as usize)).sum::<u64>() as f64;
    for column in 0..rows.width {
        if expected < EXPECTED_PAIRS {
            break;
        }
        let mut cells = memory::collect((0..count).map(|row| rows.cell(row, column)))?;
        context.sort(&mut cells, |a, b| compare_cells(*a, *b))?;
        let equal: u64 = cells.chunk_by(|a, b| compare_cells(*a, *b).is_eq()).map(|run| pairs(run.len())).sum();
        expected *= equal as f64 / pairs(count) as f64;
    }
    Ok(expected >= EXPECTED_PAIRS)
}
