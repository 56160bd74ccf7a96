//! What advice is worth, and what speaks against it: the allocator, the ranking and the risks.

use serde_json::{Value, json};

use crate::support::*;

fn recorded() -> Folder {
    Folder::with(&["testbins/advice/prebuilt"])
}

/// The kind and the evidence of each risk that has any.
fn dangers(entry: &Value) -> Vec<(&str, &str)> {
    let risks = optional_list(&entry["advice"], "risks").iter();
    risks.filter_map(|risk| Some((text(&risk["kind"]), risk["evidence"].as_str()?))).collect()
}

#[test]
fn a_risk_names_its_evidence_and_private_types_have_none() {
    let types = recorded().types("library.so");
    for (name, wanted) in [
        ("request", ("public", "send")),
        ("detail", ("public", "send")),
        ("string", ("common_header", "object")),
        ("click", ("common_header", "scroll")),
    ] {
        assert_eq!(dangers(&types[name]), [wanted], "{name}");
    }
    assert_eq!(dangers(&types["code"])[0].0, "twin");
    for name in ["session", "scratch", "message", "settings"] {
        assert_eq!(dangers(&types[name]), [], "{name}");
    }
    assert_eq!(list(&types["message"]["advice"]["order"])[..2], ["id", "kind"]);
    let advice = &types["string"]["advice"];
    assert_eq!((number(&advice["size"]), number(&advice["cautious"]["size"])), (24, 32));
    assert_eq!(list(&advice["cautious"]["order"])[..2], ["tag", "next"]);
}

#[test]
fn risky_types_are_ranked_apart_and_twins_are_one_row() {
    let folder = recorded();
    let report = folder.json("library.so");
    let twins =
        list(&report["types"]).iter().filter(|entry| entry["advice"].to_string().contains("twin"));
    assert_eq!(twins.count(), 3);
    let apart =
        folder.padscan("library.so --only risky").exits(0).prints(&["stands for 3 twins"]).out;
    let plain = folder.padscan("library.so").exits(0).prints(&["library.so --only risky"]).out;
    assert!(plain.contains("session") && !plain.contains("request") && apart.contains("request"));
    assert_eq!(apart.matches("library.c:21").count() + apart.matches("library.c:22").count(), 1);

    let suggested = folder.padscan("suggest library.so").exits(0).out;
    assert_eq!(suggested.matches("not for a type in a public ABI").count(), 1);
}

#[test]
fn without_counts_a_node_comes_first_and_a_constant_table_last() {
    let report = recorded().json("library.so --type link --type settings --type opcode");
    assert_eq!(each(&report["types"], "name"), ["link", "settings", "opcode"]);
    let kinds: Vec<&Value> =
        list(&report["types"]).iter().map(|entry| &entry["usage"]["kind"]).collect();
    assert_eq!(json!(kinds), json!(["linked", null, "constant"]));
}

#[test]
fn counts_rank_by_what_the_allocator_gives_back() {
    let folder = recorded();
    let ranked = |counts: &str, flags: &str| {
        folder.write("counts.csv", counts);
        let report = folder
            .json(&format!("library.so --counts counts.csv --type link --type settings {flags}"));
        let first = &report["types"][0];
        (text(&first["name"]).to_owned(), number(&first["allocation"]["total_bytes"]))
    };
    // glibc gives 24 bytes and 16 the same chunk of 32; jemalloc has a class of 16.
    assert_eq!(ranked("link,1000\nsettings,10", "--allocator glibc"), ("settings".into(), 320));
    assert_eq!(ranked("link,1000\nsettings,10", "--allocator jemalloc"), ("link".into(), 16_000));
    assert_eq!(ranked("link,1000,inline\nsettings,10", "--allocator glibc"), ("link".into(), 8000));

    let cost = folder.types("library.so --allocator glibc")["table"]["allocation"].clone();
    let figures = ["size", "advised_size", "next_class_at"].map(|field| number(&cost[field]));
    assert_eq!(figures, [48, 32, 24]);
    let ran = folder.padscan("suggest library.so message --allocator kmalloc").exits(0);
    ran.prints(&["no saving after rounding to 32; 8 bytes fewer would save 16"]);
}

#[test]
fn slabinfo_is_matched_by_name_and_size() {
    let folder = recorded();
    let head = "slabinfo - version: 2.1\n# name <active_objs> <num_objs> <objsize> <objperslab>\n";
    let rows = "link_cache 500 512 24 170\nsettings 9 16 4096 1\nkmalloc-8 70 512 8 512\n";
    folder.write("slabinfo", format!("{head}{rows}"));
    let ran = folder.padscan("library.so --counts slabinfo --format json").exits(0);
    let first = ran.warns(&["settings, kmalloc-8"]).json()["types"][0].take();
    assert_eq!((text(&first["name"]), number(&first["allocation"]["total_bytes"])), ("link", 4000));
}

#[test]
fn the_tail_that_a_flexible_array_covers_can_be_saved() {
    let types = recorded().types("library.so");
    let advice = &types["packet"]["advice"];
    assert_eq!((number(&advice["size"]), text(&advice["order"][3])), (8, "body"));
}

#[test]
fn a_kept_type_and_what_it_holds_get_no_advice() {
    let folder = recorded();
    folder.write("keep.toml", "[fix]\nkeep = ['Row', 'Bases.count']\n");
    let types = folder.types("classes-gcc.o --config keep.toml");
    assert_eq!(types["Cell"]["no_advice"], "kept");
    assert!(types["Bases"]["advice"].is_object());
    let ran = folder.padscan("classes-gcc.o --config keep.toml --only unsearched").exits(0);
    assert_eq!(ran.prints(&["has no definition"]).out.matches("marked to be kept").count(), 2);
}
