//! The category sets of a tree's splits, laid out so that a walk can test one without a branch.

use crate::error::Result;
use crate::runtime::memory;

/// Adding this to a whole float leaves the number in the low bits, faster than a cast, which must saturate.
const TO_LOW_BITS: f64 = (3u64 << 51) as f64;
/// A set is a row of bits unless that takes more than this many for each member, and so more than a few times its list.
const MOST_BITS_A_MEMBER: usize = 512;

/// Where a set lies: its first bit and the code beyond its last, or else its position among the lists.
#[derive(Clone, Copy)]
pub(super) struct SetHandle(pub u64);

pub(super) struct CategorySets {
    /// Whether each code is a member. The first bit belongs to no set.
    bits: Vec<u64>,
    bit_count: usize,
    /// The sets that have few and high codes, sorted.
    lists: Vec<Vec<u32>>,
}

impl CategorySets {
    pub fn new() -> Self {
        Self { bits: vec![0], bit_count: 1, lists: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.bit_count == 1 && !self.has_lists()
    }

    pub fn has_lists(&self) -> bool {
        !self.lists.is_empty()
    }

    /// Adds ascending codes. Returns the handle, and whether it is for [`Self::list_has`] or else [`Self::bits_have`].
    pub fn add(&mut self, codes: &[u32]) -> Result<(SetHandle, bool)> {
        let (first, end) = (self.bit_count, codes.last().map_or(0, |&last| last as usize + 1));
        if end > MOST_BITS_A_MEMBER * codes.len() || first + end >= u32::MAX as usize {
            memory::push(&mut self.lists, memory::collect(codes.iter().copied())?)?;
            return Ok((SetHandle(self.lists.len() as u64 - 1), true));
        }
        // One more bit answers for every higher code, and for an unseen category.
        self.bit_count += end + 1;
        let words = self.bit_count.div_ceil(64);
        let more = words - self.bits.len();
        memory::reserve(&mut self.bits, more)?;
        self.bits.resize(words, 0);
        codes.iter().map(|&code| first + code as usize).for_each(|bit| self.bits[bit / 64] |= 1 << (bit % 64));
        Ok((SetHandle((end as u64) << 32 | first as u64), false))
    }

    /// Any cell may be asked of the handle 0, which has no member. The answer for a gap means nothing.
    #[inline(always)]
    pub fn bits_have(&self, SetHandle(handle): SetHandle, cell: f64) -> bool {
        let code = (cell + TO_LOW_BITS).to_bits() as u32;
        let bit = handle as u32 as usize + code.min((handle >> 32) as u32) as usize;
        self.bits[bit / 64] >> (bit % 64) & 1 == 1
    }

    pub fn list_has(&self, SetHandle(handle): SetHandle, cell: f64) -> bool {
        cell >= 0.0 && self.lists[handle as usize].binary_search(&(cell as u32)).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_has_its_codes_and_no_others() {
        let (mut sets, all) = (CategorySets::new(), [&[0, 63, 64][..], &[], &[5000], &[1, 300]]);
        let handles = all.map(|codes| sets.add(codes).unwrap());
        assert_eq!(handles.map(|(_, is_list)| is_list), [false, false, true, false]);
        for (codes, (handle, is_list)) in all.into_iter().zip(handles) {
            let has = |&code: &i32| {
                if is_list { sets.list_has(handle, code.into()) } else { sets.bits_have(handle, code.into()) }
            };
            assert!((-1..6000).filter(has).eq(codes.iter().map(|&code| code as i32)));
        }
    }
}
