//! What growth asks of a kind of target. `classes` and `values` each answer it.

use super::candidate::{Candidate, LeafLimit};
use super::chance::Chance;
use super::data::{Column, Storage, TreeData};
use super::node_keys::NodeKeys;
use super::sorting::Record;
use crate::error::Result;
use crate::runtime::Context;

/// The cells that are searched between two checks for cancellation: well under a millisecond's work.
const CELLS_PER_CHECK: usize = 1 << 15;

/// Fewer rows are sorted sooner than a histogram is set up.
pub const FEWEST_HISTOGRAM_ROWS: usize = 24;

/// What a node says of its rows.
pub trait Output: Default + Send + Sync {
    fn weight(&self) -> f64;
}

pub trait Objective: Sync {
    type Output: Output;
    /// One node's rows, ready to be searched by any thread.
    type Scope<'a>: Sync
    where
        Self: 'a;
    /// One thread's buffers.
    type Scratch: Default;
    /// What the choice at a node hands down to its children.
    type History: Clone + Default + Send + Sync;

    fn output(&self, rows: &[u32]) -> Self::Output;

    /// Those of the two `children` of a node.
    fn outputs(&self, _parent: &Self::Output, children: [&[u32]; 2]) -> [Self::Output; 2] {
        children.map(|rows| self.output(rows))
    }

    /// Whether a split could be of any use, which it cannot where all rows have the same target.
    fn may_gain(&self, output: &Self::Output) -> bool;

    fn scope<'a>(&'a self, rows: &'a [u32], output: &Self::Output, limit: LeafLimit) -> Result<Self::Scope<'a>>;

    /// Comes before a thread's first column of a node.
    fn start_node(&self, scope: &Self::Scope<'_>, scratch: &mut Self::Scratch);

    /// Offers the column's splits to `best`.
    fn search(
        &self,
        scope: &Self::Scope<'_>,
        column: &Column,
        cells: Cells,
        scratch: &mut Self::Scratch,
        best: &mut Candidate,
    ) -> Result<()>;

    /// A forest's node with fewer rows than this searches even a binned column from its keys.
    fn fewest_histogram_rows(&self, _: &Self::Scope<'_>, _: &Column) -> usize {
        FEWEST_HISTOGRAM_ROWS
    }

    /// [`Self::search`], from the keys of the node's rows, which are not all equal.
    fn search_unsorted(
        &self,
        scope: &Self::Scope<'_>,
        column: &Column,
        keys: &mut NodeKeys,
        scratch: &mut Self::Scratch,
        best: &mut Candidate,
    ) -> Result<()>;

    /// The score and the left weight of one split, if both its sides have enough rows. `goes_left` is 1 or 0 for each
    /// of the node's rows.
    fn score_sides(&self, scope: &Self::Scope<'_>, goes_left: &[u8], scratch: &mut Self::Scratch)
    -> Option<(f64, u64)>;

    /// Whether no split can score more. It may say no where it cannot tell cheaply.
    fn is_perfect(&self, _: &Self::Scope<'_>, _score: f64) -> bool {
        false
    }

    fn chance(&self, scope: &Self::Scope<'_>) -> Chance;

    /// Whether the highest score wins. Then a column need only be searched for what beats the ones before it.
    fn goes_by_score(&self) -> bool;

    /// The split to make, if any, among the columns' best. They are in column order, and on a tie the first wins.
    fn choose(
        &self,
        scope: &Self::Scope<'_>,
        candidates: Vec<Candidate>,
        history: &Self::History,
    ) -> Option<Choice<Self>>;

    /// Whether a fall in impurity is as large as the user's `min_impurity_decrease`, but for rounding.
    fn reaches(&self, decrease: f64, least: f64) -> bool;
}

/// A node's rows in one column.
pub enum Cells<'a> {
    /// The column's position among the binned ones, and the value of each bin.
    Binned {
        position: usize,
        values: &'a [f64],
    },
    Sorted(&'a [Record]),
}

pub struct Choice<O: Objective + ?Sized> {
    pub candidate: Candidate,
    /// The node's weight, in the candidate's units.
    pub node_weight: u64,
    /// The fall in impurity from the node to its children, in one unit for all nodes of a tree.
    pub gain: f64,
    pub history: O::History,
}

/// One thread's search through the columns of one node after another.
#[derive(Default)]
pub struct ColumnSearch<Scratch> {
    pub scratch: Scratch,
    pub pace: Pace,
}

/// Counts the cells that were searched since the last check for cancellation.
#[derive(Default)]
pub struct Pace(usize);

impl Pace {
    #[inline]
    pub fn check(&mut self, cells: usize, context: &Context) -> Result<()> {
        self.0 += cells;
        if self.0 > CELLS_PER_CHECK {
            self.0 = 0;
            context.check()?;
        }
        Ok(())
    }
}

impl<Scratch> ColumnSearch<Scratch> {
    /// The best splits of some `columns`, which ascend, as far as the objective needs them.
    pub fn candidates<O: Objective<Scratch = Scratch>>(
        &mut self,
        (objective, data): (&O, &TreeData),
        scope: &O::Scope<'_>,
        (rows, records): (usize, &[&mut [Record]]),
        columns: &[usize],
        context: &Context,
    ) -> Result<Vec<Candidate>> {
        objective.start_node(scope, &mut self.scratch);
        let only_the_best = objective.goes_by_score();
        let mut found: Vec<Candidate> = Vec::new();
        for &at in columns {
            self.pace.check(rows, context)?;
            let column = &data.columns[at];
            let cells = match &column.storage {
                Storage::Binned { position, values, .. } => Cells::Binned { position: *position, values },
                Storage::Sorted(position) => {
                    debug_assert!(records[*position].is_sorted_by_key(|record| record.key));
                    Cells::Sorted(records[*position])
                }
                Storage::Ranked(_) => unreachable!("a forest's nodes draw their columns"),
            };
            let floor = found.last().filter(|_| only_the_best).map_or(f64::NEG_INFINITY, |best| best.score);
            let mut best = Candidate { column: at, score: floor, ..Candidate::default() };
            objective.search(scope, column, cells, &mut self.scratch, &mut best)?;
            if best.left_weight > 0 {
                if only_the_best {
                    found.clear();
                }
                found.push(best);
            }
        }
        Ok(found)
    }
}
