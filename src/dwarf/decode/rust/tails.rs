//! Structs that end in a `[T]`, a `str` or a `dyn Trait`.
//!
//! rustc describes a trailing `[T]` as one `T`. That the struct is unsized shows in a wide pointer
//! to it, or in a last member that reaches past its end.

use foldhash::{HashMap, HashSet};

use crate::model::{ArrayKind, Draft, Element, Extent, Language, Record, RecordKind};

const POINTERS: [&str; 5] = ["&mut ", "&", "*const ", "*mut ", "alloc::boxed::Box<"];

pub fn mark_unsized(drafts: &mut [Draft]) {
    let is_struct = |draft: &Draft| {
        draft.record.language() == Language::Rust && draft.record.kind == RecordKind::Struct
    };
    let structs = drafts.iter().enumerate().filter(|(_, draft)| is_struct(draft));
    let by_key: HashMap<u64, usize> =
        structs.map(|(position, draft)| (draft.key, position)).collect();
    let pointees =
        by_key.values().filter_map(|&at| by_key.get(&wide_pointee(&drafts[at])?).copied());
    let overhanging = by_key.values().copied().filter(|&at| overhangs(&drafts[at].record));
    let evident: HashSet<usize> = pointees.chain(overhanging).collect();

    let (mut waiting, mut seen): (Vec<usize>, _) =
        (evident.iter().copied().collect(), evident.clone());
    while let Some(position) = waiting.pop() {
        let draft = &drafts[position];
        let Some(last) = draft.record.declaration.fields.last() else { continue };
        let held =
            last.ty.single_record().and_then(|id| by_key.get(&draft.links[id.index()].key()?));
        match held.copied() {
            Some(inner) if is_trait_object(&drafts[inner].record) => {
                make_flexible(&mut drafts[position].record)
            }
            Some(inner)
                if evident.contains(&inner)
                    || can_only_nest(&draft.record, &drafts[inner].record) =>
            {
                waiting.extend(seen.insert(inner).then_some(inner));
            }
            _ => {
                let record = &mut drafts[position].record;
                make_flexible(record);
                if let Some(tail) = record.members.last_mut() {
                    tail.ty = tail.ty.clone().array(ArrayKind::Rust, None);
                }
            }
        }
    }
}

/// The key of the struct that this points to, unless it points to a slice of them.
fn wide_pointee(pointer: &Draft) -> Option<u64> {
    let pointee = POINTERS.iter().find_map(|prefix| pointer.record.name.strip_prefix(prefix))?;
    let [address, metadata] = &pointer.record.members[..] else { return None };
    let is_wide =
        matches!((&*address.name, &*metadata.name), ("data_ptr", "length") | ("pointer", "vtable"));
    let (name, pointers) = address.ty.innermost()?;
    name.key().filter(|_| is_wide && pointers == 1 && !pointee.starts_with('['))
}

fn tail_offset(record: &Record) -> u64 {
    record.observed.member_bits.last().map_or(0, |bits| bits / 8)
}

fn overhangs(record: &Record) -> bool {
    record.declaration.fields.last().is_some_and(|last| match last.ty.element {
        Element::Scalar(scalar) => {
            let bytes = last.ty.extent.count().saturating_mul(scalar.size.into());
            // A slice starts inside the struct or at its end. Anything further out is damage.
            tail_offset(record).checked_add(bytes) > Some(record.observed.size)
                && tail_offset(record) <= record.observed.size
        }
        _ => false,
    })
}

fn is_trait_object(record: &Record) -> bool {
    record.name.starts_with("dyn ") || record.name.starts_with("(dyn ")
}

/// Whether `inner` must be an unsized struct itself, and not the element of a slice. A slice adds
/// nothing to the size but padding.
fn can_only_nest(outer: &Record, inner: &Record) -> bool {
    let align = outer.observed.align.unwrap_or(1).into();
    inner.observed.size == 0 || tail_offset(outer).next_multiple_of(align) < outer.observed.size
}

fn make_flexible(record: &mut Record) {
    if let Some(tail) = record.declaration.fields.last_mut() {
        tail.ty.extent = Extent::Flexible;
    }
}
