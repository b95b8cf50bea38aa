//! The switches and counters of the screens, for tests and benchmarks.

use std::sync::atomic::{AtomicBool, AtomicU64};

/// How many queries each screen has answered in this process. Tests use these to prove that they reach the screens.
pub static BY_BITS: AtomicU64 = AtomicU64::new(0);
pub static BY_BYTES: AtomicU64 = AtomicU64::new(0);
pub static BY_FLOATS: AtomicU64 = AtomicU64::new(0);
pub static BY_BOX_TREE: AtomicU64 = AtomicU64::new(0);
pub static ACROSS_GAPS: AtomicU64 = AtomicU64::new(0);

/// Benchmarks turn the screens off, to time the plain exact scan; tests force them, and segments, on small tables.
pub static ENABLED: AtomicBool = AtomicBool::new(true);
pub static FORCED: AtomicBool = AtomicBool::new(false);
