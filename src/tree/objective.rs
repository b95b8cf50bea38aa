//! What growth asks of a kind of target. `classes` and `values` each answer it.

use super::candidate::{Candidate, LeafLimit};
use super::data::{Column, Storage, TreeData};
use super::sorting::Record;
use crate::error::Result;
use crate::runtime::Context;

/// The cells that are searched between two checks for cancellation: well under a millisecond's work.
const CELLS_PER_CHECK: usize = 1 << 15;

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

    /// Whether a split could be of any use, which it cannot where all rows have the same target.
    fn may_gain(&self, output: &Self::Output) -> bool;

    fn scope<'a>(&'a self, rows: &'a [u32], output: &Self::Output, limit: LeafLimit) -> Self::Scope<'a>;

    /// Comes before a thread's first column of a node.
    fn start_node(&self, scope: &Self::Scope<'_>, scratch: &mut Self::Scratch);

    /// Offers the column's splits to `best`. `records` are the node's, and empty for a binned column.
    fn search(
        &self,
        scope: &Self::Scope<'_>,
        column: &Column,
        records: &[Record],
        scratch: &mut Self::Scratch,
        best: &mut Candidate,
    ) -> Result<()>;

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
    scratch: Scratch,
    unchecked_cells: usize,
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
            self.unchecked_cells += rows;
            if self.unchecked_cells > CELLS_PER_CHECK {
                self.unchecked_cells = 0;
                context.check()?;
            }
            let column = &data.columns[at];
            let records: &[Record] =
                if let Storage::Sorted(position) = column.storage { records[position] } else { &[] };
            debug_assert!(records.is_sorted_by_key(|record| record.key));
            let floor = found.last().filter(|_| only_the_best).map_or(f64::NEG_INFINITY, |best| best.score);
            let mut best = Candidate { column: at, score: floor, ..Candidate::default() };
            objective.search(scope, column, records, &mut self.scratch, &mut best)?;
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
