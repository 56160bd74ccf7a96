//! Reads rustc's errors and warnings from a build's output, in its long and its short format.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::patch::builder::Files;
use crate::patch::text::{Edit, FileId, Origin, Sources, origin};

/// The errors about a value that was moved, or cannot be.
const MOVES: [&str; 5] = ["E0382", "E0505", "E0507", "E0508", "E0509"];

static FORMATS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let head = r"(?<level>error|warning)(?:\[(?<code>E\d+)\])?: (?<message>[^\r\n]*)";
    let place = r"(?<path>[^\r\n]+?\.rs):(?<line>\d+):(?<column>\d+)";
    [format!(r"(?m)^{head}\r?\n *--> {place}"), format!(r"(?m)^{place}: {head}")]
        .map(|format| Regex::new(&format).expect("the format is valid"))
});

pub struct Diagnostic<'a> {
    pub is_error: bool,
    pub is_about_a_move: bool,
    pub message: &'a str,
    path: &'a str,
    line: usize,
    /// Counted in characters, from 1.
    column: usize,
}

pub fn diagnostics(output: &str) -> Vec<Diagnostic<'_>> {
    let found = FORMATS.iter().flat_map(|format| format.captures_iter(output));
    found
        .map(|captures| {
            let part = |name| captures.name(name).map_or("", |part| part.as_str());
            Diagnostic {
                is_error: part("level") == "error",
                is_about_a_move: MOVES.contains(&part("code")),
                message: part("message"),
                path: part("path"),
                line: part("line").parse().unwrap_or(0),
                column: part("column").parse().unwrap_or(0),
            }
        })
        .collect()
}

impl std::fmt::Display for Diagnostic<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}: {}", self.path, self.line, self.message)
    }
}

impl Diagnostic<'_> {
    /// What it points at, given that `edits` made the `files` that were built.
    pub fn locate<'e>(
        &self,
        sources: &Sources,
        files: &Files,
        edits: &'e [Edit],
    ) -> Option<(FileId, Origin<'e>)> {
        let file = sources.recorded_as(Path::new(self.path))?;
        let built = str::from_utf8(files.get(&file).unwrap_or(&sources[file].text)).ok()?;
        let lines = built.split_inclusive('\n').take(self.line.checked_sub(1)?);
        let start: usize = lines.map(str::len).sum();
        let (column, _) = built[start..].char_indices().nth(self.column.checked_sub(1)?)?;
        let own = edits.iter().filter(|edit| edit.file == file).collect();
        Some((file, origin(&sources[file].text, own, start + column)?))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_formats_are_read_and_a_note_is_not() {
        let output = "error[E0507]: cannot move\r\n  --> src\\a b.rs:12:7\r\nnote: defined here\n \
            --> src/b.rs:1:1\nsrc/c.rs:3:4: warning: unused\nerror: could not compile `app`\n";
        let found: Vec<_> = super::diagnostics(output)
            .iter()
            .map(|own| (own.is_error, own.is_about_a_move, own.path, own.line, own.message))
            .collect();
        let expected = [
            (true, true, "src\\a b.rs", 12, "cannot move"),
            (false, false, "src/c.rs", 3, "unused"),
        ];
        assert_eq!(found, expected);
    }
}
