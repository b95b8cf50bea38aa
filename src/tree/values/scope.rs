//! The rows of one node in fixed point, and the score of a split.
//!
//! A row's *amount* is its weight times its difference from a centre, as an integer. The centre is the node's value that
//! is nearest the mean, which removes any offset and keeps whole numbers whole; and the scale makes the amounts'
//! magnitudes total about 2⁶⁰. Integers add exactly, so two columns that divide the rows alike get the same score.
//!
//! With amounts `A` and weights `W` on the two sides, a split lowers the squared error by
//! `(A_l W_r - A_r W_l)² / (W_l W_r W)`. The score leaves out the last factor, which all splits of a node share.

use std::hint::select_unpredictable;
use std::ops::{Add, Sub};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::mean::Mean;
use crate::error::Result;
use crate::numeric::{Summation, power_of_two, unit_for};
use crate::runtime::memory;
use crate::tree::candidate::{LeafLimit, float};
use crate::tree::data::TreeData;
use crate::tree::weights::{FixedWeights, RowWeights};

/// The amounts' magnitudes total between this power of two and the next.
const AMOUNT_EXPONENT: i32 = 60;

/// Some of a node's rows.
#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
pub struct Sums {
    pub amount: i64,
    pub weight: u64,
    pub rows: usize,
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { amount: self.amount + other.amount, weight: self.weight + other.weight, rows: self.rows + other.rows }
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { amount: self.amount - other.amount, weight: self.weight - other.weight, rows: self.rows - other.rows }
    }
}

impl Sums {
    /// The score of putting these rows on one side, as a fraction. Equal scores round alike, whichever side that is.
    #[inline(always)]
    pub fn score_fraction(self, all: Self) -> (f64, f64) {
        let (left_weight, right_weight) = (float(self.weight), float(all.weight - self.weight));
        let contrast = self.amount as f64 * right_weight - (all.amount - self.amount) as f64 * left_weight;
        (contrast * contrast, left_weight * right_weight)
    }

    /// Either side may be empty.
    #[inline(always)]
    pub fn score(self, all: Self) -> f64 {
        let (above, below) = self.score_fraction(all);
        above / below.max(1.0)
    }
}

/// Each row's amount in the node that has it now. Nodes that are searched at the same time share no row.
pub struct Amounts(Vec<AtomicI64>);

impl Amounts {
    pub fn new(rows: usize) -> Result<Self> {
        Ok(Self(memory::collect((0..rows).map(|_| AtomicI64::new(0)))?))
    }
}

pub struct Scope<'a, const WEIGHTED: bool> {
    pub data: &'a TreeData<'a>,
    pub rows: &'a [u32],
    pub limit: LeafLimit,
    pub all: Sums,
    pub deviation: f64,
    amounts: &'a [AtomicI64],
    weights: FixedWeights<'a>,
    /// The node's deviation, scaled as the amounts are.
    scaled_deviation: f64,
}

impl<'a, const WEIGHTED: bool> Scope<'a, WEIGHTED> {
    /// The node must not be pure.
    pub fn new<Sum: Summation>(
        (data, weights): (&'a TreeData<'a>, RowWeights<'a>),
        (values, amounts): (&[f64], &'a Amounts),
        rows: &'a [u32],
        node: &Mean,
        limit: LeafLimit,
    ) -> Self {
        let (mut peak, mut below, mut above) = (0.0, f64::NEG_INFINITY, f64::INFINITY);
        for value in rows.iter().map(|&row| values[row as usize]) {
            // Selecting bits takes no branch, where selecting floats may.
            let side = |is_on_it: bool, beyond: f64| {
                f64::from_bits(select_unpredictable(is_on_it, value.to_bits(), beyond.to_bits()))
            };
            let (low, high) = (side(value <= node.mean, f64::NEG_INFINITY), side(value > node.mean, f64::INFINITY));
            peak = if value.abs() > peak { value.abs() } else { peak };
            (below, above) = (if low > below { low } else { below }, if high < above { high } else { above });
        }
        // This keeps differences, and their products with weights, in range.
        let unit = unit_for(peak);
        let [below, mean, above] = [below, node.mean, above].map(|value| value * unit);
        let centre = if above - mean < mean - below { above } else { below };

        let weights = FixedWeights::new(weights, node.weight);
        let weight_of = |row: u32| if WEIGHTED { weights.whole(row) } else { 1 };
        let unscaled = |row: u32| (values[row as usize] * unit - centre) * float(weight_of(row));
        let magnitude = Sum::of(rows.iter().map(|&row| unscaled(row).abs()));
        debug_assert!(magnitude.is_normal());
        let scale = power_of_two(AMOUNT_EXPONENT - libm::ilogb(magnitude));
        let mut all = Sums::default();
        for &row in rows {
            let amount = (unscaled(row) * scale) as i64;
            amounts.0[row as usize].store(amount, Relaxed);
            all = all + Sums { amount, weight: weight_of(row), rows: 1 };
        }
        let deviation = node.deviation;
        Self {
            data,
            rows,
            limit,
            all,
            deviation,
            amounts: &amounts.0,
            weights,
            scaled_deviation: deviation * unit * scale,
        }
    }

    /// Gives the sums of a single row.
    #[inline(always)]
    pub fn reader(&self) -> impl Fn(u32) -> Sums + Copy + 'a {
        let (amounts, weights) = (self.amounts, self.weights);
        move |row| Sums {
            amount: amounts[row as usize].load(Relaxed),
            weight: if WEIGHTED { weights.whole(row) } else { 1 },
            rows: 1,
        }
    }

    /// The score of a split that leaves no error.
    pub fn perfect_score(&self) -> f64 {
        let spread = float(self.all.weight) * self.scaled_deviation;
        spread * spread
    }

    /// The share of the node's squared error that a split of this score removes.
    pub fn explained(&self, score: f64) -> f64 {
        let spread = float(self.all.weight) * self.scaled_deviation;
        (score / spread / spread).min(1.0)
    }
}
