//! Memory that is set aside for the allocations that cannot report a failure.
//!
//! `Vec::push`, `collect`, `clone`, serde and PyO3 abort the process when the system refuses them. The [`Allocator`]
//! lends them a block of the reserve instead, and the call ends with an error at its next [`check`]. Code must only keep
//! what it allocates in that way between two checks within the reserve: it uses `memory` for what grows with the rows,
//! and asks for [`cover`] before work that grows with the columns or with one text.
//!
//! The reserve is address space. None of its pages is touched until memory runs out.

#![allow(unsafe_code, reason = "an allocator deals in raw blocks")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::{MmapOptions, MmapRaw};
use talc::{DefaultBinning, base::Talc, source::Manual};

use super::turns::Turns;
use crate::error::{Error, Result};

const MIB: usize = 1 << 20;
/// It is always there, and has 64 bytes for each column of the widest table.
const STANDING: usize = 64 * MIB;
/// The rest of the standing reserve is for what no call announces.
const COVERED_ANYWAY: usize = STANDING / 2;
/// The lists, names and statistics that a call keeps for a column.
pub const BYTES_PER_COLUMN: usize = 512;
/// Cleaning a text, folding its case and splitting it into groups of digits each make a copy, which grows by doubling.
const COPIES_OF_TEXT: usize = 16;
/// A smaller allocation says nothing of how much memory is left, or of what grows with the input.
const NOTABLE: usize = MIB / 4;

/// The first holds the standing reserve. The others hold covers, and any that have ended with a block still lent.
static SLOTS: [Slot; 8] = [const { Slot::empty() }; 8];
/// To add or drop a cover.
static TURNS: Turns = Turns::new();
static HAS_COVERS: AtomicBool = AtomicBool::new(false);
static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
/// The bytes that are lent now.
static LENT: AtomicUsize = AtomicUsize::new(0);
/// The largest block that was lent since the last check.
static SHORTFALL: AtomicUsize = AtomicUsize::new(0);
static DEMAND: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static REPORTS_FAILURE: Cell<bool> = const { Cell::new(false) };
}

struct Slot {
    /// Nothing allocates under this lock, since the allocator takes it.
    region: Mutex<Option<Region>>,
    /// The region's addresses while it has lent a block, so that freeing any other block takes no lock.
    start: AtomicUsize,
    len: AtomicUsize,
}

struct Region {
    heap: Talc<Manual, DefaultBinning>,
    /// Raw, since no reference may span blocks that other threads are writing.
    pages: MmapRaw,
    blocks: usize,
}

impl Slot {
    const fn empty() -> Self {
        Self { region: Mutex::new(None), start: AtomicUsize::new(0), len: AtomicUsize::new(0) }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Region>> {
        self.region.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lend(&self, layout: Layout) -> Option<NonNull<u8>> {
        let mut region = self.lock();
        let Region { heap, pages, blocks } = region.as_mut()?;
        if !heap.is_metadata_established() {
            // SAFETY: only the heap uses the pages, and they are unmapped together with it.
            unsafe { heap.claim(pages.as_mut_ptr(), pages.len()) }?;
        }
        // SAFETY: `GlobalAlloc` is never asked for 0 bytes.
        let block = unsafe { heap.allocate(layout) }?;
        *blocks += 1;
        self.start.store(pages.as_ptr().addr(), Relaxed);
        self.len.store(pages.len(), Relaxed);
        Some(block)
    }

    /// False if the block is not of this slot.
    ///
    /// # Safety
    /// The block is live, and has this layout.
    unsafe fn take_back(&self, block: *mut u8, layout: Layout) -> bool {
        if block.addr().wrapping_sub(self.start.load(Relaxed)) >= self.len.load(Relaxed) {
            return false;
        }
        let mut region = self.lock();
        let Some(own) = region.as_mut().filter(|own| own.holds(block)) else { return false };
        // SAFETY: a live block within these pages came from this heap.
        unsafe { own.heap.deallocate(block, layout) };
        own.blocks -= 1;
        if own.blocks == 0 {
            self.len.store(0, Relaxed);
        }
        true
    }

    fn has_size(&self, bytes: usize) -> bool {
        self.region.try_lock().is_ok_and(|region| region.as_ref().is_some_and(|own| own.pages.len() >= bytes))
    }
}

impl Region {
    fn of_size(bytes: usize) -> Result<Self> {
        Ok(Self { heap: Talc::new(Manual), pages: map(bytes)?, blocks: 0 })
    }

    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.pages.as_ptr().addr()) < self.pages.len()
    }
}

