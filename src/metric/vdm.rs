//! The value difference metric: a category stands for the shares of the classes among its rows.

use super::fitted::{FittedColumn, MISSING_CATEGORY};
use crate::error::{Result, ensure};
use crate::numeric::{ExactSum, fsum};
use crate::runtime::{Context, memory};
use crate::simd::Axis;
use crate::table::{Labels, Matrix, Rows, Schema};
use crate::transform::Scaler;

const MOST_SHARES: usize = 1 << 24;

/// Replaces each category column by its class shares, learnt from the rows that are `in_use`.
pub fn replace_categories(
    columns: Vec<FittedColumn>,
    schema: &Schema,
    (rows, labels): (&Matrix, &Labels),
    in_use: &dyn Fn(usize) -> bool,
    context: &Context,
) -> Result<Vec<FittedColumn>> {
    let (classes, used) = (labels.class_count, || (0..rows.rows()).filter(|&row| in_use(row)));
    let mut class_totals = vec![ExactSum::default(); classes];
    used().for_each(|row| class_totals[usize::from(labels.classes[row])].add(labels.weight(row)));
    let total = fsum(class_totals.iter().flat_map(ExactSum::parts));
    // Every category starts with one average row, spread over the classes as all rows are.
    let smoothing = total / used().count() as f64;

    let mut replaced = Vec::new();
    let mut cells = memory::zeroed(rows.rows())?;
    for column in columns {
        let Some(known) = schema.fields[column.source].vocabulary() else {
            replaced.push(column);
            continue;
        };
        context.check()?;
        let places = known.categories().len() + 2;
        ensure!(
            places * classes <= MOST_SHARES,
            "{} has too many categories and classes for VDM",
            schema.label(column.source)
        );
        let mut sums = memory::filled(ExactSum::default(), places * classes)?;
        rows.column(column.source, 0, &mut cells);
        for row in used().filter(|&row| !cells[row].is_nan() || column.fill.is_some()) {
            let code = if cells[row].is_nan() { MISSING_CATEGORY } else { cells[row] };
            sums[(code - MISSING_CATEGORY) as usize * classes + usize::from(labels.classes[row])]
                .add(labels.weight(row));
        }
        let weights =
            memory::collect(sums.chunks_exact(classes).map(|sums| fsum(sums.iter().flat_map(ExactSum::parts))))?;
        // Two classes' shares differ alike, so one of them can count twice.
        let (first, times) = if classes == 2 { (1, 2.0) } else { (0, 1.0) };
        for class in first..classes {
            let prior = class_totals[class].total() / total;
            let share = |(sums, &weight): (&[ExactSum], &f64)| {
                if weight == 0.0 { prior } else { (sums[class].total() + smoothing * prior) / (weight + smoothing) }
            };
            let scaler = Scaler::ByCode(memory::collect(sums.chunks_exact(classes).zip(&weights).map(share))?);
            replaced.push(FittedColumn {
                scaler,
                axis: Axis { weight: column.axis.weight * times, ..Axis::PLAIN },
                ..column
            });
        }
    }
    Ok(replaced)
}
