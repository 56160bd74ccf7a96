//! The gates against a baseline, on the two versions of a library in `testbins/gates`.

use serde_json::{Value, json};

use crate::support::*;

/// With a baseline of the old version.
fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["old.so", "new.so"] {
        folder.write(name, std::fs::read(project("testbins/gates").join(name)).unwrap());
    }
    folder.padscan("check old.so --write-baseline saved.json").exits(0);
    folder
}

fn check(folder: &Folder, flags: &str) -> Ran {
    folder.padscan(&format!("check new.so --baseline saved.json {flags}"))
}

/// The types that fail one gate, and are not accepted.
#[track_caller]
fn failing(folder: &Folder, flags: &str, gate: &str) -> Vec<String> {
    let report = check(folder, &format!("{flags} --format json")).json();
    let fails =
        |violation: &&Value| violation["gate"] == gate && optional(violation, "accepted").is_none();
    let violations = list(&report["violations"]).iter().filter(fails);
    let mut names: Vec<String> = violations.map(|found| text(&found["name"]).to_owned()).collect();
    names.sort();
    names
}

fn accept(folder: &Folder, entries: &[&str]) {
    let entry = |keys: &&str| format!("[[accept]]\n{keys}\nreason = 'agreed'\n");
    folder.write("padscan.toml", entries.iter().map(entry).collect::<String>());
}

#[test]
fn only_new_waste_fails() {
    let folder = folder();
    assert_eq!(failing(&folder, "--no-new-waste", "no-new-waste"), ["Sparse"]);
    check(&folder, "--no-new-waste").prints(&["it is 40 bytes, and 24 in another order"]);
    folder.padscan("check old.so --baseline saved.json --no-new-waste").exits(0);
    folder.padscan("check old.so --no-new-waste").refuses(&["--no-new-waste needs a baseline"]);
}

#[test]
fn some_types_are_frozen_and_the_rest_may_not_grow() {
    let folder = folder();
    for (flags, frozen) in [
        ("--freeze Context", &["Context"][..]),
        ("--freeze Point", &[]),
        ("--freeze Gone", &["Gone"]),
        ("--freeze Matcher", &["Matcher", "Window"]),
        ("--freeze-path api.h", &["Buffer"]),
        ("--freeze-public", &["Buffer"]),
        (
            "--frozen",
            &[
                "Bucket",
                "Buffer",
                "Context",
                "Entry",
                "Gone",
                "Matcher",
                "Relabelled",
                "Table",
                "Window",
            ],
        ),
    ] {
        assert_eq!(failing(&folder, flags, "frozen"), frozen, "{flags}");
        assert!(failing(&folder, flags, "baseline").contains(&"Entry".to_owned()), "{flags}");
    }
    folder.write("padscan.toml", "[check]\nfreeze = ['Context']\nfreeze-path = ['api.h']\n");
    assert_eq!(failing(&folder, "", "frozen"), ["Buffer", "Context"]);
    folder.write("padscan.toml", "version = 1");
    check(&folder, "--freeze Pointt").refuses(&["Pointt", "Did you mean Point"]);
    check(&folder, "--freeze-path other.h").refuses(&["other.h"]);
    check(&folder, "--freeze-public --path lib.c").refuses(&["freeze-public", "matches no type"]);
}

#[test]
fn a_renamed_type_is_compared_with_its_old_self() {
    let folder = folder();
    let report = check(&folder, "--format json").exits(1).json();
    let entry = |name: &str| list(&report["changes"]).iter().find(|entry| entry["name"] == name);
    let [window, range, fresh, matcher] =
        ["Window", "Range", "Fresh", "Matcher"].map(|name| entry(name).unwrap());
    assert!(window["change"] == "removed" && window["renamed_to"] == "Range");
    assert!(range["change"] == "added" && range["renamed_from"] == "Window");
    assert!(fresh["change"] == "added" && optional(fresh, "renamed_from").is_none());
    assert_eq!(matcher["caused_by"], json!(["Range"]));
    assert_eq!(each(&report["renames"][0]["members"], "name"), ["low", "high"]);
    check(&folder, "").prints(&[
        "renamed from Window, low added at 16",
        "it was Window, and grew from 16 to 32 bytes",
        "a renamed to first",
    ]);
}

#[test]
fn one_cause_is_one_failure() {
    let folder = folder();
    assert_eq!(failing(&folder, "", "baseline"), ["Bucket", "Entry", "Matcher", "Range", "Table"]);
    let ran = check(&folder, "").prints(&["that also changes 2 holders: Table, Bucket"]);
    assert_eq!(ran.out.lines().filter(|line| line.starts_with(" baseline")).count(), 2);

    accept(&folder, &["type = 'Entry'"]);
    assert_eq!(failing(&folder, "", "baseline"), ["Matcher", "Range"]);
    accept(&folder, &["type = 'Bucket'", "type = 'Window'"]);
    assert_eq!(failing(&folder, "", "baseline"), ["Entry", "Table"]);
    accept(&folder, &["type = 'Entry'\ngate = 'baseline'", "type = 'Range'"]);
    assert_eq!(check(&folder, "").exits(0).err, "");
}

