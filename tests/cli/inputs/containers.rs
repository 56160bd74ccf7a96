//! Relocations, formats that are not read, and debug files behind links and in archives.

use super::{recorded, section_range};
use crate::support::*;

#[test]
fn names_are_right_in_an_object_for_any_processor() {
    let folder = recorded();
    for target in ["ve", "lanai", "mips64el", "sparcv9", "hexagon", "bpfeb"] {
        let packet = &folder.types(&format!("packet-{target}.o"))["Packet"];
        assert_eq!(each(&packet["parts"], "name"), ["first", "second", "third"], "{target}");
    }
}

#[test]
fn a_relocation_that_cannot_be_applied_is_an_error() {
    let folder = recorded();
    let whole = folder.bytes("packet.o");
    // Each relocation has an offset of 8 bytes, and then a type and a symbol of 4 each.
    let table = section_range(&whole, ".rela.debug_info");
    let second = table.start + 24;
    let header = memchr::memmem::rfind(&whole, &(table.start as u64).to_le_bytes()).unwrap();
    for (at, causes) in [
        (second + 2, ["damaged", "outside the section"]),
        (second + 8, ["type 200", "linked binary"]),
        (second + 13, ["damaged", "symbol that does not exist"]),
        (header + 3, ["damaged", "table of relocations"]),
    ] {
        let mut bytes = whole.clone();
        bytes[at] = 200;
        folder.write("hurt.o", bytes).padscan("hurt.o").refuses(&["hurt.o"]).warns(&causes);
    }
}

#[test]
fn a_debug_format_that_is_not_read_is_named() {
    let folder = recorded();
    folder.write("managed.pdb", "BSJB and more");
    folder.write("old.pdb", "Microsoft C/C++ program database 2.00");
    folder.write("whole.obj", b"\0\0\xff\xff\x01\0\x64\x86");
    for (file, format) in [
        ("stabs.o", "is stabs"),
        ("ctf.o", "is CTF"),
        ("managed.pdb", "portable PDB"),
        ("old.pdb", "version 2"),
        ("whole.obj", "/GL"),
    ] {
        folder.padscan(file).refuses(&[file, format]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn debug_files_are_found_through_a_link_to_the_binary() {
    let folder = Folder::with(&["testbins/inputs/src"]);
    folder.sh("mkdir lib; cd lib
         gcc -g -gsplit-dwarf -fPIC -c ../packet.c; gcc -shared packet.o -o split.1
         llvm-dwp$V packet.dwo -o split.1.dwp
         gcc -g -shared -fPIC ../packet.c -o detached.1
         objcopy --only-keep-debug detached.1 detached.1.debug; strip detached.1
         clang$V --target=arm64-apple-macos11 -g -c ../packet.c
         ld64.lld$V -arch arm64 -platform_version macos 11.0 11.0 -dylib packet.o -o apple.1
         dsymutil$V apple.1; rm packet.*
         cd ..; for name in split detached apple; do ln -s lib/$name.1 $name; done");
    for link in ["split", "detached", "apple"] {
        assert_eq!(folder.types(link)["Packet"]["size"], 12, "{link}");
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_debug_map_tells_members_of_one_name_apart_and_notices_a_changed_one() {
    let folder = Folder::with(&["testbins/inputs/src"]);
    let archive = "rm -f x.a; llvm-ar$V --format=darwin qcsU x.a packet/util.o module/util.o";
    folder.sh(&format!(
        "for part in packet module; do
             mkdir $part; clang$V --target=arm64-apple-macos11 -g -c $part.c -o $part/util.o
         done
         touch -d 2020-01-01 packet/util.o; {archive}
         link='-arch arm64 -platform_version macos 11.0 11.0 -dylib -all_load x.a'
         ZERO_AR_DATE=0 ld64.lld$V $link -o timed; ZERO_AR_DATE=1 ld64.lld$V $link -o timeless"
    ));
    for binary in ["timed", "timeless"] {
        let types = folder.types(binary);
        assert!(types["Packet"]["size"] == 12 && types["Device"]["size"] == 32);
    }
    folder.sh(&format!("touch -d 2021-01-01 packet/util.o; {archive}"));
    folder.padscan("verify timed").refuses(&["x.a(util.o)", "changed since the link"]);
}

#[test]
#[ignore = "needs compilers"]
fn an_archive_may_hold_imports_and_btf_but_hides_no_other_format() {
    let folder = recorded();
    folder.write("a.def", "LIBRARY a.dll\nEXPORTS\nf\n");
    folder.sh("llvm-dlltool$V -m i386:x86-64 -d a.def -l imports.lib
         llvm-lib$V imports.lib shapes.obj /out:mixed.lib
         ar rc btf.a module.ko; ar rc stabs.a packet.o stabs.o");
    folder.padscan("verify mixed.lib").exits(0);
    assert_eq!(folder.types("btf.a")["Device"]["size"], 32);
    folder.padscan("verify stabs.a").refuses(&["stabs.a(stabs.o)", "is stabs"]);
}

#[test]
fn namesakes_whose_members_have_other_types_stay_apart() {
    let folder = recorded();
    for kind in ["obj", "btf"] {
        let count = |other| {
            let report = folder.json(&format!("left.{kind} {other}.{kind} --all --type Link"));
            list(&report["types"]).len()
        };
        assert_eq!((count("left"), count("right")), (1, 2), "{kind}");
    }
}
