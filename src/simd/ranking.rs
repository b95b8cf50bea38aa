//! Ranking a few numbers by counting, which takes no branch that depends on them.

use super::level::Backend;

/// Beyond this many, comparing every pair costs more than a radix sort.
pub const MOST_RANKED: usize = 64;

/// Writes, for each of the first `count` keys, how many of those are less.
#[inline]
pub fn rank_by_counting(backend: Backend, keys: &[i32; MOST_RANKED], count: usize, ranks: &mut [i32; MOST_RANKED]) {
    #[inline(always)]
    fn rank<const LANES: usize>(keys: &[i32; MOST_RANKED], count: usize, ranks: &mut [i32; MOST_RANKED]) {
        let mut less = [0; LANES];
        for &other in &keys[..count] {
            for lane in 0..LANES {
                less[lane] += i32::from(other < keys[lane]);
            }
        }
        ranks[..LANES].copy_from_slice(&less);
    }
    backend.vectorize(
        #[inline(always)]
        || match count {
            0..=16 => rank::<16>(keys, count, ranks),
            17..=32 => rank::<32>(keys, count, ranks),
            _ => rank::<MOST_RANKED>(keys, count, ranks),
        },
    );
}