#[test]
fn an_accept_has_a_limit_and_is_reported_when_stale() {
    let folder = folder();
    accept(&folder, &["type = 'Entry'\nmax-size = 24", "type = 'Range'\nmax-size = 31"]);
    assert_eq!(failing(&folder, "", "baseline"), ["Matcher", "Range"]);
    check(&folder, "").prints(&["accepted only up to 31 bytes"]);

    let unchecked = "type = 'Legacy'\ngate = 'no-padding'";
    accept(&folder, &["type = 'Point'", "type = 'Absent'", "type = 'Gone'", unchecked]);
    let ran = check(&folder, "--freeze Gone").warns(&[
        "`Point` is accepted, but it fails no gate",
        "`Absent` is accepted, but no type matches it",
    ]);
    assert_eq!(ran.err.lines().count(), 2, "{}", ran.err);
}

#[test]
fn sarif_points_at_the_member() {
    let ran = check(&folder(), "--freeze-public --format sarif").exits(1);
    let log: Value = serde_json::from_str(&ran.out).unwrap();
    let place = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        format!("{}:{}", text(&place["artifactLocation"]["uri"]), place["region"]["startLine"])
    };
    let places: Vec<String> = list(&log["runs"][0]["results"]).iter().map(place).collect();
    assert_eq!(places, ["lib.c:7", "lib.c:12", "api.h:4"]);
}

#[test]
fn a_baseline_holds_no_member_lines() {
    let saved: Value = serde_json::from_str(&folder().text("saved.json")).unwrap();
    let mut parts = list(&saved["types"]).iter().flat_map(|entry| list(&entry["parts"]));
    assert!(parts.clone().count() > 20 && parts.all(|part| optional(part, "line").is_none()));
}

#[test]
fn a_gate_says_what_it_could_not_judge() {
    let folder = folder();
    // Its ELF header names a machine that does not exist.
    let mut odd = folder.bytes("old.so");
    odd[18..20].fill(0x77);
    folder.write("odd.so", odd);
    folder.padscan("check odd.so --write-baseline odd.json").exits(0);
    folder.padscan("check odd.so --baseline odd.json").exits(0);
    for gate in ["--max-reclaimable 0", "--baseline odd.json --no-new-waste"] {
        folder.padscan(&format!("check odd.so {gate}")).refuses(&["odd.so", "can judge no type"]);
    }
    let ran = folder.padscan("check old.so odd.so --max-reclaimable 1000").exits(0);
    ran.warns(&["the max-reclaimable gate could not judge 11 types"]);
    assert_eq!(folder.padscan("check old.so --max-reclaimable 1000").exits(0).err, "");
}

#[test]
fn a_type_that_is_no_longer_taken_for_the_users_is_not_gone() {
    let folder = Folder::with(&["testbins/verdicts"]);
    let mut report = folder.json("repr.o --all");
    for entry in report["types"].as_array_mut().unwrap() {
        entry["origin"] = json!("user");
    }
    folder.write("saved.json", report.to_string());
    folder.padscan("check repr.o --baseline saved.json --frozen").exits(0);
}

#[test]
fn a_baseline_opens_however_deep_its_types_are() {
    let folder = Folder::new();
    folder.write("deep.o", std::fs::read(project("testbins/gates/deep.o")).unwrap());
    folder.padscan("check deep.o --write-baseline saved.json").exits(0);
    folder.padscan("check deep.o --baseline saved.json --frozen").exits(0);
    folder.write("report.json", folder.padscan("deep.o --all --format json").out);
    folder.padscan("diff report.json deep.o").exits(0);
}

#[test]
fn futures_are_compared_unless_the_baseline_is_without_them() {
    let folder = Folder::new();
    for name in ["future-old.o", "future-new.o"] {
        folder.write(name, std::fs::read(project("testbins/gates").join(name)).unwrap());
    }
    folder.padscan("check future-old.o --write-baseline saved.json").exits(0);
    let ran = folder.padscan("check future-new.o --baseline saved.json").exits(1);
    ran.prints(&["future::serve::{async_fn_env#0}", "it grew"]);

    let mut saved: Value = serde_json::from_str(&folder.text("saved.json")).unwrap();
    saved["selection"].as_object_mut().unwrap().remove("closures").unwrap();
    saved["types"].as_array_mut().unwrap().retain(|entry| !text(&entry["name"]).contains('{'));
    folder.write("saved.json", saved.to_string());
    folder.padscan("diff saved.json future-old.o").exits(0);
}
