//! Recorded cores, read on any host.

use super::{Census, recorded};
use crate::support::*;

#[test]
fn every_container_of_both_libraries_is_counted_exactly() {
    for name in ["libstdcxx", "libcxx"] {
        let folder = recorded(name);
        let census = Census::of(&folder, &format!("core {name}"));
        census.assert_exact(&folder.text("truth.json"));
        assert_eq!(census.0["heap"]["allocator"], "glibc");
        assert_eq!(census.0["heap"]["inferred_bytes"], 0, "{name}");
    }
}

#[test]
fn what_c_leaves_open_is_inferred_and_marked_or_else_untyped() {
    let folder = recorded("idioms");
    let census = Census::of(&folder, "core idioms");
    let misses = census.misses(&folder.text("truth.json"));
    let untyped = ["bike", "manifest", "photo", "signature", "van"];
    assert_eq!(misses, untyped.map(|name| (name.to_owned(), 0)).into());
    for name in ["stop", "label", "driver", "lorry", "scan"] {
        assert_eq!(census.live(name)["inferred"], census.objects(name), "{name}");
    }
    for name in ["parcel", "route", "proof", "per_thread", "in_frame"] {
        assert_eq!(census.live(name)["inferred"], 0, "{name}");
    }
    let lead = &census.0["heap"]["leads"][0];
    assert_eq!((text(&lead["pointer"]), number(&lead["bytes"])), ("depot.handles", 12 * 120));
}

#[test]
fn a_core_from_aarch64_is_counted_exactly() {
    let folder = recorded("aarch64");
    Census::of(&folder, "core --config hints.toml").assert_exact(&folder.text("truth.json"));
}

#[test]
fn the_executable_is_found_beside_the_core_or_under_another_name() {
    let folder = recorded("idioms");
    assert_eq!(Census::of(&folder, "core").objects("parcel"), 1000);
    std::fs::rename(folder.path("idioms"), folder.path("renamed")).unwrap();
    folder.padscan("heap core").refuses(&["idioms", "it is not here", "after the core"]);
    assert_eq!(Census::of(&folder, "core renamed").objects("parcel"), 1000);
}

#[test]
fn another_allocator_than_that_of_the_process_is_refused() {
    recorded("idioms").padscan("heap core --allocator jemalloc").refuses(&["--allocator"]);
}

#[test]
fn a_binary_of_another_build_is_refused() {
    let folder = recorded("idioms");
    folder.write("other", recorded("libcxx").bytes("libcxx"));
    folder.padscan("heap core other").refuses(&["other", "does not match core"]);
    folder.write("idioms", folder.bytes("other"));
    folder.padscan("heap core").refuses(&["idioms", "does not match core", "build ID"]);
}

#[test]
fn no_report_quotes_a_string_unless_asked() {
    let folder = recorded("libstdcxx");
    for format in ["text", "json", "markdown", "html"] {
        let ran = folder.padscan(&format!("heap core --all --format {format}")).exits(0);
        assert!(ran.out.contains("Visit") && !(ran.out + &ran.err).contains("hunter2"), "{format}");
    }
    folder.padscan("heap core --show-strings").prints(&["such as \"the hunter2 gate"]);
}

#[test]
fn the_report_is_the_same_for_any_number_of_threads() {
    let folder = recorded("libstdcxx");
    assert_eq!(folder.json("heap core -j1"), folder.json("heap core -j4"));
}

#[test]
fn filters_pick_types_and_show_their_members() {
    let folder = recorded("idioms");
    assert_eq!(each(&folder.json("heap core --top 1")["types"], "name"), ["parcel"]);
    assert_eq!(each(&folder.json("heap core --type route")["types"], "name"), ["route"]);
    folder
        .padscan("heap core --type parcel")
        .prints(&["grams 1,000 4 to 128", "insurer 1,000 always null"]);
    folder.padscan("heap core --type parcel --show-values").prints(&["grams 1,000 5 to 100"]);
    folder.padscan("heap core --type parsel").refuses(&["parcel"]);
}

#[test]
fn show_tells_what_a_saved_census_saw() {
    let folder = recorded("idioms");
    folder.write("heap.json", folder.padscan("heap core --format json").out);
    let shown = folder.padscan("show idioms parcel freed --census heap.json");
    shown.prints(&["has 1,000 objects", "grams 1,000 4 to 128", "has no object"]);
    folder.write("audit.json", folder.padscan("idioms --format json").out);
    folder
        .padscan("show idioms parcel --census audit.json")
        .refuses(&["audit.json", "no live objects"]);
    folder
        .padscan("show idioms parcel --census idioms.c")
        .refuses(&["idioms.c", "not a JSON report"]);
}

#[test]
fn written_counts_rank_an_audit() {
    let folder = recorded("idioms");
    folder.padscan("heap core --write-counts counts.csv").exits(0);
    let counts = folder.text("counts.csv");
    assert!(counts.contains("parcel,1000,allocated\n") && counts.contains("stop,50,inline\n"));
    let first = &folder.json("idioms --counts counts.csv")["types"][0];
    assert_eq!((text(&first["name"]), number(&first["objects"])), ("parcel", 1000));
    let core = folder.bytes("core");
    folder.padscan("heap core --write-counts core").refuses(&["it is an input"]);
    assert!(folder.bytes("core") == core);
}

#[test]
fn a_block_that_only_a_librarys_data_points_to_is_no_leak() {
    // libstdc++ keeps a pool for exceptions.
    let census = Census::of(&recorded("libstdcxx"), "core");
    let pool = &census.0["heap"]["owners"][0];
    assert!(number(&pool["bytes"]) >= 72_704 && text(&pool["owner"]).contains("data"), "{pool}");
}
