//! The gates compare what types mean, and say what they could not judge.

use serde_json::{Value, json};

use crate::support::*;

/// The two libraries of `testbins/abi`, with a baseline of the old one.
fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["old.so", "new.so"] {
        folder.write(name, std::fs::read(project("testbins/abi/built").join(name)).unwrap());
    }
    folder.padscan("check old.so --write-baseline old.json").exits(0);
    folder
}

/// A typedef, a callback, an enum, two kinds of overloads, and a tail.
const CHANGED_IN_MEANING: [&str; 6] =
    ["case6x", "case16x", "case19x", "case63x", "case64x", "case73x"];
/// A member that is now declared through a typedef, and a class with a new override.
const UNCHANGED: [&str; 2] = ["case41x", "case79x"];

#[test]
fn every_comparison_sees_a_change_behind_the_same_spelling() {
    let folder = folder();
    for (command, findings) in [
        ("diff old.so new.so", "changes"),
        ("check new.so --baseline old.json --frozen", "violations"),
        ("check old.so new.so --one-layout", "violations"),
    ] {
        let report = folder.padscan(&format!("{command} --format json")).exits(1).json();
        let names = each(&report[findings], "name");
        for name in CHANGED_IN_MEANING {
            assert!(names.contains(&name), "{command}: {name}");
        }
        assert!(!UNCHANGED.iter().any(|name| names.contains(name)), "{command}");
    }
    folder
        .padscan("diff old.json new.so --top 99")
        .prints(&["level changed behind case6x_t: int32 → float32"]);
}

#[test]
fn what_a_callback_or_a_virtual_function_gets_is_public() {
    let report =
        folder().padscan("check new.so --baseline old.json --freeze-public --format json").json();
    let names = each(&report["violations"], "name");
    assert!(names.contains(&"case14x") && names.contains(&"case66x_event"));
}

#[test]
fn accepting_growth_accepts_nothing_for_a_freeze() {
    let folder = folder();
    folder.write("padscan.toml", "[[accept]]\ntype = '*'\ngate = 'baseline'\nreason = 'may grow'");
    folder.padscan("check new.so --baseline old.json").exits(0);
    for name in ["case1x", "case13x"] {
        folder
            .padscan(&format!("check new.so --baseline old.json --freeze {name}"))
            .exits(1)
            .prints(&["Failed: frozen."]);
    }
}

#[test]
fn a_gate_counts_what_its_filter_leaves_out() {
    let ran =
        folder().padscan("check old.so --baseline old.json --exclude case1x --exclude case2x");
    ran.exits(0).prints(&["Not judged by baseline: 2 types"]).warns(&["(case1x, case2x)"]);
}

#[test]
fn a_path_filter_keeps_a_type_that_has_no_file() {
    let folder = folder();
    let mut saved: Value = serde_json::from_str(&folder.text("old.json")).unwrap();
    folder.padscan("check new.so --write-baseline new.json").exits(0);
    let mut fresh: Value = serde_json::from_str(&folder.text("new.json")).unwrap();
    for side in [&mut saved, &mut fresh] {
        let mut entries = side["types"].as_array_mut().unwrap().iter_mut();
        entries.find(|entry| entry["name"] == "case1x").unwrap()["source"] = Value::Null;
    }
    folder.write("old.json", saved.to_string()).write("new.json", fresh.to_string());
    let ran = folder
        .padscan("diff old.json new.json --path api.hpp --format json")
        .warns(&["no file for 1 type"]);
    let report = ran.json();
    let names = each(&report["changes"], "name");
    assert!(names.contains(&"case1x") && !names.contains(&"case2x"));
}

#[test]
#[ignore = "needs g++"]
fn two_interfaces_that_share_only_a_vptr_are_no_rename() {
    let folder = Folder::new();
    for (name, function) in [("Packet", "kind"), ("Dispatcher", "handle"), ("Frame", "kind")] {
        folder.write("a.cpp", format!("struct {name} {{ virtual int {function}(); }}; int {name}::{function}() {{ return 1; }}"));
        folder.sh(&format!("g++ -g -c a.cpp -o {name}.o"));
    }
    let renames = |new| {
        folder.padscan(&format!("diff Packet.o {new}.o --format json")).json()["renames"].clone()
    };
    assert_eq!(renames("Dispatcher"), json!([]));
    assert_eq!(each(&renames("Frame"), "name"), ["Frame"]);
}

/// `testbins/gates/released` has a baseline of one object from each released padscan.
#[test]
fn a_better_reader_is_no_change() {
    let folder = Folder::with(&["testbins/gates/released"]);
    for release in ["3760305", "60f6188"] {
        let check =
            |object| folder.padscan(&format!("check {object} --baseline {release}.json --frozen"));
        check("corrected.o").exits(0).warns(&["not what typedefs and enums mean"]);
        check("changed.o").exits(1).prints(&["level changed type int → float"]);
    }
}
