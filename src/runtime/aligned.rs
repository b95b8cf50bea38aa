//! Large buffers that start on a cache line.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;

use super::memory;
use crate::error::Result;

const CACHE_LINE: usize = 64;

/// The allocator clears an over-aligned buffer itself, on one thread. This one is aligned by an offset instead, so the
/// threads that fill it are the first to touch its pages.
pub struct Aligned<T> {
    bytes: Vec<u8>,
    used: Range<usize>,
    items: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let size = len.saturating_mul(size_of::<T>());
        let bytes = memory::zeroed::<u8>(size.saturating_add(CACHE_LINE))?;
        let start = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        Ok(Self { bytes, used: start..start + size, items: PhantomData })
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.used.clone()])
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.bytes[self.used.clone()])
    }
}
