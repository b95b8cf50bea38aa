//! Powers of two that keep sums and squares in range. Multiplying by one changes no digit.

/// A power of two that keeps the squares of values up to `peak` in range: 1 for ordinary data.
pub fn unit_for(peak: f64) -> f64 {
    match peak {
        _ if peak > power_of_two(400) => power_of_two(-600),
        _ if peak < power_of_two(-400) => power_of_two(600),
        _ => 1.0,
    }
}

/// For exponents of normal floats.
pub const fn power_of_two(exponent: i32) -> f64 {
    debug_assert!(-1022 <= exponent && exponent <= 1023);
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A power of two as two factors, since one float may not reach from a tiny value to a large one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shift([f64; 2]);

impl Shift {
    /// The shift that gives `magnitude`, which is finite, this binary exponent. Zero is left alone.
    pub fn to_exponent(magnitude: f64, exponent: i32) -> Self {
        debug_assert!(magnitude.is_finite());
        let shift = if magnitude == 0.0 { 0 } else { exponent - libm::ilogb(magnitude) };
        Self([shift / 2, shift - shift / 2].map(power_of_two))
    }

    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        value * self.0[0] * self.0[1]
    }

    #[inline]
    pub fn undo(self, value: f64) -> f64 {
        value / self.0[0] / self.0[1]
    }
}
