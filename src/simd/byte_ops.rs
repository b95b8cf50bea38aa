//! The two byte operations of the screens. Portable vectors have no name for them, so x86 gets its own instructions.

use fearless_simd::prelude::*;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Level, i32x8, i32x16, u8x32, u8x64, u64x4, u64x8};

/// Adds, in each lane, the products of four unsigned bytes of `rows` and the four signed bytes of `query`.
/// Without VNNI, pairs of products must fit in 16 bits, so the query's bytes must lie within ±63.
#[inline(always)]
pub fn add_products<S: Simd>(simd: S, sums: S::i32s, rows: S::u8s, query: i32) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    match simd.level() {
        Level::Avx512(token) => {
            let (sums, rows) = (i32x16::from_slice(token, sums.as_slice()), u8x64::from_slice(token, rows.as_slice()));
            let sums: i32x16<_> = x86::products_512(token, sums.into(), rows.into(), query).simd_into(token);
            return S::i32s::from_slice(simd, sums.as_slice());
        }
        Level::Avx2(token) => {
            let rows = u8x32::from_slice(token, rows.as_slice());
            let products: i32x8<_> = x86::products_256(token, rows.into(), query).simd_into(token);
            return sums + S::i32s::from_slice(simd, products.as_slice());
        }
        _ => {}
    }
    let (rows, query): (S::i16s, S::i16s) = (rows.bitcast(), S::i32s::splat(simd, query).bitcast());
    let pairs: S::i32s = ((rows & 255) * (query << 8 >> 8) + (rows >> 8 & 255) * (query >> 8)).bitcast();
    sums + (pairs << 16 >> 16) + (pairs >> 16)
}

/// In each lane, the sum of the absolute differences between eight bytes of `rows` and those of `query`.
#[inline(always)]
pub fn differences<S: Simd>(simd: S, rows: S::u8s, query: u64) -> S::u64s {
    #[cfg(target_arch = "x86_64")]
    match simd.level() {
        Level::Avx512(token) => {
            let rows = u8x64::from_slice(token, rows.as_slice());
            let sums: u64x8<_> = x86::differences_512(token, rows.into(), query).simd_into(token);
            return S::u64s::from_slice(simd, sums.as_slice());
        }
        Level::Avx2(token) => {
            let rows = u8x32::from_slice(token, rows.as_slice());
            let sums: u64x4<_> = x86::differences_256(token, rows.into(), query).simd_into(token);
            return S::u64s::from_slice(simd, sums.as_slice());
        }
        _ => {}
    }
    let query: S::u8s = S::u64s::splat(simd, query).bitcast();
    let apart: S::u64s = (rows.max(query) - rows.min(query)).bitcast();
    let pairs = (apart & 0x00FF_00FF_00FF_00FF) + (apart >> 8 & 0x00FF_00FF_00FF_00FF);
    let quads = pairs + (pairs >> 16);
    (quads + (quads >> 32)) & 0xFFFF
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn products_512(token: Avx512, sums: __m512i, rows: __m512i, query: i32) -> __m512i {
            _mm512_dpbusd_epi32(sums, rows, _mm512_set1_epi32(query))
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn products_256(token: Avx2, rows: __m256i, query: i32) -> __m256i {
            _mm256_madd_epi16(_mm256_maddubs_epi16(rows, _mm256_set1_epi32(query)), _mm256_set1_epi16(1))
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn differences_512(token: Avx512, rows: __m512i, query: u64) -> __m512i {
            _mm512_sad_epu8(rows, _mm512_set1_epi64(query as i64))
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn differences_256(token: Avx2, rows: __m256i, query: u64) -> __m256i {
            _mm256_sad_epu8(rows, _mm256_set1_epi64x(query as i64))
        }
    );
}
