//! Holds the tables that the rules derive against the slots in the debug info, and against the
//! tables in the binary.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::thunks;
use super::verified::Verified;
use crate::abi::vtables::{
    self, Adjustment, Call, Classes, Entry, Method, Returned, Signature, Table,
};
use crate::abi::{Layout, Layouts};
use crate::model::{
    Declaration, Language, Naming, RecordId, TableImage, TableKind, TypeExpr, VirtualFunction,
    Word, names,
};
use crate::schema::VtableStatus;

#[derive(Serialize, Deserialize)]
pub struct VtableCheck {
    pub status: VtableStatus,
    /// For a mismatch: the first difference, in words.
    pub difference: Option<String>,
}

/// A program in which only the layouts that the rules reproduce are known.
pub struct Explained<'a>(pub &'a Verified);

impl Layouts for Explained<'_> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.0.explained(id)
    }
}

impl Classes for Explained<'_> {
    fn declaration(&self, id: RecordId) -> &Declaration {
        &self.0.program[id].declaration
    }

    fn methods(&self, id: RecordId) -> Vec<Method<'_>> {
        let functions = self.0.program[id].virtual_functions.iter().enumerate();
        let declared =
            functions.filter(|(_, function)| !(function.is_implicit && function.is_destructor()));
        // MSVC writes `long double` as `double`, so two overloads can seem to have one signature.
        let mut repeats: HashMap<Signature, u64> = HashMap::default();
        let told_apart = |(position, function)| {
            let mut method = method(position, function);
            let earlier =
                repeats.entry(method.signature).and_modify(|count| *count += 1).or_default();
            if let Signature::Named(_, signature) = &mut method.signature {
                *signature = signature.wrapping_add(*earlier);
            }
            method
        };
        declared.map(told_apart).collect()
    }
}

fn method(position: usize, function: &VirtualFunction) -> Method<'_> {
    let (signature, result) = match function.is_destructor() {
        true => (Signature::Destructor, Returned::default()),
        false => (Signature::Named(&function.name, function.signature), returned(&function.ty)),
    };
    Method { signature, is_pure: function.is_pure, result, position: Some(position) }
}

fn returned(function: &TypeExpr) -> Returned<'_> {
    let TypeExpr::Function { result, .. } = function else { return Returned::default() };
    match result.innermost() {
        Some((name, 1)) => {
            Returned { identifier: names::identifier(&name.text), class: result.records().next() }
        }
        _ => Returned::default(),
    }
}

impl Explained<'_> {
    /// None if the rules cannot derive them.
    pub fn tables(&self, id: RecordId) -> Option<Vec<Table<'_>>> {
        vtables::derive(id, self.0.target, self)
    }
}

/// One item for each record, or none at all if the binary's tables were not asked for.
pub(super) fn check_all(verified: &Verified) -> Vec<Option<VtableCheck>> {
    let Some(images) = &verified.program.table_images else { return Vec::new() };
    let check = |position| {
        let id = RecordId::new(position);
        let record = &verified.program[id];
        let is_dynamic = !record.virtual_functions.is_empty()
            || verified.layout(id).is_some_and(|layout| layout.is_dynamic);
        (is_dynamic && record.language() == Language::Cpp)
            .then(|| Checker { verified, id }.check(images.get(&id).map_or(&[], Vec::as_slice)))
    };
    (0..verified.program.records.len()).into_par_iter().map(check).collect()
}

#[derive(Clone, Copy)]
struct Checker<'a> {
    verified: &'a Verified,
    id: RecordId,
}

