//! Keeps the published JSON Schemas equal to the types that are serialised.
//! `PADSCAN_BLESS=1` rewrites them.

use crate::schema::{Outcome, Report};

#[test]
fn the_published_schemas_are_current() {
    for (name, schema) in [
        ("schema.json", schemars::schema_for!(Report)),
        ("changes.schema.json", schemars::schema_for!(Outcome)),
        ("fix.schema.json", schemars::schema_for!(crate::schema::PatchReport)),
    ] {
        let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
        let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("PADSCAN_BLESS").is_some() {
            std::fs::write(&path, &current).unwrap();
        }
        assert!(std::fs::read_to_string(&path).unwrap() == current, "{name} is out of date");
    }
}
