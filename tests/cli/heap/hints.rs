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
        (r#""route.name" = { size = "cost" }"#, "unknown field `size`"),
    ] {
        folder.write("padscan.toml", format!("[heap.hints]\n{hint}\n"));
        folder.padscan("heap core").refuses(&["padscan.toml", cause]);
    }
}
