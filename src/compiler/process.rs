//! Runs a command so that neither it nor anything that it starts outlives padscan.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use crate::input::{on_interrupt, uninterrupted};

/// How long a command's end may wait to be noticed.
const POLL: Duration = Duration::from_millis(4);
/// What is kept of each of a command's two outputs.
const OUTPUT_BYTES: u64 = 64 << 20;

/// Past `limit`, the command is stopped, and the error is of the kind `TimedOut`.
pub fn run(command: &mut Command, limit: Option<Duration>) -> io::Result<Output> {
    // A pipe would stay open for as long as any server that the command starts, as sccache does.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (mut child, _clean_up) = uninterrupted(|| {
        let child = command.spawn()?;
        let leader = child.id();
        io::Result::Ok((child, on_interrupt(move || kill_group(leader))))
    })?;
    let status = match limit {
        Some(limit) => wait_within(&mut child, limit)?,
        None => child.wait()?,
    };
    Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

fn wait_within(child: &mut Child, limit: Duration) -> io::Result<ExitStatus> {
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(POLL);
    }
    kill_group(child.id());
    child.kill()?;
    child.wait()?;
    let problem = format!("it did not finish in {} s, and was stopped", limit.as_secs());
    Err(io::Error::new(io::ErrorKind::TimedOut, problem))
}

#[cfg(unix)]
fn kill_group(leader: u32) {
    use nix::sys::signal::{Signal, killpg};
    // This fails only if the whole group has already ended.
    let _ = killpg(nix::unistd::Pid::from_raw(leader as i32), Signal::SIGKILL);
}

/// A Windows console sends its interrupt to every process on it.
#[cfg(not(unix))]
fn kill_group(_leader: u32) {}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
