//! Ends a run that has used up its memory with a message and exit status 2, and not with an abort.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

use super::interrupt::{end_with, is_own_process};

const MESSAGE: &str = "error: padscan ran out of memory\n\
    Use fewer threads (--jobs 1), pass fewer files at once, or raise the limit on memory.\n";

/// mimalloc, for the `padscan` binary. It is no part of the supported library.
///
/// Against glibc's allocator, an audit takes 8 to 25% less time, and 20 to 60 MB more memory.
pub struct CheckedAllocator;

/// For memory that was asked of the system directly. A program that uses the library gets an error.
pub(super) fn end_if_own_process() {
    if is_own_process() {
        end_with(MESSAGE);
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() { end_with(MESSAGE) } else { block }
}

// SAFETY: each call goes to mimalloc unchanged, and none unwinds.
unsafe impl GlobalAlloc for CheckedAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
