//! Gini impurity and entropy, as scores of class weights that are integers.

use std::ops::{Add, Sub};

use crate::error::Result;
use crate::numeric::power_of_two;
use crate::runtime::memory;
use crate::tree::candidate::float;
use crate::tree::weights::NODE_WEIGHT_EXPONENT;

/// One side of a split: the sum of its classes' terms, and its weight.
pub type Side<M> = (<M as Measure>::Sum, u64);

pub trait Measure: Sync {
    /// Whether a row weighs its share of the node, in fixed point.
    const WEIGHTED: bool;
    /// Or else, whether it weighs as often as a bootstrap drew it.
    const DRAWN: bool;
    /// Whether each row weighs 1, so that a weight is a number of rows.
    const COUNTS_ROWS: bool = !Self::WEIGHTED && !Self::DRAWN;
    type Sum: Copy + Default + Add<Output = Self::Sum> + Sub<Output = Self::Sum>;

    /// What a class of this weight adds to its side's sum.
    fn term(&self, weight: u64) -> Self::Sum;

    /// Either side may be empty. The score is convex in the class weights of the left side.
    fn score(&self, left: Side<Self>, right: Side<Self>) -> f64;

    /// False only if the score is no more than `floor`.
    #[inline(always)]
    fn may_beat(&self, left: Side<Self>, right: Side<Self>, floor: f64) -> bool {
        self.score(left, right) > floor
    }

    /// The most that rows of this weight, left out of both sides, can add to a score once they are put in.
    fn headroom(&self, weight: u64) -> f64;

    /// The difference in score that a fall of 1 in weighted impurity makes.
    fn unit(&self) -> f64;
}

/// `left / left_weight + right / right_weight` as one fraction, so that equal scores round alike.
#[inline(always)]
fn gini_fraction((left, left_weight): (f64, u64), (right, right_weight): (f64, u64)) -> (f64, f64) {
    let (left_weight, right_weight) = (float(left_weight.max(1)), float(right_weight.max(1)));
    (left * right_weight + right * left_weight, left_weight * right_weight)
}

