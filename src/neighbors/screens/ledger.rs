//! Keeping count of what passes a screen, to give up on the queries that flood it.

use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::query::Query;

pub struct Ledger<'a, 'q> {
    pub queries: &'a mut [Query<'q>],
    /// How many more points each query may be offered; 0 once it is given up.
    allowances: Vec<usize>,
    open: usize,
    outcome: Result<()>,
}

impl<'a, 'q> Ledger<'a, 'q> {
    /// `spare` offers are allowed beyond twice what a perfect screen would make on `points` in random order.
    pub fn new(queries: &'a mut [Query<'q>], points: usize, k: usize, spare: usize) -> Self {
        let expected = k * (1 + (points / k.max(1)).max(1).ilog2() as usize * 7 / 10);
        Self {
            allowances: vec![2 * expected + 128 + spare.min(8192); queries.len()],
            open: queries.len(),
            queries,
            outcome: Ok(()),
        }
    }

    /// False also for the places that fill up the last tile.
    #[inline(always)]
    pub fn is_open(&self, query: usize) -> bool {
        self.allowances.get(query).is_some_and(|left| *left > 0)
    }

    pub fn give_up(&mut self, query: usize) {
        self.open -= usize::from(std::mem::take(&mut self.allowances[query]) > 0);
    }

    #[inline(always)]
    pub fn offer(&mut self, query: usize, candidate: Candidate) {
        if let Err(error) = self.queries[query].collector.offer(candidate) {
            self.outcome = Err(error);
        }
        self.allowances[query] -= 1;
        self.open -= usize::from(self.allowances[query] == 0);
    }

    /// Whether any query is still being screened. An offer that failed is reported here.
    pub fn any_open(&self) -> Result<bool> {
        self.outcome.clone().map(|()| self.open > 0)
    }

    /// For each query, whether its candidates are complete.
    pub fn close(self) -> Result<Vec<bool>> {
        self.outcome.map(|()| self.allowances.into_iter().map(|left| left > 0).collect())
    }
}
