//! Types whose layout other binaries may depend on. A heuristic, from paths and exports.

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::explain::Analysis;
use crate::model::{Language, Record, RecordId, Source};
use crate::schema::Origin;

/// A file with one of these is compiled, and not handed out as a header.
const COMPILED: [&str; 8] = ["c", "cc", "cpp", "cxx", "c++", "m", "mm", "cu"];
/// A header is not for users if its name or its folder has one of these words.
const PRIVATE_WORDS: [&str; 5] = ["internal", "internals", "private", "priv", "impl"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// It is declared in an installed header, or in one of the kernel's `uapi`.
    Header,
    /// The export at this position in the program leads to it.
    Export(usize),
}

/// For each record.
pub fn exposures(analysis: &Analysis) -> Vec<Option<Exposure>> {
    let program = &analysis.verified.program;
    let mut found = vec![None; program.records.len()];
    // Breadth first, so that each type is given the export nearest to it.
    let named = program.exports.iter().enumerate().flat_map(|(position, export)| {
        export.types.iter().filter_map(move |named| Some((named.record()?, position)))
    });
    let mut waiting: VecDeque<(RecordId, usize)> = named.collect();
    while let Some((id, export)) = waiting.pop_front() {
        let record = &program[id];
        if found[id.index()].is_none() && is_visible(analysis, id) {
            found[id.index()] = Some(Exposure::Export(export));
            waiting.extend(leads_to(record).map(|next| (next, export)));
        }
    }
    found.par_iter_mut().enumerate().for_each(|(position, exposure)| {
        let id = RecordId::new(position);
        let source = program[id].source.as_ref();
        let is_installed = analysis.origin(id) == Origin::System
            && matches!(program[id].language(), Language::C | Language::Cpp)
            && source.is_some_and(is_header);
        if is_installed || source.is_some_and(is_uapi) {
            *exposure = Some(Exposure::Header);
        }
    });
    found
}

pub fn is_uapi(source: &Source) -> bool {
    source.file.split('/').any(|folder| folder == "uapi")
}

fn leads_to(record: &Record) -> impl Iterator<Item = RecordId> {
    let members = record.members.iter().map(|member| &member.named);
    let named = members.chain(&record.template_arguments).filter_map(|named| (*named)?.record());
    record.declaration.dependencies().chain(named)
}

/// Whether a caller can see the definition. If not, a pointer to the type is an opaque handle.
fn is_visible(analysis: &Analysis, id: RecordId) -> bool {
    let record = analysis.record(id);
    record.language() == Language::Rust
        || record.source.as_ref().is_some_and(|source| {
            is_header(source)
                && (analysis.origin(id) == Origin::System || !is_private(&source.file))
        })
}

fn is_header(source: &Source) -> bool {
    let extension = source.file.rsplit_once('.').map_or("", |(_, extension)| extension);
    !COMPILED.iter().any(|compiled| compiled.eq_ignore_ascii_case(extension))
}

/// Folders further up say where the project lies, and not what the header is for.
fn is_private(file: &str) -> bool {
    let nearest = file.rsplit('/').take(2);
    let mut words = nearest.flat_map(|name| name.split(['_', '-', '.']));
    words.any(|word| PRIVATE_WORDS.iter().any(|private| private.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_header_is_private_by_its_name_or_its_folder() {
        let files = [
            "Include/internal/gc.h",
            "src/db_impl.h",
            "/private/tmp/lib/api.h",
            "include/simple.h",
        ];
        assert_eq!(files.map(super::is_private), [true, true, false, false]);
    }
}
