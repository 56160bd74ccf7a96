//! Two types that differ are never one, and link order changes nothing.

use crate::support::*;

#[test]
fn one_difference_makes_two_types() {
    let report = Folder::with(&["testbins/dwarf"]).json("identity.o --all");
    let names = each(&report["types"], "name");
    assert_eq!(names.len(), 11 * 2 + 5, "{names:?}");
    for name in &names {
        let copies = names.iter().filter(|other| *other == name).count();
        assert_eq!(copies, if name.starts_with("Two") { 2 } else { 1 }, "{name}");
    }
}

#[test]
fn the_reverse_link_order_gives_the_same_report() {
    let folder = Folder::with(&["testbins/dwarf"]);
    let types = |file: &str| folder.json(&format!("{file} --all"))["types"].take();
    assert_eq!(types("identity.o"), types("identity-reversed.o"));
    assert_eq!(folder.types("identity.o")["OneDerived"]["advice"]["size"], 24);
}

#[test]
fn a_prediction_holds_both_of_two_namesakes() {
    let report = Folder::with(&["testbins/dwarf"])
        .json("predict identity.o TwoScalars --target i686-linux-gnu");
    let mut sizes: Vec<u64> =
        list(&report["types"]).iter().map(|entry| number(&entry["size"])).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [8, 12]);
}
