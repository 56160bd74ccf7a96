//! `show --declaration`: a header that compiles to the layouts that it came from.

use crate::support::*;

fn folder() -> Folder {
    Folder::with(&["testbins/lookup", "testbins/prebuilt"])
}

#[test]
fn a_header_holds_what_the_type_needs_in_order() {
    let folder = folder();
    let header = folder.padscan("show tasks.o task --declaration").exits(0).prints(&[
        "typedef flags_t mask_t;",
        "PID_NONE = -1,",
        "struct __attribute__((packed)) frame {",
        "#pragma pack(push, 2) struct record {",
        "unsigned int ready : 1; unsigned int : 7;",
        "short int grid[2][3];",
        "struct opaque;",
    ]);
    let position = |phrase| header.out.find(phrase).unwrap();
    assert!(position("struct average {") < position("struct entity {"));
    assert!(position("struct entity {") < position("struct task {"));
    assert!(!header.out.contains("struct group"));
    folder.padscan("show shop-msvc64.pdb Trader --declaration").exits(0).prints(&[
        "namespace shop {",
        "struct Buyer : virtual shop::Party {",
        "virtual void greet() {}",
    ]);
}

#[test]
fn what_cannot_be_declared_says_why() {
    let folder = folder();
    folder.padscan("show tasks.o task --declaration --format json").refuses(&["text, markdown"]);
    let mut binary = folder.bytes("tasks.o");
    let name = binary.windows(8).position(|window| window == b"load_sum").unwrap();
    binary[name..name + 8].copy_from_slice(b"x;int y;");
    folder.write("odd.o", binary);
    folder.padscan("show odd.o task --declaration").refuses(&["odd.o", "x;int y;", "cannot be"]);
}

/// A header's virtual functions only hold their slots, so each keeps its name and loses its signature.
fn has_only_other_signatures(change: &serde_json::Value) -> bool {
    let is_kept = |figure: &str| change[format!("old_{figure}")] == change[format!("new_{figure}")];
    let keeps_name = |slot: &serde_json::Value| {
        let [old, new] = ["old", "new"].map(|side| text(&slot[side]).split(" (").next());
        old == new
    };
    change["change"] == "changed"
        && ["size", "align", "padding_bits"].into_iter().all(is_kept)
        && list(&change["members"]).is_empty()
        && optional_list(change, "vtable").iter().all(keeps_name)
}

#[test]
#[ignore = "needs compilers"]
fn a_header_compiles_to_the_same_layouts() {
    let folder = folder();
    let msvc = |arch| format!("clang$V --target={arch}-pc-windows-msvc -gcodeview");
    folder.sh("gcc -g -DKERNEL -c tasks.c -o kernel.o");
    for (file, compiler) in [
        ("kernel.o", "gcc -x c".to_owned()),
        ("tasks.o", "gcc -x c".to_owned()),
        ("tasks.btf", "gcc -x c".to_owned()),
        ("tasks.obj", msvc("x86_64") + " -x c"),
        ("wire.so", "clang$V -x c".to_owned()),
        ("shop-gcc.so", "g++ -x c++ -std=c++20 -femit-class-debug-always".to_owned()),
        ("shop-clang.so", "clang$V -x c++ -std=c++20 -fstandalone-debug".to_owned()),
        ("shop-msvc32.pdb", msvc("i686") + " -x c++ -std=c++20 -fstandalone-debug"),
    ] {
        let header = folder.padscan(&format!("show {file} '*' --declaration")).exits(0);
        folder.write("types.h", &header.out);
        folder
            .sh(&format!("{compiler} -g -fno-eliminate-unused-debug-types -c types.h -o again.o"));
        let outcome = folder.padscan(&format!("diff {file} again.o --format json")).json();
        let mut changes = list(&outcome["changes"]).to_vec();
        // The two structs that the macro writes on one line are one type, and in the header two.
        changes.retain(|change| change["name"] != "grouped::(anonymous 1)::(type of both)");
        changes.retain(|change| !has_only_other_signatures(change));
        assert!(changes.is_empty(), "{file}: {changes:?}");
    }
}
