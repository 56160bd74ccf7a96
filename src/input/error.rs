//! An unusable input: the file, the cause, and the next step.

use std::fmt::Display;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The file is sound, and has no types to offer. A scan of a folder passes over it.
    NoTypes,
    Unusable,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}\n{fix}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub kind: ErrorKind,
    pub cause: String,
    pub fix: String,
}

impl Error {
    pub fn new(path: &Path, cause: impl Display, fix: impl Display) -> Self {
        let (cause, fix) = (cause.to_string(), fix.to_string());
        Self { path: path.to_owned(), kind: ErrorKind::Unusable, cause, fix }
    }

    pub fn no_types(path: &Path, cause: impl Display, fix: impl Display) -> Self {
        Self { kind: ErrorKind::NoTypes, ..Self::new(path, cause, fix) }
    }

    pub fn damaged(path: &Path, detail: impl Display) -> Self {
        let cause = format!("the file is truncated or damaged ({detail})");
        Self::new(path, cause, "Copy or build it again.")
    }

    pub fn io(path: &Path, error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::new(path, "no such file", "Check the path."),
            std::io::ErrorKind::OutOfMemory => {
                Self::new(path, "padscan ran out of memory", "Raise the limit on memory.")
            }
            _ => Self::new(path, error, "Check the path and its permissions."),
        }
    }

    pub(super) fn no_debug_info(path: &Path) -> Self {
        let fix = "Compile with -g, and do not strip the result.";
        Self::no_types(path, "it has no debug info", fix)
    }

    /// `--debug-format` asks for `format`.
    pub(super) fn lacks_format(path: &Path, format: &str) -> Self {
        Self::no_types(path, format!("it has no {format}"), "Leave out --debug-format.")
    }

    pub(super) fn first_line(&self) -> &str {
        self.cause.lines().next().unwrap_or_default()
    }

    /// Marks the error so that a scan of a folder reports the file, and does not skip it.
    pub(super) fn unusable(self) -> Self {
        Self { kind: ErrorKind::Unusable, ..self }
    }

    /// One line for a report's list of what could not be read.
    pub fn as_damage(&self) -> String {
        format!("{}: {}", self.path.display(), self.cause)
    }

    /// No debug info was found in any of `places`.
    pub(super) fn not_found(path: &Path, cause: &str, places: &[PathBuf], fix: &str) -> Self {
        let places: String =
            places.iter().map(|place| format!("  {}\n", place.display())).collect();
        let looked = if places.is_empty() { places } else { format!("Looked for:\n{places}") };
        Self::no_types(path, cause, format!("{looked}{fix}"))
    }

    /// `debug` was made for another build than `path`.
    pub(super) fn other_build(
        path: &Path,
        debug: &Path,
        what: &str,
        ours: &str,
        theirs: &str,
    ) -> Self {
        let debug = debug.display();
        let cause = format!(
            "{debug} does not match it, and belongs to another build\n  \
             {what} of the binary:     {ours}\n  {what} of the debug file: {theirs}"
        );
        Self::new(
            path,
            cause,
            "Pass the debug file from this build with --debug-file, or rebuild both.",
        )
    }
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
