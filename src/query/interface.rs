//! Lists a library's exports, with their types and with what they are to the programs that use it.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::meanings::Meanings;
use crate::model::{ByName, Export, Program, RecordId, Symbol, SymbolKind, TypeExpr, names, paths};
use crate::schema::{ExportEntry, ExportKind, ExportRole};

/// How a demangler begins the name of something that a class has from the compiler.
const OF_A_CLASS: [&str; 4] = ["{vtable(", "{vtt(", "typeinfo for ", "typeinfo name for "];
/// The namespaces whose templates belong to the C++ library.
const STANDARD: [&str; 3] = ["std::", "__gnu_cxx::", "__cxxabiv1::"];

/// The exports in order of their symbols, and for each record whether they lead to it.
pub fn exports<'a>(program: &'a Program, meanings: Meanings) -> (Vec<ExportEntry>, Vec<bool>) {
    let described = ByName::new(&program.exports, |export| Some(&export.linkage_name));
    let records = ByName::new(&program.records, |record| Some(&record.name));
    let symbols: Vec<&Symbol> =
        program.export_tables.iter().flat_map(|table| &table.symbols).collect();
    let list = |&symbol: &&'a Symbol| {
        let positions = symbol.definitions.iter().flat_map(|name| described.positions(name));
        let mut found = positions.map(|position| &program.exports[position as usize]);
        let export = found.find(|export| export.ty != TypeExpr::Unknown);
        let name = source_name(symbol, export);
        let this = export.and_then(|export| export.this.as_ref()?.records().next());
        let scope =
            name.strip_suffix(names::unqualified(&name)).and_then(|rest| rest.strip_suffix("::"));
        let class = this.or_else(|| records.positions(scope?).next().map(RecordId));
        Listed { symbol, export, name, class, role: ExportRole::Definition }
    };
    let mut listed: Vec<Listed> = symbols.par_iter().map(list).collect();
    assign_roles(program, &mut listed);
    // A program has its own copy of the standard library's instances, whatever becomes of these.
    listed.retain(|one| one.role != ExportRole::Copy || !is_standard(&one.name));
    listed.sort_by_key(|one| (&one.symbol.name, &one.symbol.version));
    let roots = listed.iter().filter(|one| one.role != ExportRole::Copy);
    let roots =
        roots.flat_map(|one| one.export.into_iter().flat_map(Export::records).chain(one.class));
    let reached = reached(program, roots.collect(), &listed);
    (listed.par_iter().map(|one| one.entry(meanings)).collect(), reached)
}

struct Listed<'a> {
    symbol: &'a Symbol,
    export: Option<&'a Export>,
    name: String,
    class: Option<RecordId>,
    role: ExportRole,
}

impl Listed<'_> {
    fn entry(&self, meanings: Meanings) -> ExportEntry {
        let Self { symbol, export, role, .. } = *self;
        let kind = match (symbol.kind, export.map(|export| &export.ty)) {
            (Some(SymbolKind::ThreadLocal), _) => Some(ExportKind::ThreadLocal),
            (Some(SymbolKind::Function), _) | (None, Some(TypeExpr::Function { .. })) => {
                Some(ExportKind::Function)
            }
            (Some(SymbolKind::Variable), _) | (None, Some(_)) => Some(ExportKind::Variable),
            (None, None) => None,
        };
        ExportEntry {
            name: self.name.clone(),
            symbol: symbol.name.clone(),
            version: symbol.version.clone(),
            old_version: symbol.is_old_version,
            kind,
            role,
            size: symbol.size,
            class: self.class.map(|id| meanings.record_key(id)),
            takes_this: export.is_some_and(|export| export.this.is_some()),
            convention: export.map_or(0, |export| export.convention),
            meaning: export.map(|export| meanings.of(&export.ty)),
        }
    }
}

/// An alias keeps its own name, and not that of the definition behind it.
fn source_name(symbol: &Symbol, export: Option<&Export>) -> String {
    let is_mangled = symbol.name.starts_with("_Z");
    let demangled = || {
        let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
        cpp_demangle::Symbol::new(symbol.name.as_bytes()).ok()?.demangle_with_options(&options).ok()
    };
    match export {
        Some(export) if export.linkage_name == symbol.name && !is_generated(symbol) => {
            export.symbol.clone()
        }
        _ => is_mangled.then(demangled).flatten().unwrap_or_else(|| symbol.name.clone()),
    }
}

