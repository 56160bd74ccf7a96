//! What can be said of a Rust type, whose debug info does not record its `repr`.

use std::cmp::Reverse;

use super::difference::first_difference;
use super::verified::{Verified, stand_in};
use crate::abi::{self, Layout};
use crate::model::{Extent, Naming, Record, RecordKind};

/// The layout of a struct that must be `repr(C)`: it follows the C rules in source order and could
/// be smaller, so rustc would have reordered it if it were allowed to.
pub fn c_layout(verified: &Verified, record: &Record) -> Option<Layout> {
    if record.kind != RecordKind::Struct || record.naming != Naming::Named {
        return None;
    }
    let (declaration, offsets) = (&record.declaration, &record.observed.member_bits);
    if offsets.len() < 3 || !offsets.is_sorted() {
        return None;
    }
    let layout = abi::lay_out(declaration, verified.target, verified).ok()?;
    // A generic struct's last field may be unsized, and rustc leaves such a field last.
    let is_unsized = declaration.fields.last()?.ty.extent == Extent::Flexible;
    let movable = offsets.len() - usize::from(is_unsized || record.name.contains('<'));
    let mut sorted = declaration.clone();
    sorted.fields[..movable]
        .sort_by_key(|field| Reverse(field.member().map(|member| layout.fields[member].align)));
    let could_shrink = abi::lay_out(&sorted, verified.target, verified).ok()?.size < layout.size;
    let follows_c = first_difference(record, declaration, &layout).is_none();
    (follows_c && could_shrink).then_some(layout)
}

/// A stand-in for a type whose alignment is not stated, as in a PDB. It is taken from the fields.
pub fn inferred_layout(verified: &Verified, record: &Record) -> Option<Layout> {
    let natural = abi::lay_out(&record.declaration, verified.target, verified).ok()?.align;
    Some(stand_in(Layout::opaque(0, natural), record.observed.size))
}
