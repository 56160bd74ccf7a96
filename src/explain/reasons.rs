//! Says in words why a part is where it is, and why a hole exists.

use super::analysis::Analysis;
use super::object::{GapKind, Object};
use super::subobjects::{Subobject, SubobjectKind};
use crate::abi::{self, Layout, Rule};
use crate::model::{Language, Naming, RecordId, names};
use crate::schema::{PartKind, Status};
use crate::verify::HiddenFact;

const BETWEEN_EMPTY_BASES: &str =
    "MSVC leaves a gap between empty bases, unless the class is __declspec(empty_bases)";

/// A part's name, as short as is still clear beside the table that shows it in full.
fn short<'a>(object: &'a Object, subobject: &Subobject) -> &'a str {
    match subobject.kind {
        SubobjectKind::Base(_) | SubobjectKind::VirtualBase(_) => {
            names::identifier(object.name(subobject))
        }
        _ => object.name(subobject),
    }
}

fn why_not_pod(analysis: &Analysis, class: RecordId) -> Option<&'static str> {
    let verified = &analysis.verified;
    if verified.assumed(class).any(|fact| *fact == HiddenFact::NonPod) {
        return Some("is assumed to have a member initialiser");
    }
    let layout = verified.explained(class)?;
    abi::non_pod_reason(verified.declaration(class), layout, verified.target, verified)
        .map(|reason| reason.describe())
}

pub fn for_subobject(
    object: &Object,
    subobject: &Subobject,
    host: Option<&Subobject>,
) -> Option<String> {
    let (analysis, record) = (object.analysis, object.record());
    if let Some(host) = host {
        let name = short(object, host);
        return Some(
            match (host.kind, host.class.and_then(|class| why_not_pod(analysis, class))) {
                (SubobjectKind::Member(_), _) => {
                    format!("in the tail padding of {name}, a [[no_unique_address]] member")
                }
                (_, Some(reason)) => {
                    format!("in {name}'s tail padding ({name} is not POD: it {reason})")
                }
                (_, None) => format!(
                    "in {name}'s tail padding (MSVC does not round a base up to its own alignas)"
                ),
            },
        );
    }
    if subobject.size.is_none() {
        return Some("no definition in the debug info".to_owned());
    }
    let note = match (subobject.kind, subobject.placement.map(|placed| placed.rule)) {
        (SubobjectKind::Vptr, _) if analysis.verified.target.is_msvc() => {
            "the vfptr: points to the vftable"
        }
        (SubobjectKind::Vptr, _) => "points to the vtable",
        (SubobjectKind::Vbptr, _) => "points to the table of virtual base offsets",
        (SubobjectKind::Vtordisp, _) => {
            "corrects `this` for an override called during construction"
        }
        (SubobjectKind::Tag, _) if analysis.bits(object.id).hidden == 0 => {
            "a niche: it hides in values that the data cannot have"
        }
        (SubobjectKind::Member(member), _) if record.variants.is_some() => {
            return for_variant(object, member);
        }
        (SubobjectKind::VirtualBase(_), None) if subobject.start.is_none() => {
            "its offset is only in a vtable that is not in this file"
        }
        (_, Some(Rule::PrimaryBase)) if record.bases.len() > 1 => {
            "the primary base: it goes first, and shares its vptr"
        }
        (_, Some(Rule::EmptyBase)) => "empty, so it takes no room",
        (_, Some(Rule::EmptyMember)) => "empty and [[no_unique_address]], so it takes no room",
        (_, Some(Rule::DistinctAddress)) => {
            "two empty objects of one type need different addresses"
        }
        (_, Some(Rule::VirtualBase)) => "here only in a complete object of this class",
        (_, Some(Rule::SharedVirtualBase)) => "holds only a vptr, and shares it",
        (_, Some(Rule::FlexibleArray)) => "a flexible array: it runs past the end",
        (_, Some(Rule::Packing)) => "packed below its natural alignment",
        (_, Some(Rule::RequestedAlignment)) => {
            return Some(format!("aligned to {} on request", subobject.placement?.align));
        }
        (SubobjectKind::Member(_), _) if is_empty_class(analysis, subobject) => {
            "empty, but a member needs an address of its own"
        }
        _ => return None,
    };
    Some(note.to_owned())
}

fn is_empty_class(analysis: &Analysis, subobject: &Subobject) -> bool {
    subobject.taken > 0
        && subobject
            .class
            .and_then(|class| analysis.verified.explained(class))
            .is_some_and(|layout| layout.is_empty)
}

fn for_variant(object: &Object, member: usize) -> Option<String> {
    let end = |subobject: &Subobject| {
        let fields = object.analysis.subobjects(subobject.class?);
        fields.iter().filter(|field| field.taken > 0).filter_map(Subobject::end).max()
    };
    let own = end(object
        .subobjects
        .iter()
        .find(|variant| variant.kind == SubobjectKind::Member(member))?)?;
    // Only a variant that reaches into the last aligned word can be the largest.
    let align = object.analysis.align(object.id).map_or(8, u64::from);
    let is_largest =
        own.div_ceil(8).next_multiple_of(align) >= object.analysis.verified.size(object.id);
    is_largest.then(|| "sets the enum's size".to_owned())
}

