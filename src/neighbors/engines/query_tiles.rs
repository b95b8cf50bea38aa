//! Queries as the kernels read them: a *tile* holds a few queries side by side, column by column.

use bytemuck::Zeroable;

use crate::error::Result;
use crate::neighbors::planner;
use crate::runtime::memory;

/// All queries of a scan. The spare places of a last tile hold zeros, or another query.
pub struct QueryTiles<T> {
    count: usize,
    columns: usize,
    /// The queries in a tile of `cells`.
    lanes: usize,
    cells: Vec<T>,
    gathered: Vec<T>,
}

impl<T: Copy + Zeroable> QueryTiles<T> {
    /// Zeros, laid out for a kernel that takes `lanes` queries at a time.
    pub fn new(count: usize, columns: usize, lanes: usize) -> Result<Self> {
        let cells = memory::zeroed_grid(count.next_multiple_of(lanes), columns)?;
        Ok(Self { count, columns, lanes, cells, gathered: Vec::new() })
    }

    /// [`Self::new`], where there is also a kernel for one query at a time.
    pub fn for_either_kernel(count: usize, columns: usize, lanes: usize) -> Result<Self> {
        Self::new(count, columns, if planner::scans_singly(count) { 1 } else { lanes })
    }

    #[inline(always)]
    pub fn cells_of(&mut self, query: usize) -> impl Iterator<Item = &mut T> {
        let lane = query % self.lanes;
        let tile = &mut self.cells[(query - lane) * self.columns..][..self.lanes * self.columns];
        tile.chunks_exact_mut(self.lanes).map(move |column| &mut column[lane])
    }

    pub fn set(&mut self, query: usize, values: impl Iterator<Item = T>) {
        self.cells_of(query).zip(values).for_each(|(cell, value)| *cell = value);
    }

    /// The columns of every tile.
    pub fn all<const Q: usize>(&self) -> &[[T; Q]] {
        debug_assert_eq!(self.lanes, Q);
        self.cells.as_chunks().0
    }

    /// The columns of the tiles that the `chosen` queries make. Unless all are chosen, that is a copy of their cells.
    pub fn select<const Q: usize>(&mut self, chosen: &[usize]) -> Result<&[[T; Q]]> {
        debug_assert!(chosen.is_sorted_by(|a, b| a < b) && chosen.last().is_none_or(|&last| last < self.count));
        if chosen.len() == self.count && self.lanes == Q {
            return Ok(self.all());
        }
        let length = chosen.len().next_multiple_of(Q) * self.columns;
        if self.gathered.len() < length {
            self.gathered = memory::zeroed(length)?;
        }
        let tiles = self.gathered[..length].as_chunks_mut::<Q>().0;
        for (place, &query) in chosen.iter().enumerate() {
            let lane = query % self.lanes;
            let cells = self.cells[(query - lane) * self.columns + lane..].iter().step_by(self.lanes);
            let tile = &mut tiles[place / Q * self.columns..][..self.columns];
            tile.iter_mut().zip(cells).for_each(|(column, cell)| column[place % Q] = *cell);
        }
        Ok(tiles)
    }
}
