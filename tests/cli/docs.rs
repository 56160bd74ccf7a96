//! Every `console` example in the docs is run, and must print what the docs show. It must
//! exit with status 0, unless a comment after the command says that it exits with 1.
//! `PADSCAN_BLESS=1` rewrites the output in the docs instead.
//!
//! Output with a line `...` is an excerpt, which is never rewritten. Its other lines must appear in
//! that order in the standard output, followed by the standard error.

use crate::support::*;

const OMISSION: &str = "...";

/// Runs one command of an example, and returns the output that the page should show.
fn current_output(command: &str, shown: &str, folder: &Folder) -> String {
    let status = i32::from(command.ends_with("# exits with 1"));
    let Some(arguments) = command.strip_prefix("padscan ") else { return folder.sh(command) };
    let Ran { out, err, .. } = folder.padscan(arguments).exits(status);
    if !shown.lines().any(|line| line == OMISSION) {
        return out;
    }
    let mut printed = out.lines().chain(err.lines()).map(str::trim_end);
    for line in shown.lines().filter(|&line| line != OMISSION) {
        assert!(printed.any(|own| own == line), "`{command}` lacks\n{line}\nin\n{out}{err}");
    }
    shown.to_owned()
}

pub fn assert_current(page: &str, folder: &Folder) {
    let written = std::fs::read_to_string(project(page)).unwrap();
    let mut pieces = written.split("```console\n");
    let mut current = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (example, rest) = piece.split_once("```\n").unwrap();
        current += "```console\n";
        let mut lines = example.split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            let command = line.strip_prefix("$ ").expect("an example starts with a command");
            let shown: String =
                std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ "))).collect();
            current += &format!("{line}{}", current_output(command.trim_end(), &shown, folder));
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
#[cfg_attr(windows, ignore = "the examples are written for a POSIX shell")]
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

#[test]
fn the_walk_through_of_a_pdb_is_current() {
    assert_current("docs/walkthroughs/windows.md", &Folder::prebuilt());
}

#[test]
#[ignore = "needs compilers, and a live process"]
fn the_walk_throughs_that_build_a_program_are_current() {
    for name in ["firmware", "server", "crate", "library"] {
        let sources = format!("docs/walkthroughs/{name}");
        assert_current(&format!("{sources}.md"), &Folder::with(&[&sources]));
    }
}
