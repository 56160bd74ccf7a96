//! One program under each allocator, from recorded cores.

use super::{Census, recorded};
use crate::support::*;

#[test]
fn every_allocator_gives_the_same_objects_owners_and_leaks() {
    for allocator in ["glibc", "jemalloc", "tcmalloc", "mimalloc", "musl"] {
        let folder = recorded(&format!("churn-{allocator}"));
        let census = Census::of(&folder, "core");
        let heap = &census.0["heap"];
        assert_eq!(heap["allocator"], allocator);
        assert_eq!(["kept", "freed"].map(|name| census.objects(name)), [700, 0], "{allocator}");
        let behind = |owner: &str| {
            let kept = list(&heap["owners"]).iter().find(|kept| kept["owner"] == owner);
            kept.map_or(0, |kept| number(&kept["bytes"]))
        };
        assert!((5000..=5120).contains(&behind("holder.hidden")), "{allocator}");
        // A stale word on a stack may keep a few of the 25 blocks.
        assert!((18..=27).contains(&number(&heap["unreached_blocks"])), "{allocator}");
    }
}

#[test]
fn a_saving_follows_the_size_classes_of_the_allocator() {
    // From 32 bytes to 24, glibc's chunk goes from 48 to 32, and so does musl's slot.
    for (allocator, each) in [("glibc", 16), ("jemalloc", 0), ("musl", 16)] {
        let census = Census::of(&recorded(&format!("churn-{allocator}")), "core");
        assert_eq!(census.saving("reorder", "kept", None), 700 * each, "{allocator}");
    }
}

#[test]
fn the_report_opens_with_all_of_the_memory_and_says_what_has_no_type() {
    recorded("churn-jemalloc").padscan("heap core").prints(&[
        "MB in the core; ",
        "(jemalloc)",
        "MB untyped",
        "the allocator's free space and overhead",
        "5.1 kB holder.hidden",
        "Probably leaked: ",
    ]);
}

/// The counts of `garden.go` are for its own package.
#[track_caller]
pub fn assert_garden(census: &Census, truth: &str) {
    assert_eq!(
        census.misses(&truth.replace("{\"", "{\"main.").replace(", \"", ", \"main.")),
        [].into()
    );
    assert_eq!(census.0["heap"]["allocator"], "go");
    assert!((990..1100).contains(&number(&census.0["heap"]["unreached_blocks"])));
}

#[test]
fn go_objects_are_counted_through_every_container_and_garbage_is_apart() {
    let folder = recorded("garden");
    let census = Census::of(&folder, "core");
    assert_garden(&census, &folder.text("truth.json"));
    assert_eq!(census.saving("reorder", "main.Behind", None), 500 * 8);
    folder.padscan("heap core").prints(&["(go)", "Garbage: "]);
}

#[test]
fn a_large_go_object_with_a_pointer_has_a_header() {
    // 1,024 bytes are a size class, and with the header they take the next.
    let folder = recorded("garden");
    let cost = |name| {
        folder.json(&format!("show garden {name}"))["types"][0]["allocation"]["size"].clone()
    };
    assert_eq!([cost("main.Large"), cost("main.Flat")], [1152, 1024]);
}
