//! The keys of a forest's columns with many values: a number's rank among its column's distinct values, or a code.

use super::sorting::{MISSING, Record};
use crate::error::{Result, invalid};
use crate::runtime::{Context, items_per_task, memory};

const WORD: usize = size_of::<u32>();

/// Row by row, since deep nodes have scattered rows, and their subtrees read every column of them.
///
/// Each key is stored plus 1, which wraps that of a gap around to 0, in as few bytes as the greatest needs.
#[derive(Default)]
pub struct Ranks {
    /// Little-endian, with room to read a whole word at the last key.
    bytes: Vec<u8>,
    key_bytes: usize,
    /// So narrow that no row's offset can overflow, which spares each read a check.
    row_bytes: u32,
}

impl Ranks {
    pub fn interleave(columns: Vec<Vec<u32>>, context: &Context) -> Result<Self> {
        let Some(rows) = columns.first().map(Vec::len) else { return Ok(Self::default()) };
        let greatest = |column: &Vec<u32>| column.iter().fold(1, |most, key| key.wrapping_add(1).max(most));
        let key_bytes = columns.iter().map(greatest).fold(1, u32::max).ilog2() as usize / 8 + 1;
        let (row_bytes, step) = (columns.len() * key_bytes, items_per_task(8 * columns.len()).max(16));
        let mut bytes = memory::zeroed(rows.saturating_mul(row_bytes).saturating_add(WORD))?;
        context.for_each(bytes[..rows * row_bytes].chunks_mut(step * row_bytes).enumerate(), |(block, rows)| {
            for (position, column) in columns.iter().enumerate() {
                for (row, key) in rows.chunks_exact_mut(row_bytes).zip(&column[block * step..]) {
                    let own = &mut row[position * key_bytes..][..key_bytes];
                    own.iter_mut().zip(key.wrapping_add(1).to_le_bytes()).for_each(|(out, byte)| *out = byte);
                }
            }
            Ok(())
        })?;
        let row_bytes = u32::try_from(row_bytes).map_err(|_| invalid!("the table has too many columns"))?;
        Ok(Self { bytes, key_bytes, row_bytes })
    }

    /// Gives a row's key in the column at `position`.
    #[inline(always)]
    pub fn column(&self, position: usize) -> impl Fn(u32) -> u32 + Copy {
        let (word_of, unpack) = (self.words(position), self.unpacker());
        move |row| unpack(word_of(row))
    }

    /// Gives the word that starts with that key. A loop that only copies words has more rows on their way from memory.
    #[inline(always)]
    pub fn words(&self, position: usize) -> impl Fn(u32) -> u32 + Copy {
        let (bytes, row_bytes) = (&self.bytes[position * self.key_bytes..], self.row_bytes);
        move |row| {
            let start = row as usize * row_bytes as usize;
            bytemuck::pod_read_unaligned(&bytes[start..start + WORD])
        }
    }

    /// Gives the key that a word starts with.
    #[inline(always)]
    pub fn unpacker(&self) -> impl Fn(u32) -> u32 + Copy {
        let mask = u32::MAX >> (8 * (WORD - self.key_bytes));
        move |word| (u32::from_le(word) & mask).wrapping_sub(1)
    }
}

/// Each row's rank, from a column's sorted records.
pub fn ranks_of(records: &[Record]) -> Result<Vec<u32>> {
    let mut ranks = memory::zeroed(records.len())?;
    for (rank, alike) in (0..).zip(records.chunk_by(|a, b| a.key == b.key)) {
        let rank = if alike[0].key == MISSING { MISSING } else { rank };
        alike.iter().for_each(|record| ranks[record.row as usize] = rank);
    }
    Ok(ranks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_back_on_both_sides_of_each_width() {
        let widths = [(254, 1), (255, 2), (65_534, 2), (65_535, 3), (0xFF_FFFE, 3), (0xFF_FFFF, 4), (MISSING - 1, 4)];
        for (greatest, key_bytes) in widths {
            let columns = vec![vec![0, MISSING, 7], vec![MISSING; 3], vec![greatest, 1, greatest]];
            let ranks = Ranks::interleave(columns.clone(), &Context::new(1, None)).unwrap();
            assert_eq!(ranks.key_bytes, key_bytes);
            for (position, column) in columns.iter().enumerate() {
                assert_eq!(&[0, 1, 2].map(ranks.column(position))[..], column);
            }
        }
    }
}
