//! From a gap's nearest donors to its value.

use std::cmp::Reverse;

use crate::error::{Result, ensure};
use crate::model::knn::Weighting;
use crate::neighbors::TieShare;
use crate::numeric::{ExactSum, Units, fsum};
use crate::runtime::memory;
use crate::table::Kind;

/// Identical training rows, with their cell in the gap's column.
#[derive(Clone, Copy, Debug)]
pub struct Donor {
    pub distance: f64,
    pub cell: f64,
    pub rows: usize,
}

/// How one column's donors agree on a value.
pub enum Vote {
    Mean,
    /// The level that is nearest to the mean.
    Level,
    /// The category with the most weight. It holds the training rows of each, which break ties.
    Majority(Vec<u32>),
}

impl Vote {
    /// `cells` are those of the column's donors.
    pub fn new(kind: &Kind, cells: &[f64]) -> Result<Self> {
        let mut sizes = match kind {
            Kind::Category(vocabulary) => memory::zeroed(vocabulary.categories().len())?,
            Kind::Boolean => vec![0; 2],
            Kind::Ordered(_) => return Ok(Self::Level),
            _ => return Ok(Self::Mean),
        };
        for &cell in cells {
            let is_code = cell == f64::from(cell as u32) && (cell as usize) < sizes.len();
            ensure!(is_code, "{cell} is not one of its column's values");
            sizes[cell as usize] += 1;
        }
        Ok(Self::Majority(sizes))
    }

    /// `donors` are all that are no farther than the `k`-th, nearest first, and at least one. They are reordered.
    pub fn among(&self, donors: &mut [Donor], k: usize, weighting: Weighting) -> f64 {
        let count = Count::new(donors, k, weighting);
        match self {
            Self::Mean => count.mean(donors),
            Self::Level => count.mean(donors).round_ties_even(),
            Self::Majority(sizes) => count.winner(donors, sizes),
        }
    }
}

/// What a donor counts for in one vote.
struct Count {
    tie: TieShare,
    nearest: f64,
    weighting: Weighting,
}

impl Count {
    fn new(donors: &[Donor], k: usize, weighting: Weighting) -> Self {
        let farthest = donors[donors.len() - 1].distance;
        let (nearer, tied) = donors.split_at(donors.partition_point(|donor| donor.distance < farthest));
        let (nearer, tied) = (rows_of(nearer), rows_of(tied));
        let tie = TieShare::new(k.min(nearer + tied), nearer, tied, farthest);
        Self { tie, nearest: donors[0].distance, weighting }
    }

    fn strength(&self, distance: f64) -> f64 {
        self.weighting.strength(distance, self.nearest)
    }

    /// The weighted total of what `amount` gives for the donors at each distance.
    fn total(&self, donors: &[Donor], amount: impl Fn(&[Donor]) -> f64) -> f64 {
        fsum(donors.chunk_by(|a, b| a.distance == b.distance).map(|equally_far| {
            let distance = equally_far[0].distance;
            amount(equally_far) * self.tie.shares(distance) * self.strength(distance)
        }))
    }

    fn mean(&self, donors: &[Donor]) -> f64 {
        let donors = &donors[..donors.partition_point(|donor| self.strength(donor.distance) > 0.0)];
        let cells = || donors.iter().map(|donor| donor.cell);
        let (least, greatest) = (cells().fold(f64::INFINITY, f64::min), cells().fold(f64::NEG_INFINITY, f64::max));
        let units = Units::new(least, greatest, 1.0);
        let unit_weight = units.weight(1.0);
        let weighted_cells = self.total(donors, |donors| {
            let mut sum = ExactSum::default();
            for donor in donors {
                add_copies(&mut sum, units.values.apply(donor.cell) * unit_weight, donor.rows);
            }
            sum.total()
        });
        let weight = self.total(donors, |donors| rows_of(donors) as f64 * unit_weight);
        units.values.undo(weighted_cells / weight).clamp(least, greatest) + 0.0
    }

    /// A tie goes to the category of the nearest donor, then to the commonest in training, then to the first.
    fn winner(&self, donors: &mut [Donor], sizes: &[u32]) -> f64 {
        // Neither totals nor distances are negative, so they order as their bits do.
        donors.sort_unstable_by_key(|donor| (donor.cell as usize, donor.distance.to_bits()));
        let rank = |alike: &[Donor]| {
            let (total, code) = (self.total(alike, |donors| rows_of(donors) as f64), alike[0].cell as usize);
            (total.to_bits(), Reverse(alike[0].distance.to_bits()), sizes[code], Reverse(code))
        };
        let best = donors.chunk_by(|a, b| a.cell == b.cell).map(rank).max();
        let (.., Reverse(code)) = best.expect("a vote has a donor");
        code as f64
    }
}

fn rows_of(donors: &[Donor]) -> usize {
    donors.iter().map(|donor| donor.rows).sum()
}

/// Adds the product without rounding it, so that it cannot matter which rows are identical in other columns.
fn add_copies(sum: &mut ExactSum, value: f64, copies: usize) {
    let product = value * copies as f64;
    sum.add(product);
    if copies > 1 {
        sum.add(value.mul_add(copies as f64, -product));
    }
}
