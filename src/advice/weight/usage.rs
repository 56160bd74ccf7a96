//! Signs of how many objects a type has, for ranking without counts. A heuristic.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::explain::Analysis;
use crate::model::{Extent, Language, NamedType, Naming, Record, RecordId, names};
use crate::schema::{Origin, UsageKind};

/// A template whose name ends in one of these, in any letter case, holds many of its arguments.
const CONTAINERS: [&str; 13] = [
    "vector", "vec", "deque", "list", "map", "set", "queue", "stack", "heap", "array", "table",
    "tree", "slab",
];
const NOT_CONTAINERS: [&str; 6] =
    ["initializer_list", "type_list", "typelist", "offset", "reset", "mutable"];
/// How far a container's argument is unwrapped, as in `vector<pair<int, unique_ptr<T>>>`.
const WRAPPERS: usize = 3;
/// A type of more bytes than this seldom has many objects, whatever else it shows.
const LARGEST_HOLDER: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub kind: UsageKind,
    /// The container, the holder, or the type itself.
    pub evidence: RecordId,
    /// Its objects lie in a larger block, so no allocator rounds each.
    pub is_inline: bool,
}

/// For each record.
pub fn usages(analysis: &Analysis) -> Vec<Option<Usage>> {
    let (program, users) = (&analysis.verified.program, &analysis.verified.users);
    let mut signs = Signs { analysis, found: vec![None; program.records.len()] };
    let are_containers: Vec<bool> = program.records.par_iter().map(is_container).collect();
    program
        .ids()
        .zip(are_containers)
        .for_each(|(id, is_container)| signs.note_elements(id, is_container));
    let mut is_constant = vec![false; program.records.len()];
    // Each holder comes before what it holds.
    for id in program.ids().rev() {
        let (record, is_held) = (&program[id], users.of(id).next().is_some());
        let is_referred_to = signs.found[id.index()].is_some_and(|usage| {
            usage.kind == UsageKind::Container || usage.kind == UsageKind::PointerArray
        });
        is_constant[id.index()] = !is_referred_to
            && record.globals == record.read_only_globals
            && (record.globals > 0 || is_held)
            && users.of(id).all(|user| is_constant[user.index()]);
        // One constant may be a default value or a sentinel, and says nothing of the others.
        if is_constant[id.index()] && (record.globals > 1 || is_held) {
            let evidence = users.of(id).next().unwrap_or(id);
            signs.found[id.index()] =
                Some(Usage { kind: UsageKind::Constant, evidence, is_inline: true });
            continue;
        }
        signs.note_own(id);
        signs.note_members(id);
    }
    signs.found
}

struct Signs<'a> {
    analysis: &'a Analysis,
    found: Vec<Option<Usage>>,
}