macro_rules! gini {
    ($(#[$doc:meta])* $name:ident, $weighted:expr, $drawn:expr, $sum:ty, $to_float:expr) => {
        $(#[$doc])*
        pub struct $name;

        impl Measure for $name {
            const WEIGHTED: bool = $weighted;
            const DRAWN: bool = $drawn;
            type Sum = $sum;

            #[inline(always)]
            fn term(&self, weight: u64) -> $sum {
                <$sum>::from(weight) * <$sum>::from(weight)
            }

            #[inline(always)]
            fn score(&self, left: Side<Self>, right: Side<Self>) -> f64 {
                let (above, below) = gini_fraction(($to_float(left.0), left.1), ($to_float(right.0), right.1));
                above / below
            }

            #[inline(always)]
            fn may_beat(&self, left: Side<Self>, right: Side<Self>, floor: f64) -> bool {
                let (above, below) = gini_fraction(($to_float(left.0), left.1), ($to_float(right.0), right.1));
                // The quotient rounds to more than `floor` only if it is more, and rounding the product keeps that order.
                above >= floor * below
            }

            #[inline(always)]
            fn headroom(&self, weight: u64) -> f64 {
                float(weight)
            }

            fn unit(&self) -> f64 {
                1.0
            }
        }
    };
}

gini!(
    /// For fewer than 2³¹ rows.
    Gini, false, false, u64, float
);
gini!(
    /// For fewer than 2³¹ draws.
    DrawnGini, false, true, u64, float
);
gini!(WeightedGini, true, false, u128, |sum: u128| float((sum >> 62) as u64) * power_of_two(62)
    + float(sum as u64 & (u64::MAX >> 2)));

/// Terms are `weight * log2(weight)` in fixed point, so that sums of them are exact.
pub struct Entropy<const WEIGHTED: bool, const DRAWN: bool = false> {
    terms: Vec<i64>,
    unit: f64,
}

const NODE_WEIGHT: f64 = power_of_two(NODE_WEIGHT_EXPONENT);

impl<const DRAWN: bool> Entropy<false, DRAWN> {
    pub fn counting(rows: usize) -> Result<Self> {
        let largest = (rows + 2) as f64 * libm::log2((rows + 2) as f64);
        let unit = power_of_two(60 - libm::ilogb(largest));
        let terms = (0..=rows).map(|count| (count as f64 * libm::log2(count.max(1) as f64) * unit) as i64);
        Ok(Self { terms: memory::collect(terms)?, unit })
    }
}

impl Entropy<true> {
    pub fn weighing() -> Self {
        // Entropy is at most 16 bits, so the terms of a side total less than 2⁶¹.
        Self { terms: Vec::new(), unit: power_of_two(-5) }
    }
}

impl<const WEIGHTED: bool, const DRAWN: bool> Measure for Entropy<WEIGHTED, DRAWN> {
    const WEIGHTED: bool = WEIGHTED;
    const DRAWN: bool = DRAWN;
    type Sum = i64;

    #[inline(always)]
    fn term(&self, weight: u64) -> i64 {
        if WEIGHTED {
            // Dividing inside the logarithm shifts every score of a node alike, and keeps the terms small.
            (float(weight) * libm::log2(float(weight.max(1)) / NODE_WEIGHT) * self.unit) as i64
        } else {
            self.terms[weight as usize]
        }
    }

    #[inline(always)]
    fn score(&self, left: Side<Self>, right: Side<Self>) -> f64 {
        ((left.0 - self.term(left.1)) + (right.0 - self.term(right.1))) as f64
    }

    #[inline(always)]
    fn headroom(&self, _: u64) -> f64 {
        0.0
    }

    fn unit(&self) -> f64 {
        self.unit
    }
}

/// The class weights on either side of a cut that moves, with the sums kept up to date.
pub struct Sides<'a, M: Measure> {
    pub measure: &'a M,
    totals: &'a [u64],
    on_left: &'a mut [u64],
    pub left: Side<M>,
    pub right: Side<M>,
}

/// One side, from its class weights.
#[inline(always)]
pub fn side<M: Measure>(measure: &M, weights: impl Iterator<Item = u64>) -> Side<M> {
    weights.fold(Default::default(), |(sum, total): Side<M>, weight| (sum + measure.term(weight), total + weight))
}

/// What is left of `totals` without `part`.
#[inline(always)]
pub fn rest<M: Measure>(measure: &M, totals: &[u64], part: &[u64]) -> Side<M> {
    side(measure, totals.iter().zip(part).map(|(total, part)| total - part))
}

impl<'a, M: Measure> Sides<'a, M> {
    pub fn new(measure: &'a M, totals: &'a [u64], on_left: &'a mut [u64]) -> Self {
        let (left, right) = (side(measure, on_left.iter().copied()), rest(measure, totals, on_left));
        Self { measure, totals, on_left, left, right }
    }

    /// Puts everything on the right.
    pub fn clear(&mut self) {
        self.on_left.fill(0);
        (self.left, self.right) = (Default::default(), side(self.measure, self.totals.iter().copied()));
    }

    #[inline(always)]
    pub fn shift(&mut self, class: usize, weight: u64, to_left: bool) {
        let (total, before) = (self.totals[class], self.on_left[class]);
        let after = if to_left { before + weight } else { before - weight };
        let term = |weight| self.measure.term(weight);
        self.left = (self.left.0 - term(before) + term(after), self.left.1 - before + after);
        self.right = (self.right.0 - term(total - before) + term(total - after), self.right.1 + before - after);
        self.on_left[class] = after;
    }

    #[inline(always)]
    pub fn score(&self) -> f64 {
        self.measure.score(self.left, self.right)
    }
}
