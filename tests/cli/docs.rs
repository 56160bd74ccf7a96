//! Every `console` example in the docs is run, and must print what the docs show. It must
//! exit with status 0, unless a comment after the command says that it exits with 1.
//! `PADSCAN_BLESS=1` rewrites the output in the docs instead.

use crate::support::*;

pub fn assert_current(page: &str, folder: &Folder) {
    let written = std::fs::read_to_string(project(page)).unwrap();
    let mut pieces = written.split("```console\n");
    let mut current = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (example, rest) = piece.split_once("```\n").unwrap();
        current += "```console\n";
        for command in example.lines().filter_map(|line| line.strip_prefix("$ ")) {
            let status = i32::from(command.ends_with("# exits with 1"));
            let printed = match command.strip_prefix("padscan ") {
                Some(arguments) => folder.padscan(arguments).exits(status).out,
                None => folder.sh(command),
            };
            current += &format!("$ {command}\n{printed}");
        }
        current += &format!("```\n{rest}");
    }
    if std::env::var_os("PADSCAN_BLESS").is_some() {
        return std::fs::write(project(page), current).unwrap();
    }
    assert!(written.contains("```console\n"));
    written.lines().zip(current.lines()).for_each(|(was, is)| assert_eq!(was, is, "{page}"));
    assert_eq!(written.len(), current.len(), "{page}");
}

#[test]
fn the_examples_on_prebuilt_binaries_are_current() {
    for page in ["README.md", "docs/advice.md", "docs/ci.md", "docs/predict.md"] {
        assert_current(page, &Folder::prebuilt());
    }
    assert_current("docs/statics.md", &Folder::with(&["testbins/statics"]));
    assert_current("docs/lookup.md", &Folder::with(&["testbins/lookup"]));
}

#[test]
#[ignore = "needs compilers"]
fn the_guide_is_current() {
    assert_current("docs/guide.md", &Folder::with(&["testbins/cases"]));
}
