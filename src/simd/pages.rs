//! Asking for huge pages, which make a large buffer several times cheaper to touch for the first time.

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
