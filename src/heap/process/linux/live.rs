//! Stops a running process, copies its memory, and lets it go.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use nix::libc;

use super::copier::Copier;
use super::procfs;
use super::ptrace::{self, Event};
use crate::heap::process::snapshot::{Snapshot, entry_point};
use crate::input::Error;
use crate::model::runtime::Machine;

/// A thread that does not stop in this time is stuck in the kernel.
pub const PATIENCE: Duration = Duration::from_secs(5);

pub fn copy_process(pid: i32) -> Result<Snapshot, Error> {
    let stop_and_copy = || {
        // If the main thread has exited, the memory can be read only through another.
        let last = procfs::threads(pid)?.pop().unwrap_or(pid);
        let mut copier = Copier::prepared_for(last).unwrap_or_default();
        let stopped = Stopped::all_threads(pid)?;
        copy(pid, &Vec::from_iter(stopped.threads()), &mut copier)
    };
    stop_and_copy().map_err(|error| explain(format!("process {pid}").into(), &error))
}

pub fn explain(subject: PathBuf, error: &io::Error) -> Error {
    match error.raw_os_error() {
        Some(libc::ENOENT | libc::ESRCH) => {
            Error::new(&subject, "no such process", "Check the ID with `ps`.")
        }
        Some(libc::EPERM | libc::EACCES) => Error::new(
            &subject,
            "no permission to trace it, or a debugger is attached to it already",
            "Run padscan as root or with CAP_SYS_PTRACE, set kernel.yama.ptrace_scope to 0, start \
             the program with `padscan heap -- COMMAND`, or pass a core dump.",
        ),
        _ => Error::new(&subject, error, "Dump the process with `gcore`, and pass the core."),
    }
}

pub fn host_machine() -> io::Result<Machine> {
    match std::env::consts::ARCH {
        "x86_64" => Ok(Machine::X86_64),
        "aarch64" if cfg!(target_endian = "little") => Ok(Machine::Aarch64),
        _ => Err(io::Error::other("a process can be read only on x86-64 and AArch64")),
    }
}

/// `threads` are those of the process, which the caller has stopped.
pub fn copy(pid: i32, threads: &[i32], copier: &mut Copier) -> io::Result<Snapshot> {
    let machine = host_machine()?;
    let &alive = threads.first().ok_or(io::Error::from_raw_os_error(libc::ESRCH))?;
    let mappings = procfs::mappings(alive)?;
    let (segments, uncopied) = copier.copy(alive, &mappings)?;
    let registers = threads.iter().map(|&thread| ptrace::registers(thread, machine));
    Ok(Snapshot {
        threads: registers.collect::<io::Result<_>>()?,
        segments,
        uncopied: Some(uncopied),
        files: mappings.iter().filter_map(|mapping| mapping.file(alive)).collect(),
        root: Some(format!("/proc/{alive}/root").into()),
        entry: entry_point(&std::fs::read(format!("/proc/{alive}/auxv"))?).unwrap_or(0),
        ..Snapshot::new(format!("process {pid}").into(), machine)
    })
}

/// Waits for a traced thread's next event.
pub fn next_event(thread: i32) -> io::Result<Event> {
    let start = Instant::now();
    loop {
        match ptrace::poll(thread)? {
            Some(event) => return Ok(event),
            None if start.elapsed() > PATIENCE => {
                return Err(io::Error::other(format!("its thread {thread} does not stop")));
            }
            None => std::thread::sleep(Duration::from_micros(50)),
        }
    }
}

/// Threads that stand still until this is dropped, each with the event that stopped it.
struct Stopped(Vec<(i32, Event)>);

impl Stopped {
    fn all_threads(pid: i32) -> io::Result<Self> {
        let (mut stopped, mut seen, mut refusal) = (Self(Vec::new()), HashSet::default(), None);
        // A thread that is still running may start another.
        loop {
            let mut running = procfs::threads(pid)?;
            running.retain(|&thread| seen.insert(thread));
            if running.is_empty() {
                break;
            }
            // A thread that has just exited cannot be seized, and needs no stopping.
            running.retain(|&thread| {
                let asked = ptrace::seize(thread).and_then(|()| ptrace::interrupt(thread));
                asked.map_err(|error| refusal = Some(error)).is_ok()
            });
            for thread in running {
                stopped.0.push((thread, next_event(thread)?));
            }
        }
        refusal.filter(|_| stopped.0.is_empty()).map_or(Ok(stopped), Err)
    }

    fn threads(&self) -> impl Iterator<Item = i32> {
        self.0.iter().filter(|(_, event)| !event.is_end()).map(|&(thread, _)| thread)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        for &(thread, event) in self.0.iter().filter(|(_, event)| !event.is_end()) {
            // Only a thread that was killed meanwhile cannot be let go, and it must be reaped.
            if ptrace::detach(thread, event.pending_signal()).is_err() {
                let _ = next_event(thread).map(|_| ptrace::detach(thread, 0));
            }
        }
    }
}
