//! All files change or none do, however a run ends.

use super::*;

/// The type is named, so that no tool is needed to patch it.
const FIX: &str = "fix layout.c.o Optional";

fn original() -> String {
    fixture("layout.c").text("layout.c")
}

/// The names in the folder that padscan made.
fn leftovers(folder: &Folder) -> Vec<String> {
    let names = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    names.filter(|name| name.starts_with(".padscan")).collect()
}

#[test]
fn an_interrupt_restores_the_files_and_keeps_what_the_user_wrote() {
    for (edit, added, words) in [
        ("true", "", "restored layout.c"),
        ("echo // mine >> layout.c", "// mine\n", "kept your edits"),
    ] {
        let folder = fixture("layout.c");
        let build = format!("cp layout.c seen; {edit}; kill -TERM $PPID; sleep 60");
        let ran = folder.padscan(&format!("{FIX} --build '{build}'"));
        assert_eq!(ran.warns(&[words, "layout.c.o may no longer match"]).status, None);
        assert_ne!(folder.text("seen"), original());
        assert_eq!((folder.text("layout.c"), leftovers(&folder)), (original() + added, vec![]));
    }
}

#[test]
fn a_change_made_during_a_failing_build_is_kept_without_the_patch() {
    let folder = fixture("layout.c");
    folder
        .padscan(&format!("{FIX} --build 'echo // mine >> layout.c; false'"))
        .refuses(&["layout.c: it changed", "kept your edits"]);
    assert_eq!(folder.text("layout.c"), original() + "// mine\n");
}

#[test]
fn after_a_kill_only_a_run_that_may_write_rolls_the_patch_back() {
    let folder = fixture("layout.c");
    assert_eq!(folder.padscan(&format!("{FIX} --build 'kill -KILL $PPID'")).status, None);
    let patched = folder.text("layout.c");
    assert_ne!(patched, original());
    folder.padscan(FIX).refuses(&[".padscan-journal", "--write"]);
    assert_eq!(folder.text("layout.c"), patched);
    // The rollback comes before the binary is read.
    folder.padscan("fix absent --write").refuses(&["did not finish", "restored layout.c"]);
    assert_eq!((folder.text("layout.c"), leftovers(&folder)), (original(), vec![]));
    folder.padscan(FIX).exits(0).warns(&["layout.c is newer than layout.c.o"]);
}

#[test]
fn a_second_run_is_refused_while_the_first_builds() {
    let folder = fixture("layout.c");
    folder.padscan(&format!("{FIX} --build '{PADSCAN} {FIX} --write 2> said || true'")).exits(0);
    assert!(folder.text("said").contains("another run of fix is editing"));
}

#[test]
fn a_limit_on_file_size_is_an_error_that_changes_nothing() {
    let folder = fixture("layout.c");
    let said = folder.sh(&format!("(ulimit -f 1; $PADSCAN {FIX} --write 2>&1) || echo status $?"));
    assert!(said.contains("cannot be written") && said.ends_with("status 2\n"), "{said}");
    assert_eq!((folder.text("layout.c"), leftovers(&folder)), (original(), vec![]));
}

#[test]
fn a_written_patch_warns_that_the_binary_is_out_of_date() {
    let folder = fixture("layout.c");
    let report = fix(&folder, "layout.c.o Optional --write");
    assert!(list(&report["warnings"]).iter().any(|line| text(line).contains("no longer matches")));
    assert_eq!(leftovers(&folder), [""; 0]);
}

/// strace makes the Nth call of one kind fail, or kills padscan there, for each N in turn.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs gcc and strace"]
fn a_kill_or_a_full_disk_at_any_step_leaves_all_of_the_patch_or_none() {
    let old = [
        "#include \"rec.h\"\nstruct rec x = {1, 2, 3};\n",
        "struct rec { char a; long b; short c; };\n",
    ];
    let folder = Folder::new();
    let reset = || folder.write("a.c", old[0]).write("rec.h", old[1]);
    let changed = || [folder.text("a.c") != old[0], folder.text("rec.h") != old[1]];
    reset().sh("gcc -g -c a.c");
    let mut has_seen_half = false;
    for (call, fault) in [
        ("/^rename", "signal=KILL"),
        ("fsync", "signal=KILL"),
        ("/^rename", "error=EIO"),
        ("fsync", "error=ENOSPC"),
    ] {
        for step in 1.. {
            let status = reset().sh(&format!(
                "strace -f -o trace -e trace={call} -e inject={call}:{fault}:when={step} \\
                   $PADSCAN fix a.o rec --write > /dev/null && echo 0 || echo $?"
            ));
            has_seen_half |= changed()[0] != changed()[1];
            if fault.starts_with("error") {
                assert_eq!(changed(), [status == "0\n"; 2], "{call} {fault} {step}");
            }
            folder.padscan("fix absent --write").exits(2);
            assert_eq!(
                (changed()[0], leftovers(&folder)),
                (changed()[1], vec![]),
                "{call} {fault} {step}"
            );
            if !["INJECTED", "SIGKILL"].iter().any(|mark| folder.text("trace").contains(mark)) {
                assert!(step > 2 && changed() == [true; 2]);
                break;
            }
        }
    }
    assert!(has_seen_half);
}
