//! Finds the vtables of C++ classes by their symbols, and ties each to its class.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use object::{Object, ObjectSymbol};

use super::{Probe, Process};
use crate::model::runtime::{Located, Place};
use crate::model::{Definition, Program, RecordId, TypeExpr, TypeId, TypeName, names};

/// A class's own functions are looked for among this many of its vtable's first words.
const MAX_SLOTS: usize = 64;

pub struct ClassVtable {
    /// As the demangler spells it.
    class: String,
    addresses: Range<u64>,
}

impl ClassVtable {
    /// The vtable's first words, most of which are the addresses of functions.
    pub fn functions(&self, process: &Process) -> impl Iterator<Item = u64> {
        let slots = self.addresses.clone().step_by(8).take(MAX_SLOTS);
        slots.filter_map(|slot| process.memory.word(slot))
    }
}

pub fn of_classes(process: &Process) -> Vec<ClassVtable> {
    let (mut vtables, mut seen) = (Vec::new(), HashSet::default());
    for module in process.modules {
        for bytes in module.debug_file.iter().chain([&module.image]) {
            let Ok(file) = object::File::parse(&**bytes) else { continue };
            for symbol in file.symbols().chain(file.dynamic_symbols()) {
                let start = symbol.address().wrapping_add(module.bias);
                let class = class_of_vtable(&symbol).filter(|_| seen.insert(start));
                let addresses = start..start.saturating_add(symbol.size());
                vtables.extend(class.map(|class| ClassVtable { class, addresses }));
            }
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

impl Probe<'_> {
    /// Adds each vtable whose class the program has to `Program::located`.
    pub fn add_class_vtables(&self, program: &mut Program) {
        let mut by_name: HashMap<String, Vec<RecordId>> = HashMap::default();
        // A class that has a vtable has a vptr of its own, or a base.
        let may_be_dynamic =
            |&id: &RecordId| program[id].observed.vptr.is_some() || !program[id].bases.is_empty();
        for id in program.ids().filter(may_be_dynamic) {
            by_name.entry(names::canonical(&program[id].name)).or_default().push(id);
        }
        let receiver = |located: &Located| match located.place {
            Place::Method(address) => Some((address, located.ty.named()?.record()?)),
            _ => None,
        };
        let receivers: HashMap<u64, RecordId> =
            program.located.iter().filter_map(receiver).collect();
        for vtable in &self.vtables {
            let namesakes = by_name.get(&names::canonical(&vtable.class));
            let has_its_name = |id: &RecordId| {
                names::identifier(&program[*id].name) == names::identifier(&vtable.class)
            };
            let class = match namesakes.map(Vec::as_slice) {
                Some(&[only]) => Some(only),
                // Compilers spell some names differently, and local classes can share a name. The
                // type of `this` in one of the vtable's functions then tells the class.
                several => (vtable.functions(self.process))
                    .find_map(|address| receivers.get(&address).copied().filter(has_its_name))
                    .or_else(|| several?.first().copied()),
            };
            let Some(class) = class else { continue };
            let definition = Definition::Id(TypeId::Record(class));
            let name = TypeName::new(&vtable.class, Some(program[class].kind), definition);
            let place = Place::Vtable(vtable.addresses.clone());
            program.located.push(Located { name: String::new(), ty: TypeExpr::Named(name), place });
        }
    }
}
