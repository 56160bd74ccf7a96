//! Stops a running process, copies its memory, and lets it go.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::libc;

use super::procfs::{self, Copier};
use super::ptrace::{self, Event};
use super::snapshot::{Snapshot, entry_point};
use crate::input::Error;
use crate::model::runtime::Machine;

/// A thread that does not stop in this time is stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn copy_process(pid: i32) -> Result<Snapshot, Error> {
    copy(pid, None).map_err(|error| explain(format!("process {pid}").into(), &error))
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

/// `held` is a thread that the caller traces, has stopped, and will let go itself.
pub fn copy(pid: i32, held: Option<i32>) -> io::Result<Snapshot> {
    let machine = host_machine()?;
    let stopped = Stopped::all_threads(pid, held)?;
    let threads: Vec<i32> = held.into_iter().chain(stopped.threads()).collect();
    // If the main thread has exited, the memory can be read only through another.
    let &alive = threads.first().ok_or(io::Error::from_raw_os_error(libc::ESRCH))?;
    let (mappings, copier) = (procfs::mappings(alive)?, Copier::open(alive)?);
    let segments = mappings.iter().filter_map(|mapping| copier.copy(mapping).transpose());
    let registers = threads.iter().map(|&thread| ptrace::registers(thread, machine));
    Ok(Snapshot {
        origin: format!("process {pid}").into(),
        machine,
        threads: registers.collect::<io::Result<_>>()?,
        segments: segments.collect::<io::Result<_>>()?,
        files: mappings.iter().filter_map(|mapping| mapping.file(alive)).collect(),
        entry: entry_point(&std::fs::read(format!("/proc/{alive}/auxv"))?).unwrap_or(0),
        notes: Vec::new(),
        damage: Vec::new(),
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
    fn all_threads(pid: i32, held: Option<i32>) -> io::Result<Self> {
        let (mut stopped, mut seen) = (Self(Vec::new()), Vec::from_iter(held));
        let mut refusal = None;
        // A thread that is still running may start another.
        loop {
            let mut running = procfs::threads(pid)?;
            running.retain(|thread| !seen.contains(thread));
            if running.is_empty() {
                break;
            }
            for thread in running {
                seen.push(thread);
                // A thread that has just exited cannot be seized, and needs no stopping.
                match ptrace::seize(thread).and_then(|()| ptrace::interrupt(thread)) {
                    Ok(()) => stopped.0.push((thread, next_event(thread)?)),
                    Err(error) => refusal = Some(error),
                }
            }
        }
        match refusal {
            Some(error) if stopped.0.is_empty() && held.is_none() => Err(error),
            _ => Ok(stopped),
        }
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
