//! Tells the structs that came from Rust, in a kernel or an eBPF program. BTF names no language.

use foldhash::{HashMap, HashSet};

use super::table::{Entry, Kind};
use super::types::Types;

/// In C these are typedefs at most, and never the names of base types.
const PRIMITIVES: [&str; 14] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64",
];

/// The structs and unions that show a sign of Rust, and the records that contain them.
pub fn records(types: &Types) -> HashSet<u32> {
    let table = &types.table;
    let entries = || (1..table.next_id()).filter_map(|id| Some((id, table.get(id).ok()?)));
    let is_primitive = |entry: &Entry| {
        matches!(entry.kind, Kind::Int | Kind::Float)
            && table.text(entry.name).is_ok_and(|name| PRIMITIVES.contains(&&*name))
    };
    let records =
        || entries().filter(|(_, entry)| matches!(entry.kind, Kind::Struct | Kind::Union));
    let primitives = entries().filter(|(_, entry)| is_primitive(entry));
    let reordered = records().filter(|(_, entry)| is_reordered(entry));
    let mut waiting: Vec<u32> = primitives.chain(reordered).map(|(id, _)| id).collect();
    if waiting.is_empty() {
        return HashSet::default();
    }
    let mut containing: HashMap<u32, Vec<u32>> = HashMap::default();
    for (id, entry) in records() {
        let name = table.text(entry.name).unwrap_or_default();
        // A C struct can be without members too, where all are unnamed bit-fields.
        let is_rust_name = name.contains('<') || name.starts_with(char::is_uppercase);
        if is_hollow(entry) && is_rust_name {
            waiting.push(id);
        }
        for [name, ty, _] in entry.groups() {
            if table.text(name).is_ok_and(|name| name == "__0") {
                waiting.push(id);
            }
            let element = types.reduce(ty).map_or(ty, |reduced| reduced.element);
            containing.entry(element).or_default().push(id);
        }
    }
    let mut found = HashSet::default();
    while let Some(id) = waiting.pop() {
        if found.insert(id) {
            waiting.extend(containing.remove(&id).unwrap_or_default());
        }
    }
    found
}

/// Only a compiler that moves members lists them out of order. Old-style bit-fields may seem to be.
fn is_reordered(entry: &Entry) -> bool {
    let offsets = entry.groups().map(|[_name, _ty, place]| place);
    entry.kind == Kind::Struct && !entry.flag && !offsets.is_sorted()
}

/// Whether the record has a size and no members, which is all that BTF keeps of a Rust enum with
/// data.
pub fn is_hollow(entry: &Entry) -> bool {
    entry.value > 0 && entry.groups::<3>().next().is_none()
}
