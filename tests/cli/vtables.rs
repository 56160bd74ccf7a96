//! Every table of a class, against what clang says of `testbins/vtables/tables.cpp`.

use serde_json::{Value, json};

use crate::support::*;

fn folder() -> Folder {
    Folder::with(&["testbins/vtables"])
}

/// Each slot of `D`, as clang's dump begins its line.
fn slots(folder: &Folder, file: &str) -> Vec<String> {
    let tables = list(&folder.types(file)["D"]["vtables"]).to_vec();
    let line = |slot: &Value| match text(&slot["kind"]) {
        "virtual_base_offset" => format!("vbase_offset ({})", slot["offset"]),
        "virtual_call_offset" => format!("vcall_offset ({})", slot["offset"]),
        "offset_to_top" => format!("offset_to_top ({})", slot["offset"]),
        "type_info" => "D RTTI".to_owned(),
        _ => format!(
            "{}::{}{}",
            text(&slot["owner"]),
            text(&slot["name"]),
            text(&slot["parameters"])
        ),
    };
    let of_vptrs = tables.iter().filter(|table| table["kind"] == "vptr");
    of_vptrs.flat_map(|table| list(&table["slots"])).map(line).collect()
}

#[test]
fn the_tables_are_those_of_the_compilers_dump() {
    let folder = folder();
    for (file, dump) in [("itanium.so", "itanium.txt"), ("msvc.obj", "msvc.txt")] {
        let dump = folder.text(dump);
        let entries = dump.lines().filter_map(|line| Some(line.split_once(" | ")?.1));
        // MSVC's type information lies before the table, and is no part of it.
        let entries: Vec<&str> =
            entries.filter(|entry| file.ends_with(".so") || *entry != "D RTTI").collect();
        let slots = slots(&folder, file);
        assert_eq!(slots.len(), entries.len(), "{file}");
        for (slot, entry) in slots.iter().zip(entries) {
            assert!(entry.contains(slot), "{file}: {slot} for {entry}");
        }
    }
}

#[test]
fn show_prints_offsets_and_thunks() {
    let folder = folder();
    folder.padscan("show itanium.so D").exits(0).prints(&[
        "vtable for B, at offset 16",
        "-2 -16 offset to top",
        "0 D::b(int) overridden thunk: this -16",
        "-3 -32 call offset for V::v()",
        "thunk: this + the call offset at byte -24",
    ]);
    folder.padscan("show msvc.obj D").exits(0).prints(&[
        "vbtable for D, at offset 32",
        "1 16 base offset to V",
        "0 D::v() overridden thunk: this - the vtordisp at byte -4",
    ]);
}

#[test]
fn verify_holds_the_tables_against_the_binary() {
    let folder = folder();
    let numbers = |values: [i64; 2], width: usize| {
        values.map(|value| value.to_le_bytes()[..width].to_vec()).concat()
    };
    for (file, right, wrong, said) in [
        (
            "itanium.so",
            numbers([-32, -32], 8),
            numbers([-24, -32], 8),
            "holds -24, and the rules give an offset of -32",
        ),
        (
            "itanium.so",
            b"_ZThn16_N1D1bEi".to_vec(),
            b"_ZThn24_N1D1bEi".to_vec(),
            "D::b, with this -16",
        ),
        (
            "msvc.obj",
            b"?v@D@@$4PPPPPPPM@".to_vec(),
            b"?v@D@@$4PPPPPPPI@".to_vec(),
            "vtordisp at byte -4",
        ),
    ] {
        assert_eq!(
            folder.json(&format!("verify {file}"))["summary"]["vtables"],
            json!({"match": 5})
        );
        let mut bytes = folder.bytes(file);
        for at in memchr::memmem::find_iter(&bytes.clone(), &right) {
            bytes[at..at + wrong.len()].copy_from_slice(&wrong);
        }
        folder.write("edited", bytes);
        folder.padscan("verify edited").exits(1).prints(&["NOT as the rules give them", said]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn tables_are_found_in_every_kind_of_binary() {
    let folder = folder();
    folder.write("main.cpp", "#include \"tables.cpp\"\nA a; B b; V v; int main() {}");
    folder.sh(&format!(
        "g++ -g -O2 -no-pie main.cpp -o fixed
         g++ -g -fno-rtti main.cpp -o plain
         arm-linux-gnueabihf-gcc -g -c main.cpp -o arm.o
         s390x-linux-gnu-gcc -g -c main.cpp -o big.o
         clang$V --target=arm64-apple-macos11 -g -c main.cpp -o mac.o
         clang$V --target=i686-pc-windows-msvc -g -gcodeview -fstandalone-debug -c main.cpp -o t.obj
         {LINK_DLL} /opt:noref t.obj /out:t.dll"
    ));
    for file in ["fixed", "plain", "arm.o", "big.o", "mac.o", "t.dll"] {
        assert_eq!(
            folder.json(&format!("verify {file}"))["summary"]["vtables"],
            json!({"match": 5}),
            "{file}"
        );
    }
}

#[test]
#[ignore = "needs a cross compiler"]
fn a_constructor_that_returns_this_is_seen() {
    let folder = Folder::new();
    folder.write("a.cpp", "struct Base { Base(); int a; char b; }; struct Derived : Base { char c; } one; Base::Base() {}");
    folder.build("arm", "a.cpp", "", "a.so");
    assert_eq!(folder.types("a.so")["Base"]["verdict"]["status"], "match");
}
