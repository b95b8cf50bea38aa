//! Floats as integers of the same order, which sort faster and can be parts of a key.

/// Orders as [`f64::total_cmp`] does, so -0.0 comes before 0.0.
#[inline(always)]
pub fn ordered_bits(value: f64) -> i64 {
    flip_negative(value.to_bits().cast_signed())
}

#[inline(always)]
pub fn from_ordered_bits(bits: i64) -> f64 {
    f64::from_bits(flip_negative(bits).cast_unsigned())
}

/// It is its own inverse.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
