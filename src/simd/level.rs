//! Which instruction set is in use.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use fearless_simd::Simd;

use super::dot_products::DotProducts;
use crate::error::{Result, invalid, listed};

/// All architectures share one order, by the bytes that an instruction multiplies, so any level is a cap on any CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What every CPU of the target has: SSE2 on x86-64, NEON on AArch64.
    Portable,
    /// NEON with the dot products of Apple M1, Graviton 2 and later.
    DotProd,
    Avx2,
    /// AVX2 with the dot products of Alder Lake and later.
    AvxVnni,
    /// The AVX-512 of Ice Lake, Zen 4 and later.
    Avx512,
}

const LEVELS: [Level; 5] = [Level::Portable, Level::DotProd, Level::Avx2, Level::AvxVnni, Level::Avx512];

static CAP: AtomicU8 = AtomicU8::new(Level::Avx512 as u8);

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::DotProd => "dotprod",
            Self::Avx2 => "avx2",
            Self::AvxVnni => "avxvnni",
            Self::Avx512 => "avx512",
        }
    }

    pub fn parse(name: &str) -> Result<Self> {
        let known = || listed(LEVELS.map(Self::name));
        let level = LEVELS.into_iter().find(|level| level.name().eq_ignore_ascii_case(name.trim()));
        level.ok_or_else(|| invalid!("NEARWOOD_SIMD must be one of {}, not {name:?}", known()))
    }

    /// The levels that this CPU has.
    pub fn available() -> impl Iterator<Item = Self> {
        LEVELS.into_iter().filter(|&level| Backend::at_most(level).level == level)
    }

    /// Caps the level for the whole process.
    pub fn cap(self) {
        CAP.store(self as u8, Relaxed);
    }
}

/// A level, with the proof that the CPU has it.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    pub level: Level,
    pub(crate) token: fearless_simd::Level,
    /// What `DotProd` and `AvxVnni` add to the token. A kernel that ignores it runs as it does a level below.
    pub(super) dot_products: Option<DotProducts>,
}

impl Backend {
    pub fn current() -> Self {
        Self::at_most(LEVELS[usize::from(CAP.load(Relaxed))])
    }

    pub fn at_most(cap: Level) -> Self {
        let dot_products = DotProducts::detect();
        #[cfg(target_arch = "x86_64")]
        {
            let detected = fearless_simd::Level::new();
            if let Some(avx512) = detected.as_avx512().filter(|_| cap >= Level::Avx512) {
                return Self { level: Level::Avx512, token: fearless_simd::Level::Avx512(avx512), dot_products: None };
            }
            if let Some(avx2) = detected.as_avx2().filter(|_| cap >= Level::Avx2) {
                let token = fearless_simd::Level::Avx2(avx2);
                if dot_products.is_some() && cap >= Level::AvxVnni {
                    return Self { level: Level::AvxVnni, token, dot_products };
                }
                return Self { level: Level::Avx2, token, dot_products: None };
            }
        }
        let token = fearless_simd::Level::baseline();
        if cfg!(target_arch = "aarch64") && dot_products.is_some() && cap >= Level::DotProd {
            return Self { level: Level::DotProd, token, dot_products };
        }
        Self { level: Level::Portable, token, dot_products: None }
    }

    /// Whether an instruction multiplies bytes and adds the products. Elsewhere the kernel widens the bytes first.
    pub fn has_byte_products(self) -> bool {
        self.level != Level::Portable
    }

    /// The bytes of one vector.
    pub fn vector_bytes(self) -> usize {
        fn bytes<S: Simd>(_: S) -> usize {
            <S::u8s as fearless_simd::SimdBase<S>>::LEN
        }
        with_simd!(self, simd => bytes(simd))
    }

    /// Compiles plain loops for this level. `work` and all that it calls must be `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        with_simd!(self, simd => simd.vectorize(work))
    }
}

/// Evaluates `$body` with `$simd` bound to the backend's token, in a function compiled for its instruction set.
macro_rules! with_simd {
    ($backend:expr, $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match $backend.token {
            fearless_simd::Level::Avx512($simd) => with_simd!(@run $simd, $body),
            fearless_simd::Level::Avx2($simd) => with_simd!(@run $simd, $body),
            other => {
                let $simd = other.as_sse2().expect("every x86-64 CPU has SSE2");
                with_simd!(@run $simd, $body)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($backend.token, $simd => $body);
        result
    }};
    (@run $simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}

pub(crate) use with_simd;
