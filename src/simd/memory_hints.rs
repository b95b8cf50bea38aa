//! Hints to the memory system. None of them can change a result.

/// Huge pages make a large buffer several times cheaper to touch for the first time.
/// Does nothing for a small buffer, or where the system has no such advice.
#[allow(unsafe_code)]
pub fn advise_huge_pages<T>(buffer: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = (buffer.capacity() * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length >= 2 * HUGE_PAGE {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies inside the buffer's own allocation, and this advice changes neither its contents nor
        // its permissions. If the kernel refuses, the pages stay small.
        unsafe {
            libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE);
        }
    }
}

/// Hands the allocator's free pages back to the system. glibc keeps them for the thread that took them, so a step on
/// other threads would take as many again. `cells` are those of the table that the last step worked on.
#[allow(unsafe_code)]
pub fn release_free_pages(cells: usize) {
    /// It walks the whole heap, which is worth it only where some megabytes may be free.
    const MANY_CELLS: usize = 1 << 20;
    if cells >= MANY_CELLS {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: this is thread-safe, and touches no memory that is in use.
        unsafe {
            libc::malloc_trim(0);
        }
    }
}

/// Starts loading `cells` into the cache.
#[inline(always)]
pub fn prefetch<T>(cells: &[T]) {
    for line in cells.chunks((64 / size_of::<T>()).max(1)) {
        prefetch_line(&line[0]);
    }
}

/// The same for a row that lies apart from those before and after it. It may start inside a line, and end in one more.
#[inline(always)]
pub fn prefetch_row<T>(cells: &[T]) {
    prefetch(cells);
    if let Some(last) = cells.last() {
        prefetch_line(last);
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch_line<T>(cell: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch neither faults nor changes memory.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(cell).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = cell;
}
