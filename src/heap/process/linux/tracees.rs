//! Traces every thread of a command and of its descendants, and lets them run as they would alone.
//!
//! No system call is traced. A thread stops only when it starts, gets a signal, calls `exec` or
//! exits, and when it is interrupted for a sample.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::ptrace::{self, Event};
use super::{live, procfs};

/// After this long, a thread that has not stopped is looked at.
const GLANCE: Duration = Duration::from_millis(5);

/// What the sampler must know of.
pub enum News {
    /// A process has started, or has replaced its program.
    Started(i32),
    /// A process is about to lose its memory. The thread waits to be released.
    Ending {
        process: i32,
        thread: i32,
    },
    /// A process is about to get a signal that asks it to end. The thread waits to be released.
    AskedToEnd {
        process: i32,
        thread: i32,
        event: Event,
    },
    Ended(i32, Event),
}

pub struct Tracees {
    events: Receiver<(i32, Event)>,
    /// Events that came while a process was being stopped, and are yet to be dealt with.
    backlog: VecDeque<(i32, Event)>,
    /// The threads that have not begun to exit, by their process.
    threads: BTreeMap<i32, BTreeSet<i32>>,
    /// The processes whose end has been announced.
    ending: BTreeSet<i32>,
}

impl Tracees {
    /// A child that asked to be traced stops before its first instruction, but only a seized one
    /// can be interrupted later. So it is let go into an ordinary stop, and seized there.
    pub fn seize_at_start(pid: i32) -> io::Result<Self> {
        live::next_event(pid)?;
        ptrace::detach(pid, libc::SIGSTOP)?;
        live::next_event(pid)?;
        ptrace::seize_with_descendants(pid)?;
        kill(Pid::from_raw(pid), Signal::SIGCONT)?;
        // `wait` has no timeout, so another thread blocks in it.
        let (sender, events) = channel();
        std::thread::Builder::new().spawn(move || {
            while let Ok((thread, event)) = ptrace::wait_for_any() {
                if sender.send((thread, event)).is_err() || (thread == pid && event.is_end()) {
                    break;
                }
            }
        })?;
        let (backlog, threads, ending) = Default::default();
        Ok(Self { events, backlog, threads, ending })
    }

    /// A thread through which the process can be read. The first may have called `pthread_exit`.
    pub fn thread_of(&self, process: i32) -> Option<i32> {
        let threads = self.threads.get(&process)?;
        threads.get(&process).or(threads.first()).copied()
    }

    pub fn is_asleep(&self, process: i32) -> bool {
        self.threads
            .get(&process)
            .is_some_and(|all| all.iter().all(|&thread| procfs::is_asleep(thread)))
    }

    /// Deals with one event, if one comes in time.
    pub fn next(&mut self, patience: Duration) -> io::Result<Option<News>> {
        let next = self.backlog.pop_front().map_or_else(|| self.events.recv_timeout(patience), Ok);
        let (thread, event) = match next {
            Ok(next) => next,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("it was lost")),
        };
        if event.is_end() {
            self.threads.values_mut().for_each(|threads| _ = threads.remove(&thread));
            self.ending.remove(&thread);
            return Ok(self.threads.remove(&thread).map(|_| News::Ended(thread, event)));
        }
        let process = self.process_of(thread);
        let is_new = event == Event::Exec || !self.threads.contains_key(&process);
        let threads = self.threads.entry(process).or_default();
        if event == Event::Exec {
            threads.clear();
            self.ending.remove(&process);
        }
        threads.insert(thread);
        // The starter may exit before the new thread's first event comes.
        let started = (event == Event::Cloned).then(|| ptrace::new_thread(thread)).flatten();
        threads.extend(started.filter(|&new| procfs::process_of(new) == Some(process)));
        if event == Event::Exiting {
            // When one thread ends the process, the kernel wakes the others from their stops. The
            // release from such an earlier stop can then take a thread past its exit unseen.
            let leaves_others = threads.len() > 1
                && (self.ending.contains(&process)
                    || !ptrace::is_stopped(thread)
                    || procfs::system_call(thread) == Some(libc::SYS_exit));
            if !leaves_others && self.ending.insert(process) {
                return Ok(Some(News::Ending { process, thread }));
            }
        } else if matches!(event, Event::Signal(libc::SIGINT | libc::SIGTERM)) && !is_new {
            return Ok(Some(News::AskedToEnd { process, thread, event }));
        }
        self.release(process, thread, event);
        Ok(is_new.then_some(News::Started(process)))
    }

    fn process_of(&self, thread: i32) -> i32 {
        let known = self.threads.iter().find(|(_, threads)| threads.contains(&thread));
        known.map(|(&process, _)| process).or_else(|| procfs::process_of(thread)).unwrap_or(thread)
    }

    pub fn release(&mut self, process: i32, thread: i32, event: Event) {
        if event == Event::Exiting {
            self.threads.entry(process).or_default().remove(&thread);
        }
        // This fails only if the thread was killed, which a later event reports.
        let _ = ptrace::resume(thread, event);
    }

    /// Stops a process, and returns its stopped threads. They go on when `next` comes to them.
    /// `held` is a thread that waits to be released.
    pub fn stop(&mut self, process: i32, held: Option<i32>) -> Vec<i32> {
        let mut running = self.threads.get(&process).cloned().unwrap_or_default();
        let mut stopped = Vec::from_iter(held);
        running.retain(|&thread| Some(thread) != held);
        let mut note = |running: &mut BTreeSet<i32>, (thread, event): (i32, Event)| {
            if running.remove(&thread) && !event.is_end() {
                stopped.push(thread);
            }
        };
        self.backlog.extend(self.events.try_iter());
        self.backlog.iter().for_each(|&next| note(&mut running, next));
        running.retain(|&thread| ptrace::interrupt(thread).is_ok());
        let (start, mut suspects) = (Instant::now(), BTreeSet::new());
        while !running.is_empty() && start.elapsed() < live::PATIENCE {
            match self.events.recv_timeout(GLANCE) {
                Ok(next) => {
                    note(&mut running, next);
                    self.backlog.push_back(next);
                }
                // A thread that sleeps in `exec` or `vfork` may be waiting for a stopped one. It
                // runs none of the program's code before it stops, so the sample goes on without it.
                Err(RecvTimeoutError::Timeout) => running.retain(|&thread| {
                    procfs::is_runnable(thread)
                        || ptrace::is_stopped(thread)
                        || suspects.insert(thread)
                }),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // The end of the process may have woken a thread since it stopped.
        stopped.retain(|&thread| ptrace::is_stopped(thread));
        stopped.sort_unstable_by_key(|&thread| (thread != process, thread));
        stopped
    }

    /// Lets every stopped thread go on at once, unless the sampler must hear of its stop first.
    pub fn resume_interrupted(&mut self) {
        let is_plain = |&(thread, event): &(i32, Event)| {
            event == Event::Interrupted
                && self.threads.values().any(|known| known.contains(&thread))
        };
        let (plain, others): (VecDeque<_>, _) = self.backlog.iter().copied().partition(is_plain);
        plain.into_iter().for_each(|(thread, event)| _ = ptrace::resume(thread, event));
        self.backlog = others;
    }
}
