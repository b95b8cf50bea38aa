//! Fallible allocation, for every buffer that grows with the input.

use bytemuck::{Pod, Zeroable};

use crate::error::{Error, Result};
use crate::simd::advise_huge_pages;

pub fn exhausted<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) }
}

/// The pages of a large buffer are not touched here, so the threads that fill it share that cost.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let mut buffer = bytemuck::try_zeroed_vec(len).map_err(|()| exhausted::<T>(len))?;
    advise_huge_pages(&mut buffer);
    Ok(buffer)
}

/// `rows * width` zeros. A product that overflows is out of memory too.
pub fn zeroed_grid<T: Zeroable>(rows: usize, width: usize) -> Result<Vec<T>> {
    zeroed(rows.saturating_mul(width))
}

pub fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<()> {
    buffer.try_reserve(additional).map_err(|_| exhausted::<T>(additional))
}

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, capacity)?;
    advise_huge_pages(&mut buffer);
    Ok(buffer)
}

pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut buffer = with_capacity(len)?;
    buffer.resize(len, value);
    Ok(buffer)
}

pub fn push<T>(buffer: &mut Vec<T>, item: T) -> Result<()> {
    reserve(buffer, 1)?;
    buffer.push(item);
    Ok(())
}

/// Collects an iterator that knows an upper bound of its length.
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let items = items.into_iter();
    let (at_least, at_most) = items.size_hint();
    let mut buffer = with_capacity(at_most.unwrap_or(at_least))?;
    buffer.extend(items);
    Ok(buffer)
}

/// [`collect`] for items that can fail.
pub fn try_collect<T>(items: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let items = items.into_iter();
    let mut buffer = with_capacity(items.size_hint().0)?;
    for item in items {
        push(&mut buffer, item?)?;
    }
    Ok(buffer)
}

/// The items at some positions.
pub fn gather<T: Copy>(items: &[T], positions: &[u32]) -> Result<Vec<T>> {
    collect(positions.iter().map(|&at| items[at as usize]))
}

/// Values from bytes at any alignment.
pub fn from_bytes<T: Pod>(bytes: &[u8]) -> Result<Vec<T>> {
    collect(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(zeroed_grid::<f64>(usize::MAX / 2, 3), Err(Error::OutOfMemory { .. })));
        assert!(matches!(filled(0.0, usize::MAX / 16), Err(Error::OutOfMemory { .. })));
    }
}
