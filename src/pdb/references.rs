//! Finds the named types that another type leads to or mentions, and the lengths of its arrays.

use foldhash::HashSet;

use super::fault::{Fault, Result};
use super::leaf::Leaf;
use super::types::Types;
use crate::model::{Link, Mention, NamedType, RecordKind, limits};

/// The class or enum under any qualifiers, arrays, pointers and references.
pub fn named(types: &Types, mut index: u32) -> Result<Option<NamedType<Link>>> {
    let mut pointers = 0u8;
    for _ in 0..limits::NESTING {
        index = match types.table.leaf(index)? {
            leaf @ (Leaf::Class(_) | Leaf::Enum(_)) => {
                return Ok(Some(NamedType { target: link(types, index, leaf)?, pointers }));
            }
            Leaf::Pointer(pointer) if !pointer.mode.is_to_member() => {
                pointers = pointers.saturating_add(1);
                pointer.pointee
            }
            Leaf::Modifier { inner, .. }
            | Leaf::Alias { inner, .. }
            | Leaf::BitField { inner, .. }
            | Leaf::Array { element: inner, .. } => inner,
            _ => return Ok(None),
        };
    }
    Err(Fault::Cycle(index))
}

fn link(types: &Types, index: u32, leaf: Leaf) -> Result<Link> {
    let Leaf::Enum(own) = leaf else { return types.link(index) };
    Ok(match types.enum_definition(index, own)? {
        (_, found) if found.is_forward() => Link::Declared(found.tag()),
        (defined, _) => Link::Defined(defined.into()),
    })
}

/// The classes and enums that stand in a type's spelling. CodeView keeps no typedef there.
pub fn mentions(types: &Types, index: u32) -> Result<Vec<Mention<Link>>> {
    let (mut mentions, mut seen) = (Vec::new(), HashSet::default());
    let mut waiting = vec![(index, true)];
    while let Some((index, is_by_value)) = waiting.pop() {
        if !seen.insert((index, is_by_value)) {
            continue;
        }
        let leaf = types.table.leaf(index)?;
        let mut mention = |name, kind| {
            let target = link(types, index, leaf)?;
            mentions.push(Mention { target, name, kind: Some(kind), is_by_value });
            Ok(())
        };
        match leaf {
            Leaf::Class(class) if class.is_unnamed() => mention(String::new(), class.kind)?,
            Leaf::Class(class) => mention(class.title(), class.kind)?,
            Leaf::Enum(own) => mention(own.tag(), RecordKind::Enum)?,
            Leaf::Pointer(pointer) => {
                waiting.extend([(pointer.class, false), (pointer.pointee, false)]);
            }
            Leaf::Function { result, arguments, .. } => {
                waiting.extend(types.table.arguments(arguments)?.map(|argument| (argument, false)));
                waiting.push((result, false));
            }
            // C wants an array's element complete, even behind a pointer.
            Leaf::Array { element, .. } => waiting.push((element, true)),
            Leaf::Modifier { inner, .. }
            | Leaf::Alias { inner, .. }
            | Leaf::BitField { inner, .. } => waiting.push((inner, is_by_value)),
            Leaf::BuiltIn(_) | Leaf::Other => {}
        }
    }
    Ok(mentions)
}

/// Outermost first. `index` has been reduced, so it leads to no loop.
pub fn dimensions(types: &Types, mut index: u32) -> Result<Box<[u64]>> {
    let mut lengths = Vec::new();
    loop {
        index = match types.table.leaf(index)? {
            Leaf::Modifier { inner, .. } | Leaf::Alias { inner, .. } => inner,
            Leaf::Array { element, bytes } => {
                lengths.push(bytes.checked_div(types.reduce(element)?.bytes).unwrap_or(0));
                element
            }
            _ => return Ok(lengths.into()),
        };
    }
}
