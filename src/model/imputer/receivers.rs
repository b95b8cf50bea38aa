//! The rows of a table that have a gap to fill.

use std::ops::Range;

use crate::error::Result;
use crate::metric::Space;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::table::{Cells, Grid, Groups, Matrix, Rows};

/// Identical rows are one receiver, and are searched for once.
pub struct Receivers {
    /// The encoded row of each receiver.
    pub rows: Matrix,
    /// For each row with a gap, in the table's order: its number there, and its receiver.
    pub places: Vec<(u32, u32)>,
    /// Each receiver's first row in the table.
    first_rows: Vec<u32>,
}

impl Receivers {
    /// Only a gap in one of `columns` counts. It refuses a row whose cells overflow when scaled, searched for or not.
    pub fn find(table: &dyn Rows, columns: &[usize], space: &Space, context: &Context) -> Result<Self> {
        let width = table.width();
        let blocks = context.map(ranges(table.rows(), items_per_task(width)), |block| {
            let (mut cells, mut numbers) = (memory::zeroed_grid(block.len(), width)?, Vec::new());
            let mut coordinates = memory::zeroed(space.width())?;
            table.read(block.clone(), &mut cells)?;
            for (at, number) in block.enumerate() {
                let row = &cells[at * width..][..width];
                if columns.iter().any(|&column| row[column].is_nan()) {
                    space.coordinates(|column, out| out.copy_from_slice(&row[column..][..out.len()]), &mut coordinates);
                    space.check(row, &coordinates, number)?;
                    cells.copy_within(at * width..(at + 1) * width, numbers.len() * width);
                    memory::push(&mut numbers, number as u32)?;
                }
            }
            Ok((memory::collect(cells[..numbers.len() * width].iter().copied())?, numbers))
        })?;
        let count: usize = blocks.iter().map(|(_, numbers)| numbers.len()).sum();
        let (mut cells, mut numbers) = (memory::with_capacity(count * width)?, memory::with_capacity(count)?);
        for block in blocks {
            cells.extend(block.0);
            numbers.extend(block.1);
        }
        Self::distinct(Matrix { cells: Cells::Wide(cells), width }, numbers, context)
    }

    /// The `chosen` receivers with gaps in all but some `columns`, which makes more of them identical. Its `places`
    /// are in the order of `chosen`.
    pub fn narrowed(&self, chosen: &[u32], columns: &[usize], context: &Context) -> Result<Self> {
        let width = self.rows.width;
        let mut cells = memory::filled(f64::NAN, chosen.len() * width)?;
        for (&receiver, row) in chosen.iter().zip(cells.chunks_exact_mut(width)) {
            columns.iter().for_each(|&column| row[column] = self.rows.cell(receiver as usize, column));
        }
        let numbers = memory::collect(chosen.iter().map(|&receiver| self.first_rows[receiver as usize]))?;
        Self::distinct(Matrix { cells: Cells::Wide(cells), width }, numbers, context)
    }

    fn distinct(mut rows: Matrix, numbers: Vec<u32>, context: &Context) -> Result<Self> {
        rows.unify_equal_cells();
        let groups = Groups::of(&rows, context)?;
        let firsts = || (0..groups.count()).map(|group| groups.rows(group)[0] as usize);
        rows.retain(firsts(), context)?;
        let first_rows = memory::collect(firsts().map(|first| numbers[first]))?;
        Ok(Self { rows, first_rows, places: memory::collect(numbers.into_iter().zip(groups.group_of_each_row()?))? })
    }

    /// A row of the table that is this receiver, for an error to name.
    pub fn row_number(&self, receiver: u32) -> usize {
        self.first_rows[receiver as usize] as usize
    }
}

/// Some of the receivers, as the queries of a search.
pub struct Chosen<'a> {
    pub receivers: &'a Receivers,
    pub chosen: &'a [u32],
}

impl Rows for Chosen<'_> {
    fn rows(&self) -> usize {
        self.chosen.len()
    }

    fn width(&self) -> usize {
        self.receivers.rows.width
    }

    fn read(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        for (&receiver, out) in self.chosen[rows].iter().zip(out.chunks_exact_mut(self.width())) {
            self.receivers.rows.widen(receiver as usize, 0, out);
        }
        Ok(())
    }
}
