//! Spells out the tables that the rules derive for a class.

use crate::abi::vtables::{Call, Entry, Function, Table};
use crate::explain::Analysis;
use crate::model::{RecordId, TableKind, TypeExpr, VirtualFunction, names};
use crate::schema::{PartKind, SlotKind, SlotOrigin, TableSlot, Vtable};
use crate::verify::Explained;

/// In order of their pointers' offsets.
pub fn vtables(analysis: &Analysis, id: RecordId) -> Vec<Vtable> {
    // A PDB does not keep the order in which overloads were declared among other functions.
    let target = analysis.verified.target;
    if analysis.predicted_from.is_some_and(|from| from.is_msvc() && !target.is_msvc()) {
        return Vec::new();
    }
    let classes = Explained(&analysis.verified);
    let mut tables = classes.tables(id).unwrap_or_default();
    tables.sort_by_key(|table| table.offset);
    let describe = |table: &Table| {
        let numbers = -(table.address_point as i64)..;
        let top = if table.kind == TableKind::Bases { table.subobject } else { id };
        let slot = |(entry, number)| TableSlot { slot: number, ..slot(analysis, id, top, entry) };
        Vtable {
            kind: if table.kind == TableKind::Bases { PartKind::Vbptr } else { PartKind::Vptr },
            subobject: analysis.record(table.subobject).name.clone(),
            bit_offset: table.offset * 8,
            slots: table.entries.iter().zip(numbers).map(slot).collect(),
        }
    };
    tables.iter().map(describe).collect()
}

fn slot(analysis: &Analysis, id: RecordId, top: RecordId, entry: &Entry) -> TableSlot {
    let of_class = |kind, class, offset| TableSlot {
        kind,
        name: analysis.record(class).name.clone(),
        offset,
        ..TableSlot::default()
    };
    match *entry {
        Entry::OffsetToTop(offset) => of_class(SlotKind::OffsetToTop, top, Some(offset)),
        Entry::TypeInfo => of_class(SlotKind::TypeInfo, id, None),
        Entry::BaseOffset(class, offset) => {
            of_class(SlotKind::VirtualBaseOffset, class, Some(offset))
        }
        Entry::CallOffset(function, offset) => TableSlot {
            kind: SlotKind::VirtualCallOffset,
            offset: Some(offset),
            ..of_function(analysis, function)
        },
        Entry::Call(call @ Call { function, .. }) => TableSlot {
            kind: match call {
                Call { is_unused: true, .. } => SlotKind::Unused,
                Call { deletes: true, .. } => SlotKind::DeletingDestructor,
                _ => SlotKind::Function,
            },
            origin: Some(match call.is_new {
                _ if function.owner != id => SlotOrigin::Inherited,
                true => SlotOrigin::New,
                false => SlotOrigin::Overridden,
            }),
            this_adjustment: call.this.fixed,
            thunk: call.thunk(),
            ..of_function(analysis, function)
        },
    }
}

fn of_function(analysis: &Analysis, Function { owner, method }: Function) -> TableSlot {
    let record = analysis.record(owner);
    let declared = method.position.map(|position| &record.virtual_functions[position]);
    let (name, parameters) = match declared.filter(|function| !function.is_destructor()) {
        Some(function) => (function.name.clone(), parameters(function)),
        None => (format!("~{}", names::identifier(&record.name)), "()".to_owned()),
    };
    TableSlot { name, parameters, owner: Some(record.name.clone()), ..TableSlot::default() }
}

fn parameters(function: &VirtualFunction) -> String {
    let TypeExpr::Function { parameters, .. } = &function.ty else { return String::new() };
    let spelled: Vec<String> = parameters.iter().map(TypeExpr::spell).collect();
    format!("({}){}", spelled.join(", "), if function.is_const { " const" } else { "" })
}
