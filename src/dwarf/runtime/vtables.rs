//! Ties each vtable's address to its type: by symbol for C++, and by variable for Rust.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use gimli::constants as dw;
use object::{Object, ObjectSymbol};

use super::Process;
use super::location::Context;
use super::roots::location_at;
use super::sections::Sections;
use super::types::TypeReader;
use crate::model::runtime::{Storage, TypeId, Vtable};
use crate::model::{Language, names};

/// A class's own functions are looked for among this many of its vtable's first words.
const MAX_SLOTS: usize = 64;

pub fn find(process: &Process, sections: &[Sections], reader: &mut TypeReader) -> Vec<Vtable> {
    let mut vtables = of_classes(process, sections, reader);
    vtables.extend(of_dyn_types(process, reader));
    vtables.sort_by_key(|vtable| (vtable.addresses.start, vtable.ty));
    vtables.dedup_by_key(|vtable| (vtable.addresses.start, vtable.ty));
    vtables
}

fn of_classes(process: &Process, sections: &[Sections], reader: &mut TypeReader) -> Vec<Vtable> {
    let index = reader.index;
    let by_name = LazyCell::new(|| {
        let mut by_name: HashMap<String, Vec<_>> = HashMap::default();
        for record in &index.records {
            if let Some(definition) = record.definition {
                by_name.entry(names::canonical(&record.name)).or_default().push(definition);
            }
        }
        by_name
    });
    let debug_files = sections.iter().map(|sections| (sections.module, &sections.file));
    let images = process.modules.iter().map(|module| &module.image).enumerate();
    let (mut vtables, mut seen) = (Vec::new(), HashSet::default());
    for (module, bytes) in debug_files.chain(images) {
        let Ok(file) = object::File::parse(&**bytes) else { continue };
        for symbol in file.symbols().chain(file.dynamic_symbols()) {
            let start = symbol.address().wrapping_add(process.modules[module].bias);
            let Some(class) = class_of_vtable(&symbol).filter(|_| seen.insert(start)) else {
                continue;
            };
            let addresses = start..start.saturating_add(symbol.size());
            let ty = match by_name.get(&names::canonical(&class)).map(Vec::as_slice) {
                Some(&[only]) => Some(reader.type_of(Some(only))),
                // Compilers spell some names differently, and local classes can share one.
                several => receiver_named(&class, addresses.clone(), process, reader)
                    .or_else(|| Some(reader.type_of(Some(*several?.first()?)))),
            };
            vtables.extend(ty.map(|ty| Vtable { addresses, ty }));
        }
    }
    vtables
}

fn class_of_vtable(symbol: &object::Symbol) -> Option<String> {
    let name = symbol.name_bytes().ok()?;
    if !name.starts_with(b"_ZTV") || !symbol.is_definition() {
        return None;
    }
    // Link-time optimisation adds suffixes such as `.lto_priv.0`.
    let mangled = name.split(|&byte| matches!(byte, b'.' | b'@')).next()?;
    let text = cpp_demangle::Symbol::new(mangled).ok()?.demangle().ok()?;
    Some(text.strip_prefix("vtable for ")?.to_owned())
}

/// The type of `this` in the first of a vtable's functions that belongs to a class of this name.
fn receiver_named(
    class: &str,
    vtable: std::ops::Range<u64>,
    process: &Process,
    reader: &mut TypeReader,
) -> Option<TypeId> {
    let functions = vtable.step_by(8).take(MAX_SLOTS).filter_map(|slot| process.memory.word(slot));
    functions.into_iter().find_map(|address| {
        let module =
            process.modules.iter().position(|module| module.addresses.contains(&address))?;
        let in_file = address.wrapping_sub(process.modules[module].bias);
        let function = reader.units.die(reader.index.function_at(module, in_file)?)?;
        let parameters = function.children(&[dw::DW_TAG_formal_parameter]);
        let this = reader.type_of(parameters.first()?.inherited_type());
        let receiver = reader.graph.pointee(this)?;
        let is_named = names::identifier(&reader.graph[receiver].name) == names::identifier(class);
        is_named.then_some(receiver)
    })
}

/// rustc describes a vtable as a variable whose type names the type that implements the trait.
fn of_dyn_types(process: &Process, reader: &mut TypeReader) -> Vec<Vtable> {
    let (units, index) = (reader.units, reader.index);
    let in_rust = index.variables.iter().filter(|at| units.all[at.unit].language == Language::Rust);
    let vtable = |&at| {
        let variable = units.die(at)?;
        let table = units.die(variable.reference(dw::DW_AT_type)?)?;
        let implementor = table.reference(dw::DW_AT_containing_type)?;
        let bias = process.modules[variable.owner().module].bias;
        let context = Context::outside_frames(process.memory, bias);
        match context.locate(location_at(&variable, 0)?, variable.owner().view())? {
            Storage::At(start) => {
                let addresses = start..start.checked_add(1)?;
                Some(Vtable { addresses, ty: reader.type_of(Some(implementor)) })
            }
            Storage::Assembled(_) => None,
        }
    };
    in_rust.filter_map(vtable).collect()
}
