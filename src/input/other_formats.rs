//! Names the debug formats that padscan does not read, so that such a file is not called stripped.

use std::path::Path;

use object::{Object, ObjectSection};

use super::error::Error;

const WITH_G: &str = "Compile with -gdwarf.";

/// A section's name, what it holds, and what to do.
const SECTIONS: [(&str, &str, &str); 8] = [
    (".stab", "its debug info is stabs, which padscan does not read", WITH_G),
    (".ctf", "its debug info is CTF, which padscan does not read", WITH_G),
    (".SUNW_ctf", "its debug info is CTF, which padscan does not read", WITH_G),
    ("__ctf", "its debug info is CTF, which padscan does not read", WITH_G),
    (".mdebug", "its debug info is ECOFF, which padscan does not read", WITH_G),
    (".debug", "its debug info is DWARF 1, which padscan does not read", WITH_G),
    (
        ".dwinfo",
        "its DWARF is in XCOFF, which padscan does not read",
        "Pass a build for another system.",
    ),
    (
        ".gnu_debugdata",
        "it has only MiniDebugInfo, which holds symbols and no types",
        "Install its -debuginfo package, or pass --download.",
    ),
];

/// The error for a file whose only debug info is of another kind.
pub fn refusal(path: &Path, file: &object::File) -> Option<Error> {
    let has = |name| file.section_by_name(name).is_some_and(|section| section.size() > 0);
    let (_, cause, fix) = SECTIONS.iter().find(|(name, ..)| has(name))?;
    Some(Error::new(path, cause, fix))
}
