//! `list`, and what `show` looks up: the member at a byte, nested members, enums and typedefs.

use serde_json::{Value, json};

use crate::support::*;

fn folder() -> Folder {
    Folder::with(&["testbins/lookup", "testbins/prebuilt"])
}

/// gcc's own figures: a type, a path in it, and the path's offset and size.
fn recorded_paths(folder: &Folder) -> Vec<(String, String, u64, u64)> {
    let parse = |line: &str| {
        let [owner, path, offset, size] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        (owner.to_owned(), path.to_owned(), offset.parse().unwrap(), size.parse().unwrap())
    };
    let paths: Vec<_> = folder.text("paths.txt").lines().map(parse).collect();
    assert_eq!(paths.len(), 12);
    paths
}

fn at(folder: &Folder, arguments: &str) -> Value {
    folder.json(&format!("show {arguments}"))["types"][0]["at"].take()
}

fn listed(folder: &Folder, arguments: &str) -> Vec<String> {
    let report = folder.json(&format!("list {arguments}"));
    let row = |entry: &Value| {
        let through = optional_list(entry, "through").iter().map(text);
        [text(&entry["name"])].into_iter().chain(through).collect::<Vec<_>>().join(" ")
    };
    list(&report["types"]).iter().map(row).collect()
}

#[test]
fn the_member_at_a_byte_is_the_one_that_offsetof_puts_there() {
    let folder = folder();
    for (owner, path, offset, size) in recorded_paths(&folder) {
        // pahole writes an array of arrays into BTF as one long array.
        for (file, path) in [("tasks.o", &path), ("tasks.btf", &path.replace("[1][2]", "[5]"))] {
            let wanted = json!({"path": path, "bit_offset": offset * 8, "bit_size": size * 8});
            let found = at(&folder, &format!("{file} {owner} --at {:#x}", offset + size - 1));
            assert!(list(&found).contains(&wanted), "{file}: {wanted} is not in {found}");
        }
    }
}

#[test]
fn a_byte_may_hold_several_members_or_none() {
    let folder = folder();
    let paths = |arguments| each(&at(&folder, arguments), "path").join(" ");
    assert_eq!(paths("tasks.o task --at 12"), "sleeps priority nice");
    assert_eq!(paths("tasks.o task --at 120"), "number low");
    assert_eq!(paths("tasks.o entity --at 1"), "");
    assert_eq!(paths("shop-gcc.so Crate --at 17"), "mass");
    assert_eq!(paths("shop-gcc.so Crate --at 28"), "count");
    folder.padscan("show tasks.o entity --at 1").exits(0).prints(&["Byte 1 is padding"]);
    folder.padscan("show tasks.o link --at 16").refuses(&["tasks.o", "past the end", "16 bytes"]);
    folder.padscan("show tasks.o link --at 2c8").refuses(&["0x2c8"]);
}

#[test]
fn expanded_members_count_from_the_outermost_type() {
    let folder = folder();
    let offset = |arguments: &str, path: &str| {
        let report = folder.json(&format!("show tasks.o task {arguments}"));
        let found = path.split('.').try_fold(&report["types"][0], part);
        found.map(|found| number(&found["bit_offset"]) / 8)
    };
    for (_, path, bytes, _) in recorded_paths(&folder).iter().filter(|row| !row.1.contains('[')) {
        assert_eq!(offset("--expand", path), Some(*bytes), "{path}");
    }
    assert!(offset("--expand=1", "se.avg").is_some());
    assert_eq!(offset("--expand=1", "se.avg.period"), None);
    assert_eq!(offset("", "se.avg"), None);
    folder.padscan("show tasks.o task --expand --hex").exits(0).prints(&["0x28 0x8", "load_sum"]);
}

#[test]
fn list_sorts_and_filters() {
    let folder = folder();
    assert_eq!(listed(&folder, "tasks.o --min-size 40"), ["task", "line", "entity"]);
    assert_eq!(listed(&folder, "tasks.o --sort name --top 2"), ["Handle", "Slot"]);
    assert_eq!(listed(&folder, "tasks.o --sort padding --top 2"), ["task", "line"]);
    assert_eq!(listed(&folder, "shop-gcc.so --sort saves --top 1"), ["shop::Address"]);
    for file in ["tasks.o", "tasks.btf", "tasks.obj"] {
        let listed = |arguments| listed(&folder, &format!("{file} --sort name {arguments}"));
        assert_eq!(listed("--contains link"), ["entity queue", "task children"], "{file}");
        assert_eq!(listed("--points-to task"), ["group leader", "task parent peers"], "{file}");
        assert_eq!(listed("--contains pid_type"), ["task pid_type"], "{file}");
        assert_eq!(listed("--member 'hi*'"), ["task high"], "{file}");
    }
    assert_eq!(listed(&folder, "tasks.o --contains mask_t"), ["task mask"]);
    assert_eq!(listed(&folder, "shop-gcc.so --contains Item"), ["shop::Crate base shop::Item"]);
    folder.padscan("list tasks.o --member none").exits(0).prints(&["No type passes"]);
    folder.padscan("list tasks.o --contains lnik").refuses(&["lnik", "Did you mean link"]);
}

#[test]
fn an_enum_shows_its_values_and_a_typedef_where_it_leads() {
    let folder = folder();
    for file in ["tasks.o", "tasks.obj"] {
        folder
            .padscan(&format!("show {file} pid_type"))
            .exits(0)
            .prints(&["enum pid_type 4 bytes", "-1 PID_NONE 0 PID_THREAD 300 PID_GROUP"]);
    }
    for file in ["tasks.o", "tasks.btf"] {
        let report = folder.json(&format!("show {file} mask_t state_t"));
        let mask = list(&report["typedefs"]).iter().find(|entry| entry["name"] == "mask_t");
        assert_eq!(mask.unwrap()["leads_to"], json!(["flags_t", "unsigned int"]), "{file}");
        assert_eq!(each(&report["enums"][0]["values"], "name"), ["IDLE", "BUSY"], "{file}");
    }
}

#[test]
fn a_tag_does_not_hide_a_typedef_of_its_name() {
    let folder = folder();
    let names =
        |wanted| each(&folder.json(&format!("show tasks.o {wanted}"))["types"], "name").join(" ");
    assert_eq!(names("Handle"), "Handle Slot");
    assert_eq!(names("'struct Handle'"), "Handle");
}

#[test]
fn only_near_names_are_offered() {
    let refusal = folder().padscan("show tasks.o scheduler").refuses(&["no type matches"]);
    assert!(!refusal.err.contains("Did you mean"), "{}", refusal.err);
}

#[test]
fn a_baseline_has_one_member_to_a_line() {
    let folder = folder();
    folder.padscan("check tasks.o --write-baseline layouts.json").exits(0);
    let baseline = folder.text("layouts.json");
    assert!(baseline.contains("load_sum"));
    assert!(baseline.lines().all(|line| line.matches("bit_offset").count() <= 1), "{baseline}");
    folder.padscan("check tasks.o --baseline layouts.json --frozen").exits(0);
}
