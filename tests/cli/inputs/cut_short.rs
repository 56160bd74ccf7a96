//! A run that cannot go on ends with a message, and leaves nothing behind.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::recorded;
use crate::support::*;

fn wait_for(what: &str, has_happened: impl Fn() -> bool) {
    let pauses = std::iter::repeat_n(Duration::from_millis(10), 6000);
    assert!(pauses.map(std::thread::sleep).any(|()| has_happened()), "no sign that {what}");
}

/// Starts padscan on a source file, with a compiler that starts a helper and waits for ever.
fn with_hanging_compiler(folder: &Folder, seconds: &str) -> Child {
    let script = "[ \"$1\" = --version ] && exit; sleep 600 & echo $! > pid; mv pid helper; wait";
    folder.write("a.h", "struct S { int n; };").write("cc", script).write("tmp/keep", "");
    let mut command = folder.command(PADSCAN);
    command.args(["a.h", "--cc", "sh cc"]).env("PADSCAN_COMPILE_SECONDS", seconds);
    command.env("TMPDIR", folder.path("tmp")).stderr(Stdio::piped()).spawn().unwrap()
}

fn assert_nothing_is_left(folder: &Folder) {
    assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 1);
    let state = || folder.sh("ps -o stat= -p $(cat helper) || true");
    wait_for("the helper ended", || state().is_empty() || state().starts_with('Z'));
}

#[test]
fn a_compiler_that_hangs_is_stopped() {
    let folder = Folder::new();
    let output = with_hanging_compiler(&folder, "3").wait_with_output().unwrap();
    Ran::new("padscan", output).refuses(&[
        "a.h",
        "did not finish in 3 s",
        "PADSCAN_COMPILE_SECONDS",
    ]);
    assert_nothing_is_left(&folder);
}

#[test]
fn an_interrupt_leaves_no_file_or_process() {
    let folder = Folder::new();
    let mut padscan = with_hanging_compiler(&folder, "600");
    wait_for("the compiler started", || folder.path("helper").exists());
    folder.sh(&format!("kill -TERM {}", padscan.id()));
    assert_eq!(padscan.wait().unwrap().signal(), Some(15));
    assert_nothing_is_left(&folder);
}

/// Raw BTF with this many structs, which keeps padscan busy.
fn many_structs(folder: &Folder, count: u32) -> Vec<u8> {
    let base = folder.bytes("base.btf");
    let strings = &base[24 + u32::from_le_bytes(base[12..16].try_into().unwrap()) as usize..];
    let length = 12 * count;
    let header = [0x1eb9f, 24, 0, length, length, strings.len() as u32];
    let words = header.into_iter().chain((0..count).flat_map(|size| [1, 4 << 24, size]));
    words.flat_map(u32::to_le_bytes).chain(strings.iter().copied()).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_is_emptied_while_it_is_read_is_named() {
    let folder = recorded();
    folder.write("big.btf", many_structs(&folder, 3_000_000));
    let padscan = folder.command(PADSCAN).arg("big.btf").stderr(Stdio::piped()).spawn().unwrap();
    let maps = format!("/proc/{}/maps", padscan.id());
    wait_for("it was mapped", || std::fs::read_to_string(&maps).unwrap().contains("big.btf"));
    folder.write("big.btf", "");
    let ran = Ran::new("padscan big.btf", padscan.wait_with_output().unwrap());
    ran.refuses(&["big.btf", "changed while it was being read"]);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_runs_out_ends_with_a_message() {
    let folder = recorded();
    folder.write("big.btf", many_structs(&folder, 3_000_000));
    let said = folder.sh("ulimit -v 700000; $PADSCAN big.btf -j1 2>&1 || echo status $?");
    assert!(said.contains("ran out of memory") && said.ends_with("status 2\n"), "{said}");
}
