//! Names the rules that a generated class exercises.

use std::collections::BTreeSet;

use super::leaf_types::Group;
use super::spec::{Class, Family, Kind, Member, Special};
use crate::abi::Layout;
use crate::model::{BitFieldLayout, Extent};

/// The engine's rules that placed a class's parts, and the constructs in its source.
pub fn exercised(family: &Family, at: usize, layouts: &[Option<Layout>]) -> BTreeSet<&'static str> {
    let (class, Some(layout)) = (&family.classes[at], &layouts[at]) else { return BTreeSet::new() };
    let shared = layout.virtual_bases.iter().map(|base| &base.placement);
    let placements = layout.bases.iter().chain(&layout.fields).chain(shared);
    let mut rules: BTreeSet<&str> = placements.map(|placed| placed.rule.name()).collect();
    let any_member = |test: fn(&Member) -> bool| class.members.iter().any(test);
    let constructs = [
        (class.is_packed || any_member(|member| member.is_packed), "packed"),
        (class.bit_field_layout == Some(BitFieldLayout::Microsoft), "ms_struct"),
        (class.bit_field_layout == Some(BitFieldLayout::Gcc), "gcc_struct"),
        (class.pack.is_some(), "pragma_pack"),
        (class.align.is_some() || any_member(|member| member.align.is_some()), "alignas"),
        (any_member(|member| matches!(member.extent, Extent::Array(_))), "array"),
        (any_member(|member| member.no_unique_address), "no_unique_address"),
        (class.bases.len() > 1, "multiple_inheritance"),
        (class.empty_bases && !class.bases.is_empty(), "empty_bases"),
        (class.private_from.is_some_and(|first| first < class.members.len()), "pod_rule_access"),
        (layout.has_own_vptr, "vptr"),
        (layout.vbptr.is_some(), "vbptr"),
        (layout.virtual_bases.iter().any(|base| base.has_vtordisp), "vtordisp"),
        (reuses_tail(class, layout, layouts), "tail_reuse"),
    ];
    rules.extend(constructs.into_iter().filter_map(|(is_used, name)| is_used.then_some(name)));
    rules.extend(class.special.map(|special| match special {
        Special::Constructor | Special::ConvertingConstructor => "pod_rule_constructor",
        Special::Destructor => "pod_rule_destructor",
        Special::CopyAssignment | Special::MoveAssignment => "pod_rule_assignment",
        _ => "pod_rule_defaulted",
    }));
    rules.extend(class.members.iter().filter_map(|member| construct(family, member)));
    rules
}

fn reuses_tail(class: &Class, layout: &Layout, layouts: &[Option<Layout>]) -> bool {
    class.bases.iter().zip(&layout.bases).any(|(base, placed)| {
        let Some(base) = &layouts[base.class] else { return false };
        let tail = placed.offset() + base.nvsize..placed.offset() + base.size;
        !base.is_empty && layout.fields.iter().any(|field| tail.contains(&field.offset()))
    })
}

fn construct(family: &Family, member: &Member) -> Option<&'static str> {
    Some(match member.kind {
        Kind::Leaf(leaf) => match leaf.group {
            Group::Integer | Group::Scalar | Group::Int128 | Group::Complex | Group::WideChar => {
                "scalar"
            }
            Group::SmallEnum => "small_enum",
            Group::BitInt => "bit_int",
            Group::Atomic | Group::AtomicComplex => "atomic",
            Group::Vector { .. } => "vector",
            Group::AlignedTypedef => "aligned_typedef",
            Group::MemberPointer => "member_pointer",
        },
        Kind::Bits { is_named: false, .. } => "unnamed_bit_field",
        Kind::Class(inner) if family.classes[inner].is_anonymous => "anonymous_member",
        Kind::Reference => "pod_rule_reference",
        Kind::Initialised => "pod_rule_initialiser",
        Kind::Bits { .. } | Kind::Class(_) => return None,
    })
}
