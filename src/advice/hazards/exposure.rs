//! Types whose layout other binaries may depend on. A heuristic, from paths and exports.

use std::collections::VecDeque;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::explain::Analysis;
use crate::model::paths::{is_header, is_private};
use crate::model::{Language, Record, RecordId, Source, TypeExpr};
use crate::schema::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    let named = program
        .exports
        .iter()
        .enumerate()
        .flat_map(|(position, export)| export.records().map(move |id| (id, position)));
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
            && program[id].language().is_c_or_cpp()
            && source.is_some_and(|source| is_header(&source.file));
        if is_installed || source.is_some_and(is_uapi) {
            *exposure = Some(Exposure::Header);
        }
    });
    found
}

pub fn is_uapi(source: &Source) -> bool {
    source.file.split('/').any(|folder| folder == "uapi")
}

/// A callback or a virtual function hands its parameters and its result to the user, too.
fn leads_to(record: &Record) -> impl Iterator<Item = RecordId> {
    let members = record.members.iter().map(|member| &member.ty);
    let functions = record.virtual_functions.iter().map(|function| &function.ty);
    let named = members.chain(&record.type_arguments).chain(functions).flat_map(TypeExpr::records);
    record.declaration.dependencies().chain(named)
}

/// Whether a caller can see the definition. If not, a pointer to the type is an opaque handle.
fn is_visible(analysis: &Analysis, id: RecordId) -> bool {
    let record = analysis.record(id);
    record.language() == Language::Rust
        || record.source.as_ref().is_some_and(|source| {
            is_header(&source.file)
                && (analysis.origin(id) == Origin::System || !is_private(&source.file))
        })
}
