//! Builds a type's entry from all that is known without asking "what if".

use super::meanings::Meanings;
use super::parts::{PartTreeBuilder, tail_reuse};
use crate::explain::vtable::{self, VtableSlot};
use crate::explain::{Analysis, Object, at, reasons, sharing};
use crate::model::{self, Naming, RecordId, RecordKind, Source, names};
use crate::schema::{
    CacheReport, Language, MemberAt, SharedLine, Slot, SourceEntry, TypeEntry, TypeKind, User,
};
use crate::verify::verdict;

pub fn describe(analysis: &Analysis, id: RecordId, tree: PartTreeBuilder) -> TypeEntry {
    let (verified, record) = (&analysis.verified, analysis.record(id));
    let (object, size) = (Object::new(analysis, id), verified.size(id));
    let tree = PartTreeBuilder { file: record.source.as_ref().map(|source| &*source.file), ..tree };
    TypeEntry {
        name: record.name.clone(),
        id: tree.id(id),
        aliases: record.aliases.clone(),
        kind: kind(record.kind),
        target: verified.target.name.to_owned(),
        language: language(record.language()),
        origin: analysis.origin(id),
        public: false,
        source: verified.program.source(id).map(source),
        size,
        align: analysis.align(id),
        data_size: analysis.data_size(id),
        contract: None,
        parts: tree.parts(&object, 0),
        holes: tree.holes(&object, 0, size * 8),
        bits: *analysis.bits(id),
        vtable: slots(analysis, id, tree.meanings),
        vtables: if tree.explains { super::vtables::vtables(analysis, id) } else { Vec::new() },
        tail_reuse: tail_reuse(&object),
        verdict: verdict::verdict(verified, id),
        advice: None,
        no_advice: None,
        allocation: None,
        usage: None,
        future: None,
        fixes: Vec::new(),
        assumes: None,
        objects: 0,
        live: None,
        other_layouts: 0,
        inputs: Vec::new(),
        users: None,
        cache: None,
        at: None,
        through: Vec::new(),
        notes: if tree.explains { reasons::for_type(analysis, id) } else { Vec::new() },
    }
}

pub fn source(source: &Source) -> SourceEntry {
    SourceEntry {
        file: source.file.to_string(),
        line: source.line,
        build_folder: source.build_folder.clone(),
    }
}

fn kind(kind: RecordKind) -> TypeKind {
    match kind {
        RecordKind::Struct => TypeKind::Struct,
        RecordKind::Class => TypeKind::Class,
        RecordKind::Union => TypeKind::Union,
        RecordKind::Enum => TypeKind::Enum,
    }
}

fn language(language: model::Language) -> Language {
    match language {
        model::Language::C => Language::C,
        model::Language::Cpp => Language::Cpp,
        model::Language::Rust => Language::Rust,
        model::Language::Go => Language::Go,
        _ => Language::Other,
    }
}

fn slots(analysis: &Analysis, id: RecordId, meanings: Option<Meanings>) -> Vec<Slot> {
    let family = analysis.verified.target.family;
    // Slots are read and not derived, so they do not carry over to another family of ABIs.
    if analysis.predicted_from.is_some_and(|from| from.family != family) {
        return Vec::new();
    }
    let entry = |VtableSlot { slot, function, owner, origin }| {
        let owner = &analysis.record(owner).name;
        let name = if function.is_destructor() {
            format!("~{}", names::identifier(owner))
        } else {
            function.name.clone()
        };
        let meaning =
            meanings.filter(|_| !function.is_destructor()).map(|all| all.of_function(function));
        Slot { slot, name, owner: owner.clone(), origin, meaning }
    };
    vtable::slots(&analysis.verified, id).into_iter().map(entry).collect()
}

/// The types that hold `id`, nearest first.
pub fn users(analysis: &Analysis, id: RecordId) -> Vec<User> {
    let user = |(user, held, depth)| {
        let record = analysis.record(user);
        if record.naming == Naming::Inline {
            return None;
        }
        let mut elements = record.declaration.elements();
        let position = elements.position(|element| element.record() == Some(held))?;
        let through = match position.checked_sub(record.bases.len()) {
            Some(member) => record.member_labels().swap_remove(member),
            None => format!("base {}", analysis.record(held).name),
        };
        Some(User { name: record.name.clone(), size: analysis.verified.size(user), through, depth })
    };
    analysis.verified.users.all_of(id).into_iter().filter_map(user).collect()
}

pub fn cache_report(analysis: &Analysis, id: RecordId, cache_line: u64) -> CacheReport {
    let sharing = sharing::of(analysis, id, cache_line);
    let names = |members: Vec<(RecordId, usize)>| {
        let name = |(owner, member)| analysis.record(owner).member_labels().swap_remove(member);
        members.into_iter().map(name).collect()
    };
    let shared = sharing.contended.into_iter();
    let shared = shared.map(|(line, members)| SharedLine { line, members: names(members) });
    CacheReport { shared: shared.collect(), straddling: names(sharing.straddling) }
}

pub fn members_at(analysis: &Analysis, id: RecordId, byte: u64) -> Vec<MemberAt> {
    let entry =
        |at::Covering { path, start, size }| MemberAt { path, bit_offset: start, bit_size: size };
    at::covering(analysis, id, byte).into_iter().map(entry).collect()
}
