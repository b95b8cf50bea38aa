//! A column's best split while it is searched for. On a tie, gaps go right, and the lowest threshold wins.
//!
//! Every search counts in integers, so that the order of the rows cannot matter: a row weighs 1, or, with weights, its
//! share of the node in fixed point. A split's *score* rises as the children's weighted impurity falls.

use super::data::TreeData;
use super::nodes::{Split, Test};
use super::sorting::{MISSING, Record};
use super::threshold;

/// Weights stay below 2⁶², and signed conversion is one instruction.
#[inline(always)]
pub fn float(weight: u64) -> f64 {
    weight as i64 as f64
}

/// Which splits of a node leave both children enough rows.
#[derive(Clone, Copy, Debug)]
pub struct LeafLimit {
    pub node_rows: usize,
    pub least_rows: usize,
}

impl LeafLimit {
    #[inline(always)]
    pub fn allows(self, left_rows: usize) -> bool {
        left_rows >= self.least_rows && self.node_rows - left_rows >= self.least_rows
    }
}

#[derive(Clone, Debug, Default)]
pub enum Cut {
    /// `missing_left` is absent where the node has no gaps in this column.
    Between { low: Record, high: Record, missing_left: Option<bool> },
    #[default]
    Present,
    /// The codes that go left, ascending, with a gap as [`MISSING`].
    Among(Vec<u32>),
}

/// The best split of one column so far.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub column: usize,
    pub score: f64,
    pub cut: Cut,
    /// 0 until a split is found.
    pub left_weight: u64,
    /// For a numeric column, the node's least and greatest value.
    pub span: [Record; 2],
    /// For a categorical column, how many categories the node has.
    pub categories: usize,
    /// Whether a categorical column is to give `score_apart`: the score of a split into one group a category.
    pub wants_apart: bool,
    pub score_apart: f64,
}

impl Candidate {
    #[inline(always)]
    pub fn offer(&mut self, score: f64, left_weight: u64, cut: impl FnOnce() -> Cut) {
        if score > self.score {
            (self.score, self.left_weight, self.cut) = (score, left_weight, cut());
        }
    }

    /// The split that this stands for, without its children. `node_weight` is in the search's units.
    pub fn to_split(&self, data: &TreeData, node_weight: u64) -> Split {
        let column = &data.columns[self.column];
        let (test, missing_left) = match &self.cut {
            Cut::Between { low, high, missing_left } => {
                let threshold = threshold::between(data.value(column, *low), data.value(column, *high));
                (Test::AtMost(threshold), missing_left.unwrap_or(2 * self.left_weight > node_weight))
            }
            Cut::Present => (Test::Present, false),
            Cut::Among(codes) => {
                let known = codes.strip_suffix(&[MISSING]);
                (Test::Among(known.unwrap_or(codes).to_vec()), known.is_some())
            }
        };
        Split { column: column.source as u32, test, missing_left, children: [0; 2] }
    }
}

/// The position of the greatest `worth`; on a tie the first.
pub fn first_best(count: usize, worth: impl Fn(usize) -> f64) -> Option<usize> {
    (0..count).rev().max_by(|&a, &b| worth(a).total_cmp(&worth(b)))
}