/// Vtables, type information, thunks and guards, and under MSVC the closures of constructors.
fn is_generated(symbol: &Symbol) -> bool {
    let starts = ["_ZT", "_ZG", "??_7", "??_8", "??_D", "??_F", "??_O"];
    starts.iter().any(|start| symbol.name.starts_with(start))
}

fn is_standard(name: &str) -> bool {
    let name = owner_of(name).unwrap_or(name);
    STANDARD.iter().any(|namespace| name.starts_with(namespace))
}

/// The class whose vtable or type information has this name.
fn owner_of(name: &str) -> Option<&str> {
    let class = OF_A_CLASS.iter().find_map(|start| name.strip_prefix(start))?;
    Some(class.strip_suffix(")}").unwrap_or(class))
}

fn assign_roles(program: &Program, listed: &mut [Listed]) {
    let is_strong = |one: &&Listed| !one.symbol.is_weak && !is_generated(one.symbol);
    let is_standard_library = listed.iter().filter(is_strong).any(|one| is_standard(&one.name));
    // A class that has a virtual function outside its header leaves its vtable to the library.
    let is_virtual = |one: &Listed, class: RecordId| {
        let own = names::unqualified(&one.name);
        program[class].virtual_functions.iter().any(|function| function.name == own)
    };
    let strong = listed.iter().filter(is_strong);
    let keyed = strong.filter_map(|one| one.class.filter(|&id| is_virtual(one, id))).unique();
    let keyed: HashMap<_, _> = keyed.map(|id| (names::canonical(&program[id].name), id)).collect();
    for one in listed {
        let is_foreign = is_standard(&one.name) && !is_standard_library;
        one.role = if is_generated(one.symbol) {
            one.class =
                owner_of(&one.name).and_then(|class| keyed.get(&names::canonical(class)).copied());
            let is_imported =
                one.class.is_some() || is_standard_library || one.symbol.name.starts_with('?');
            if is_imported { ExportRole::Generated } else { ExportRole::Copy }
        } else if !one.symbol.is_weak || !one.symbol.name.starts_with("_Z") || is_standard_library {
            ExportRole::Definition
        } else if is_foreign || !one.name.contains('<') || one.name.contains("lambda") {
            ExportRole::Copy
        } else if one.symbol.is_unreferenced {
            // The library has no use for the instance, and so made it for others.
            ExportRole::Definition
        } else {
            ExportRole::Instance
        };
    }
}

/// No program can see into a type that is defined in a compiled file, unless it has one by value.
fn reached(program: &Program, roots: Vec<RecordId>, listed: &[Listed]) -> Vec<bool> {
    let by_value = |ty: &TypeExpr| ty.named().filter(|named| named.is_by_value())?.record();
    let passed = |ty: &TypeExpr| -> Vec<RecordId> {
        match ty.layers().last() {
            Some(TypeExpr::Function { result, parameters }) => {
                parameters.iter().chain([&**result]).filter_map(by_value).collect()
            }
            _ => Vec::from_iter(by_value(ty)),
        }
    };
    let exported =
        listed.iter().filter(|one| one.role == ExportRole::Definition).flat_map(|one| one.export);
    let mut waiting: Vec<(RecordId, bool)> = roots.into_iter().map(|id| (id, false)).collect();
    waiting.extend(exported.flat_map(|export| passed(&export.ty)).map(|id| (id, true)));
    let (mut is_reached, mut is_opened) = (vec![false; program.records.len()], HashSet::default());
    while let Some((id, is_by_value)) = waiting.pop() {
        let record = &program[id];
        is_reached[id.index()] = true;
        let is_in_header =
            record.source.as_ref().is_none_or(|source| paths::is_header(&source.file));
        if (is_by_value || is_in_header) && is_opened.insert(id) {
            let functions = record.virtual_functions.iter().map(|function| &function.ty);
            for ty in record.members.iter().map(|member| &member.ty).chain(functions) {
                waiting.extend(ty.records().map(|id| (id, false)));
                waiting.extend(passed(ty).into_iter().map(|id| (id, true)));
            }
            waiting.extend(record.declaration.dependencies().map(|id| (id, true)));
        }
    }
    is_reached
}
