//! What a split on many categories would gain by chance, which a forest takes off before it compares columns.
//!
//! A split into one group a category gains about one row's variance for each, though the column says nothing. That part
//! of its gain is chance, and the best division in two is taken to owe as large a part to it.

use super::candidate::Candidate;

/// Chance is overstated, so that noise rarely wins: by this share, but by at most this many roots of the categories.
/// It varies less with more classes, and so does the margin.
const MARGIN: f64 = 0.3;
const MOST_MARGIN_ROOTS: f64 = 3.0;
/// The variance within the categories is pulled toward the node's own by this many rows, since they may have few.
const PULL_ROWS: f64 = 10.0;

/// A node, in the units of its scores.
pub struct Chance {
    pub unsplit: f64,
    /// The score of a split that leaves no impurity.
    pub perfect: f64,
    /// The rows of equal weight that would be as reliable as the node's.
    pub rows: f64,
    /// What a further group gains by chance, times those rows.
    pub variance: f64,
    /// The ways in which a group can differ: the classes less one, as far as they weigh anything.
    pub dimensions: f64,
}

impl Chance {
    /// The score of a division of more than two categories, without the part that chance explains.
    pub fn net_score(&self, division: &Candidate) -> f64 {
        let (categories, apart) = (division.categories as f64, division.score_apart);
        let within = ((self.perfect - apart) / (self.perfect - self.unsplit)).max(0.0);
        let unexplained = (within * self.rows + PULL_ROWS) / ((self.rows - categories).max(0.0) + PULL_ROWS);
        // Any split has two groups.
        let further = categories - 2.0;
        let groups = further + (MARGIN * further).min(MOST_MARGIN_ROOTS * further.sqrt()) / self.dimensions.sqrt();
        let by_chance = groups * self.variance * unexplained.min(1.0) / self.rows;
        let real_share = 1.0 - by_chance / (apart - self.unsplit).max(by_chance);
        self.unsplit + (division.score - self.unsplit) * real_share
    }
}
