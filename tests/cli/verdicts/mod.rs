//! Verdicts, and the assumptions that they rest on.

use crate::support::*;

/// Holds a recorded object against the comments in its source, each of which follows a struct:
/// `// VERDICT KIND:SUBJECT…`.
#[track_caller]
fn assert_verdicts(source: &str) {
    let folder = Folder::with(&["testbins/verdicts"]);
    let (stem, language) = source.split_once('.').unwrap();
    let types = folder.types(&format!("verify {stem}.o"));
    let (lines, mut checked) = (folder.text(source), 0);
    for (code, expected) in lines.lines().filter_map(|line| line.split_once(" // ")) {
        let head = code.split(['{', ':']).next().unwrap();
        let name = head.split_whitespace().last().unwrap();
        let scope = if language == "rs" { format!("{stem}::") } else { String::new() };
        let verdict = &types[&format!("{scope}{name}")]["verdict"];
        let mut found = vec![text(&verdict["status"]).to_owned()];
        for assumption in list(&verdict["assumptions"]) {
            found.push(format!("{}:{}", text(&assumption["kind"]), text(&assumption["subject"])));
        }
        assert_eq!(found.join(" "), expected, "{source}: {name}");
        checked += 1;
    }
    assert!(checked > 0, "{source} expects nothing");
}

#[test]
fn packing_and_unnamed_bit_fields_are_found() {
    assert_verdicts("hidden.c");
}

#[test]
fn overlapping_members_and_pod_status_are_found() {
    assert_verdicts("itanium.cpp");
}

#[test]
fn what_codeview_leaves_out_is_found() {
    assert_verdicts("microsoft.cpp");
}

#[test]
fn a_rust_struct_that_could_be_smaller_is_repr_c() {
    assert_verdicts("repr.rs");
}

#[test]
fn only_a_strict_run_fails_on_an_assumption() {
    let folder = Folder::with(&["testbins/verdicts"]);
    folder.padscan("verify hidden.o").exits(0).prints(&["Pragma is under #pragma pack(2)"]);
    folder.padscan("verify hidden.o --strict").exits(1);
    folder.padscan("verify hidden.o --strict --type Plain").exits(0);
}
