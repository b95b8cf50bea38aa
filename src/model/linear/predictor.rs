//! Scoring with linear functions.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, InputKind, Result, ensure};
use crate::model::answers::{Answers, Share};
use crate::model::batches::{Predict, for_each_batch};
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, FUNCTIONS, LINEAR_ROWS, add_linear_terms};
use crate::table::{Rows, Schema, UNSEEN};

/// What one column adds to each function.
#[derive(Clone, Debug)]
pub enum Effect {
    /// `slope * (x - centre)`. Centring keeps the digits of values with a large offset, such as times.
    Number { centre: f64, fill: f64, slopes: Vec<f64> },
    /// One list for each category, and a last one for a gap. An unseen category adds nothing.
    Category(Vec<Vec<f64>>),
}

#[derive(Clone, Debug)]
pub enum Method {
    /// Each function is a class's membership; with two classes, the one function is the second's.
    Memberships,
    /// The one function is a row's height above a surface. Below and above, the winner and the class shares.
    Sides([(u16, [f64; 2]); 2]),
}

/// The logical content of the model.
#[derive(Clone, Debug)]
pub struct Functions {
    pub intercepts: Vec<f64>,
    pub effects: Vec<Effect>,
    pub method: Method,
}

pub struct Linear {
    pub functions: Functions,
    schema: Arc<Schema>,
    class_count: usize,
    /// For each strip of functions, each column's slopes.
    slopes: Vec<[f64; FUNCTIONS]>,
    centres: Vec<f64>,
    fills: Vec<f64>,
    categories: Vec<usize>,
}

impl Linear {
    /// Checks the functions, which come from outside.
    pub fn new(functions: Functions, schema: Arc<Schema>, class_count: usize) -> Result<Self> {
        let count = functions.intercepts.len();
        let decides = match &functions.method {
            Method::Memberships => count == if class_count == 2 { 1 } else { class_count },
            Method::Sides(sides) => {
                let is_valid = |&(winner, shares): &(u16, [f64; 2])| {
                    winner < 2
                        && shares[usize::from(winner)] >= shares[0].max(shares[1])
                        && shares.iter().all(|share| *share >= 0.0)
                        && (shares[0] + shares[1] - 1.0).abs() < 1e-12
                };
                count == 1 && class_count == 2 && sides.iter().all(is_valid)
            }
        };
        let suits = |(effect, field): (&Effect, &crate::table::Field)| match (effect, field.vocabulary()) {
            (Effect::Number { slopes, .. }, None) => slopes.len() == count,
            (Effect::Category(lists), Some(known)) => {
                lists.len() == known.categories().len() + 1 && lists.iter().all(|list| list.len() == count)
            }
            _ => false,
        };
        let finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
        let is_finite = |effect: &Effect| match effect {
            Effect::Number { centre, fill, slopes } => finite(&[*centre, *fill]) && finite(slopes),
            Effect::Category(lists) => lists.iter().all(|list| finite(list)),
        };
        let all_finite = finite(&functions.intercepts) && functions.effects.iter().all(is_finite);
        ensure!(
            decides
                && all_finite
                && functions.effects.len() == schema.width()
                && functions.effects.iter().zip(&schema.fields).all(suits),
            "the linear functions are invalid"
        );

        let width = schema.width();
        let mut slopes = memory::zeroed_grid::<[f64; FUNCTIONS]>(count.div_ceil(FUNCTIONS), width)?;
        let (mut centres, mut fills, mut categories) = (vec![0.0; width], vec![0.0; width], Vec::new());
        for (column, effect) in functions.effects.iter().enumerate() {
            match effect {
                Effect::Category(_) => categories.push(column),
                Effect::Number { centre, fill, slopes: own } => {
                    (centres[column], fills[column]) = (*centre, *fill);
                    own.iter()
                        .enumerate()
                        .for_each(|(at, &slope)| slopes[at / FUNCTIONS * width + column][at % FUNCTIONS] = slope);
                }
            }
        }
        Ok(Self { functions, schema, class_count, slopes, centres, fills, categories })
    }

    pub fn count(&self) -> usize {
        self.functions.intercepts.len()
    }

