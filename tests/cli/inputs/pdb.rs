//! What a PDB says in its own way: enums that are only declared, and Rust's enums.

use serde_json::{Value, json};

use super::recorded;
use crate::support::*;

#[test]
fn an_enum_that_one_unit_only_declares_has_its_size() {
    let switch = &recorded().types("enums.dll")["Switch"];
    let found =
        [&switch["parts"][0]["bit_size"], &switch["verdict"]["status"], &switch["advice"]["size"]];
    assert_eq!(found, [&json!(8), &json!("match"), &json!(8)]);
}

/// Each part's kind, name and place, at any depth.
fn outline(owner: &Value) -> Vec<Value> {
    let part = |part: &Value| {
        json!([part["kind"], part["name"], part["bit_offset"], part["bit_size"], outline(part)])
    };
    optional_list(owner, "parts").iter().map(part).collect()
}

#[test]
fn a_rust_enum_reads_as_it_does_from_dwarf() {
    let folder = recorded();
    let (codeview, dwarf) = (folder.types("shapes.obj"), folder.types("shapes.o"));
    for name in ["Shape", "Niche", "Single", "Either<shapes::Mixed>", "Holder"] {
        let name = &*format!("shapes::{name}");
        let [ours, theirs] = [&codeview[name], &dwarf[name]];
        assert_eq!(outline(ours), outline(theirs), "{name}");
        assert_eq!((&ours["kind"], &ours["bits"]), (&theirs["kind"], &theirs["bits"]), "{name}");
    }
    assert!(codeview.0.keys().all(|name| !name.contains("Variant")), "{:?}", codeview.0.keys());
}

#[test]
fn damage_among_the_symbols_is_reported() {
    let folder = recorded();
    let mut bytes = folder.bytes("enums.pdb");
    // Before a variable's name stand its type, its offset and its section.
    for name in memchr::memmem::find_iter(&bytes.clone(), b"\0the_switch\0") {
        bytes[name - 9..name - 5].copy_from_slice(&0x7000u32.to_le_bytes());
    }
    folder.write("hurt.pdb", bytes).padscan("verify hurt.pdb").refuses(&["0x7000", "not whole"]);
}
