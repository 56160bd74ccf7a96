//! The few `ptrace` and `wait` calls that are needed.
//!
//! They go to libc directly, because nix's wrappers refuse the real-time signals that a traced
//! thread must still be given.

use std::io;

use nix::libc::{self, c_int, c_void};

use super::snapshot::{thread_from_registers, words};
use crate::model::runtime::{Machine, Thread};

const NT_PRSTATUS: usize = 1;
const NT_ARM_TLS: usize = 0x401;

/// What `wait` reports about a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Exited(i32),
    Killed(i32),
    /// It is stopped, and is about to get this signal.
    Signal(i32),
    /// It is stopped at the start or the end of a system call.
    SystemCall,
    /// It is stopped, and will exit next. Its memory is still there.
    Exiting,
    Interrupted,
}

impl Event {
    /// The signal that the thread must be given when it goes on, or zero.
    pub fn pending_signal(self) -> i32 {
        if let Self::Signal(signal) = self { signal } else { 0 }
    }

    pub fn is_end(self) -> bool {
        matches!(self, Self::Exited(_) | Self::Killed(_))
    }
}

fn checked(result: libc::c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Makes a request whose data is a number. The type of a request differs between C libraries.
macro_rules! request {
    ($request:ident, $thread:expr, $data:expr) => {
        // SAFETY: none of these requests reads or writes this process's memory.
        checked(unsafe { libc::ptrace(libc::$request, $thread, 0usize, $data as usize) })
    };
}

/// For a child between `fork` and `exec`.
pub fn trace_me() -> io::Result<()> {
    request!(PTRACE_TRACEME, 0, 0)
}

/// Starts to trace without stopping the thread. If padscan dies, the kernel lets the thread go.
pub fn seize(thread: i32) -> io::Result<()> {
    request!(PTRACE_SEIZE, thread, libc::PTRACE_O_TRACEEXIT | libc::PTRACE_O_TRACESYSGOOD)
}

pub fn interrupt(thread: i32) -> io::Result<()> {
    request!(PTRACE_INTERRUPT, thread, 0)
}

pub fn resume(thread: i32, signal: i32) -> io::Result<()> {
    request!(PTRACE_CONT, thread, signal)
}

pub fn resume_to_system_call(thread: i32, signal: i32) -> io::Result<()> {
    request!(PTRACE_SYSCALL, thread, signal)
}

pub fn detach(thread: i32, signal: i32) -> io::Result<()> {
    request!(PTRACE_DETACH, thread, signal)
}

/// The thread's next event, if it has one already.
pub fn poll(thread: i32) -> io::Result<Option<Event>> {
    let mut status: c_int = 0;
    let flags = libc::__WALL | libc::WUNTRACED | libc::WNOHANG;
    // SAFETY: `status` outlives the call.
    let found = unsafe { libc::waitpid(thread, &raw mut status, flags) };
    checked(found.into())?;
    Ok((found != 0).then(|| decode(status)))
}

fn decode(status: c_int) -> Event {
    if libc::WIFEXITED(status) {
        return Event::Exited(libc::WEXITSTATUS(status));
    } else if libc::WIFSIGNALED(status) {
        return Event::Killed(libc::WTERMSIG(status));
    }
    match (status >> 16, libc::WSTOPSIG(status)) {
        (libc::PTRACE_EVENT_EXIT, _) => Event::Exiting,
        (0, signal) if signal == libc::SIGTRAP | 0x80 => Event::SystemCall,
        (0, signal) => Event::Signal(signal),
        _ => Event::Interrupted,
    }
}

fn register_set(thread: i32, kind: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0u8; 512];
    let mut buffer =
        libc::iovec { iov_base: bytes.as_mut_ptr().cast::<c_void>(), iov_len: bytes.len() };
    // SAFETY: the kernel writes at most `iov_len` bytes to `bytes`, which outlives the call.
    checked(unsafe { libc::ptrace(libc::PTRACE_GETREGSET, thread, kind, &raw mut buffer) })?;
    bytes.truncate(buffer.iov_len);
    Ok(bytes)
}

/// The registers of a stopped thread. A 32-bit thread has too few.
pub fn registers(thread: i32, machine: Machine) -> io::Result<Thread> {
    let general = thread_from_registers(machine, &register_set(thread, NT_PRSTATUS)?);
    let mut registers = general.ok_or_else(|| io::Error::other("it is not a 64-bit process"))?;
    if machine == Machine::Aarch64 {
        registers.thread_pointer = words(&register_set(thread, NT_ARM_TLS)?).next().unwrap_or(0);
    }
    Ok(registers)
}
