//! How far the readers are, for whoever wants to show it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Counts bytes of debug info.
#[derive(Debug, Default)]
pub struct Progress {
    expected: AtomicU64,
    done: AtomicU64,
}

impl Progress {
    pub fn expect(&self, bytes: usize) {
        self.expected.fetch_add(bytes as u64, Relaxed);
    }

    pub fn advance(&self, bytes: usize) {
        self.done.fetch_add(bytes as u64, Relaxed);
    }

    /// Bytes done, and bytes expected.
    pub fn position(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.expected.load(Relaxed))
    }
}
