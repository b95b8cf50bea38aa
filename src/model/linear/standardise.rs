//! Standardising a table's numbers for the least-squares solve.

use crate::error::{Result, ensure_input};
use crate::numeric::{extremes, fsum, is_constant, mean_and_deviation, median, precision, unit_for};
use crate::runtime::{Context, items_per_task, memory};
use crate::table::{Encoder, Kind, Missing, Rows, map_columns};
use crate::target::Examples;

/// A cell becomes `(x - centre) / spread`. The centre is the weighted mean, and the spread takes no notice of weights.
#[derive(Clone, Copy, Debug)]
pub struct Standard {
    pub centre: f64,
    pub spread: f64,
    pub fill: f64,
    pub is_constant: bool,
    /// The relative error that rounding may have left in the cells.
    pub precision: f64,
}

impl Standard {
    fn constant(value: f64) -> Self {
        Self { centre: value, spread: 1.0, fill: value, is_constant: true, precision: 0.0 }
    }
}

fn weighted_mean(values: &[f64], examples: &Examples) -> f64 {
    let present = || {
        values
            .iter()
            .enumerate()
            .filter(|(_, value)| !value.is_nan())
            .map(|(row, &value)| (value, examples.weight(row)))
    };
    let unit = unit_for(present().fold(0.0, |peak, (value, _)| value.abs().max(peak)));
    let total = fsum(present().map(|(_, weight)| weight));
    fsum(present().map(|(value, weight)| weight / total * (value * unit))) / unit
}

/// Each column's statistics, and the rows in the given `order`, standardised. A category keeps its code, and a gap the next one.
pub fn standardise(
    rows: &Encoder,
    examples: &Examples,
    order: &[u32],
    context: &Context,
) -> Result<(Vec<Standard>, Vec<f64>)> {
    let (schema, width) = (rows.schema(), rows.width());
    let (columns, numbers) = ((0..width).collect::<Vec<_>>(), memory::collect(0..rows.rows() as u32)?);
    let read = |column, first: usize, out: &mut [f64]| rows.gather(column, &numbers[first..first + out.len()], out);
    let standards = map_columns(
        rows.rows(),
        (&columns, width.div_ceil(2)),
        context,
        read,
        |column, values, spare: &mut Vec<f64>| {
            match &schema.fields[column].kind {
                Kind::Number | Kind::Boolean | Kind::Time | Kind::Ordered(_) => {}
                Kind::Category(known) => {
                    return Ok(Standard {
                        centre: 0.0,
                        spread: 1.0,
                        fill: known.categories().len() as f64,
                        is_constant: false,
                        precision: 0.0,
                    });
                }
                Kind::Empty | Kind::Id | Kind::Ignored => {
                    return Ok(Standard::constant(0.0));
                }
            }
            spare.clear();
            memory::reserve(spare, values.len())?;
            spare.extend_from_slice(values);
            if spare.iter().fold(false, |any, value| any | value.is_nan()) {
                spare.retain(|value| !value.is_nan());
            }
            let (least, most) = extremes(spare);
            if is_constant(least, most) {
                return Ok(Standard::constant(least));
            }
            ensure_input!(
                (most - least).is_finite(),
                Overflow,
                label = schema.label(column),
                "the range of {label} overflows: {least:e} to {most:e}"
            );
            let fill = if schema.missing == Missing::Ignore { weighted_mean(values, examples) } else { median(spare) };
            values.iter_mut().for_each(|value| *value = if value.is_nan() { fill } else { *value });
            let (mean, spread) = mean_and_deviation(values);
            let centre = if examples.weights.is_some() { weighted_mean(values, examples) } else { mean };
            Ok(Standard {
                centre,
                spread,
                fill: if schema.missing == Missing::Ignore { centre } else { fill },
                is_constant: false,
                precision: precision(spare),
            })
        },
    )?;
    let mut cells = memory::zeroed_grid(order.len(), width)?;
    let each = |part: fn(&Standard) -> f64| standards.iter().map(part).collect::<Vec<_>>();
    let (fills, centres) = (each(|own| own.fill), each(|own| own.centre));
    // A constant column becomes 0, with none of its rounding errors left.
    let spreads = each(|own| if own.is_constant { f64::INFINITY } else { own.spread });
    let step = items_per_task(2 * width);
    context.for_each(order.chunks(step).zip(cells.chunks_mut(step * width)), |(order, cells)| {
        rows.take(order, cells);
        for row in cells.chunks_exact_mut(width) {
            for (((cell, &fill), centre), spread) in row.iter_mut().zip(&fills).zip(&centres).zip(&spreads) {
                *cell = (if cell.is_nan() { fill } else { *cell } - centre) / spread;
            }
        }
        Ok(())
    })?;
    Ok((standards, cells))
}
