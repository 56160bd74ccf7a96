//! What differs on Windows: the shell is `cmd`, a path has a drive, and an open file is locked.

use std::os::windows::fs::OpenOptionsExt;

use super::*;

/// The type is named, so that no tool is needed to patch it.
const FIX: &str = "fix layout.c.o Optional";

fn original() -> String {
    fixture("layout.c").text("layout.c")
}

#[test]
fn a_path_may_have_a_drive_backslashes_and_any_letter_case() {
    let folder = fixture("layout.c");
    let path = |name: &str| folder.path(name).display().to_string();
    let (object, root) = (path("LAYOUT.C.O"), path("").to_uppercase());
    let report = fix(&folder, &format!("'{object}' Optional --source-root '{root}' --write"));
    assert!(text(&report["patch"]).contains("--- a/layout.c\n"), "{report:#}");
    assert_ne!(folder.text("layout.c"), original());
}

#[test]
fn the_next_command_is_quoted_for_cmd() {
    let folder = Folder::prebuilt();
    for (path, typed) in [(r"out\a.so", r"out\a.so"), (r"my out\a.so", r#""my out\a.so""#)] {
        folder.write(path, folder.bytes("shop-gcc.so"));
        folder.padscan(&format!("'{path}'")).prints(&[&format!("`padscan suggest {typed} ")]);
    }
}

#[test]
fn a_build_may_replace_the_binary_that_was_read() {
    let folder = fixture("layout.c");
    folder.write("linked.o", folder.bytes("layout.c.o"));
    let build = "type linked.o > layout.c.o && del layout.c.o && copy linked.o layout.c.o";
    // The command passes, and the copy has the old layout.
    let report = fix(&folder, &format!("layout.c.o Optional --build '{build}'"));
    assert_eq!(edit(&report, "Optional")["status"], "reverted");
    assert_eq!(folder.text("layout.c"), original());
}

#[test]
fn a_failing_build_leaves_the_files_as_they_were() {
    let folder = fixture("layout.c");
    folder
        .padscan(&format!("{FIX} --build 'echo no rule && exit 1'"))
        .refuses(&["without any edit", "no rule"]);
    assert_eq!(folder.text("layout.c"), original());
}

#[test]
fn a_second_run_is_refused_while_the_first_builds() {
    let folder = fixture("layout.c");
    folder.padscan(&format!(r#"{FIX} --build 'call "{PADSCAN}" {FIX} --write 2> said'"#));
    assert!(folder.text("said").contains("another run of fix is editing"));
}

#[test]
fn a_source_that_an_editor_holds_open_is_an_error_that_changes_nothing() {
    const SHARE_READ: u32 = 1;
    let folder = fixture("layout.c");
    let mut options = std::fs::File::options();
    let held = options.read(true).share_mode(SHARE_READ).open(folder.path("layout.c")).unwrap();
    let ran =
        folder.padscan(&format!("{FIX} --write")).refuses(&["layout.c: it cannot be written"]);
    assert!(!ran.err.contains(r"\\?\"), "{}", ran.err);
    assert_eq!(folder.text("layout.c"), original());
    drop(held);
    folder.padscan(&format!("{FIX} --write")).exits(0);
    assert_ne!(folder.text("layout.c"), original());
}
