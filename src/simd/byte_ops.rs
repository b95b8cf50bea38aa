//! The two byte operations of the screens. Portable vectors have no name for them, so each CPU gets its own.

use fearless_simd::prelude::*;
#[cfg(target_arch = "aarch64")]
use fearless_simd::{Level, i8x16, i32x4, u8x16, u32x4};
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Level, i32x8, i32x16, u8x16, u8x32, u8x64, u64x2, u64x4, u64x8};

use super::dot_products::DotProducts;

/// Whether [`add_products`] takes 128 from each byte of the rows. NEON's dot product needs both sides signed.
#[inline(always)]
pub fn shifts_rows(dot: Option<DotProducts>) -> bool {
    cfg!(target_arch = "aarch64") && dot.is_some()
}

/// Adds, in each lane, the products of four unsigned bytes of `rows` and the four signed bytes of `query`.
/// Without VNNI or `dot`, pairs of products must fit in 16 bits, so the query's bytes must lie within ±63.
#[inline(always)]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(unused_variables))]
pub fn add_products<S: Simd>(simd: S, dot: Option<DotProducts>, sums: S::i32s, rows: S::u8s, query: i32) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    match simd.level() {
        Level::Avx512(token) => {
            let (sums, rows) = (i32x16::from_slice(token, sums.as_slice()), u8x64::from_slice(token, rows.as_slice()));
            let sums: i32x16<_> = x86::products_512(token, sums.into(), rows.into(), query).simd_into(token);
            return S::i32s::from_slice(simd, sums.as_slice());
        }
        Level::Avx2(token) => {
            let (sums, rows) = (i32x8::from_slice(token, sums.as_slice()), u8x32::from_slice(token, rows.as_slice()));
            let sums: i32x8<_> = match dot {
                Some(dot) => dot.add_products(sums.into(), rows.into(), query).simd_into(token),
                None => x86::products_256(token, sums.into(), rows.into(), query).simd_into(token),
            };
            return S::i32s::from_slice(simd, sums.as_slice());
        }
        _ => {}
    }
    #[cfg(target_arch = "aarch64")]
    if let (Level::Neon(token), Some(dot)) = (simd.level(), dot) {
        let sums = i32x4::from_slice(token, sums.as_slice());
        let shifted: i8x16<_> = (u8x16::from_slice(token, rows.as_slice()) ^ 0x80).bitcast();
        let sums: i32x4<_> = dot.add_products(sums.into(), shifted.into(), query).simd_into(token);
        return S::i32s::from_slice(simd, sums.as_slice());
    }
    let (rows, query): (S::i16s, S::i16s) = (rows.bitcast(), S::i32s::splat(simd, query).bitcast());
    let pairs: S::i32s = ((rows & 255) * (query << 8 >> 8) + (rows >> 8 & 255) * (query >> 8)).bitcast();
    sums + (pairs << 16 >> 16) + (pairs >> 16)
}

/// Adds, in each lane, the absolute differences between eight bytes of `rows` and those of `query`.
/// Only [`total_differences`] can read the sums.
#[inline(always)]
#[cfg_attr(not(target_arch = "aarch64"), expect(unused_variables, reason = "only NEON adds with a dot product"))]
pub fn add_differences<S: Simd>(simd: S, dot: Option<DotProducts>, sums: S::u64s, rows: S::u8s, query: u64) -> S::u64s {
    #[cfg(target_arch = "aarch64")]
    if let Level::Neon(token) = simd.level() {
        let halves: S::u32s = sums.bitcast();
        let (halves, rows) = (u32x4::from_slice(token, halves.as_slice()), u8x16::from_slice(token, rows.as_slice()));
        let apart = neon::differences(token, rows.into(), query);
        let halves: u32x4<_> = match dot {
            Some(dot) => dot.add_bytes(halves.into(), apart).simd_into(token),
            None => neon::add_bytes(token, halves.into(), apart).simd_into(token),
        };
        return S::u32s::from_slice(simd, halves.as_slice()).bitcast();
    }
    sums + differences(simd, rows, query)
}

/// Each lane's sum of differences. NEON keeps one part of it in each half of the lane.
#[inline(always)]
pub fn total_differences<S: Simd>(sums: S::u64s) -> S::u64s {
    if cfg!(target_arch = "aarch64") { (sums & u64::from(u32::MAX)) + (sums >> 32) } else { sums }
}

/// In each lane, the sum of the absolute differences between eight bytes of `rows` and those of `query`.
#[inline(always)]
fn differences<S: Simd>(simd: S, rows: S::u8s, query: u64) -> S::u64s {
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
        Level::Sse2(token) => {
            let rows = u8x16::from_slice(token, rows.as_slice());
            let sums: u64x2<_> = x86::differences_128(token, rows.into(), query).simd_into(token);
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
        pub fn products_256(token: Avx2, sums: __m256i, rows: __m256i, query: i32) -> __m256i {
            let pairs = _mm256_maddubs_epi16(rows, _mm256_set1_epi32(query));
            _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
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
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn differences_128(token: Sse2, rows: __m128i, query: u64) -> __m128i {
            _mm_sad_epu8(rows, _mm_set1_epi64x(query as i64))
        }
    );
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn differences(token: Neon, rows: uint8x16_t, query: u64) -> uint8x16_t {
            vabdq_u8(rows, vreinterpretq_u8_u64(vdupq_n_u64(query)))
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn add_bytes(token: Neon, sums: uint32x4_t, bytes: uint8x16_t) -> uint32x4_t {
            vpadalq_u16(sums, vpaddlq_u8(bytes))
        }
    );
}
