//! Layouts on other targets.

use crate::support::*;

#[test]
fn a_prediction_is_what_the_other_compiler_gave() {
    let folder = Folder::prebuilt();
    for (target, truth) in [
        ("i686-unknown-linux-gnu", "shop-i686.truth"),
        ("s390x-linux-gnu", "shop-s390x.truth"),
        ("x86_64-pc-windows-msvc", "shop-msvc64.truth"),
        ("i686-pc-windows-msvc", "shop-msvc32.truth"),
    ] {
        let types = folder.types(&format!("predict shop-gcc.so --target {target}"));
        assert_true_to(&folder.text(truth), &types, target);
    }
    let back = folder.types("predict shop-msvc32.dll --target x86_64-linux-gnu");
    assert_true_to(&folder.text("shop-gcc.truth"), &back, "from MSVC");
}

#[test]
fn the_text_marks_what_changes_and_says_what_it_cannot_know() {
    let ran = Folder::prebuilt().padscan("predict shop-gcc.so Crate --target i686-linux-gnu");
    ran.exits(0).prints(&["size 40 28 *", "#ifdef"]);
    Folder::new().padscan("predict --list-targets").exits(0).prints(&["wasm32", "msp430"]);
}

#[test]
#[ignore = "needs compilers"]
fn standard_typedefs_follow_the_target_in_their_own_way() {
    let folder = Folder::new();
    let members = ["long", "int64_t", "size_t", "uintptr_t", "wchar_t", "long double", "uint32_t"];
    let declare = |(at, member)| format!("struct s{at} {{ char c; {member} m; }} v{at};");
    let structs: String = members.iter().enumerate().map(declare).collect();
    folder.write("a.c", format!("#include <stddef.h>\n#include <stdint.h>\n{structs}"));
    folder.sh("gcc -g -c a.c -o host.o");
    for target in ["armv7-linux-gnueabihf", "x86_64-pc-windows-msvc", "avr", "wasm32"] {
        folder.sh(&format!("clang$V --target={target} -ffreestanding -g -w -c a.c -o cross.o"));
        let predicted = folder.types(&format!("predict host.o --target {target}"));
        let compiled = folder.types("cross.o");
        for name in (0..members.len()).map(|at| format!("s{at}")) {
            assert_eq!(predicted[&name]["size"], compiled[&name]["size"], "{target} {name}");
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn a_typedef_of_the_c_library_is_an_assumption() {
    let folder = Folder::new();
    folder.write("a.c", "#include <time.h>\ntypedef time_t stamp_t; struct Stamp { char kind; stamp_t when; } stamp;");
    folder.build("gcc", "a.c", "", "a.so");
    let report = folder.json("predict a.so Stamp --target x86_64-pc-windows-msvc");
    assert_eq!(report["types"][0]["size"], 16);
    assert_eq!(each(&report["types"][0]["assumes"], "subject"), ["time_t"]);
}
