//! How far the work is and how long each phase took, for whoever wants to show it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Clones share their counts.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    expected: AtomicU64,
    done: AtomicU64,
    timings: Mutex<Vec<(&'static str, Duration)>>,
}

impl Progress {
    pub fn expect(&self, amount: usize) {
        self.0.expected.fetch_add(amount as u64, Relaxed);
    }

    /// Starts on work of another kind, whose amounts do not add up with the earlier ones.
    pub fn restart(&self) {
        [&self.0.expected, &self.0.done].into_iter().for_each(|count| count.store(0, Relaxed));
    }

    pub fn advance(&self, amount: usize) {
        self.0.done.fetch_add(amount as u64, Relaxed);
    }

    /// How much is done, and how much is expected.
    pub fn position(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.expected.load(Relaxed))
    }

    /// Adds the time that `work` takes to that of `phase`.
    pub fn time<T>(&self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        let mut timings = self.0.timings.lock().unwrap_or_else(PoisonError::into_inner);
        match timings.iter_mut().find(|(name, _)| *name == phase) {
            Some((_, total)) => *total += start.elapsed(),
            None => timings.push((phase, start.elapsed())),
        }
        result
    }

    pub fn timings(&self) -> Vec<(&'static str, Duration)> {
        self.0.timings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