fn map(bytes: usize) -> Result<MmapRaw> {
    MmapOptions::new()
        .len(bytes)
        .no_reserve_swap()
        .map_anon()
        .map(MmapRaw::from)
        .map_err(|_| Error::OutOfMemory { bytes })
}

/// Whether the process could take so much more address space.
pub fn has_room(bytes: usize) -> bool {
    map(bytes).is_ok()
}

/// Sets the standing reserve aside. It is for whoever installs the [`Allocator`].
pub fn establish() -> Result<()> {
    let region = Region::of_size(STANDING)?;
    // On some systems a mutex allocates when it is first locked, which the allocator must not cause.
    SLOTS.iter().for_each(|slot| drop(slot.lock()));
    SLOTS[0].lock().get_or_insert(region);
    Ok(())
}

/// Fails if the reserve has had to lend since the last check, and memory is still short.
#[inline]
pub fn check() -> Result<()> {
    if SHORTFALL.load(Relaxed) == 0 { Ok(()) } else { check_shortfall() }
}

#[cold]
fn check_shortfall() -> Result<()> {
    // The block may have been lent to a call that has since ended, and freed its memory.
    let (bytes, mut probe) = (SHORTFALL.swap(0, Relaxed).max(NOTABLE), Vec::<u8>::new());
    without_lending(|| black_box(&mut probe).try_reserve_exact(bytes)).map_err(|_| Error::OutOfMemory { bytes })
}

/// Runs an allocation of `bytes` that reports its own failure, so that it leaves the reserve to those that cannot.
#[inline]
pub fn fallibly<T, E>(bytes: usize, allocate: impl FnOnce() -> Result<T, E>) -> Result<T> {
    /// Lending so little costs less than telling the allocator not to.
    const SMALL: usize = 4096;
    check()?;
    if bytes < SMALL { allocate() } else { without_lending(allocate) }.map_err(|_| Error::OutOfMemory { bytes })
}

fn without_lending<T>(allocate: impl FnOnce() -> T) -> T {
    REPORTS_FAILURE.set(true);
    let result = allocate();
    REPORTS_FAILURE.set(false);
    result
}

/// Makes the reserve large enough to lend `bytes`, for as long as any [`Call`] runs.
#[inline]
pub fn cover(bytes: usize) -> Result<()> {
    if bytes <= COVERED_ANYWAY { Ok(()) } else { add_cover(bytes) }
}

pub fn cover_columns(count: usize) -> Result<()> {
    cover(count.saturating_mul(BYTES_PER_COLUMN))
}

/// For whatever is done with one text of `len` bytes.
#[inline]
pub fn cover_text(len: usize) -> Result<()> {
    if is_long_text(len) { add_cover(len.saturating_mul(COPIES_OF_TEXT)) } else { Ok(()) }
}

#[inline]
pub fn is_long_text(len: usize) -> bool {
    len > COVERED_ANYWAY / COPIES_OF_TEXT
}

/// It only tries the locks, since a forked child may have inherited one that is taken.
#[cold]
fn add_cover(bytes: usize) -> Result<()> {
    let _turn = TURNS.wait(|| Ok(()))?;
    if SLOTS[1..].iter().any(|slot| slot.has_size(bytes)) {
        return Ok(());
    }
    let region = Region::of_size(bytes)?;
    let free = SLOTS[1..].iter().find_map(|slot| slot.region.try_lock().ok().filter(|region| region.is_none()));
    *free.ok_or(Error::OutOfMemory { bytes })? = Some(region);
    HAS_COVERS.store(true, SeqCst);
    drop_covers(|size| size < bytes);
    Ok(())
}

#[cold]
fn drop_covers(is_spare: impl Fn(usize) -> bool) {
    for slot in &SLOTS[1..] {
        let Ok(mut region) = slot.region.try_lock() else { continue };
        let spare = region.take_if(|own| own.blocks == 0 && is_spare(own.pages.len()));
        if region.is_some() {
            HAS_COVERS.store(true, SeqCst);
        }
        drop((region, spare));
    }
}

/// A call from outside. The covers go back to the system when the last one ends.
pub struct Call(());

impl Call {
    pub fn begin() -> Self {
        RUNNING_CALLS.fetch_add(1, SeqCst);
        Self(())
    }

    pub fn covering(bytes: usize) -> Result<Self> {
        let call = Self::begin();
        cover(bytes).map(|()| call)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if RUNNING_CALLS.fetch_sub(1, SeqCst) == 1
            && HAS_COVERS.load(SeqCst)
            && let Some(_turn) = TURNS.try_take()
        {
            HAS_COVERS.store(false, SeqCst);
            drop_covers(|_| RUNNING_CALLS.load(SeqCst) == 0);
        }
    }
}

