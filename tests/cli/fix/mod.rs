//! `padscan fix`.

#[cfg(target_os = "linux")]
mod boxing;
mod building;
mod causes;
mod fixtures;
mod go;
mod hidden;
#[cfg(target_os = "linux")]
mod measuring;
mod orders;
mod random;
mod registers;
mod routes;
mod rust;
mod text;
#[cfg(unix)]
mod transaction;
#[cfg(windows)]
mod windows;

use std::sync::LazyLock;

use serde_json::Value;

use crate::support::*;

/// Runs `fix`, and checks its report against the published schema.
#[track_caller]
fn fix(folder: &Folder, arguments: &str) -> Value {
    static SCHEMA: LazyLock<jsonschema::Validator> =
        LazyLock::new(|| validator("docs/fix.schema.json"));
    let ran = folder.padscan(&format!("fix {arguments} --format json")).exits(0);
    let report = serde_json::from_str(&ran.out).unwrap();
    SCHEMA.validate(&report).unwrap();
    report
}

fn without_libclang(folder: &Folder, arguments: &str) -> Value {
    let mut command = folder.command(PADSCAN);
    command.env("LIBCLANG_PATH", folder.path("")).arg("fix").args(arguments.split(' '));
    let ran = Ran::new(arguments, command.args(["--format", "json"]).output().unwrap());
    serde_json::from_str(&ran.exits(0).out).unwrap()
}

#[track_caller]
fn edit<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = list(&report["edits"]).iter().find(|edit| edit["type"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {report:#}"))
}

/// `patched`, or the cause for which the type is not.
#[track_caller]
fn fate<'a>(report: &'a Value, name: &str) -> &'a str {
    let edit = edit(report, name);
    if edit["status"] == "patched" { "patched" } else { text(&edit["cause"]) }
}

/// A copy of one fixture, with its recorded object if it has one.
fn fixture(name: &str) -> Folder {
    let folder = Folder::new();
    for name in [name, &format!("{name}.o")] {
        if let Ok(contents) = std::fs::read(project("testbins/fix").join(name)) {
            folder.write(name, contents);
        }
    }
    folder
}

fn member_names(entry: &Value) -> Vec<&str> {
    let members = list(&entry["parts"]).iter().filter(|part| part["kind"] == "member");
    members.map(|part| text(&part["name"])).collect()
}

/// Patches without `--build`, and checks that the program still prints the same, that each size
/// holds, that each order is the suggested one unless a reason is given, and that nothing is left
/// to do. `build` must write `app`.
#[track_caller]
fn patch_and_compare(folder: &Folder, build: &str) -> Value {
    patch_named_and_compare(folder, build, "")
}

/// The same, for the types in `names`.
#[track_caller]
fn patch_named_and_compare(folder: &Folder, build: &str, names: &str) -> Value {
    let run = format!("{build}\n./app | od -c");
    let before = folder.sh(&run);
    let suggested = folder.types("app");
    let report = fix(folder, &format!("app {names} --write"));
    let patch = text(&report["patch"]);
    assert!(before == folder.sh(&run), "the output changed with\n{patch}");
    let types = folder.types("app");
    for edit in list(&report["edits"]).iter().filter(|edit| edit["status"] == "patched") {
        let (before, after) = (&suggested[text(&edit["type"])], &types[text(&edit["type"])]);
        assert_eq!(after["size"], edit["new_size"], "{edit}\n{patch}");
        if optional(edit, "order_changed_by").is_none() && optional(before, "advice").is_some() {
            let order: Vec<&str> = list(&before["advice"]["order"]).iter().map(text).collect();
            assert_eq!(member_names(after), order, "{edit}\n{patch}");
        }
    }
    assert_eq!(fix(folder, &format!("app {names}"))["patch"], "", "after\n{patch}");
    report
}
