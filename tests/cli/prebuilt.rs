//! The main commands on the binaries in testbins/prebuilt.

use serde_json::json;

use crate::support::*;

const SHOPS: [&str; 7] = [
    "shop-gcc.so",
    "shop-clang.so",
    "shop-i686.so",
    "shop-s390x.so",
    "shop-msvc64.dll",
    "shop-msvc64.pdb",
    "shop-msvc32.dll",
];

#[test]
fn layouts_are_the_compilers_own() {
    let folder = Folder::prebuilt();
    for file in SHOPS {
        let truth = folder.text(&format!("{}.truth", file.split_once('.').unwrap().0));
        assert_true_to(&truth, &folder.types(file), file);
        folder.padscan(&format!("verify {file} --strict")).exits(0).prints(&["No mismatch"]);
    }
}

#[test]
fn a_saving_can_start_in_the_tail_of_a_base() {
    let types = Folder::prebuilt().types("shop-gcc.so");
    let entry = &types["shop::Crate"];
    assert_eq!(entry["tail_reuse"], json!([{"name": "count", "host": "shop::Item"}]));
    assert_eq!(entry["advice"]["size"], 32);
    assert_eq!(entry["advice"]["order"], json!(["kind", "count"]));
    assert_eq!(entry["source"], json!({"file": "shop.cpp", "line": 15}));
    let bits = json!({"data": 144, "hidden": 64, "own_padding": 80, "inherited_padding": 32, "nested_padding": 0, "unknown": 0});
    assert_eq!(entry["bits"], bits);
}

#[test]
fn vtable_slots_say_where_they_come_from() {
    for file in SHOPS {
        let types = Folder::prebuilt().types(file);
        let slots = &types["shop::Crate"]["vtable"];
        assert_eq!(each(slots, "name"), ["use", "price", "stack"], "{file}");
        assert_eq!(each(slots, "origin"), ["overridden", "inherited", "new"], "{file}");
    }
}

#[test]
fn a_virtual_base_says_where_its_offset_comes_from() {
    let folder = Folder::prebuilt();
    let base = |file| part(&folder.types(file)["shop::Trader"], "shop::Party").unwrap().clone();
    let with_image = base("shop-msvc64.pdb");
    std::fs::remove_file(folder.path("shop-msvc64.dll")).unwrap();
    let alone = base("shop-msvc64.pdb");
    assert_eq!([&with_image["offset_from"], &alone["offset_from"]], ["vtable", "rules"]);
    assert_eq!(with_image["bit_offset"], alone["bit_offset"]);
}

#[test]
fn the_audit_puts_the_largest_saving_first() {
    let folder = Folder::prebuilt();
    let report = folder.json("shop-gcc.so");
    let saving = |entry: &serde_json::Value| entry["advice"]["total_bytes"].as_u64();
    let savings: Vec<_> = list(&report["types"]).iter().map(saving).collect();
    assert!(savings[0].is_some() && savings.iter().rev().is_sorted(), "{savings:?}");
    assert!(!each(&report["types"], "name").contains(&"shop::Point"));
    folder.padscan("shop-gcc.so").exits(0).prints(&["shop.cpp:15 move kind before count"]);
}

#[test]
fn a_type_is_found_by_any_of_its_names() {
    let folder = Folder::prebuilt();
    for (name, found) in
        [("Crate", "shop::Crate"), ("shop::Crate", "shop::Crate"), ("label_t", "shop::label_t")]
    {
        assert_eq!(
            each(&folder.json(&format!("show shop-gcc.so {name}"))["types"], "name"),
            [found]
        );
    }
    folder.padscan("show shop-gcc.so Craet").refuses(&["shop-gcc.so", "Did you mean shop::Crate"]);
}

#[test]
fn show_explains_the_microsoft_rules() {
    let ran = Folder::prebuilt().padscan("show shop-msvc32.dll Crate").exits(0);
    ran.prints(&["vfptr", "alignment is inferred", "MSVC"]);
}