/// For tests: since it was last asked, the most that was lent at once, or the largest block that might have been.
pub fn take_demand() -> usize {
    DEMAND.swap(0, Relaxed)
}

/// A debugger that breaks here finds the large allocations that cannot fail.
#[inline(never)]
fn note_demand(bytes: usize) {
    DEMAND.fetch_max(bytes, Relaxed);
}

/// The system's allocator, with the reserve behind it.
pub struct Allocator;

impl Allocator {
    /// Whether the system's answer needs no second look.
    #[inline(always)]
    fn is_usual(block: *mut u8, size: usize) -> bool {
        !block.is_null() && size < NOTABLE
    }

    /// The system's `block`, or else one that is lent, if the caller could not report the failure.
    #[cold]
    fn or_lent(block: *mut u8, layout: Layout) -> *mut u8 {
        if REPORTS_FAILURE.get() {
            return block;
        }
        if !block.is_null() {
            note_demand(layout.size());
            return block;
        }
        let Some(lent) = SLOTS.iter().rev().find_map(|slot| slot.lend(layout)) else { return ptr::null_mut() };
        note_demand(LENT.fetch_add(layout.size(), Relaxed) + layout.size());
        SHORTFALL.fetch_max(layout.size(), Relaxed);
        lent.as_ptr()
    }

    /// # Safety
    /// That of [`GlobalAlloc::dealloc`].
    #[cold]
    unsafe fn take_back(block: *mut u8, layout: Layout) -> bool {
        // SAFETY: the caller's.
        let was_lent = SLOTS.iter().any(|slot| unsafe { slot.take_back(block, layout) });
        if was_lent {
            LENT.fetch_sub(layout.size(), Relaxed);
        }
        was_lent
    }

    #[cold]
    fn has_lent(block: *mut u8) -> bool {
        let may_hold = |slot: &&Slot| block.addr().wrapping_sub(slot.start.load(Relaxed)) < slot.len.load(Relaxed);
        SLOTS.iter().filter(may_hold).any(|slot| slot.lock().as_ref().is_some_and(|own| own.holds(block)))
    }
}

// SAFETY: each block comes from the system or from one region's heap, and goes back to where its address lies. A thread
// that frees a lent block is ordered after the one that took it, so it sees `LENT` and the slot's addresses. Nothing
// here allocates or unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's.
        let block = unsafe { System.alloc(layout) };
        if Self::is_usual(block, layout.size()) { block } else { Self::or_lent(block, layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's.
        let given = unsafe { System.alloc_zeroed(layout) };
        let block = if Self::is_usual(given, layout.size()) { given } else { Self::or_lent(given, layout) };
        if block != given {
            // SAFETY: a lent block has this size.
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's, and a block that was not lent is the system's.
        unsafe {
            if LENT.load(Relaxed) == 0 || !Self::take_back(block, layout) {
                System.dealloc(block, layout);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and for the new size. The copy lies within both blocks.
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            if LENT.load(Relaxed) == 0 || !Self::has_lent(block) {
                let moved = System.realloc(block, layout, size);
                if !moved.is_null() {
                    // A block that shrinks needs no memory.
                    return if size < NOTABLE.max(layout.size()) { moved } else { Self::or_lent(moved, resized) };
                }
            }
            let moved = self.alloc(resized);
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_lends_what_it_has_and_takes_back_only_its_own() {
        let (slot, layout) = (Slot::empty(), Layout::from_size_align(MIB / 2 + 1, 64).unwrap());
        assert!(slot.lend(layout).is_none());
        *slot.lock() = Some(Region::of_size(MIB).unwrap());
        let block = slot.lend(layout).unwrap().as_ptr();
        assert!(block.addr().is_multiple_of(64) && slot.lend(layout).is_none());
        // SAFETY: both blocks are live, and have these layouts.
        unsafe {
            assert!(!slot.take_back(&mut 0, Layout::new::<u8>()));
            assert!(slot.take_back(block, layout));
        }
        assert!(slot.lend(layout).is_some());
    }

    #[test]
    fn many_threads_share_one_cover() {
        let _call = Call::begin();
        std::thread::scope(|scope| {
            for thread in 0..4 * SLOTS.len() {
                scope.spawn(move || cover(STANDING + thread % 3 * MIB).unwrap());
            }
        });
        assert!(matches!(cover(usize::MAX / 2), Err(Error::OutOfMemory { .. })));
    }
}
