//! Each figure here is worked out from glibc's chunks: the request and 8 bytes, rounded up to 16.

use super::{Census, recorded};

#[test]
fn edits_to_a_struct_are_weighed_after_rounding() {
    let census = Census::of(&recorded("idioms"), "core");
    // A parcel of 48 bytes takes 64. Reordered it has 32 and takes 48, and with either edit 24 and 32.
    assert_eq!(census.saving("reorder", "parcel", None), 1000 * 16);
    assert_eq!(census.live("parcel")["saves_bytes"], 1000 * 16);
    assert_eq!(census.saving("narrow", "parcel", Some("grams")), 1000 * 32);
    assert_eq!(census.saving("always_null", "parcel", Some("insurer")), 1000 * 32);
    assert_eq!(census.saving("size_class", "parcel", None), 1000 * 32);
    assert_eq!(census.live("parcel")["could_save_bytes"], 1000 * 32);
    assert_eq!(census.saving("narrow", "parcel", Some("bay")), 0);
    assert_eq!(census.saving("always_null", "parcel", Some("next")), 0);
    // An array saves in every slot, and its spare capacity is charged to its pointer.
    assert_eq!(census.saving("reorder", "stop", None), 200 * 8);
    assert_eq!(census.saving("spare_capacity", "timetable", Some("stops")), 150 * 24);
    assert_eq!(census.saving("duplicate_strings", "route", Some("name")), 59 * 48);
}

#[test]
fn buffers_are_charged_to_the_members_that_own_them() {
    let census = Census::of(&recorded("libstdcxx"), "core");
    assert_eq!(census.saving("spare_capacity", "Visit", Some("stops")), 200 * (144 - 48));
    assert_eq!(census.saving("duplicate_strings", "Visit", Some("gate")), 199 * 48);
    assert_eq!(census.live("Visit")["owned_bytes"], 200 * (136 + 40));
    // A visit of 104 bytes takes 112. Without 8 bytes it takes as much, and without 16 it takes 96.
    assert_eq!(census.saving("mostly_empty", "Visit", Some("complaints")), 200 * 16);
    assert_eq!(census.saving("always_null", "Visit", Some("companion")), 0);
    assert_eq!(census.saving("mostly_empty", "Visit", Some("stops")), 0);
    assert_eq!(census.live("Visit")["saves_bytes"], 0);
}

#[test]
fn the_text_gives_the_evidence_and_says_that_it_is_no_proof() {
    recorded("idioms").padscan("heap core").prints(&[
        "16.0 kB parcel 48 → 32 bytes: reorder its members",
        "16.0 kB parcel 48 → 24 bytes, in the best order: remove insurer (always null)",
        "evidence, not proof",
        "A hint for depot.handles",
    ]);
}

#[test]
fn the_safe_savings_come_first_and_no_byte_counts_twice() {
    use crate::support::{list, number};
    let heap = &recorded("idioms").json("heap core")["heap"];
    let safe: Vec<bool> =
        list(&heap["savings"]).iter().map(|saving| saving["safe"] == true).collect();
    assert!(safe.is_sorted_by(|one, next| one >= next) && safe.contains(&false));
    // A new order frees 16 bytes of each parcel, and 8 in each slot for a stop.
    assert_eq!(heap["safe_bytes"], 1000 * 16 + 200 * 8);
    // The 150 spare slots cannot both shrink and be trimmed.
    let questions = 1000 * 16 + 150 * (24 - 8) + 59 * 48;
    assert!(number(&heap["possible_bytes"]) - number(&heap["safe_bytes"]) >= questions);
    assert!(number(&heap["possible_bytes"]) < number(&heap["live_bytes"]));
}
