//! BTF: its bases, its newer kinds, and the Rust types in it.

use serde_json::json;

use super::{recorded, section_range};
use crate::support::*;

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

/// Puts entries after a blob's own, and gives it a section of `layouts` unless that is empty.
fn extended(btf: &[u8], entries: &[u32], layouts: &[u8]) -> Vec<u8> {
    let [magic, 24, 0, length, ..] = words(&btf[..24])[..] else { panic!() };
    let (types, strings) = btf[24..].split_at(length as usize);
    let bytes =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let (types, named) = ([types, &bytes(entries)].concat(), strings.len() as u32);
    let end = types.len() as u32;
    let header = [magic, 32, 0, end, end, named, end + named, layouts.len() as u32];
    [&bytes(&header), &types, strings, layouts].concat()
}

#[test]
fn an_entry_of_a_newer_kind_costs_only_what_cannot_be_found() {
    let folder = recorded();
    let (base, newer, pointer) = (folder.bytes("base.btf"), 30 << 24, [0, 2 << 24, 0]);
    folder.write("last.btf", extended(&base, &[0, newer, 0], &[]));
    folder.padscan("verify last.btf").exits(0).prints(&["1 match"]);

    let entries = [&[0, newer | 2, 0, 7, 7, 7][..], &pointer].concat();
    folder.write("inner.btf", extended(&base, &entries, &[]));
    assert_eq!(folder.types("inner.btf")["list"]["size"], 16);
    folder.padscan("verify inner.btf").refuses(&["BTF kind 30", "not whole"]);

    let layouts = [&[0; 4 * 30][..], &[4, 4, 0, 0]].concat();
    folder.write("described.btf", extended(&base, &entries, &layouts));
    folder.padscan("verify described.btf").exits(0);
}

#[test]
fn a_member_of_a_type_that_is_not_there_is_damage() {
    let folder = recorded();
    // A pointer to the type 999, and a struct that holds it.
    let entries = [0, 2 << 24, 999, 1, 4 << 24 | 1, 8, 1, 3, 0];
    folder.write("hurt.btf", extended(&folder.bytes("base.btf"), &entries, &[]));
    folder.padscan("verify hurt.btf").refuses(&["type 999", "not whole"]);
}

#[test]
fn split_btf_finds_its_base_beside_it_and_refuses_another() {
    let folder = recorded();
    folder
        .write("btf/vmlinux", folder.bytes("base.btf"))
        .write("btf/m", folder.bytes("module.btf"));
    let device = &folder.types("btf/m")["Device"];
    assert_eq!((&device["size"], &device["advice"]["size"]), (&json!(32), &json!(24)));
    folder
        .padscan("module.btf --debug-file shapes.btf")
        .refuses(&["does not continue", "shapes.btf"]);
}

#[test]
fn a_distilled_base_needs_no_kernel_and_its_types_are_unknown_without_one() {
    let folder = recorded();
    let device = &folder.types("module.ko")["Device"];
    assert_eq!(each(&device["parts"], "name"), ["a", "all", "b"]);
    assert_eq!(device["verdict"]["status"], "incomplete");
    let with_kernel = folder.types("module.ko base.btf --target x86_64-linux-gnu");
    assert_eq!(with_kernel["Device"]["advice"]["size"], 24);
}

#[test]
fn rust_types_are_unpredicted_and_their_enums_are_not_padding() {
    let folder = recorded();
    let types = folder.types("shapes.btf");
    assert_eq!(types["Mixed"]["verdict"]["status"], "unpredicted");
    assert!(!types.0.contains_key("Shape"));
    assert_eq!(types["Holder"]["bits"]["unknown"], 16 * 8);
    folder.padscan("verify shapes.btf --all").exits(0).prints(&["left out", "Rust enum"]);
}

#[test]
fn the_format_can_be_chosen_where_a_file_has_both() {
    let folder = recorded();
    for (flag, format) in
        [("", "dwarf"), ("--debug-format dwarf", "dwarf"), ("--debug-format BTF", "btf")]
    {
        let report = folder.json(&format!("show named.so Node {flag}"));
        assert_eq!(report["inputs"][0]["debug_format"], format);
        assert_eq!(report["types"][0]["size"], 40);
    }
    folder.padscan("packet.o --debug-format btf").refuses(&["packet.o", "no BTF"]);
    folder.padscan("named.dll --debug-format dwarf").refuses(&["named.dll", "no DWARF"]);
    folder.padscan("module.ko --debug-format dwarf").refuses(&["module.ko", "no DWARF"]);

    let mut bytes = folder.bytes("module.ko");
    let start = section_range(&bytes, ".BTF").start;
    bytes[start] = 0;
    folder.write("hurt.ko", bytes).padscan("hurt.ko").refuses(&["damaged", ".BTF"]);
}
