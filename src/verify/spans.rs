//! The room that each part takes in a layout from the engine.

use super::difference::Subject;
use crate::abi::{Layout, Layouts, Placement, Rule, Target};
use crate::model::{Declaration, Extent, RecordId};

/// Offsets are bits.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// None for an unnamed bit-field.
    pub subject: Option<Subject>,
    /// The class of the part, or of its elements.
    pub class: Option<RecordId>,
    pub is_array: bool,
    pub is_bit_field: bool,
    /// A base, or a `[[no_unique_address]]` member.
    pub may_overlap: bool,
    pub start: u64,
    pub end: u64,
    pub align: u32,
    pub rule: Rule,
}

impl Span {
    /// The part's position among the record's members, if it is a member.
    pub fn member(&self) -> Option<usize> {
        if let Some(Subject::Member(member)) = self.subject { Some(member) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self.subject, Some(Subject::VirtualBase(_)))
    }
}

/// Non-virtual bases, then fields, then virtual bases.
pub fn spans(
    declaration: &Declaration,
    layout: &Layout,
    target: &Target,
    known: &impl Layouts,
) -> Vec<Span> {
    let of_base = |subject, class: RecordId, placed: &Placement| Span {
        subject: Some(subject),
        class: Some(class),
        is_array: false,
        is_bit_field: false,
        may_overlap: true,
        start: placed.bit_offset,
        end: placed.bit_offset + known.layout(class).map_or(0, Layout::base_extent) * 8,
        align: placed.align,
        rule: placed.rule,
    };
    let direct = declaration.bases.iter().zip(&layout.bases).enumerate();
    let direct = direct.filter(|(_, (base, _))| !base.is_virtual).filter_map(
        |(position, (base, placed))| {
            Some(of_base(Subject::Base(position), base.class.record()?, placed))
        },
    );
    let fields = declaration.fields.iter().zip(&layout.fields).map(|(field, placed)| {
        let bits = crate::abi::field_bits(field, declaration, target, known);
        Span {
            subject: field.member().map(Subject::Member),
            class: field.ty.element.record(),
            is_array: field.ty.extent != Extent::Single,
            is_bit_field: field.bit_width.is_some(),
            may_overlap: field.no_unique_address,
            start: placed.bit_offset,
            end: placed.bit_offset + bits.map_or(0, |bits| bits.taken),
            align: placed.align,
            rule: placed.rule,
        }
    });
    let virtual_bases = layout
        .virtual_bases
        .iter()
        .map(|base| of_base(Subject::VirtualBase(base.class), base.class, &base.placement));
    direct.chain(fields).chain(virtual_bases).collect()
}
