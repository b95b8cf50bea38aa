//! Reading a node's rows of the binned columns.

use super::data::{BINS, STRIP, TreeData};
use crate::error::Result;
use crate::runtime::memory;
use crate::simd::set_bits;

/// The node's rows of one strip, copied side by side, since each of the strip's columns passes over them.
#[derive(Default)]
pub struct Gathered {
    rows: Vec<[u8; STRIP]>,
    strip: Option<usize>,
}

impl Gathered {
    pub fn start_node(&mut self) {
        self.strip = None;
    }

    /// The bins of the node's `rows` in the strip of the column at `position`, and that column's lane in them.
    #[inline]
    pub fn column(&mut self, data: &TreeData, rows: &[u32], position: usize) -> Result<(&[[u8; STRIP]], usize)> {
        let strip = position / STRIP;
        if self.strip.replace(strip) != Some(strip) {
            self.rows.clear();
            memory::reserve(&mut self.rows, rows.len())?;
            let all = &data.strips[strip][..];
            self.rows.extend(rows.iter().map(|&row| all[row as usize]));
        }
        debug_assert_eq!(self.rows.len(), rows.len());
        Ok((&self.rows, position % STRIP))
    }
}

/// Lists the bins whose flag is 1, ascending.
#[inline]
pub fn list_filled(is_filled: &[u8; BINS], filled: &mut Vec<u8>) {
    filled.clear();
    for (first, flags) in (0..=u8::MAX).step_by(64).zip(is_filled.as_chunks::<64>().0) {
        // The product gathers the lowest bit of each byte in the top byte.
        let bits = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mask = flags.as_chunks().0.iter().rev().fold(0, |mask, flags| mask << 8 | bits(flags));
        filled.extend(set_bits(mask).map(|at| first + at as u8));
    }
}
