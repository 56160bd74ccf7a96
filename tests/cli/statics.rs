//! `padscan statics`, and the static data in `show` and `diff`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

fn folder() -> Folder {
    Folder::with(&["testbins/statics"])
}

fn sizes(report: &Value) -> BTreeMap<&str, u64> {
    let variables = list(&report["statics"]["variables"]).iter();
    let described = variables.filter(|variable| optional(variable, "type").is_some());
    described.map(|variable| (text(&variable["name"]), number(&variable["size"]))).collect()
}

#[track_caller]
fn assert_adds_up(report: &Value) {
    let statics = &report["statics"];
    for section in list(&statics["sections"]) {
        let inside =
            list(&statics["variables"]).iter().filter(|one| one["section"] == section["name"]);
        let variables: u64 = inside.map(|variable| number(&variable["size"])).sum();
        assert_eq!(variables, number(&section["variable_bytes"]), "{section}");
        let rest = number(&section["gap_bytes"]) + number(&section["unknown_bytes"]);
        assert_eq!(variables + rest, number(&section["size"]), "{section}");
    }
}

#[test]
fn a_firmwares_variables_have_the_sizes_that_nm_gives() {
    let folder = folder();
    let (report, nm) = (folder.json("statics board.elf"), folder.text("board.nm"));
    let symbols = nm.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    let expected = symbols.filter(|words| words[2] != "next").map(|words| {
        (
            words[2].strip_suffix(".0").map_or(words[2], |_| "next::recent"),
            words[0].parse().unwrap(),
        )
    });
    assert_eq!(sizes(&report), expected.collect());
    assert_adds_up(&report);
    assert!(validator("docs/schema.json").is_valid(&report));
}

#[test]
fn ram_and_flash_are_told_apart() {
    let ran = folder().padscan("statics board.elf").exits(0);
    let takes =
        |section| ran.out.lines().find_map(|line| line.split_once(section)).unwrap().1.trim();
    assert_eq!([".bss", ".data", ".text"].map(takes), ["RAM", "RAM and flash", "flash, with code"]);
}

#[test]
fn every_format_gives_the_variables_that_the_linker_kept() {
    let folder = folder();
    let board = folder.json("statics board.elf");
    for file in ["windows.dll", "windows.pdb", "web.wasm", "linux.so", "mac.dwarf"] {
        let (report, mut expected) = (folder.json(&format!("statics {file}")), sizes(&board));
        // The libraries export everything, and they have thread-locals.
        if ["linux.so", "mac.dwarf"].contains(&file) {
            expected.extend([("dropped", 600), ("current", 12), ("depth", 4)]);
        }
        assert_eq!(sizes(&report), expected, "{file}");
        assert_adds_up(&report);
    }
}

#[test]
fn each_variable_shrinks_by_what_was_promised() {
    let folder = folder();
    let (before, after) = (folder.json("statics board.elf"), folder.json("statics tight.elf"));
    for variable in list(&before["statics"]["variables"]) {
        let promised = number(&variable["size"]) - number(&variable["saves_bytes"]);
        assert_eq!(sizes(&after)[text(&variable["name"])], promised, "{variable}");
    }
    assert_eq!(before["summary"]["static_data"]["saves_bytes"], 432);
    assert_eq!(after["summary"]["static_data"]["saves_bytes"], 0);
}

#[test]
fn the_filters_choose_variables() {
    let folder = folder();
    let names = |flags: &str| {
        let report = folder.json(&format!("statics board.elf {flags}"));
        each(&report["statics"]["variables"], "name").join(" ")
    };
    assert_eq!(names("--section .data"), "first flag");
    assert_eq!(names("--top 2"), "pool defaults");
    assert_eq!(names("--type Slot --section .bss"), "pool next::recent");
    folder.padscan("statics board.elf --section .bs").refuses(&[".bs", ".bss"]);
}

#[test]
fn it_has_every_format() {
    let folder = folder();
    for format in ["text", "markdown", "html"] {
        folder
            .padscan(&format!("statics board.elf --format {format}"))
            .exits(0)
            .prints(&["next::recent"]);
    }
    folder.padscan("statics board.elf --format sarif").exits(0).prints(&["Slot", "data.c"]);
}

#[test]
fn show_opens_the_type_of_a_variable() {
    let folder = folder();
    folder.padscan("show board.elf pool").exits(0).prints(&["pool", "struct Slot", "1,200"]);
    assert_eq!(folder.json("show windows.dll recent")["types"][0]["name"], "Slot");
}

#[test]
fn diff_names_the_variables_and_sections_that_grew() {
    let ran = folder().padscan("diff tight.elf board.elf --format json");
    let statics = &ran.json()["statics"];
    let pool = json!({"name": "pool", "section": ".bss", "old_size": 800, "new_size": 1200});
    assert_eq!(statics["variables"][0], pool);
    assert_eq!(each(&statics["sections"], "name"), [".bss", ".text", ".data"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_variable_that_grows_leaves_the_exit_status_of_diff_alone() {
    let folder = Folder::new();
    folder.write("a.c", "struct Cell { int key; } cells[COUNT];");
    folder.build("gcc", "a.c", "-DCOUNT=2", "old.so");
    folder.build("gcc", "a.c", "-DCOUNT=200", "new.so");
    folder.padscan("diff old.so new.so").exits(0).prints(&["cells", "8 → 800"]);
}

#[test]
#[ignore = "needs gcc, clang and MinGW"]
fn link_time_optimisation_and_split_debug_info_lose_no_variable() {
    let folder = folder();
    let expected = folder.json("statics linux.so");
    for (toolchain, flags) in [
        ("gcc", "-DTHREADS -flto"),
        ("gcc", "-DTHREADS -gsplit-dwarf"),
        ("gcc", "-DTHREADS -gdwarf-4"),
        ("clang", "-DTHREADS"),
        ("clang", "-DTHREADS -gsplit-dwarf"),
        ("aarch64", "-DTHREADS"),
        ("s390x", "-DTHREADS"),
        ("mingw", ""),
    ] {
        folder.build(toolchain, "data.c", flags, "built.dll");
        let report = folder.json("statics built.dll");
        let is_built = |name: &&str| toolchain != "mingw" || !["current", "depth"].contains(name);
        for (name, size) in sizes(&expected).into_iter().filter(|(name, _)| is_built(name)) {
            assert_eq!(sizes(&report).get(name), Some(&size), "{name}: {toolchain} {flags}");
        }
        assert_adds_up(&report);
    }
}
