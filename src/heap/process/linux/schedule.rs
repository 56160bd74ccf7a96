//! Decides when a process is worth stopping for a sample.
//!
//! A peak is likeliest where growth has just ended, so most of the time that samples may take is
//! kept for those moments. Samples during growth guard against a peak that ends at once.

use std::time::Duration;

/// Samples may take this long in all, and a share of the run that depends on their reason.
const FREE_TIME: Duration = Duration::from_millis(100);
/// A process that has not grown for each of these times is sampled. Objects are still added to its
/// last pages after the first.
const SETTLING: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(100)];
/// A steady process may reuse freed memory, so it is sampled each time that it has doubled its age.
const FIRST_REVIEW: Duration = Duration::from_millis(500);
/// A sample of a small process takes its time for other things than copying.
const FIXED_COST_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It has grown by a thirty-second.
    Creep,
    /// It has grown by an eighth.
    Growth,
    /// It has stopped growing.
    Plateau,
    /// It has stopped growing, an eighth or more above its last sample.
    HighPlateau,
    Review,
}

/// What is known of one process's anonymous memory. Times count from the start of the command.
#[derive(Default)]
pub struct Growth {
    sampled_bytes: u64,
    /// What it had at the last look.
    pub bytes: u64,
    grew_at: Duration,
    reviewed_at: Duration,
    /// How many of the times in `SETTLING` have been sampled since it last grew.
    settled: usize,
}

impl Growth {
    pub fn starting_at(now: Duration) -> Self {
        Self { grew_at: now, reviewed_at: now, ..Self::default() }
    }

    pub fn look(&mut self, bytes: u64, now: Duration) -> Option<Reason> {
        if bytes > self.bytes && bytes > self.sampled_bytes {
            (self.grew_at, self.settled) = (now, 0);
        }
        self.bytes = bytes;
        let has_grown_by = |parts| bytes > self.sampled_bytes + self.sampled_bytes / parts;
        // A large process pauses for longer without having finished.
        let least_pause = Duration::from_nanos(bytes / 64);
        let pause = SETTLING.get(self.settled).map(|&pause| pause.max(least_pause));
        let has_settled = pause.is_some_and(|pause| now >= self.grew_at + pause);
        match (has_settled, has_grown_by(8)) {
            (true, true) => Some(Reason::HighPlateau),
            (true, false) => Some(Reason::Plateau),
            (false, true) => Some(Reason::Growth),
            _ if has_grown_by(32) => Some(Reason::Creep),
            _ => (now > FIRST_REVIEW.max(2 * self.reviewed_at)).then_some(Reason::Review),
        }
    }

    /// The time in which it stood still is no pause in its growth.
    pub fn note_sample(&mut self, reason: Option<Reason>, now: Duration, took: Duration) {
        self.settled += usize::from(matches!(reason, Some(Reason::Plateau | Reason::HighPlateau)));
        self.sampled_bytes = self.sampled_bytes.max(self.bytes);
        (self.grew_at, self.reviewed_at) = (self.grew_at + took, now);
    }
}

/// The time for which the command has stood still.
#[derive(Default)]
pub struct Budget {
    spent: Duration,
    /// The best rate that a sample has had. A slower one may only have waited for a processor.
    seconds_per_byte: Option<f64>,
}

impl Budget {
    pub fn allows(&self, reason: Reason, bytes: u64, now: Duration) -> bool {
        let (free_share, percent) = match reason {
            Reason::Creep | Reason::Review => (0.3, 2),
            Reason::Growth => (0.7, 6),
            Reason::Plateau => (1.0, 8),
            Reason::HighPlateau => (1.5, 18),
        };
        let cost = Duration::from_secs_f64(
            self.seconds_per_byte.unwrap_or(0.0) * (bytes + FIXED_COST_BYTES) as f64,
        );
        let running = now.saturating_sub(self.spent);
        self.spent + cost <= FREE_TIME.mul_f64(free_share) + running * percent / 100
    }

    pub fn spend(&mut self, bytes: u64, took: Duration) {
        let rate = took.as_secs_f64() / (bytes + FIXED_COST_BYTES) as f64;
        self.seconds_per_byte = Some(self.seconds_per_byte.map_or(rate, |best| best.min(rate)));
        self.spent += took;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays a command whose size is a function of its own milliseconds, where a megabyte takes a
    /// quarter of a millisecond to copy. Returns the largest sample, and the whole run's time.
    fn play(milliseconds: u64, megabytes_at: fn(u64) -> u64) -> (u64, Duration) {
        let (mut growth, mut budget, mut largest) = (Growth::default(), Budget::default(), 0);
        for own in 0..milliseconds {
            let (now, bytes) = (Duration::from_millis(own) + budget.spent, megabytes_at(own) << 20);
            let reason = growth.look(bytes, now).filter(|&why| budget.allows(why, bytes, now));
            if reason.is_some() {
                let took = Duration::from_micros(500 + 250 * megabytes_at(own));
                budget.spend(bytes, took);
                growth.note_sample(reason, now + took, took);
                largest = largest.max(megabytes_at(own));
            }
        }
        (largest, Duration::from_millis(milliseconds) + budget.spent)
    }

    #[test]
    fn a_plateau_is_sampled_and_the_run_grows_by_under_three_tenths() {
        let (largest, time) = play(1500, |now| if now < 1400 { now.min(1000) / 2 } else { 1 });
        assert_eq!(largest, 500);
        assert!(time < Duration::from_millis(1950), "{time:?}");
    }

    #[test]
    fn a_small_peak_that_ends_at_once_is_missed_by_at_most_an_eighth() {
        assert!(play(100, |now| if now <= 64 { now / 2 } else { 1 }).0 >= 28);
    }

    #[test]
    fn a_steady_process_is_seldom_stopped() {
        let (_, time) = play(60_000, |_| 40);
        assert!(time < Duration::from_millis(60_150), "{time:?}");
    }
}