pub fn for_gap(object: &Object, gap: &GapKind) -> String {
    match *gap {
        GapKind::Between { previous, next } => between(object, previous, next),
        GapKind::TailPadding => for_tail(object),
        GapKind::Unknown => "virtual bases may lie here".to_owned(),
        GapKind::OpenEnd => "a member with no definition may reach here".to_owned(),
    }
}

fn between(object: &Object, previous: Option<&Subobject>, next: &Subobject) -> String {
    let (verified, name) = (&object.analysis.verified, short(object, next));
    let Some((layout, placed)) = verified.explained(object.id).zip(next.placement) else {
        return match next.kind {
            SubobjectKind::Vbptr | SubobjectKind::Vtordisp => format!("the {name} is aligned"),
            _ => format!("before {name}"),
        };
    };
    if next.follows_unnamed_bits {
        return "an unnamed bit-field is assumed here".to_owned();
    }
    let (end, align) = (previous.and_then(Subobject::end).unwrap_or(0), placed.align);
    let is_past_alignment = abi::round_up(end, u64::from(align) * 8) < placed.bit_offset;
    let follows_bits = previous.and_then(|previous| previous.placement).is_some_and(|placed| {
        matches!(placed.rule, Rule::BitFieldOpensUnit | Rule::BitFieldJoinsUnit)
    });
    match (placed.rule, previous.map(|previous| previous.kind)) {
        (Rule::BitFieldCrosses, _) => format!("{name} would cross a boundary of its type"),
        (Rule::BitFieldOpensUnit, _) if follows_bits => {
            format!("{name} opens a new unit: its type has another size, or it does not fit")
        }
        _ if follows_bits => "a Microsoft bit-field takes a whole unit of its type".to_owned(),
        (Rule::DistinctAddress, _) => {
            format!("{name} may not share an address with an empty object of its type")
        }
        (_, Some(SubobjectKind::Vptr | SubobjectKind::Vbptr)) if is_past_alignment => format!(
            "MSVC adds the pointer last, and moves the members by the class's alignment, {}",
            layout.align
        ),
        _ if is_past_alignment && verified.target.is_msvc() && has_zero_sized_gap(layout) => {
            BETWEEN_EMPTY_BASES.to_owned()
        }
        _ if is_past_alignment && next.is_virtual() => {
            "the non-virtual part is rounded up to its alignment".to_owned()
        }
        _ if is_past_alignment => format!("before {name}"),
        _ if !end.is_multiple_of(8) && align == 1 => format!("{name} starts on a whole byte"),
        _ if verified.target.is_msvc() && previous.is_none() && has_zero_sized_gap(layout) => {
            BETWEEN_EMPTY_BASES.to_owned()
        }
        _ => format!("{name} needs alignment {align}"),
    }
}

fn has_zero_sized_gap(layout: &Layout) -> bool {
    let virtual_bases = layout.virtual_bases.iter().map(|base| &base.placement);
    layout.bases.iter().chain(virtual_bases).any(|base| base.rule == Rule::ZeroSizedGap)
}

fn for_tail(object: &Object) -> String {
    let (verified, record) = (&object.analysis.verified, object.record());
    let Some(layout) = verified.explained(object.id) else {
        return "the size is a multiple of the alignment".to_owned();
    };
    let is_trailing = |fact: &HiddenFact| matches!(fact, HiddenFact::UnnamedBits { before, .. } if *before == record.members.len());
    let (name, align) = (names::identifier(&record.name), layout.align);
    match object.role {
        _ if verified.assumed(object.id).any(is_trailing) => {
            "an unnamed bit-field is assumed here".to_owned()
        }
        _ if layout.is_empty => "an empty class still takes a byte".to_owned(),
        Some(PartKind::Base | PartKind::VirtualBase) if verified.target.is_msvc() => {
            "MSVC rounds a base up to its alignment, and never reuses the tail as gcc can"
                .to_owned()
        }
        Some(PartKind::Base | PartKind::VirtualBase) if layout.is_pod => {
            format!("{name} is POD, so a derived class may not use its tail")
        }
        Some(PartKind::Base | PartKind::VirtualBase) => {
            "a derived class starts on a whole byte".to_owned()
        }
        None if layout.dsize < layout.size && layout.virtual_bases.is_empty() => {
            format!("the size is a multiple of {align}; a derived class may use this")
        }
        _ => format!("the size is a multiple of the alignment, {align}"),
    }
}

/// What a reader should know about the type as a whole.
pub fn for_type(analysis: &Analysis, id: RecordId) -> Vec<String> {
    let (record, mut notes) = (analysis.record(id), Vec::new());
    let is_free = record.language() == Language::Rust && record.variants.is_none();
    if is_free
        && analysis.verified.status(id) == Status::Unpredicted
        && record.naming != Naming::Inline
        && !record.observed.member_bits.is_sorted()
    {
        notes.push("rustc reordered the fields itself.".to_owned());
    }
    if analysis.verified.outcome(id) == crate::verify::Outcome::HoldsUnexplained {
        notes.push(
            "It holds a type that the rules do not explain, so it gets no advice.".to_owned(),
        );
    }
    notes
}
