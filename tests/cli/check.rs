//! Gates, baselines and the config file.

use crate::support::*;

#[test]
fn the_baseline_of_version_1_still_opens() {
    let folder = Folder::with(&["testbins/prebuilt", "tests/fixtures/v1"]);
    let report = folder.padscan("diff baseline.json shop-gcc.so --format json").exits(0).json();
    assert_eq!(report["compared"], 13);
    assert_eq!(list(&folder.json("check shop-gcc.so")["gates"]).len(), 6);
}

#[test]
fn growth_fails_the_baseline_and_shrinking_only_a_frozen_one() {
    let folder = Folder::prebuilt();
    folder.padscan("check shop-i686.so --write-baseline small.json").exits(0);
    folder.padscan("check shop-gcc.so --write-baseline large.json").exits(0);
    let ran = folder.padscan("check shop-gcc.so --baseline small.json").exits(1);
    ran.prints(&["shop::Item shop.cpp:5 it grew from 20 to 32 bytes"]);
    folder.padscan("check shop-i686.so --baseline large.json").exits(0);
    folder.padscan("check shop-i686.so --baseline large.json --frozen").exits(1);
}

#[test]
fn each_gate_passes_and_fails() {
    let folder = Folder::prebuilt();
    for (passing, failing) in [
        ("--max-size Crate=40", "--max-size Crate=39"),
        ("--no-padding Point", "--no-padding Shelf"),
        ("--max-reclaimable 1000", "--max-reclaimable 8"),
        ("shop-clang.so --one-layout", "shop-i686.so --one-layout"),
    ] {
        folder.padscan(&format!("check shop-gcc.so {passing}")).exits(0).prints(&["Passed"]);
        folder.padscan(&format!("check shop-gcc.so {failing}")).exits(1).prints(&["Failed"]);
    }
}

#[test]
fn a_typo_cannot_turn_a_check_off() {
    let folder = Folder::prebuilt();
    folder.padscan("check shop-gcc.so").refuses(&["no gate"]);
    folder.padscan("check shop-gcc.so --max-size Craet=8").refuses(&["Craet", "shop::Crate"]);
    folder.padscan("check shop-gcc.so --no-padding Piont").refuses(&["Piont", "shop::Point"]);
    folder.padscan("check shop-gcc.so wire.so --one-layout").refuses(&["matches no type"]);
    folder.write("padscan.toml", "[check]\nno-pading = [\"Point\"]\n");
    folder.padscan("check shop-gcc.so").refuses(&["padscan.toml", "no-pading", "no-padding"]);
}

#[test]
fn only_a_whole_report_serves_as_a_baseline() {
    let folder = Folder::prebuilt();
    let check = |flags: &str| {
        folder
            .write("saved.json", folder.padscan(&format!("shop-gcc.so {flags} --format json")).out);
        folder.padscan("check shop-gcc.so --baseline saved.json")
    };
    check("--all").exits(0);
    check("").refuses(&["saved.json", "filtered by waste", "--write-baseline"]);
    check("--all --top 2").refuses(&["--top"]);
    check("--all --type Crate").refuses(&["--type Crate"]);
    folder.write("saved.json", "{\"schema\": 2}");
    folder.padscan("check shop-gcc.so --baseline saved.json").refuses(&["version 2", "Upgrade"]);
}

#[test]
fn writing_a_baseline_never_loses_a_file() {
    let folder = Folder::prebuilt();
    folder.padscan("check shop-gcc.so --write-baseline saved.json").exits(0);
    let before = ["saved.json", "shop-clang.so"].map(|name| folder.bytes(name));
    folder.padscan("check absent.so --write-baseline saved.json").refuses(&["absent.so"]);
    folder.padscan("check shop-gcc.so --write-baseline shop-clang.so").refuses(&["not a baseline"]);
    assert_eq!(["saved.json", "shop-clang.so"].map(|name| folder.bytes(name)), before);
}

#[test]
fn files_saved_on_windows_read_alike() {
    let folder = Folder::with(&["testbins/prebuilt", "tests/fixtures/v1"]);
    let clean = folder.json("check shop-gcc.so");
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let windows = |name| format!("\u{feff}{}", folder.text(name).replace('\n', "\r\n"));
    folder.write("padscan.toml", windows("padscan.toml"));
    folder.write("baseline.json", utf16(windows("baseline.json")));
    assert_eq!(folder.json("check shop-gcc.so"), clean);
}

#[test]
#[ignore = "needs compilers"]
fn a_baseline_is_the_same_from_any_build_folder() {
    let folder = Folder::with(&["testbins/src"]);
    folder.sh("for d in one two/deeper; do
        mkdir -p $d/src $d/build; cp shop.cpp $d/src
        (cd $d/build; g++ -g -c $(realpath ../src/shop.cpp); $PADSCAN check $PWD/shop.o --write-baseline saved.json)
    done");
    let saved = folder.text("one/build/saved.json");
    assert_eq!(saved, folder.text("two/deeper/build/saved.json"));
    assert!(saved.contains("\"file\":\"src/shop.cpp\""));
}

#[test]
#[ignore = "needs compilers"]
fn a_c_struct_must_agree_with_its_rust_twin() {
    let folder = Folder::new();
    folder.write("a.c", "typedef struct { char kind; long size; } Header; Header h;");
    folder.build("gcc", "a.c", "", "c.so");
    for (size, status) in [("i64", 0), ("i32", 1)] {
        let twin = format!("#[repr(C)] pub struct Header {{ pub kind: u8, pub size: {size} }}");
        folder.write("twin.rs", twin + "#[no_mangle] pub fn keep(_: &Header) {}");
        folder.build("rustc", "twin.rs", "", "rust.so");
        folder.padscan("check c.so rust.so --one-layout").exits(status);
    }
}
