//! Recognises a Rust or Go binary, since `-g` is not how those toolchains are asked for types.

use object::{Object, ObjectSection};

use super::error::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolchain {
    Rust,
    Go,
}

/// Go's build information starts with this, in every file format.
const GO_MAGIC: &[u8] = b"\xff Go buildinf:";

impl Toolchain {
    /// From the sections that name a compiler, which takes no time.
    pub(super) fn named_in(file: &object::File) -> Option<Self> {
        if file.section_by_name(".go.buildinfo").is_some()
            || file.section_by_name("__go_buildinfo").is_some()
        {
            return Some(Self::Go);
        }
        let names = file.section_by_name(".comment").or_else(|| file.section_by_name("producers"));
        holds(names?.data().ok()?, b"rustc").then_some(Self::Rust)
    }

    pub fn cure(self) -> &'static str {
        match self {
            Self::Rust => {
                "Set `debug = true` and `strip = false` in Cargo's profile, or build once with \
                 CARGO_PROFILE_RELEASE_DEBUG=true. With rustc alone, pass -C debuginfo=2."
            }
            Self::Go => {
                "Build without -s and -w in -ldflags, and do not strip the result. `go run` and \
                 `go test` leave the types out: use `go build` or `go test -c`."
            }
        }
    }
}

fn holds(bytes: &[u8], text: &[u8]) -> bool {
    memchr::memmem::find(bytes, text).is_some()
}

/// Puts the toolchain's own cure in an error that says a binary has no types.
pub fn with_cure(error: Error, file: &object::File, bytes: &[u8]) -> Error {
    if error.kind != ErrorKind::NoTypes || !error.cause.starts_with("it has no debug info") {
        return error;
    }
    // Only ELF names its compilers. Rust's library leaves its paths in the messages of its panics.
    let toolchain = Toolchain::named_in(file)
        .or_else(|| holds(bytes, GO_MAGIC).then_some(Toolchain::Go))
        .or_else(|| holds(bytes, b"/rustc/").then_some(Toolchain::Rust));
    let Some(toolchain) = toolchain else { return error };
    let elsewhere = "If its debug info is in a file of its own, name that with --debug-file.";
    Error { fix: format!("{}\n{elsewhere}", toolchain.cure()), ..error }
}
