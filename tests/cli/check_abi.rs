//! `check --abi`, on the changes to a library in `testbins/abi`.

use serde_json::Value;

use crate::support::*;

fn built() -> Folder {
    let folder = Folder::new();
    for name in ["old.so", "new.so", "old.dll", "new.dll", "old.pdb", "new.pdb"] {
        folder.write(name, std::fs::read(project("testbins/abi/built").join(name)).unwrap());
    }
    folder
}

/// Each change that breaks a program must fail, and no other may.
#[track_caller]
fn assert_judged_rightly(report: &Value, is_elf: bool) {
    let changes = std::fs::read_to_string(project("testbins/abi/changes.txt")).unwrap();
    let headings = changes.lines().filter(|line| line.starts_with("== "));
    let exports = each(&report["violations"], "export");
    let is_wrong = |(heading, number): &(&str, usize)| {
        let is_built = is_elf || !(heading.ends_with(" elf") || heading.ends_with(" sysv"));
        let has_failed = exports.iter().any(|export| export.contains(&format!("case{number}x")));
        has_failed != (is_built && heading.split(' ').nth(2) == Some("breaks"))
    };
    assert_eq!(headings.zip(1..).filter(is_wrong).collect::<Vec<_>>(), []);
}

#[track_caller]
fn assert_library(folder: &Folder, old: &str, new: &str) {
    folder.padscan(&format!("check {old} --write-baseline old.json")).exits(0);
    for released in [old, "old.json"] {
        let ran = folder.padscan(&format!("check {new} --abi {released} --format json"));
        assert_judged_rightly(&ran.exits(1).json(), old.ends_with(".so"));
        assert_eq!(folder.padscan(&format!("check {old} --abi {released}")).exits(0).err, "");
    }
}

#[test]
fn breaking_changes_fail_and_harmless_ones_pass() {
    let (folder, path) = (built(), |name| {
        shell_words::quote(project("testbins/abi/built").join(name).to_str().unwrap()).into_owned()
    });
    assert_library(&folder, "old.so", "new.so");
    assert_library(&folder, "old.dll", "new.dll");
    assert_library(&folder, &path("old.dylib"), &path("new.dylib"));
}

#[test]
#[ignore = "needs gcc, clang and lld"]
fn fresh_builds_are_judged_alike() {
    for (toolchain, extension) in [("clang", "so"), ("msvc32", "dll"), ("gcc", "so")] {
        let folder = Folder::new();
        folder.sh(&format!("'{}' {toolchain}", project("testbins/abi/build").display()));
        assert_library(&folder, &format!("old.{extension}"), &format!("new.{extension}"));
        if toolchain == "clang" {
            folder.write("gcc.so", built().bytes("old.so"));
            folder.padscan("check old.so --abi gcc.so").exits(0);
        }
    }
}

#[test]
fn a_failure_says_what_breaks_and_through_which_export() {
    let folder = built();
    folder.padscan("check new.so --abi old.so --all").exits(1).prints(&[
        "it changed from 4 to 8 bytes: flags added at 0, id moved 0 → 4 (reached through case1x_get)",
        "the function case55x::goes() is no longer exported",
        "it was passed in registers (integer), and is now passed through a hidden pointer",
        "that also changes 1 holder: case13x",
        "Failed: abi.",
    ]);
    assert_eq!(folder.json("check old.so --abi old.so")["gates"], serde_json::json!(["abi"]));
    for format in ["markdown", "sarif", "html"] {
        let ran = folder.padscan(&format!("check new.so --abi old.so --all --format {format}"));
        ran.exits(1).prints(&["goes() is no longer exported"]);
    }
}

#[test]
fn an_accept_names_a_type_or_an_export() {
    let folder = built();
    let accept =
        |key, name| format!("[[accept]]\n{key} = '{name}'\ngate = 'abi'\nreason = 'agreed'\n");
    let accepts = [
        accept("type", "case13x_in"),
        accept("export", "case55x::goes"),
        accept("type", "case17x"),
    ];
    folder.write("padscan.toml", format!("[check]\nabi = 'old.so'\n{}", accepts.concat()));
    let report = folder.padscan("check new.so --format json").exits(1).json();
    let accepted =
        list(&report["violations"]).iter().filter(|one| optional(one, "accepted").is_some());
    let names: Vec<&str> = accepted.map(|one| text(&one["name"])).collect();
    assert_eq!(names, ["case55x::goes", "case13x", "case13x_in", "case17x"]);
    folder.write("padscan.toml", accept("type", "*"));
    folder.padscan("check new.so --abi old.so").exits(0);
}

