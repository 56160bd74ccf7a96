//! Input that cannot be used gets exit status 2, with the file, the cause and the fix.

use object::{Object, ObjectSection};

use crate::support::*;

#[test]
fn a_file_that_is_no_usable_binary_is_refused() {
    let folder = Folder::prebuilt();
    folder.write("empty", "").write("notes.txt", "some words\n").write("run", "#!/bin/sh\n");
    folder.write("bitcode.o", b"BC\xc0\xde\x35\x14\0\0").write("bare/readme", "nothing");
    folder.write("cut.so", &folder.bytes("shop-gcc.so")[..9000]);
    folder.write("cut.pdb", &folder.bytes("shop-msvc64.pdb")[..20_000]);
    folder.write("cut.btf", &folder.bytes("wire.btf")[..100]);
    for (file, cause) in [
        ("absent", "no such file"),
        ("empty", "empty"),
        ("notes.txt", "not a binary"),
        ("run", "script"),
        ("bitcode.o", "bitcode"),
        ("bare", "folder"),
        ("cut.so", "truncated"),
        ("cut.pdb", "truncated"),
        ("cut.btf", "truncated"),
    ] {
        for command in ["audit", "verify", "check --max-reclaimable 0"] {
            let ran = folder.padscan(&format!("{command} {file}")).refuses(&[file, cause]);
            assert!(ran.out.is_empty() && ran.err.lines().count() > 1, "{ran:?}");
        }
    }
}

#[test]
fn a_pdb_must_be_there_and_belong_to_the_image() {
    let folder = Folder::prebuilt();
    let ran = folder.padscan("shop-msvc64.dll --debug-file shop-msvc32.pdb");
    ran.refuses(&["shop-msvc32.pdb", "GUID of the binary", "GUID of the debug file"]);
    std::fs::remove_file(folder.path("shop-msvc64.pdb")).unwrap();
    folder.padscan("shop-msvc64.dll").refuses(&["shop-msvc64.pdb", "Looked for", "--debug-dir"]);
}

#[test]
fn wrong_usage_is_refused() {
    let folder = Folder::prebuilt();
    for (arguments, cause) in [
        ("sohw shop-gcc.so Crate", "show"),
        ("predict shop-gcc.so", "--target"),
        ("predict shop-gcc.so --target z80", "--list-targets"),
        ("shop-gcc.so --cache-line 48", "power of two"),
        ("shop-gcc.so --path nowhere/", "nowhere/"),
        ("shop-gcc.so --counts shop.cpp", "shop.cpp"),
        ("conform", "--cc"),
    ] {
        folder.padscan(arguments).refuses(&[cause]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_damaged_unit_costs_that_unit_and_fails_every_gate() {
    let folder = Folder::prebuilt();
    folder.sh("gcc -g -shared -fPIC wire.c shop.cpp -o whole.so");
    let mut bytes = folder.bytes("whole.so");
    let file = object::File::parse(&*bytes).unwrap();
    let start = file.section_by_name(".debug_info").unwrap().file_range().unwrap().0 as usize;
    bytes[start + 60..start + 120].fill(0x7f);
    folder.write("hurt.so", bytes);

    assert_eq!(folder.types("hurt.so")["shop::Crate"]["size"], 40);
    for (format, sign) in [
        ("text", "not whole"),
        ("markdown", "not whole"),
        ("json", "\"damage\":["),
        ("html", "not whole"),
        ("sarif", "\"executionSuccessful\":false"),
    ] {
        folder.padscan(&format!("hurt.so --format {format}")).exits(0).prints(&[sign]);
    }
    for gate in [
        "verify hurt.so",
        "check hurt.so --max-size Crate=40",
        "check hurt.so --write-baseline saved.json",
        "diff hurt.so hurt.so",
    ] {
        folder.padscan(gate).refuses(&["hurt.so", "not whole"]);
    }
}
