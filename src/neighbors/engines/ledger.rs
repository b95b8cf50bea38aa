//! Keeping count of what passes a screen, to give up on the queries that flood it.

use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::planner;
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::runtime::memory;

pub struct Ledger {
    /// How many more points each query may be offered; 0 once it is given up.
    allowances: Vec<usize>,
    outcome: Result<()>,
}

impl Ledger {
    pub fn new(searcher: &Searcher, queries: &[Query]) -> Result<Self> {
        Self::allowing(planner::screen_allowance, searcher, queries)
    }

    /// Each query gets `allowance(points, k)` offers. The first stands for all in the `k` that it wants.
    pub fn allowing(allowance: fn(&Points, usize) -> usize, searcher: &Searcher, queries: &[Query]) -> Result<Self> {
        let k = queries.first().map_or(0, |query| query.wanted.k());
        let allowances = memory::filled(allowance(searcher.points, k), queries.len())?;
        Ok(Self { allowances, outcome: Ok(()) })
    }

    #[inline(always)]
    pub fn is_open(&self, position: usize) -> bool {
        self.allowances[position] > 0
    }

    pub fn give_up(&mut self, position: usize) {
        self.allowances[position] = 0;
    }

    /// A kernel cannot stop for an error, so one is kept for [`Self::any_open`] and [`Self::settle`].
    #[inline(always)]
    pub fn offer(&mut self, position: usize, query: &mut Query, candidate: Candidate) {
        debug_assert!(self.is_open(position));
        if let Err(error) = query.collector.offer(candidate) {
            self.outcome = Err(error);
        }
        self.allowances[position] -= 1;
    }

    /// Whether any of these queries is still being screened.
    pub fn any_open(&self, chosen: &[usize]) -> Result<bool> {
        self.outcome.clone().map(|()| chosen.iter().any(|&position| self.is_open(position)))
    }

    /// Measures the survivors of a query, unless it was given up.
    pub fn settle(&self, searcher: &mut Searcher, position: usize, query: &mut Query) -> Result<bool> {
        let is_complete = self.any_open(&[position])?;
        if is_complete {
            searcher.measure_survivors(query)?;
        }
        Ok(is_complete)
    }
}
