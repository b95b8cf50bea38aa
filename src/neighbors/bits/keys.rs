//! From counts of bits to the exact kernel's keys, and from a limit on keys back to a bound on counts.

use crate::error::Result;
use crate::runtime::memory;
use crate::simd::{Recipe, SetRule, Term, yule_fraction};

/// A gate is lowered by this much: far more than its rounding, for counts below 2³², and far less than one count.
const GATE_MARGIN: f64 = 1.0 / 1024.0;

pub enum BitKeys {
    /// The key for each number of columns that differ. It never falls.
    ByDiffering(Vec<f64>),
    Sets {
        rule: SetRule,
        axes: f64,
    },
    Yule {
        axes: f64,
    },
}

impl BitKeys {
    /// For columns that all add `mismatch` where they differ. None where counts do not give the key.
    pub fn new(recipe: &Recipe, mismatch: f64) -> Result<Option<Self>> {
        let axes = recipe.total_weight;
        match recipe.term {
            Term::Presence(rule) => return Ok(recipe.plain.then_some(Self::Sets { rule, axes })),
            Term::Concordance => return Ok(recipe.plain.then_some(Self::Yule { axes })),
            _ => {}
        }
        // The equal columns add zeros, so the sum rounds alike wherever the others lie.
        let sums = std::iter::successors(Some(0.0), |sum| Some(recipe.term.combine(*sum, mismatch)));
        let key = |sum: f64| if recipe.term.is_averaged() { sum / recipe.total_weight } else { sum };
        let keys = memory::collect(sums.map(key).take(recipe.axes.len() + 1))?;
        // The other engines know how to report an overflow.
        Ok(keys[recipe.axes.len()].is_finite().then_some(Self::ByDiffering(keys)))
    }

    /// The key of two rows that each have so many `ones`, and both a one in `shared` columns.
    #[inline(always)]
    pub fn key(&self, ones: [u32; 2], shared: u32) -> f64 {
        let alone = ones.map(|ones| ones - shared);
        let differing = alone[0] + alone[1];
        let (numerator, denominator) = match *self {
            Self::ByDiffering(ref keys) => return keys[differing as usize],
            Self::Sets { rule, axes } => rule.fraction(differing.into(), (differing + shared).into(), axes),
            Self::Yule { axes } => {
                yule_fraction(shared.into(), alone.map(f64::from), axes - f64::from(differing + shared))
            }
        };
        // A denominator is a whole number, and 0 only where its numerator is.
        numerator / if denominator > 1.0 { denominator } else { 1.0 }
    }

    /// What two rows must share if their key is not above `limit`.
    pub fn gate(&self, limit: f64) -> SharedGate {
        let line = |slope, offset| SharedGate::Line { slope, offset };
        match *self {
            Self::ByDiffering(ref keys) => line(0.5, (keys.partition_point(|key| *key <= limit) - 1) as f64 / 2.0),
            Self::Sets { rule, axes } => {
                let limit = limit.min(1.0);
                match rule {
                    SetRule::Jaccard => line((1.0 - limit) / (2.0 - limit), 0.0),
                    SetRule::Dice => line((1.0 - limit) / 2.0, 0.0),
                    SetRule::RogersTanimoto => line(0.5, axes * limit / (2.0 - limit) / 2.0),
                    SetRule::RussellRao => line(0.0, axes * (limit - 1.0)),
                    SetRule::SokalSneath => line(2.0 * (1.0 - limit) / (4.0 - 3.0 * limit), 0.0),
                }
            }
            // Unrelated rows are at 1, so a wider limit rules little out.
            Self::Yule { .. } if limit >= 1.0 => line(0.0, 0.0),
            Self::Yule { axes } => SharedGate::Odds { limit, axes },
        }
    }
}

/// A curve under the shared ones of two rows. As either row gains a one, it rises by 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum SharedGate {
    /// In the ones of both rows together.
    Line { slope: f64, offset: f64 },
    /// Where Yule's distance is `limit`, which is below 1.
    Odds { limit: f64, axes: f64 },
}

impl SharedGate {
    /// The fewest shared ones, for two rows that each have so many `ones`.
    #[inline(always)]
    pub fn fewest_shared(self, ones: [u32; 2]) -> u32 {
        let curve = match self {
            Self::Line { slope, offset } => slope * f64::from(ones[0] + ones[1]) - offset,
            Self::Odds { limit, axes } => shared_at_odds(limit, axes, ones.map(f64::from)),
        };
        // The next whole number above the curve. The cast takes NaN, and anything below 0, to 0.
        (curve + (1.0 - GATE_MARGIN)) as u32
    }
}

/// The lesser root `s` of `(2 - limit) (a - s) (b - s) = limit s (axes - a - b + s)`, in a form where nothing cancels.
#[inline(always)]
fn shared_at_odds(limit: f64, axes: f64, [a, b]: [f64; 2]) -> f64 {
    let (lead, base) = (2.0 * (1.0 - limit), limit * axes);
    let crossed = a * (axes - b) + b * (axes - a);
    let discriminant = base * base + (lead * (a - b)) * (lead * (a - b)) + 2.0 * limit * lead * crossed;
    2.0 * (2.0 - limit) * a * b / (base + lead * (a + b) + discriminant.sqrt())
}