impl Checker<'_> {
    fn check(self, images: &[TableImage]) -> VtableCheck {
        let classes = Explained(self.verified);
        let Some(tables) = classes.tables(self.id) else {
            return VtableCheck { status: VtableStatus::NotDerived, difference: None };
        };
        let in_binary = || match self.verified.target.is_msvc() {
            true => self.one_by_one(&tables, images),
            false => self.as_group(&tables, images),
        };
        let difference = self.stated_slots(&tables).or_else(in_binary);
        let status = match difference {
            Some(_) => VtableStatus::Mismatch,
            None if images.is_empty() => VtableStatus::SlotsMatch,
            None => VtableStatus::Match,
        };
        VtableCheck { status, difference }
    }

    fn stated_slots(self, tables: &[Table]) -> Option<String> {
        let functions = self.verified.program[self.id].virtual_functions.iter().enumerate();
        let stated = functions
            .filter(|(_, function)| !function.is_implicit)
            .filter_map(|(at, function)| Some((at, function, function.slot?)));
        let holds = |table: &Table, position, slot: u32| match table
            .entries
            .get(table.address_point + slot as usize)
        {
            Some(Entry::Call(Call { function, .. })) => {
                function.owner == self.id && function.method.position == Some(position)
            }
            _ => false,
        };
        let (_, function, slot) =
            { stated }.find(|&(at, _, slot)| !tables.iter().any(|table| holds(table, at, slot)))?;
        Some(format!(
            "the debug info puts {} in vtable slot {slot}, and the rules do not",
            function.name
        ))
    }

    /// Classes in the anonymous namespaces of two units can have one name, so one image must fit.
    fn as_group(self, tables: &[Table], images: &[TableImage]) -> Option<String> {
        let tables: Vec<&Table> = tables.iter().collect();
        let differences: Option<Vec<_>> =
            images.iter().map(|image| self.difference(&tables, image)).collect();
        differences?.into_iter().next().map(|(_, said)| said)
    }

    /// An MSVC symbol names its table by a path of bases, so each image is held against all the
    /// tables of its kind. A linker drops those that nothing uses.
    fn one_by_one(self, tables: &[Table], images: &[TableImage]) -> Option<String> {
        let unexplained = images.iter().find_map(|image| {
            let candidates = tables.iter().filter(|table| table.kind == image.kind);
            let differences: Option<Vec<_>> =
                candidates.map(|table| self.difference(&[table], image)).collect();
            let nearest = differences?.into_iter().max_by_key(|(position, _)| *position);
            Some(nearest.map_or(
                "the binary has a table that the rules do not give".to_owned(),
                |(_, said)| said,
            ))
        });
        // An object file has all the tables of a kind, or none.
        let is_missing = |table: &&Table| {
            let mut own = images
                .iter()
                .filter(|image| image.kind == table.kind && image.has_known_end)
                .peekable();
            own.peek().is_some() && own.all(|image| self.difference(&[table], image).is_some())
        };
        unexplained.or_else(|| {
            Some(format!(
                "the binary lacks the table at offset {}",
                tables.iter().find(is_missing)?.offset
            ))
        })
    }

    /// The position of the first word that differs, and the difference in words.
    fn difference(self, tables: &[&Table], image: &TableImage) -> Option<(usize, String)> {
        let entries = || {
            tables.iter().flat_map(|&table| {
                table.entries.iter().enumerate().map(move |(at, entry)| (table, at, entry))
            })
        };
        let noun = if image.kind == TableKind::Bases { "vbtable" } else { "vtable" };
        let differing = entries().zip(&image.words).enumerate().find_map(|(position, ((table, at, entry), word))| {
            let disagreement = |entry: &Entry| self.disagreement(entry, word);
            let (found, wanted) = disagreement(entry)?;
            if let Some(bare) = self.without_lost_thunk(&table.entries[..=at]) {
                disagreement(&bare)?;
            }
            let slot = at as i64 - table.address_point as i64;
            Some((position, format!("slot {slot} of the {noun} at offset {} holds {found}, and the rules give {wanted}", table.offset)))
        });
        let (wanted, found) = (entries().count(), image.words.len());
        let is_resized = found < wanted || (found > wanted && image.has_known_end);
        differing.or_else(|| {
            is_resized.then(|| {
                (
                    found.min(wanted),
                    format!("its {noun} has {found} entries, and the rules give {wanted}"),
                )
            })
        })
    }

    /// For MSVC targets, clang 19 emits no thunk after the slot of a pure function that would have
    /// needed one, though its own dump lists them. This is the last of `entries` as it then stands.
    fn without_lost_thunk<'e>(self, entries: &[Entry<'e>]) -> Option<Entry<'e>> {
        let [earlier @ .., Entry::Call(call)] = entries else { return None };
        let is_pure =
            |entry: &Entry| matches!(entry, Entry::Call(one) if one.function.method.is_pure);
        let may_be_lost = self.verified.target.is_msvc() && earlier.iter().any(is_pure);
        may_be_lost.then_some(Entry::Call(Call { this: Adjustment::default(), ..*call }))
    }

    /// What the word holds and what the entry is, if they are not the same.
    fn disagreement(self, entry: &Entry, word: &Word) -> Option<(String, String)> {
        match *entry {
            Entry::CallOffset(_, offset)
            | Entry::BaseOffset(_, offset)
            | Entry::OffsetToTop(offset) => {
                let found =
                    || word.number.map_or("a pointer".to_owned(), |number| number.to_string());
                (word.number != Some(offset)).then(|| (found(), format!("an offset of {offset}")))
            }
            // The linker gives equal functions one address, so any one name must fit.
            Entry::Call(call)
                if !call.is_unused
                    && !word.symbols.iter().any(|symbol| self.fits(&call, symbol)) =>
            {
                let name = if let Signature::Named(name, _) = call.function.method.signature {
                    name
                } else {
                    "(destructor)"
                };
                let owner = &self.verified.program[call.function.owner].name;
                Some((
                    word.symbols.first()?.clone(),
                    format!(
                        "{owner}::{name}, with {}",
                        call.thunk().as_deref().unwrap_or("no thunk")
                    ),
                ))
            }
            Entry::Call(_) | Entry::TypeInfo => None,
        }
    }

    fn fits(self, call: &Call, symbol: &str) -> bool {
        let owner = &self.verified.program[call.function.owner];
        let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = match call.function.method.signature {
            Signature::Named(name, _) => Some(name),
            Signature::Destructor => None,
        };
        // Some classes of the standard library are abbreviated. A compiler may also put a base's
        // destructor in the place of one that does no more.
        let class = Some(names::identifier(&owner.name)).filter(|class| {
            is_plain(class)
                && owner.naming == Naming::Named
                && name.is_some_and(|name| name != *class)
        });
        if thunks::is_placeholder(symbol) {
            true
        } else if self.verified.target.is_msvc() {
            let is_named = match name {
                None => symbol.starts_with("??_E") || symbol.starts_with("??_G"),
                Some(name) => !is_plain(name) || symbol.starts_with(&format!("?{name}@")),
            };
            is_named
                && class.is_none_or(|class| symbol.contains(&format!("{class}@")))
                && thunks::msvc(symbol) == call.this
        } else {
            let has = |part: &str| symbol.contains(&format!("{}{part}", part.len()));
            let is_named = match name {
                None if call.deletes => symbol.contains("D0"),
                None => symbol.contains("D1") || symbol.contains("D2"),
                Some(name) => !is_plain(name) || has(name),
            };
            let (this, adjusts_result) = thunks::itanium(symbol);
            is_named
                && class.is_none_or(|class| owner.name.starts_with("std::") || has(class))
                && adjusts_result == call.adjusts_result
                && this == call.this
        }
    }
}