#[test]
fn what_is_left_out_is_counted() {
    let folder = built();
    let ran = folder.padscan("check new.so --abi old.so --exclude case5x --format json").exits(1);
    assert!(!each(&ran.json()["violations"], "name").contains(&"case5x"));
    ran.warns(&["the abi gate could not judge 1 type (case5x), since the filters"]);
    let report =
        folder.padscan("check new.so --abi old.so --public-headers api.hpp --format json").json();
    let names = each(&report["violations"], "name");
    assert!(names.contains(&"case61x") && names.contains(&"case36x") && !names.contains(&"case5x"));
}

#[test]
fn a_side_without_exports_is_refused() {
    let folder = built();
    folder.write("first.json", std::fs::read(project("tests/fixtures/v1/baseline.json")).unwrap());
    folder.padscan("check new.so --abi first.json").refuses(&["first.json", "records no exports"]);
    folder.write("deep.o", std::fs::read(project("testbins/gates/deep.o")).unwrap());
    folder.padscan("check new.so --abi deep.o").refuses(&["deep.o", "has no exports"]);
    folder.padscan("check deep.o --abi old.so").refuses(&["deep.o", "no export table"]);
}

#[test]
#[ignore = "needs gcc"]
fn symbol_versions_are_followed_to_their_definitions() {
    let folder = Folder::new();
    let build = |name: &str, source: &str, versions: &str, flags: &str| {
        folder.write("lib.c", source).write("lib.map", versions);
        folder.sh(&format!("gcc -g -O2 -shared -fPIC -Wl,--version-script=lib.map,-soname,libt.so.1 {flags} lib.c -o {name}.so"));
        folder.padscan(&format!("check {name}.so --abi first.so"))
    };
    let (first, one) = ("int twice(int a) { return 2 * a; }", "V1 { global: twice; local: *; };");
    build("first", first, one, "").exits(0);
    folder
        .padscan("check first.so --write-baseline first.json")
        .exits(0)
        .warns(&["0 types and 1 export"]);
    let both = |old_type: &str| {
        format!(
            r#"__attribute__((symver("twice@V1"))) {old_type} old({old_type} a) {{ return 2 * a; }}
               __attribute__((symver("twice@@V2"))) long fresh(long a) {{ return 2 * a; }}"#
        )
    };
    let two = &format!("{one} V2 {{ global: twice; }} V1;");
    assert_eq!(build("kept", &both("int"), two, "").exits(0).err, "");
    folder.padscan("check kept.so --abi first.json").exits(0);
    build("retyped", &both("float"), two, "").exits(1).prints(&["its type changed"]);
    build("moved", first, &one.replace("V1", "V2"), "")
        .exits(1)
        .prints(&["in version V1, but only in V2"]);
    build("hidden", first, "{ local: *; };", "").exits(1).prints(&["twice is no longer exported"]);
    build("bumped", first, one, "-Wl,-soname,libt.so.2")
        .exits(1)
        .prints(&["the soname is now libt.so.2"]);
    build("untyped", first, one, "-g1").refuses(&["untyped.so", "-g1"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_header_that_looks_internal_is_named() {
    let folder = Folder::new();
    for (name, members) in [("old", "a, b"), ("new", "b, a")] {
        folder.write("state_impl.h", format!("struct State {{ int {members}; }};"));
        folder.write(
            "lib.c",
            "#include \"state_impl.h\"\nint get(struct State *state) { return state->a; }",
        );
        folder.build("gcc", "lib.c", "", &format!("{name}.so"));
    }
    folder.padscan("check new.so --abi old.so").exits(0).warns(&["(State)", "--public-headers"]);
    folder.padscan("check new.so --abi old.so --public-headers state_impl.h").exits(1);
}

#[test]
#[ignore = "needs rustc"]
fn a_rust_struct_is_public_unless_c_could_not_declare_it() {
    let folder = Folder::new();
    for (name, number, count) in [("old", "i32", 1), ("retyped", "f32", 1), ("inside", "i32", 9)] {
        let source = format!(
            "#[repr(C)] pub struct Point {{ x: i32, y: {number} }} pub struct Handle {{ all: Vec<u8>, more: [u8; {count}] }}
             #[no_mangle] pub extern \"C\" fn get(point: &Point, handle: &Handle) -> i32 {{ point.x + handle.more[0] as i32 }}"
        );
        folder.write("lib.rs", source).build(
            "rustc",
            "lib.rs",
            "-A warnings",
            &format!("{name}.so"),
        );
    }
    folder.padscan("check retyped.so --abi old.so").exits(1).prints(&["y changed type i32 → f32"]);
    folder.padscan("check inside.so --abi old.so").exits(0);
}
