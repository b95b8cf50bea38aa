//! Distances between two sets of columns, from how they overlap. The exact kernel and the bit counts share them.

use std::ops::{Add, Mul, Sub};

/// A distance that follows from the weights of the columns in one set alone, in either, and in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetRule {
    Jaccard,
    Dice,
    RogersTanimoto,
    RussellRao,
    SokalSneath,
}

impl SetRule {
    /// The distance's numerator and denominator, of numbers or of vectors. Where the first is 0, so is the distance.
    #[inline(always)]
    pub fn fraction<T: Copy + Add<Output = T> + Sub<Output = T>>(self, differing: T, either: T, all: T) -> (T, T) {
        match self {
            Self::Jaccard => (differing, either),
            Self::Dice => (differing, either + (either - differing)),
            Self::RogersTanimoto => (differing + differing, all + differing),
            Self::RussellRao => (all - (either - differing), all),
            Self::SokalSneath => (differing + differing, either + differing),
        }
    }
}

/// As [`SetRule::fraction`], for Yule's distance, which tells the columns in the first set `alone` from the second's.
#[inline(always)]
pub fn yule_fraction<T: Copy + Add<Output = T> + Mul<Output = T>>(both: T, alone: [T; 2], neither: T) -> (T, T) {
    let discordant = alone[0] * alone[1];
    (discordant + discordant, both * neither + discordant)
}