#[test]
fn users_are_listed_on_request() {
    let report = Folder::prebuilt().json("show shop-gcc.so Address --users");
    assert_eq!(each(&report["types"][0]["users"], "name"), ["shop::Order"]);
}

#[test]
fn counts_rank_by_total_bytes() {
    let folder = Folder::prebuilt();
    folder.write("live.csv", "Type;Count\r\nCrate;1.000\r\nOrder;2\r\nOdrer;7\r\n");
    let ran = folder.padscan("shop-gcc.so --counts live.csv --allocator none --format json");
    let report = ran.exits(0).warns(&["live.csv", "`Odrer`", "shop::Order"]).json();
    let crates = list(&report["types"]).iter().take(2).find(|entry| entry["name"] == "shop::Crate");
    assert_eq!(crates.unwrap()["advice"]["total_bytes"], 8000);
    folder.write("live.csv", "Crate,n/a\nOrder,2\n");
    folder.padscan("shop-gcc.so --counts live.csv").warns(&["`Crate` has no count"]);
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let folder = Folder::prebuilt();
    let [one, many] =
        [1, 7].map(|jobs| folder.padscan(&format!(". --all --format json -j {jobs}")));
    assert_eq!(one.exits(0).out, many.out);
}

#[test]
fn files_that_share_types_list_them_once() {
    let folder = Folder::prebuilt();
    folder.write("naïve 型 copy.so", folder.bytes("shop-gcc.so"));
    let report = folder.json("shop-gcc.so 'naïve 型 copy.so' shop-clang.so --type Address");
    assert_eq!(list(&report["types"]).len(), 1);
    assert_eq!(report["types"][0]["inputs"], json!([0, 1, 2]));
}

#[test]
fn raw_btf_agrees_with_the_dwarf_that_it_came_from() {
    let folder = Folder::prebuilt();
    let (dwarf, btf) =
        (folder.types("wire.so"), folder.types("wire.btf --target x86_64-linux-gnu"));
    for (name, field) in
        ["header", "message"].iter().flat_map(|name| [(name, "size"), (name, "bits")])
    {
        assert_eq!(dwarf[name][field], btf[name][field]);
    }
    folder.padscan("wire.btf").exits(0).prints(&["raw BTF names no target", "--target"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::prebuilt();
    let output = folder.command(PADSCAN).arg("shop-gcc.so").stdout(writer).output().unwrap();
    assert_eq!(Ran::new("audit", output).exits(0).err, "");
}

#[test]
fn completions_and_the_man_page_cover_the_commands() {
    for command in ["completions bash", "completions zsh", "completions fish", "man"] {
        Folder::new().padscan(command).exits(0).prints(&["suggest", "baseline"]);
    }
}

#[test]
fn a_command_lists_and_accepts_only_the_flags_that_it_uses() {
    let folder = Folder::prebuilt();
    for (command, flag) in [
        ("diff shop-gcc.so shop-gcc.so", "--allocator=glibc"),
        ("check shop-gcc.so --one-layout", "--cache-report"),
        ("verify shop-gcc.so", "--users"),
        ("heap core", "--arch=arm64"),
        ("conform --cc gcc", "--all"),
        ("man", "--format=json"),
    ] {
        let name = flag.split('=').next().unwrap();
        for line in [format!("{command} {flag}"), format!("{flag} {command}")] {
            let refusal = folder.padscan(&line).exits(2).err;
            assert!(refusal.contains(name), "{line}: {refusal}");
        }
        let help = folder.padscan(&format!("{command} --help")).exits(0).out;
        assert!(!help.contains(&format!("{name} ")) && help.contains("Example: padscan"), "{help}");
    }
    let [before, after] = ["--format json verify shop-gcc.so", "verify shop-gcc.so --format json"];
    assert_eq!(folder.padscan(before).exits(0).out, folder.padscan(after).exits(0).out);
}
