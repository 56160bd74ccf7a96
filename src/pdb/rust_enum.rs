//! Rebuilds a Rust enum from the union that rustc describes in its place.
//!
//! The union has a `tag`, and for each variant a wrapper. A wrapper holds the variant's data as its
//! `value`, and has the tag's value for that variant as a constant.

use super::class::Class;
use super::fault::{Fault, Result, bounded};
use super::fields::{self, Entry};
use super::symbols::Symbols;
use super::types::Types;
use crate::model::{Access, Draft, Field, Member, RecordKind, Type, Variant, Variants, names};

/// No variant's own struct has a static member.
pub fn is_wrapper(class: &Class, entries: &[Entry]) -> bool {
    class.rust_variant().is_some() && entries.iter().any(|entry| matches!(entry, Entry::Static))
}

pub fn add_variants(
    types: &Types,
    symbols: &Symbols,
    draft: &mut Draft,
    entries: &[Entry],
) -> Result<()> {
    let mut variants = Variants::default();
    for entry in entries {
        let Entry::Member { ty, offset, name, .. } = *entry else { continue };
        let (offset, reduced) = (bounded(offset)?, types.reduce(ty)?);
        if name.starts_with(b"tag") {
            // A tag of 128 bits comes in two halves.
            let (start, bytes) = variants.tag.unwrap_or((offset, 0));
            variants.tag = Some((start.min(offset), bytes.saturating_add(reduced.bytes)));
            continue;
        }
        let (_, wrapper) = types.definition(ty).ok_or(Fault::WrongKind(ty))?;
        let data = value_of(types, &wrapper)?.ok_or(Fault::WrongKind(ty))?;
        let name = names::identifier(&types.class(data)?.title()).to_owned();
        let field = Field::new(0, Type::of(draft.refer_to(types.link(data)?)));
        let member = Member::new(name, types.type_expr(data)?, Access::Public);
        draft.record.push_member(member, field, offset * 8);
        variants
            .cases
            .push(Variant { discriminant: symbols.discriminants.get(wrapper.name).copied() });
    }
    draft.record.kind = RecordKind::Enum;
    draft.record.declaration.is_union = false;
    draft.record.variants = Some(Box::new(variants));
    Ok(())
}

fn value_of(types: &Types, wrapper: &Class) -> Result<Option<u32>> {
    let entries = fields::entries(types.table, wrapper.fields)?;
    Ok(entries.into_iter().find_map(|entry| match entry {
        Entry::Member { ty, name: b"value", .. } => Some(ty),
        _ => None,
    }))
}
