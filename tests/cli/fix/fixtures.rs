//! Each thing that depends on an order, in a program that prints its values.

use super::*;

const RECORDED: [&str; 4] = ["initialisers.c", "addresses.c", "layout.c", "classes.cpp"];

/// Each `expect TYPE FATE` comment in the source must hold.
#[track_caller]
fn assert_expected(report: &Value, source: &str) {
    let lines = source.lines().filter_map(|line| line.strip_prefix("// expect "));
    let expected: Vec<(&str, &str)> = lines.map(|line| line.split_once(' ').unwrap()).collect();
    assert!(!expected.is_empty());
    for (name, expected) in expected {
        assert_eq!(fate(report, name), expected, "{}", edit(report, name));
    }
}

fn assert_prints_the_same(name: &str, build: &str) {
    let folder = fixture(name);
    let source = folder.text(name);
    assert_expected(&patch_and_compare(&folder, build), &source);
}

/// The tests below compile what these patches give. `PADSCAN_BLESS=1` rewrites them.
#[test]
#[ignore = "needs libclang"]
fn the_recorded_objects_give_the_recorded_patches() {
    for name in RECORDED {
        let folder = fixture(name);
        let report = fix(&folder, &format!("{name}.o"));
        assert_expected(&report, &folder.text(name));
        let path = project(&format!("testbins/fix/{name}.patch"));
        if std::env::var_os("PADSCAN_BLESS").is_some() {
            std::fs::write(&path, text(&report["patch"])).unwrap();
        }
        assert_eq!(text(&report["patch"]), std::fs::read_to_string(path).unwrap());
        assert_eq!(folder.text(name), fixture(name).text(name));
    }
}

#[test]
#[ignore = "needs libclang"]
fn the_manual_s_example_is_current() {
    crate::docs::assert_current("docs/fix.md", &Folder::with(&["testbins/fix"]));
}

#[test]
#[ignore = "needs gcc and clang"]
fn c_programs_print_the_same() {
    for name in &RECORDED[..3] {
        for compiler in ["gcc", "clang$V"] {
            assert_prints_the_same(
                name,
                &format!("{compiler} -g -Wall -Werror -Wno-missing-braces {name} -o app"),
            );
        }
    }
}

#[test]
#[ignore = "needs g++ and clang"]
fn classes_print_the_same_and_draw_no_warning() {
    for compiler in ["g++", "clang++$V"] {
        assert_prints_the_same(
            "classes.cpp",
            &format!("{compiler} -std=c++20 -g -Wall -Werror -Wno-unused classes.cpp -o app"),
        );
    }
}

#[test]
#[ignore = "needs g++"]
fn uses_inside_the_standard_library_are_found() {
    assert_prints_the_same("library.cpp", "g++ -std=c++20 -g -Wall -Werror library.cpp -o app");
}

#[test]
#[ignore = "needs rustc"]
fn rust_prints_the_same() {
    let (folder, build) = (fixture("structs.rs"), "rustc -g structs.rs -o app");
    folder.sh(build);
    let report = fix(&folder, "app");
    assert_eq!((fate(&report, "structs::Sample"), text(&report["patch"])), ("unproven", ""));
    let source = folder.text("structs.rs");
    let report =
        patch_named_and_compare(&folder, build, "Sample Key Guarded Shown Ids Header Triple");
    assert_expected(&report, &source);
    assert_eq!(each(&edit(&report, "structs::Sample")["unchecked"], "file"), ["structs.rs"]);
}

#[test]
#[ignore = "needs Go"]
fn go_prints_the_same_and_stays_formatted() {
    assert_prints_the_same("structs.go", r#"go build -o app structs.go; test -z "$(gofmt -l .)""#);
}
