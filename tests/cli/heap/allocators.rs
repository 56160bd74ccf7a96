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
