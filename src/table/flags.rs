//! A column of a table that is all booleans, or all zeros and ones.

use std::sync::Arc;

use super::{BitRows, Cell, Coded};
use crate::error::Result;
use crate::runtime::memory;

/// What the user gave, where a table has bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagType {
    Boolean,
    Number,
}

#[derive(Clone, Debug)]
pub struct Flags {
    pub(super) table: Arc<BitRows>,
    pub(super) position: usize,
    pub(super) given_as: FlagType,
}

impl Flags {
    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> bool {
        self.table.get(row, self.position)
    }

    /// The least and the greatest flag.
    pub(super) fn extremes(&self) -> [bool; 2] {
        self.table.extremes(self.position)
    }

    pub(super) fn cell(&self, flag: bool) -> Cell<'static> {
        match self.given_as {
            FlagType::Boolean => Cell::Bool(flag),
            FlagType::Number => Cell::real(f64::from(flag)),
        }
    }

    pub(super) fn coded(&self) -> Result<Coded> {
        self.coded_rows((0..self.table.rows()).map(|row| self.get(row)))
    }

    /// Two rows that hold all of the column's values.
    pub(super) fn summary(&self) -> Result<Coded> {
        self.coded_rows(self.extremes())
    }

    fn coded_rows(&self, flags: impl IntoIterator<Item = bool>) -> Result<Coded> {
        let values = [false, true].map(|flag| self.cell(flag).owned()).into();
        Ok(Coded { values, codes: memory::collect(flags.into_iter().map(u32::from))?, ..Coded::default() })
    }
}
