//! What a SARIF result says.

use serde_json::Value;

use crate::support::*;

fn results(folder: &Folder, arguments: &str) -> Vec<Value> {
    let out = folder.padscan(&format!("{arguments} --format sarif")).out;
    list(&serde_json::from_str::<Value>(&out).unwrap()["runs"][0]["results"]).to_vec()
}

#[test]
fn an_accepted_finding_is_no_error() {
    let folder = Folder::prebuilt();
    let level = || results(&folder, "check shop-gcc.so --max-size Crate=32")[0]["level"].take();
    assert_eq!(level(), "error");
    folder.write("padscan.toml", "version = 1\n[[accept]]\ntype = 'Crate'\nreason = 'agreed'\n");
    assert_eq!(level(), "note");
}
