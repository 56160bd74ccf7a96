//! In which language a class was declared, and whether the compiler made it up.
//! CodeView records neither.

use super::class::Class;
use super::fields::Entry;
use crate::model::{ClosureKind, Language, Naming, Record, names};

/// How C++ compilers start a class's unique name: MSVC, MSVC for a long name, and MinGW.
const CPP_MANGLINGS: [&[u8]; 3] = [b".?A", b"??@", b"_ZTS"];
/// The size that MSVC's C compiler gives a struct with no members.
const EMPTY_C_STRUCT: u64 = 4;

/// `compiled` are the languages of the binary's modules.
pub fn language(class: &Class, entries: &[Entry], compiled: &[Language]) -> Language {
    let is_mangled = CPP_MANGLINGS.iter().any(|start| class.unique.starts_with(start));
    let may_be_rust = compiled.contains(&Language::Rust) && !is_mangled && !class.unique.is_empty();
    if may_be_rust || class.rust_enum().is_some() {
        return Language::Rust;
    }
    let is_plain =
        |entry: &Entry| matches!(entry, Entry::Member { .. } | Entry::Nested(_) | Entry::Static);
    let may_be_c = compiled.contains(&Language::C) && entries.iter().all(is_plain);
    let may_be_cpp = compiled.contains(&Language::Cpp)
        && !class.unique.is_empty()
        && !(entries.is_empty() && class.size == EMPTY_C_STRUCT);
    if may_be_c && !may_be_cpp { Language::C } else { Language::Cpp }
}

pub fn naming(class: &Class, record: &Record) -> Naming {
    let name = &record.name;
    let is_generated = match record.language() {
        Language::Rust => names::unqualified(name).contains('$'),
        _ => is_lambda(name) || name.contains("$_ResumeCoro"),
    };
    if is_generated {
        Naming::Generated
    } else if class.is_unnamed() {
        Naming::Unnamed
    } else {
        Naming::Named
    }
}

/// rustc names the state of a closure or a future like `main::closure_env$0`.
pub fn rust_closure(name: &str) -> Option<ClosureKind> {
    match names::identifier(name).split_once("_env$")?.0 {
        "closure" => Some(ClosureKind::Closure),
        _ => Some(ClosureKind::Future),
    }
}

fn is_lambda(name: &str) -> bool {
    name.ends_with('>')
        && name.contains("<lambda")
        && names::unqualified(name).starts_with("<lambda")
}
