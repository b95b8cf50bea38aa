//! The extensions that add four products of bytes in one instruction, for which `fearless_simd` has no token:
//! AVX-VNNI on top of AVX2, and `dotprod` on top of NEON.
//!
//! A `DotProducts` exists only if the CPU has the extension. Its operations become single instructions inside its
//! `vectorize`, and are calls anywhere else.

#![allow(unsafe_code, reason = "the compiler cannot see that the CPU has an extension")]

pub use arch::DotProducts;

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::{__m256i, _mm256_dpbusd_avx_epi32, _mm256_set1_epi32};

    use fearless_simd::Avx2;

    #[derive(Clone, Copy, Debug)]
    pub struct DotProducts(Avx2);

    impl DotProducts {
        pub fn detect() -> Option<Self> {
            fearless_simd::Level::new().as_avx2().filter(|_| is_x86_feature_detected!("avxvnni")).map(Self)
        }

        /// Compiles `work`, which must be `#[inline(always)]`, with the extension.
        #[inline(always)]
        pub fn vectorize<R>(self, work: impl FnOnce(Avx2) -> R) -> R {
            // The features of the `Avx2` token must all be here, or its operations would not be inlined.
            #[target_feature(enable = "avxvnni,avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
            fn with_avx_vnni<R>(simd: Avx2, work: impl FnOnce(Avx2) -> R) -> R {
                work(simd)
            }
            // SAFETY: `detect` found AVX-VNNI, and the token proves the other features.
            unsafe { with_avx_vnni(self.0, work) }
        }

        /// Adds, in each lane, the products of four unsigned bytes of `rows` and the four signed bytes of `query`.
        #[inline(always)]
        pub fn add_products(self, sums: __m256i, rows: __m256i, query: i32) -> __m256i {
            // SAFETY: `detect` found AVX-VNNI and AVX2.
            unsafe { _mm256_dpbusd_avx_epi32(sums, rows, _mm256_set1_epi32(query)) }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::aarch64::{int8x16_t, int32x4_t, uint8x16_t, uint32x4_t, vdupq_n_u8};
    use std::arch::{asm, is_aarch64_feature_detected};

    use fearless_simd::Neon;

    #[derive(Clone, Copy, Debug)]
    pub struct DotProducts(Neon);

    impl DotProducts {
        pub fn detect() -> Option<Self> {
            fearless_simd::Level::new().as_neon().filter(|_| is_aarch64_feature_detected!("dotprod")).map(Self)
        }

        /// Compiles `work`, which must be `#[inline(always)]`, with the extension.
        #[inline(always)]
        pub fn vectorize<R>(self, work: impl FnOnce(Neon) -> R) -> R {
            #[target_feature(enable = "dotprod")]
            fn with_dotprod<R>(simd: Neon, work: impl FnOnce(Neon) -> R) -> R {
                work(simd)
            }
            // SAFETY: `detect` found `dotprod`.
            unsafe { with_dotprod(self.0, work) }
        }

        /// Adds, in each lane, the products of four signed bytes of `rows` and the four signed bytes of `query`.
        #[inline(always)]
        pub fn add_products(self, sums: int32x4_t, rows: int8x16_t, query: i32) -> int32x4_t {
            // SAFETY: `detect` found `dotprod`.
            unsafe { sdot(sums, rows, query) }
        }

        /// Adds four bytes to each lane.
        #[inline(always)]
        pub fn add_bytes(self, sums: uint32x4_t, bytes: uint8x16_t) -> uint32x4_t {
            // SAFETY: `detect` found `dotprod` and NEON.
            unsafe { udot(sums, bytes, vdupq_n_u8(1)) }
        }
    }

    // The intrinsics for these two instructions are unstable in the oldest Rust that the project supports.

    #[inline]
    #[target_feature(enable = "dotprod")]
    fn sdot(mut sums: int32x4_t, rows: int8x16_t, query: i32) -> int32x4_t {
        // SAFETY: the instruction belongs to `dotprod`, and touches only its operands.
        unsafe {
            asm!(
                "sdot {sums:v}.4s, {rows:v}.16b, {query:v}.4b[0]",
                sums = inout(vreg) sums,
                rows = in(vreg) rows,
                query = in(vreg) query,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }

    #[inline]
    #[target_feature(enable = "dotprod")]
    fn udot(mut sums: uint32x4_t, left: uint8x16_t, right: uint8x16_t) -> uint32x4_t {
        // SAFETY: the instruction belongs to `dotprod`, and touches only its operands.
        unsafe {
            asm!(
                "udot {sums:v}.4s, {left:v}.16b, {right:v}.16b",
                sums = inout(vreg) sums,
                left = in(vreg) left,
                right = in(vreg) right,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod arch {
    #[derive(Clone, Copy, Debug)]
    pub enum DotProducts {}

    impl DotProducts {
        pub fn detect() -> Option<Self> {
            None
        }

        pub fn vectorize<R>(self, _: impl FnOnce(fearless_simd::Fallback) -> R) -> R {
            match self {}
        }
    }
}
