//! Runs a command, samples its memory as it grows, and keeps the sample with the largest heap.
//!
//! The command's main thread is traced, so that it can be sampled just before it exits. A short
//! run could be over between two looks at the clock, so its first system calls stop it too.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::ptrace::{self, Event};
use super::snapshot::{Snapshot, Weigh};
use super::{live, procfs};
use crate::input::{self, Error};

/// How often the resident size is looked at.
const TICK: Duration = Duration::from_millis(1);
/// After this many stops at system calls, the command runs at its own speed.
const TRACED_STOPS: usize = 10_000;
/// Growth by one part in this many is always sampled, whatever that costs.
const GROWTH_PARTS: u64 = 8;
/// Growth by one part in this many is sampled while there is time.
const FINE_GROWTH_PARTS: u64 = 32;
/// At most this many samples are taken at a likely peak.
const MAX_TURNS: usize = 64;
/// The sample at the exit must be larger than an earlier one by one part in this many.
const EXIT_PENALTY_PARTS: u64 = 64;
/// The samples that are not always taken may take this long in all, and a quarter of the run.
const FREE_TIME: Duration = Duration::from_secs(1);
/// A heap that has stopped growing is sampled again after each of these pauses, since objects
/// are still added to its last pages.
const SETTLING: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(100)];

/// The command's output goes to standard error.
pub fn run_command(words: &[OsString], weigh: Weigh) -> Result<Snapshot, Error> {
    let program = Path::new(&words[0]);
    let explain = |error| live::explain(program.to_owned(), &error);
    live::host_machine().map_err(explain)?;
    let mut command = Command::new(program);
    command.args(&words[1..]).stdout(io::stderr());
    // SAFETY: the child makes one system call, and touches no lock and no allocator.
    unsafe { command.pre_exec(ptrace::trace_me) };
    let child = command.spawn().map_err(|error| match error.raw_os_error() {
        Some(nix::libc::EPERM) => explain(error),
        _ => Error::new(program, format!("it cannot be run: {error}"), "Check the command."),
    })?;
    let pid = child.id() as i32;
    let signal = move |signal| kill(Pid::from_raw(pid), signal);
    let _ends_with_padscan = input::on_interrupt(move || _ = signal(Signal::SIGTERM));

    let mut sampler = Sampler::new(pid, weigh);
    let end = seize_at_start(pid).and_then(|()| sampler.follow());
    let end = end.inspect_err(|_| _ = signal(Signal::SIGKILL)).map_err(explain)?;
    let (_, mut snapshot) = sampler.largest.ok_or_else(|| {
        let cause =
            sampler.failure.map_or("it ended at once".to_owned(), |error| error.to_string());
        let fix = "Dump the process with `gcore`, and pass the core.";
        Error::new(program, format!("no sample of it could be taken: {cause}"), fix)
    })?;
    snapshot.origin = program.to_owned();
    match end {
        Event::Exited(0) => {}
        Event::Exited(status) => {
            snapshot.notes.push(format!("the command exited with status {status}"))
        }
        Event::Killed(signal) => {
            snapshot.notes.push(format!("the command died of signal {signal}"))
        }
        _ => {}
    }
    Ok(snapshot)
}

/// A child that asked to be traced stops before its first instruction, but only a seized one can
/// be interrupted later. So it is let go into an ordinary stop, and seized there.
fn seize_at_start(pid: i32) -> io::Result<()> {
    live::next_event(pid)?;
    ptrace::detach(pid, Signal::SIGSTOP as i32)?;
    live::next_event(pid)?;
    ptrace::seize(pid)?;
    Ok(kill(Pid::from_raw(pid), Signal::SIGCONT)?)
}

/// What is known of one process's resident size.
struct Growth {
    sampled_pages: u64,
    /// The most that have been seen since that sample, and when.
    seen_pages: u64,
    grew_at: Instant,
    /// How many of the pauses in `SETTLING` have been sampled since then.
    settled: usize,
}

impl Growth {
    fn has_grown_by(&self, pages: u64, parts: u64) -> bool {
        pages > self.sampled_pages + self.sampled_pages / parts
    }

    fn has_settled(&self) -> bool {
        SETTLING.get(self.settled).is_some_and(|&pause| self.grew_at.elapsed() > pause)
    }
}

struct Sampler {
    pid: i32,
    weigh: Weigh,
    growth: HashMap<i32, Growth>,
    largest: Option<(u64, Snapshot)>,
    most_pages: u64,
    turns: usize,
    has_printed: bool,
    failure: Option<io::Error>,
    started: Instant,
    time_sampling: Duration,
}

