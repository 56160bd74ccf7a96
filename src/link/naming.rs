//! Names records that have no name of their own, and attaches typedefs and variables.

use foldhash::HashSet;
use rayon::prelude::*;

use super::node::{Edge, Node, Storage, Use};
use crate::model::{Extent, Naming, Program, Record, RecordKind, names};

/// An unnamed record takes its typedef's name.
pub fn borrow_typedef_names(nodes: &mut [Node], uses: &[Use]) {
    for used in uses.iter().filter(|used| used.storage.is_none()) {
        if let Edge::To(node) = used.edge {
            let record = &mut nodes[node as usize].record;
            if record.naming == Naming::Unnamed {
                record.name.clone_from(&used.name);
                record.naming = Naming::Named;
            }
        }
    }
}

pub fn attach_uses(program: &mut Program, uses: Vec<Use>) {
    let mut counted = HashSet::default();
    for used in uses {
        let Edge::To(node) = used.edge else { continue };
        let record = &mut program.records[node as usize];
        match used.storage {
            None if used.name == record.name => {}
            None => record.aliases.push(used.name),
            Some(storage) if storage.is_absolute => {
                record.is_at_absolute_symbol = true;
                name_after_variable(record, &used.name);
            }
            Some(storage) if counted.insert((storage.identity, node)) => {
                count_objects(record, storage);
                name_after_variable(record, &used.name);
            }
            Some(_) => {}
        }
    }
    program.records.par_iter_mut().for_each(|record| {
        record.aliases.sort_unstable();
        record.aliases.dedup();
    });
}

fn count_objects(record: &mut Record, storage: Storage) {
    let count = storage.extent.count();
    record.globals = record.globals.saturating_add(count);
    if storage.is_read_only {
        record.read_only_globals = record.read_only_globals.saturating_add(count);
    } else if storage.extent != Extent::Single {
        record.array_globals = record.array_globals.saturating_add(count);
    }
}

/// If several variables have the type, the same variable gives it its name in every build.
fn name_after_variable(record: &mut Record, variable: &str) {
    if matches!(record.naming, Naming::Unnamed | Naming::AfterUser) {
        let name = format!("(type of {variable})");
        if record.naming == Naming::Unnamed || name < record.name {
            (record.name, record.naming) = (name, Naming::AfterUser);
        }
    }
}

/// Names each unnamed member type after the first member that has it. Users come last in a
/// program, so going backwards names a record before the records inside it.
pub fn name_after_users(program: &mut Program) {
    let has_work = |owner: &Record| {
        let mut held = owner.declaration.dependencies();
        owner.kind == RecordKind::Enum || held.any(|inner| program[inner].naming != Naming::Named)
    };
    let owners: Vec<usize> = program.records.par_iter().positions(has_work).collect();
    for position in owners.into_iter().rev() {
        let (earlier, rest) = program.records.split_at_mut(position);
        let owner = &mut rest[0];
        let mut anonymous = 0;
        for (field, member) in owner.declaration.fields.iter().zip(&mut owner.members) {
            anonymous += usize::from(member.name.is_empty());
            let Some(inner) = field.ty.element.record() else { continue };
            let inner = &mut earlier[inner.index()];
            if owner.kind == RecordKind::Enum {
                inner.naming = Naming::Inline;
            } else if inner.naming == Naming::Unnamed {
                let (label, naming) = match member.name.as_str() {
                    "" => (format!("(anonymous {anonymous})"), Naming::Inline),
                    name => (format!("(type of {name})"), Naming::AfterUser),
                };
                // MSVC gives it no source, though it stands inside its owner.
                if inner.source.is_none() {
                    inner.source.clone_from(&owner.source);
                }
                inner.name = names::bounded(format!("{}::{label}", owner.name));
                inner.naming =
                    if owner.naming == Naming::Generated { owner.naming } else { naming };
            }
            if inner.naming != Naming::Named
                && !member.name.is_empty()
                && let Some(name) = member.ty.innermost_mut()
                && name.text.ends_with(inner.kind.placeholder())
            {
                name.text = inner.name.as_str().into();
            }
        }
    }
}
