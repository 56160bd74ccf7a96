//! Hints in `padscan.toml`.

use super::{Census, recorded};

#[test]
fn hints_make_every_count_exact() {
    let folder = recorded("idioms");
    folder.write("padscan.toml", folder.text("hints.toml").replace('\n', "\r\n"));
    let census = Census::of(&folder, "core");
    census.assert_exact(&folder.text("truth.json"));
    for name in ["manifest", "stop", "photo", "signature", "van", "bike", "lorry"] {
        assert_eq!(census.live(name)["inferred"], 0, "{name}");
    }
}

#[test]
fn a_block_that_two_types_claim_is_a_conflict() {
    let folder = recorded("idioms");
    folder.write("padscan.toml", "[heap.hints]\n\"route.first\" = { type = \"route\" }\n");
    let census = Census::of(&folder, "core");
    let conflict = serde_json::json!([{"types": ["parcel", "route"], "blocks": 1}]);
    assert_eq!(census.0["heap"]["conflicts"], conflict);
    assert_eq!((census.objects("parcel"), census.objects("route")), (1000, 60));
    folder.padscan("heap core").prints(&["Conflict: 1 block counted as parcel"]);
}

#[test]
fn a_wrong_hint_is_named() {
    let folder = recorded("idioms");
    for (hint, cause) in [
        (r#""depot.handle" = { type = "manifest" }"#, "there is no member `handle`"),
        (r#""depot.handles" = { type = "manifesto" }"#, "no type named `manifesto`"),
        (r#""deposit.handles" = { type = "manifest" }"#, "no struct or variable is named"),
        (r#""route.name" = { length = "cost" }"#, "`cost` is not an integer"),
        (r#"vehicle = { tag = "kind" }"#, "`tag` and `cases` go together"),
        (r#"vehicle = { tag = "kind", cases = { CAR = "van" } }"#, "`CAR` is neither"),
        (r#""proof.as" = { tag = "kind", cases = { 0 = "video" } }"#, "no member `video`"),
        (r#""route.name" = { bytes = "cost" }"#, "unknown field `bytes`"),
        (r#""parcel.bay" = { type = "route" }"#, "it is no pointer"),
        (r#""depot.handles" = { length = "1" }"#, "it needs a `type`"),
        (r#""route.name" = { type = "char", mask = 7 }"#, "`mask` is for a `tag`"),
        (r#""route.name" = { length = "1", size = "1" }"#, "more than one of"),
        (r#""route.name" = {}"#, "it has no `type`"),
        (r#""route.name" = "@text""#, "no hint is named `@text`"),
        (r#""@text" = "char""#, "no other hint uses it"),
        ("\"route.name\" = \"@a\"\n\"@a\" = [\"@a\", \"@a\"]", "in a circle"),
        (
            r#"vehicle = { tag = "kind", mask = 1, cases = { 2 = "van" } }"#,
            "bits that the `mask` clears",
        ),
        (r#"vehicle = { tag = "kind", cases = { 1 = "van", 0x1 = "bike" } }"#, "the same value"),
    ] {
        folder.write("padscan.toml", format!("[heap.hints]\n{hint}\n"));
        folder.padscan("heap core").refuses(&["padscan.toml", cause]);
    }
}

#[test]
fn hints_reach_tagged_pointers_headers_tables_and_arenas() {
    let folder = recorded("tags");
    let census = Census::of(&folder, "core --config tags.toml");
    census.assert_exact(&folder.text("truth.json"));
    assert!(!census.0["inputs"][0].to_string().contains("met no object"));
    for name in ["value", "text_header", "bare_entry", "pair", "number"] {
        assert_eq!(census.live(name)["inferred"], 0, "{name}");
    }
    // The objects in the arena count as live, at the sizes that the hints give them. So does
    // the byte that the arena's own pointer is at.
    assert_eq!(census.0["heap"]["reached_bytes"], 40 * 24 + 60 * 16 + 10 * (16 + 5 * 8) + 1);
}

#[test]
fn without_hints_an_object_in_an_arena_is_marked_as_a_guess() {
    let census = Census::of(&recorded("tags"), "core");
    assert!(census.objects("object") > 0);
    assert_eq!(census.live("object")["inferred"], census.objects("object"));
}

#[test]
fn a_hint_that_meets_no_object_is_named() {
    let folder = recorded("tags");
    folder.write("padscan.toml", "[heap.hints]\n\"unused.data\" = \"value\"\n");
    folder.padscan("heap core").prints(&["the hint for `unused.data` met no object"]);
}

#[test]
fn written_hints_are_those_that_the_evidence_supports() {
    let folder = recorded("tags");
    assert_eq!(Census::of(&folder, "core").objects("click"), 0);
    folder.padscan("heap core --write-hints proposed.toml").exits(0).warns(&["Wrote "]);
    let proposed = folder.text("proposed.toml");
    let wanted = r#""event.data" = { tag = "kind", cases = { 0 = "click", 1 = "scroll" } }"#;
    assert!(
        proposed.contains(&format!("5.6 kB, and whatever that leads to.\n{wanted}")),
        "{proposed}"
    );
    let census = Census::of(&folder, "core --config proposed.toml");
    // A value has no pointer to speak for it, and its size alone is no evidence.
    assert_eq!(["click", "scroll", "value"].map(|name| census.objects(name)), [50, 50, 0]);

    folder.write("own.toml", "[filter]\n");
    folder.padscan("heap core --write-hints own.toml").exits(2).warns(&["left as it is"]);
    assert_eq!(folder.text("own.toml"), "[filter]\n");
}