impl Sampler {
    fn new(pid: i32, weigh: Weigh) -> Self {
        Self {
            pid,
            weigh,
            growth: HashMap::default(),
            largest: None,
            most_pages: 0,
            turns: 0,
            has_printed: false,
            failure: None,
            started: Instant::now(),
            time_sampling: Duration::ZERO,
        }
    }

    /// Returns how the command ended.
    fn follow(&mut self) -> io::Result<Event> {
        let (pid, mut stops, mut looked_at) = (self.pid, 0, Instant::now());
        loop {
            let Some(event) = ptrace::poll(pid)? else {
                if looked_at.elapsed() >= TICK {
                    self.look_around();
                    looked_at = Instant::now();
                }
                std::thread::sleep(if stops < TRACED_STOPS { TICK / 50 } else { TICK });
                continue;
            };
            if event.is_end() {
                return Ok(event);
            }
            let is_turning = event == Event::SystemCall && self.is_at_a_turn();
            if event == Event::Exiting || is_turning || self.is_due(pid) {
                self.sample(pid, event == Event::Exiting);
            }
            stops += 1;
            let resume =
                if stops < TRACED_STOPS { ptrace::resume_to_system_call } else { ptrace::resume };
            // This fails only if the command was killed, which the next poll reports.
            let _ = resume(pid, event.pending_signal());
        }
    }

    /// A compiler's driver or a shell leaves the work to a child, so those are sampled too.
    fn look_around(&mut self) {
        for member in procfs::family(self.pid) {
            if !self.is_due(member) {
                continue;
            } else if member == self.pid {
                // It is sampled when the stop is reported, unless it has ended by then.
                let _ = ptrace::interrupt(member);
            } else {
                self.sample(member, false);
            }
        }
    }

    /// Whether the command has grown since its last sample, and is about to give a large block back
    /// or to print for the first time. Either is likely to be its peak.
    fn is_at_a_turn(&mut self) -> bool {
        let pages = procfs::anonymous_pages(self.pid).unwrap_or(0);
        let has_grown = pages > self.most_pages && self.turns < MAX_TURNS;
        let is_turning = has_grown
            && match procfs::system_call(self.pid) {
                Some([number, _, bytes]) if number == libc::SYS_munmap as u64 => {
                    bytes / procfs::page_bytes() > pages / FINE_GROWTH_PARTS
                }
                Some([number, 1, _]) if number == libc::SYS_write as u64 => {
                    !std::mem::replace(&mut self.has_printed, true)
                }
                _ => false,
            };
        self.turns += usize::from(is_turning);
        is_turning
    }

    fn is_due(&mut self, pid: i32) -> bool {
        let pages = procfs::anonymous_pages(pid).unwrap_or(0);
        if pages <= self.most_pages / 2 {
            return false;
        }
        let Some(growth) = self.growth.get_mut(&pid) else { return true };
        if pages > growth.seen_pages {
            (growth.seen_pages, growth.grew_at, growth.settled) = (pages, Instant::now(), 0);
        }
        let has_time = self.time_sampling < FREE_TIME + self.started.elapsed() / 4;
        growth.has_grown_by(pages, GROWTH_PARTS)
            || (has_time && (growth.has_grown_by(pages, FINE_GROWTH_PARTS) || growth.has_settled()))
    }

    fn sample(&mut self, pid: i32, is_exiting: bool) {
        let (start, pages) = (Instant::now(), procfs::anonymous_pages(pid).unwrap_or(0));
        match live::copy(pid, (pid == self.pid).then_some(pid)) {
            Ok(snapshot) => {
                let weight = (self.weigh)(&snapshot, pages * procfs::page_bytes());
                // By now `main` may have returned, and its locals no longer lead anywhere.
                let weight = if is_exiting { weight - weight / EXIT_PENALTY_PARTS } else { weight };
                if self.largest.as_ref().is_none_or(|(largest, _)| weight > *largest) {
                    self.largest = Some((weight, snapshot));
                }
            }
            Err(error) => self.failure = Some(error),
        }
        self.most_pages = self.most_pages.max(pages);
        let first = Growth { sampled_pages: 0, seen_pages: pages, grew_at: start, settled: 0 };
        let growth = self.growth.entry(pid).or_insert(first);
        if !growth.has_grown_by(pages, GROWTH_PARTS) {
            self.time_sampling += start.elapsed();
        }
        // The time in which it stood still is no pause in its growth.
        growth.grew_at += start.elapsed();
        growth.settled += usize::from(growth.has_settled());
        growth.sampled_pages = growth.sampled_pages.max(pages);
    }
}
