//! Sums of squared bytes. Portable vectors have no name for them, so x86 gets its own instructions.

use fearless_simd::prelude::*;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Level, i32x8, i32x16, u8x32, u8x64};

/// The instructions multiply unsigned bytes by signed ones, so a byte must be the same as either.
pub const LARGEST_SQUARED_BYTE: u8 = i8::MAX as u8;

/// Adds, in each lane, the squares of four bytes, none of which is above [`LARGEST_SQUARED_BYTE`].
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn add_squares<S: Simd>(simd: S, sums: S::i32s, bytes: S::u8s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    match simd.level() {
        Level::Avx512(token) => {
            let sums = i32x16::from_slice(token, sums.as_slice());
            let bytes = u8x64::from_slice(token, bytes.as_slice());
            let sums: i32x16<_> = x86::squares_512(token, sums.into(), bytes.into()).simd_into(token);
            return S::i32s::from_slice(simd, sums.as_slice());
        }
        Level::Avx2(token) => {
            let bytes = u8x32::from_slice(token, bytes.as_slice());
            let squares: i32x8<_> = x86::squares_256(token, bytes.into()).simd_into(token);
            return sums + S::i32s::from_slice(simd, squares.as_slice());
        }
        _ => {}
    }
    let pairs: S::i16s = bytes.bitcast();
    let (low, high) = (pairs & 255, pairs >> 8);
    let squares: S::i32s = (low * low + high * high).bitcast();
    sums + (squares & 0xFFFF) + (squares >> 16)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn squares_512(token: Avx512, sums: __m512i, bytes: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sums, bytes, bytes)
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn squares_256(token: Avx2, bytes: __m256i) -> __m256i {
            _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, bytes), _mm256_set1_epi16(1))
        }
    );
}
