//! Runs a command, watches the resident size of each of its processes, and samples them.
//!
//! `tracees` keeps the processes running, `schedule` says when to stop one, and `samples` picks the
//! sample to report.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::copier::Copier;
use super::ptrace::{self, Event};
use super::samples::{self, Moment, Sample};
use super::schedule::{Budget, Growth, Reason};
use super::tracees::{News, Tracees};
use super::{live, procfs};
use crate::heap::process::snapshot::{Snapshot, Weigh};
use crate::input::{self, Error};

/// The resident size is looked at most often while the command is young, since it may end soon.
const SHORTEST_TICK: Duration = Duration::from_micros(100);
const LONGEST_TICK: Duration = Duration::from_millis(2);
/// After Ctrl-C, the command has this long to end before it gets SIGTERM, and as long again after.
const GRACE: Duration = Duration::from_secs(2);

/// The command's output goes to standard error.
pub fn run_command(words: &[OsString], weigh: Weigh) -> Result<Snapshot, Error> {
    let (program, best_weight) = (Path::new(&words[0]), &AtomicU64::new(0));
    let (sender, samples) = sync_channel(1);
    // When the tracing thread ends, the kernel lets go of any process that outlives the command.
    let (outcome, best) = std::thread::scope(|scope| {
        let tracer = scope.spawn(move || trace(words, sender, best_weight));
        let best = samples::choose(samples, weigh, |weight| best_weight.store(weight, Relaxed));
        (tracer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), best)
    });
    let Outcome { end, failures, peak_bytes } = outcome?;
    let Some(Sample { mut snapshot, bytes, .. }) = best else {
        let cause = failures.last().map_or("it ended at once".to_owned(), io::Error::to_string);
        let fix = "Dump the process with `gcore`, and pass the core.";
        return Err(Error::new(program, format!("no sample of it could be taken: {cause}"), fix));
    };
    snapshot.origin = program.to_owned();
    snapshot.notes.extend(match end {
        Some(Event::Exited(0)) => None,
        Some(Event::Exited(status)) => Some(format!("the command exited with status {status}")),
        Some(Event::Killed(signal)) => Some(format!("the command died of signal {signal}")),
        _ => Some("the command was asked to end, and is still running".to_owned()),
    });
    if let Some(error) = failures.last() {
        let count = failures.len();
        snapshot
            .damage
            .push(format!("{count} of its samples failed, so the peak may be missed: {error}"));
    }
    snapshot.missed_bytes = peak_bytes.saturating_sub(bytes);
    Ok(snapshot)
}

struct Outcome {
    /// None if the command is still running.
    end: Option<Event>,
    failures: Vec<io::Error>,
    /// The most anonymous memory that any one process is known to have had.
    peak_bytes: u64,
}

fn trace(
    words: &[OsString],
    samples: SyncSender<Sample>,
    best_weight: &AtomicU64,
) -> Result<Outcome, Error> {
    let program = Path::new(&words[0]);
    let explain = |error| live::explain(program.to_owned(), &error);
    live::host_machine().map_err(explain)?;
    // LeakSanitizer traces its own process at the exit, and fails where another tracer is attached.
    let mut leak_options = std::env::var_os("LSAN_OPTIONS").unwrap_or_default();
    leak_options.push(":detect_leaks=0");
    let mut command = Command::new(program);
    command.args(&words[1..]).env("LSAN_OPTIONS", leak_options).stdout(io::stderr());
    // SAFETY: the child makes one system call, and touches no lock and no allocator.
    unsafe { command.pre_exec(ptrace::trace_me) };
    let child = command.spawn().map_err(|error| match error.raw_os_error() {
        Some(nix::libc::EPERM) => explain(error),
        _ => Error::new(program, format!("it cannot be run: {error}"), "Check the command."),
    })?;
    let pid = child.id() as i32;
    let _ends_with_padscan = input::on_interrupt(move || signal(pid, Signal::SIGTERM));
    let ctrl_c = input::DeferredInterrupt::begin();
    let followed = Tracees::seize_at_start(pid).and_then(|tracees| {
        let (watched, budget, started) = (BTreeMap::new(), Budget::default(), Instant::now());
        let outcome = Outcome { end: None, failures: Vec::new(), peak_bytes: 0 };
        Sampler {
            tracees,
            watched,
            programs: 0,
            largest: (0, 0),
            budget,
            started,
            samples,
            best_weight,
            outcome,
        }
        .follow(pid, &ctrl_c)
    });
    followed.inspect_err(|_| signal(pid, Signal::SIGKILL)).map_err(explain)
}

fn signal(pid: i32, signal: Signal) {
    let _ = kill(Pid::from_raw(pid), signal);
}

struct Sampler<'a> {
    tracees: Tracees,
    /// By process: the number of the program that it runs, and its growth.
    watched: BTreeMap<i32, (usize, Growth)>,
    programs: usize,
    /// The resident bytes of the largest sample so far, and its process.
    largest: (u64, i32),
    budget: Budget,
    started: Instant,
    samples: SyncSender<Sample>,
    best_weight: &'a AtomicU64,
    outcome: Outcome,
}