    /// Calls `take` with each row's position in `batch` and its functions' values: intercept, categories, then numbers.
    fn evaluate(&self, rows: &dyn Rows, batch: Range<usize>, mut take: impl FnMut(usize, &[f64])) -> Result<()> {
        let (width, count) = (rows.width(), self.count());
        let (step, stride) = (
            (4096 / width).clamp(1, 64).min(batch.len()).next_multiple_of(LINEAR_ROWS),
            count.next_multiple_of(FUNCTIONS),
        );
        let (mut cells, mut values) = (memory::zeroed_grid(step, width)?, memory::zeroed_grid::<f64>(step, stride)?);
        for block in ranges(batch.len(), step) {
            rows.read(batch.start + block.start..batch.start + block.end, &mut cells[..block.len() * width])?;
            for (row, values) in cells.chunks_exact(width).zip(values.chunks_exact_mut(stride)).take(block.len()) {
                values[..count].copy_from_slice(&self.functions.intercepts);
                for &column in self.categories.iter().filter(|&&column| row[column] != UNSEEN) {
                    if let Effect::Category(lists) = &self.functions.effects[column] {
                        let list = &lists[if row[column].is_nan() { lists.len() - 1 } else { row[column] as usize }];
                        values.iter_mut().zip(list).for_each(|(value, effect)| *value += effect);
                    }
                }
            }
            Backend::current().vectorize(
                #[inline(always)]
                || self.centre(&mut cells),
            );
            add_linear_terms(Backend::current(), &cells, width, &self.slopes, values.as_chunks_mut().0);
            for ((row, values), centred) in block.zip(values.chunks_exact(stride)).zip(cells.chunks_exact(width)) {
                if !values[..count].iter().fold(true, |all, value| all & (value.abs() < 1e300)) {
                    let size = |column: usize| (centred[column] * self.slopes[column][0]).abs();
                    let label = self.schema.label((0..width).max_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or(0));
                    let cause = "the value makes the linear function overflow";
                    return Err(Error::in_cell(InputKind::Overflow, label, batch.start + row, cause));
                }
                take(row, &values[..count]);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn centre(&self, cells: &mut [f64]) {
        for row in cells.chunks_exact_mut(self.centres.len()) {
            for ((cell, centre), &fill) in row.iter_mut().zip(&self.centres).zip(&self.fills) {
                *cell = if cell.is_nan() { fill } else { *cell } - centre;
            }
        }
    }

    /// Writes each row's functions' values.
    pub fn values(&self, rows: &dyn Rows, out: &mut [f64], context: &Context) -> Result<()> {
        let (step, count) = (self.batch_size(rows, context), self.count());
        for_each_batch(rows.rows(), step, out.chunks_mut(step * count), context, |batch, out| {
            context.advance(batch.len());
            self.evaluate(rows, batch, |row, values| out[row * count..][..count].copy_from_slice(values))
        })
    }
}

impl Predict for Linear {
    fn batch_size(&self, rows: &dyn Rows, _: &Context) -> usize {
        items_per_task(rows.width() * self.count().div_ceil(FUNCTIONS) + 16)
    }

    fn answer_batch(
        &self,
        rows: &dyn Rows,
        batch: Range<usize>,
        mut answers: Answers,
        context: &Context,
    ) -> Result<()> {
        context.advance(batch.len());
        let listed = |shares: [f64; 2]| (0..).zip(shares).map(|(class, probability)| Share { class, probability });
        self.evaluate(rows, batch, |row, values| match &self.functions.method {
            Method::Sides(sides) => {
                let (winner, shares) = sides[usize::from(values[0] > 0.0)];
                answers.write(row, winner, || listed(shares));
            }
            Method::Memberships if self.class_count == 2 => {
                let second = values[0].clamp(0.0, 1.0);
                answers.write(row, u16::from(second > 0.5), || listed([1.0 - second, second]));
            }
            Method::Memberships => {
                let better = |best: (usize, f64), next: (usize, f64)| {
                    std::hint::select_unpredictable(next.1 > best.1, next, best)
                };
                let (winner, largest) = values.iter().copied().enumerate().fold((0, f64::NEG_INFINITY), better);
                answers.write(row, winner as u16, || onto_simplex(values, largest));
            }
        })
    }
}

/// The nearest point whose coordinates are probabilities: each value less one common level, and at least 0.
fn onto_simplex(values: &[f64], largest: f64) -> impl Iterator<Item = Share> {
    // Relative to the largest, the level lies between -1 and 0, however large the values are.
    let lowered = move || values.iter().map(move |value| value - largest);
    let (mut level, mut kept) = (-1.0, usize::MAX);
    loop {
        let (sum, count) =
            lowered().filter(|value| *value > level).fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
        if count >= kept {
            break;
        }
        (level, kept) = ((sum - 1.0) / count as f64, count);
    }
    (0..=u16::MAX).zip(lowered()).map(move |(class, value)| Share { class, probability: (value - level).max(0.0) })
}
