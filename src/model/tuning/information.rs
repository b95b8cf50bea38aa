//! Column weights from the mutual information with the class.

use super::sample::Sample;
use crate::error::Result;
use crate::runtime::Context;
use crate::table::{Rows, Schema};

const MOST_BINS: usize = 16;
/// Categories with fewer rows share one bin, since each would look as if it settled its class.
const FEWEST_ROWS: usize = 5;
/// A column without information keeps this share of the best one's weight, so that it still breaks ties.
const FLOOR: f64 = 1e-3;

/// One weight a column, with a mean of 1, from the rows that are `in_use`.
pub fn weights(
    schema: &Schema,
    sample: &Sample,
    in_use: &(dyn Fn(usize) -> bool + Sync),
    context: &Context,
) -> Result<Vec<f64>> {
    let Sample { rows, labels, .. } = sample;
    let used: Vec<usize> = (0..rows.rows()).filter(|&row| in_use(row)).collect();
    let total: f64 = used.iter().map(|&row| labels.weight(row)).sum();
    let share = |row: usize| labels.weight(row) / total;
    let mut priors = vec![0.0; labels.class_count];
    used.iter().for_each(|&row| priors[usize::from(labels.classes[row])] += share(row));
    let classes = priors.iter().filter(|prior| **prior > 0.0).count();
    let inverse_rows: f64 = used.iter().map(|&row| share(row) * share(row)).sum();

    let columns: Vec<usize> = (0..rows.width).collect();
    let information = rows.map_columns(&columns, context, |column, values, (): &mut ()| {
        let mut bins = bins(values, &used, schema.fields[column].vocabulary().is_some());
        let (mut information, count) = (0.0, bins.len());
        for bin in &mut bins {
            // Rows are in the order of their classes.
            bin.sort_unstable();
            let of_bin: f64 = bin.iter().map(|&row| share(row)).sum();
            for alike in bin.chunk_by(|&a, &b| labels.classes[a] == labels.classes[b]) {
                let joint: f64 = alike.iter().map(|&row| share(row)).sum();
                let lift = joint / of_bin / priors[usize::from(labels.classes[alike[0]])];
                information += if lift.is_normal() { joint * libm::log(lift) } else { 0.0 };
            }
        }
        // What a column that is independent of the class shows on average.
        let chance = (count.saturating_sub(1) * classes.saturating_sub(1)) as f64 * inverse_rows / 2.0;
        Ok((information - chance).max(0.0))
    })?;
    let most = information.iter().copied().fold(1e-12, f64::max);
    let floored: Vec<f64> = information.iter().map(|value| (value / most).max(FLOOR)).collect();
    let mean = floored.iter().sum::<f64>() / floored.len() as f64;
    Ok(floored.iter().map(|value| value / mean).collect())
}

/// The rows of each bin.
fn bins(values: &[f64], used: &[usize], categorical: bool) -> Vec<Vec<usize>> {
    let (gaps, mut present): (Vec<usize>, Vec<usize>) = used.iter().partition(|&&row| values[row].is_nan());
    present.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let per_bin = present.len().div_ceil((present.len().isqrt() / 2).clamp(2, MOST_BINS));
    let (mut bins, mut open) = (vec![gaps], Vec::new());
    for alike in present.chunk_by(|&a, &b| values[a] == values[b]) {
        if categorical && alike.len() >= FEWEST_ROWS {
            bins.push(alike.to_vec());
            continue;
        }
        // A frequent value gets a bin of its own.
        if !categorical && (open.len() >= per_bin || alike.len() >= per_bin) {
            bins.push(std::mem::take(&mut open));
        }
        open.extend(alike);
    }
    bins.push(open);
    bins.retain(|bin| !bin.is_empty());
    bins
}