impl Sampler<'_> {
    fn follow(mut self, pid: i32, ctrl_c: &input::DeferredInterrupt) -> io::Result<Outcome> {
        let (mut looked_at, mut interrupted_at, mut is_terminated) = (Instant::now(), None, false);
        loop {
            let tick = (self.started.elapsed() / 200).clamp(SHORTEST_TICK, LONGEST_TICK);
            match self.tracees.next(tick.saturating_sub(looked_at.elapsed()))? {
                Some(News::Ended(process, end)) if process == pid => {
                    return Ok(Outcome { end: Some(end), ..self.outcome });
                }
                Some(news) => self.hear(news, pid),
                None => {}
            }
            if interrupted_at.is_none() && ctrl_c.has_come() {
                for process in Vec::from_iter(self.watched.keys().copied()) {
                    self.sample_last(process, None, Moment::Steady, true);
                }
                interrupted_at = Some(Instant::now());
            }
            match interrupted_at.map(|at| at.elapsed()) {
                Some(waited) if waited > 2 * GRACE => return Ok(self.outcome),
                Some(waited) if waited > GRACE && !is_terminated => {
                    signal(pid, Signal::SIGTERM);
                    is_terminated = true;
                }
                _ => {}
            }
            if looked_at.elapsed() >= tick {
                self.look_around();
                looked_at = Instant::now();
            }
        }
    }

    fn hear(&mut self, news: News, command: i32) {
        match news {
            News::Started(process) => {
                self.programs += 1;
                let growth = Growth::starting_at(self.started.elapsed());
                self.watched.insert(process, (self.programs, growth));
            }
            News::Ending { process, thread } => {
                self.note_peak(thread);
                self.sample_last(process, Some(thread), Moment::Exit, process == command);
                self.watched.remove(&process);
                self.tracees.release(process, thread, Event::Exiting);
            }
            // Its handler may free everything.
            News::AskedToEnd { process, thread, event } => {
                self.sample_last(process, Some(thread), Moment::Steady, false);
                self.tracees.release(process, thread, event);
            }
            News::Ended(process, _) => _ = self.watched.remove(&process),
        }
    }

    fn note_peak(&mut self, thread: i32) {
        let peak = procfs::peak_anonymous_bytes(thread).unwrap_or(0);
        self.outcome.peak_bytes = self.outcome.peak_bytes.max(peak);
    }

    fn look_around(&mut self) {
        for process in Vec::from_iter(self.watched.keys().copied()) {
            let now = self.started.elapsed();
            let Some((bytes, Some(reason))) = self.look(process, None) else { continue };
            // A process that sleeps well above its last sample loses little by another.
            let is_free = || reason == Reason::HighPlateau && self.tracees.is_asleep(process);
            if bytes > self.best_weight.load(Relaxed)
                && (self.budget.allows(reason, bytes, now) || is_free())
            {
                let is_growing = matches!(reason, Reason::Creep | Reason::Growth);
                let moment = if is_growing { Moment::Growing } else { Moment::Steady };
                self.sample(process, None, moment, Some(reason));
            }
        }
    }

    /// The `held` thread is sure to have the memory still, while another may have exited.
    fn look(&mut self, process: i32, held: Option<i32>) -> Option<(u64, Option<Reason>)> {
        let bytes = procfs::anonymous_bytes(held.or_else(|| self.tracees.thread_of(process))?)?;
        self.outcome.peak_bytes = self.outcome.peak_bytes.max(bytes);
        Some((bytes, self.watched.get_mut(&process)?.1.look(bytes, self.started.elapsed())))
    }

    /// Takes what may be the last chance of a sample. A build forks many processes of one size, so
    /// unless the sample `is_due` anyway, it must fit the budget, promise a clear gain, or be of
    /// the largest process so far.
    fn sample_last(&mut self, process: i32, held: Option<i32>, moment: Moment, is_due: bool) {
        let Some((bytes, _)) = self.look(process, held) else { return };
        let best = self.best_weight.load(Relaxed);
        let is_affordable = self.budget.allows(Reason::HighPlateau, bytes, self.started.elapsed());
        let (most_bytes, largest) = self.largest;
        let is_largest = process == largest || bytes > most_bytes + most_bytes / 8;
        let is_clear_gain = bytes > best + best / 8 + (1 << 20);
        if bytes > best && (is_due || is_affordable || is_largest || is_clear_gain) {
            self.sample(process, held, moment, None);
        }
    }

    fn sample(&mut self, process: i32, held: Option<i32>, moment: Moment, reason: Option<Reason>) {
        let start = Instant::now();
        let threads = self.tracees.stop(process, held);
        // The time that a thread takes to get a processor and stop is no cost of the sample.
        let stopped = if threads.len() > 1 { start } else { Instant::now() };
        let bytes =
            threads.first().and_then(|&thread| procfs::anonymous_bytes(thread)).unwrap_or(0);
        let copied = live::copy(process, &threads, &mut Copier::default());
        self.tracees.resume_interrupted();
        self.budget.spend(bytes, stopped.elapsed());
        self.largest = self.largest.max((bytes, process));
        let Some((program, growth)) = self.watched.get_mut(&process) else { return };
        growth.note_sample(reason, self.started.elapsed(), start.elapsed());
        match copied {
            Ok(snapshot) => {
                _ = self.samples.send(Sample { snapshot, program: *program, moment, bytes })
            }
            // It was killed, or it is in `exec`.
            Err(error) if error.raw_os_error() == Some(nix::libc::ESRCH) && held.is_none() => {}
            Err(error) => self.outcome.failures.push(error),
        }
    }
}
