//! Reading the masks that comparisons give.

/// The positions of the ones in a mask, from the lowest.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// For each byte, the positions of its ones, and then zeros.
static POSITIONS: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut left, mut count) = (byte as u8, 0);
        while left != 0 {
            table[byte][count] = left.trailing_zeros() as u8;
            (left, count) = (left & (left - 1), count + 1);
        }
        byte += 1;
    }
    table
};

/// Writes `base` plus the position of each one in a mask, without a branch, and returns how many they are.
/// It may overwrite all 16 places of `out`.
#[inline(always)]
pub fn expand_mask(mask: u16, base: u32, out: &mut [u32]) -> usize {
    let (out, mut count) = (&mut out[..16], 0);
    for (byte, base) in mask.to_le_bytes().into_iter().zip([base, base + 8]) {
        let positions = &POSITIONS[usize::from(byte)];
        out[count..count + 8].iter_mut().zip(positions).for_each(|(out, &position)| *out = base + u32::from(position));
        count += byte.count_ones() as usize;
    }
    count
}