impl Signs<'_> {
    /// Keeps the strongest of a type's signs.
    fn note(&mut self, id: RecordId, kind: UsageKind, evidence: RecordId, is_inline: bool) {
        let known = &mut self.found[id.index()];
        if known.is_none_or(|known| kind < known.kind) {
            *known = Some(Usage { kind, evidence, is_inline });
        }
    }

    /// Notes the types that `id` holds many of, as a container or through an array of pointers.
    fn note_elements(&mut self, id: RecordId, is_container: bool) {
        let record = self.analysis.record(id);
        if record.language() == Language::Go && record.name.starts_with("[]") {
            let data = record.members.first().and_then(|member| member.named);
            let element = data.map(|data| NamedType { pointers: data.pointers.max(1) - 1, ..data });
            self.note_contained(element, id, 0);
        } else if is_container {
            record.template_arguments.iter().for_each(|&one| self.note_contained(one, id, 0));
        } else if self.analysis.origin(id) == Origin::User {
            for (member, field) in record.members.iter().zip(&record.declaration.fields) {
                let is_many = is_array(field.ty.extent)
                    || member.named.is_some_and(|named| named.pointers > 1);
                if is_many && let Some(element) = member.pointee() {
                    self.note(element, UsageKind::PointerArray, self.named_holder(id), false);
                }
            }
        }
    }

    fn note_contained(&mut self, argument: Option<NamedType>, container: RecordId, depth: usize) {
        let Some((id, named)) = argument.and_then(|named| Some((named.record()?, named))) else {
            return;
        };
        let record = self.analysis.record(id);
        self.note(id, UsageKind::Container, container, named.is_by_value());
        if depth == WRAPPERS || self.analysis.origin(id) == Origin::User {
            return;
        }
        let size = self.analysis.verified.size(id);
        let is_pointer = std::cell::LazyCell::new(|| is_pointer_like(record));
        for &wrapped in record.template_arguments.iter().flatten() {
            let fits = wrapped.record().is_some_and(|one| self.analysis.verified.size(one) <= size);
            let is_pointed_to = !named.is_by_value() || !fits || *is_pointer;
            let pointers = wrapped.pointers.max(is_pointed_to.into());
            self.note_contained(Some(NamedType { pointers, ..wrapped }), container, depth + 1);
        }
    }

    fn note_own(&mut self, id: RecordId) {
        let record = self.analysis.record(id);
        let links_to_itself = record.members.iter().any(|member| {
            let through = member.named.filter(|named| named.is_by_value());
            member.pointee() == Some(id)
                || through.and_then(NamedType::record).is_some_and(|one| self.wraps(one, id, 0))
        });
        if links_to_itself {
            self.note(id, UsageKind::Linked, id, false);
        }
        if record.array_globals > 1 {
            self.note(id, UsageKind::Array, id, true);
        }
    }

    /// Whether `wanted` is among the arguments of `wrapper`, as in `Option<Box<Node>>`.
    fn wraps(&self, wrapper: RecordId, wanted: RecordId, depth: usize) -> bool {
        let arguments = &self.analysis.record(wrapper).template_arguments;
        let mut records = arguments.iter().filter_map(|named| (*named)?.record());
        depth < WRAPPERS && records.any(|one| one == wanted || self.wraps(one, wanted, depth + 1))
    }

    /// The type itself, or the nearest one around it if it has no name of its own.
    fn named_holder(&self, id: RecordId) -> RecordId {
        let mut holders =
            std::iter::successors(Some(id), |&held| self.analysis.verified.users.of(held).next());
        holders.find(|&holder| self.analysis.record(holder).naming == Naming::Named).unwrap_or(id)
    }

    /// If a type has many objects, so do its bases and the types of its members.
    fn note_members(&mut self, id: RecordId) {
        let declaration = &self.analysis.record(id).declaration;
        let arrays = declaration.fields.iter().filter(|field| is_array(field.ty.extent));
        for element in arrays.filter_map(|field| field.ty.element.record()) {
            self.note(element, UsageKind::Array, id, true);
        }
        if self.found[id.index()].is_some() && self.analysis.verified.size(id) <= LARGEST_HOLDER {
            let evidence = self.named_holder(id);
            declaration
                .dependencies()
                .for_each(|held| self.note(held, UsageKind::Held, evidence, true));
        }
    }
}

fn is_array(extent: Extent) -> bool {
    extent == Extent::Flexible || matches!(extent, Extent::Array(count) if count != 1)
}

fn is_container(record: &Record) -> bool {
    !record.template_arguments.is_empty() && {
        let name = names::identifier(&record.name).to_ascii_lowercase();
        // A name such as `_Rb_tree` is a part of a container that the user knows by another.
        // An `initializer_list` lives only for one call, and a `type_list` has no elements.
        let is_no_store =
            name.starts_with('_') || NOT_CONTAINERS.iter().any(|end| name.ends_with(end));
        !is_no_store && CONTAINERS.iter().any(|container| name.ends_with(container))
    }
}

fn is_pointer_like(record: &Record) -> bool {
    let name = names::identifier(&record.name);
    name.ends_with("_ptr") || ["Box", "Rc", "Arc", "NonNull"].contains(&name)
}
