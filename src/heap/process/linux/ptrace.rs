//! The few `ptrace` and `wait` calls that are needed.
//!
//! They go to libc directly, because nix's wrappers refuse the real-time signals that a traced
//! thread must still be given.

use std::io;

use nix::libc::{self, c_int, c_void};

use crate::heap::process::snapshot::{thread_from_registers, words};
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
    /// Job control has stopped its process.
    Suspended,
    /// It is stopped, and has just replaced its process's program.
    Exec,
    /// It is stopped, and has just started a thread.
    Cloned,
    /// It is stopped, and will exit next. Its memory is still there.
    Exiting,
    /// It is stopped on request, or because it is new or has forked.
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
    request!(PTRACE_SEIZE, thread, libc::PTRACE_O_TRACEEXIT)
}

pub fn seize_with_descendants(thread: i32) -> io::Result<()> {
    let starts = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
    request!(PTRACE_SEIZE, thread, starts | libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACEEXIT)
}

pub fn interrupt(thread: i32) -> io::Result<()> {
    request!(PTRACE_INTERRUPT, thread, 0)
}

/// The thread that a stopped one has just started.
pub fn new_thread(starter: i32) -> Option<i32> {
    nix::sys::ptrace::getevent(nix::unistd::Pid::from_raw(starter)).ok()?.try_into().ok()
}

pub fn is_stopped(thread: i32) -> bool {
    register_set(thread, NT_PRSTATUS).is_ok()
}

/// Lets a thread do what it would have done without a tracer.
pub fn resume(thread: i32, event: Event) -> io::Result<()> {
    if event == Event::Suspended {
        return request!(PTRACE_LISTEN, thread, 0);
    }
    restart_interrupted_call(thread);
    request!(PTRACE_CONT, thread, event.pending_signal())
}

pub fn detach(thread: i32, signal: i32) -> io::Result<()> {
    restart_interrupted_call(thread);
    request!(PTRACE_DETACH, thread, signal)
}

/// Most blocking calls go on by themselves after a stop, and these fail with EINTR. With the
/// kernel's own code for a restart, they fail only if a signal handler runs, as without a tracer.
#[cfg(target_arch = "x86_64")]
fn restart_interrupted_call(thread: i32) {
    use libc::*;
    const ERESTARTNOHAND: i64 = 514;
    const SYS_IO_PGETEVENTS: c_long = 333;
    #[rustfmt::skip]
    const RESTARTABLE: [c_long; 21] = [
        SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, SYS_IO_PGETEVENTS, SYS_io_uring_enter, SYS_accept,
        SYS_accept4, SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_write,
        SYS_writev, SYS_sendto, SYS_sendmsg, SYS_sendmmsg,
    ];
    let pid = nix::unistd::Pid::from_raw(thread);
    if let Ok(mut registers) = nix::sys::ptrace::getregs(pid)
        && registers.rax as i64 == -i64::from(EINTR)
        && RESTARTABLE.contains(&(registers.orig_rax as c_long))
    {
        registers.rax = -ERESTARTNOHAND as u64;
        let _ = nix::sys::ptrace::setregs(pid, registers);
    }
}

/// Here the call's result has replaced its first argument, so the call cannot be made again.
#[cfg(not(target_arch = "x86_64"))]
fn restart_interrupted_call(_: i32) {}

/// The thread's next event, if it has one already.
pub fn poll(thread: i32) -> io::Result<Option<Event>> {
    let (found, event) = wait(thread, libc::WUNTRACED | libc::WNOHANG)?;
    Ok((found != 0).then_some(event))
}

pub fn wait_for_any() -> io::Result<(i32, Event)> {
    loop {
        match wait(-1, 0) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn wait(thread: i32, flags: c_int) -> io::Result<(i32, Event)> {
    let mut status: c_int = 0;
    // SAFETY: `status` outlives the call.
    let found = unsafe { libc::waitpid(thread, &raw mut status, flags | libc::__WALL) };
    checked(found.into())?;
    Ok((found, decode(status)))
}

fn decode(status: c_int) -> Event {
    const PTRACE_EVENT_STOP: c_int = 128;
    if libc::WIFEXITED(status) {
        return Event::Exited(libc::WEXITSTATUS(status));
    } else if libc::WIFSIGNALED(status) {
        return Event::Killed(libc::WTERMSIG(status));
    }
    match (status >> 16, libc::WSTOPSIG(status)) {
        (libc::PTRACE_EVENT_EXIT, _) => Event::Exiting,
        (libc::PTRACE_EVENT_CLONE, _) => Event::Cloned,
        (libc::PTRACE_EVENT_EXEC, _) => Event::Exec,
        (PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => Event::Suspended,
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
