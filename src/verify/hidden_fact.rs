//! The things that source can say and debug info does not record.

use std::collections::BTreeMap;
use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use crate::abi::Layout;
use crate::model::{
    BitFieldLayout, Declaration, Element, Field, Record, RecordId, ScalarKind, Specials, Type,
    VtordispMode,
};

/// Facts that are tried together, each with the type that it is about.
pub type Hypothesis = Vec<(RecordId, HiddenFact)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UnnamedBitField {
    /// The size of its type.
    pub type_bytes: u32,
    pub width: u32,
}

impl UnnamedBitField {
    pub fn new(type_bytes: u32, width: u64) -> Self {
        Self { type_bytes, width: width as u32 }
    }

    pub fn field(&self) -> Field {
        Field::unnamed_bits(Type::scalar(ScalarKind::Fixed, self.type_bytes), self.width)
    }
}

/// Members are named by their position in the record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HiddenFact {
    /// `__attribute__((packed))`.
    Packed,
    /// `#pragma pack`.
    Pack(u32),
    /// `alignas` on the record.
    Aligned(u32),
    /// The record's own `alignas` is this one, and a virtual base gives it its recorded alignment.
    WeakerAlignas(u32),
    /// Rules out any stricter `alignas` in the record, so that its gaps need another cause.
    AlignedAtMost(u32),
    /// Rules out `alignas` on the record's members, so that its gaps need another cause.
    NoMemberAligned,
    /// A member initialiser, or a constructor template that was never used.
    NonPod,
    /// The special functions are `= default`, which clang does not record.
    Pod,
    EmptyBases,
    /// `Default` stands for a constructor or destructor that is not recorded.
    Vtordisp(VtordispMode),
    ReprC,
    /// `ms_struct` or `gcc_struct`.
    BitFieldLayout(BitFieldLayout),
    /// `__ptr32` on a pointer member.
    Ptr32(usize),
    MemberPacked(usize),
    MemberAligned(usize, u32),
    NoUniqueAddress(usize),
    /// Unnamed bit-fields before a member. The position past the last member stands for the end.
    UnnamedBits {
        before: usize,
        fields: Vec<UnnamedBitField>,
    },
}

impl HiddenFact {
    /// How unlikely it is. The search takes the explanation that costs least.
    pub fn cost(&self, record: &Record) -> i64 {
        let leaves_no_trace = !record.declaration.dialect.records_alignment;
        match *self {
            Self::ReprC | Self::AlignedAtMost(_) | Self::NoMemberAligned => 0,
            _ if self.is_recorded(record) => 0,
            Self::NonPod | Self::Pod | Self::WeakerAlignas(_) => 5,
            Self::NoUniqueAddress(_) | Self::EmptyBases => 6,
            Self::Vtordisp(_) => 8,
            Self::Packed => 10,
            Self::Pack(_) => 11,
            Self::BitFieldLayout(BitFieldLayout::Gcc) => 12,
            Self::MemberPacked(_) => 14,
            Self::Aligned(..=128) | Self::MemberAligned(_, ..=128) if leaves_no_trace => 15,
            // `_Atomic` aligns a scalar to its size, and only DWARF 5 records it.
            Self::MemberAligned(member, align) if scalar_size(record, member) == Some(align) => 20,
            Self::Aligned(_) | Self::MemberAligned(..) if leaves_no_trace => 25,
            Self::Ptr32(_) => 25,
            Self::UnnamedBits { .. } => 30,
            Self::Aligned(_) | Self::MemberAligned(..) => 45,
            // A single gap between bit-fields is more often reserved bits, but two gaps are more
            // often `ms_struct`.
            Self::BitFieldLayout(BitFieldLayout::Microsoft) => 50,
        }
    }

    /// Whether the fact needs no assumption, because the debug info states it or because it only
    /// rules other facts out.
    pub fn is_recorded(&self, record: &Record) -> bool {
        matches!(*self, Self::Aligned(align) if record.observed.align == Some(align))
            || self.is_constraint()
    }

    /// Whether the fact only rules other facts out.
    pub fn is_constraint(&self) -> bool {
        matches!(self, Self::AlignedAtMost(_) | Self::NoMemberAligned)
    }

    pub fn alignment(&self) -> Option<u32> {
        if let Self::Aligned(align) | Self::MemberAligned(_, align) = *self {
            Some(align)
        } else {
            None
        }
    }

    pub fn forbids(&self, other: &Self) -> bool {
        match self {
            Self::AlignedAtMost(most) => other.alignment() > Some(*most),
            Self::NoMemberAligned => matches!(other, Self::MemberAligned(..)),
            _ => false,
        }
    }

    pub fn is_packing(&self) -> bool {
        matches!(self, Self::Packed | Self::Pack(_))
    }

    /// Whether the two answer one question, so that a declaration can have only one of them.
    pub fn replaces(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::NonPod | Self::Pod, Self::NonPod | Self::Pod) => true,
            _ if self.forbids(other) || other.forbids(self) => true,
            _ if self.is_packing() => other.is_packing(),
            _ => discriminant(self) == discriminant(other) && self.member() == other.member(),
        }
    }

    pub fn member(&self) -> Option<usize> {
        match *self {
            Self::MemberPacked(member)
            | Self::MemberAligned(member, _)
            | Self::NoUniqueAddress(member)
            | Self::Ptr32(member)
            | Self::UnnamedBits { before: member, .. } => Some(member),
            _ => None,
        }
    }

    /// Unnamed bit-fields are left to `edited`, which inserts them all in one pass.
    fn apply(&self, declaration: &mut Declaration) {
        let position = self.member().and_then(|member| declaration.field_of(member));
        match (self, position) {
            (Self::Packed, _) => declaration.is_packed = true,
            (Self::Pack(pack), _) => declaration.pack = Some(*pack),
            (Self::Aligned(align), _) => declaration.align = declaration.align.max(Some(*align)),
            (Self::WeakerAlignas(align), _) => declaration.align = Some(*align),
            (Self::NonPod | Self::Vtordisp(VtordispMode::Default), _) => {
                declaration.specials |= Specials::USER_DEFAULT_CTOR;
            }
            (Self::Pod, _) => declaration.specials = declaration.specials.all_defaulted(),
            (Self::EmptyBases, _) => declaration.empty_bases = true,
            (Self::Vtordisp(mode), _) => declaration.vtordisp = *mode,
            (Self::MemberPacked(_), Some(at)) => declaration.fields[at].is_packed = true,
            (Self::MemberAligned(_, align), Some(at)) => {
                declaration.fields[at].align = Some(*align);
            }
            (Self::NoUniqueAddress(_), Some(at)) => declaration.fields[at].no_unique_address = true,
            (Self::BitFieldLayout(layout), _) => declaration.bit_field_layout = Some(*layout),
            (Self::Ptr32(_), Some(at)) => {
                declaration.fields[at].ty.element = Type::scalar(ScalarKind::Fixed, 4).element;
            }
            _ => {}
        }
    }
}

/// Whether the member at bit `next` starts inside the data of a member of type `class` at bit
/// `start`. gcc 12 can do that after a `[[no_unique_address]]` member that ends in a bit-field, and
/// the engine follows gcc. The two members then corrupt each other, so no search may assume the
/// attribute there, and the record stays a mismatch.
pub fn overlaps_data(class: &Layout, start: u64, next: u64) -> bool {
    start < next && next < start + class.members_end_bit
}

fn scalar_size(record: &Record, member: usize) -> Option<u32> {
    match record.declaration.fields[member].ty.element {
        Element::Scalar(scalar) => Some(scalar.size),
        Element::Complex(scalar) => Some(2 * scalar.size),
        _ => None,
    }
}

/// A copy of `declaration` in which `facts` hold.
pub fn edited<'a>(
    declaration: &Declaration,
    facts: impl IntoIterator<Item = &'a HiddenFact>,
) -> Declaration {
    let mut declaration = declaration.clone();
    let mut unnamed: BTreeMap<usize, Vec<Field>> = BTreeMap::new();
    for fact in facts {
        fact.apply(&mut declaration);
        if let HiddenFact::UnnamedBits { before, fields } = fact {
            unnamed.entry(*before).or_default().extend(fields.iter().map(UnnamedBitField::field));
        }
    }
    if !unnamed.is_empty() {
        for field in std::mem::take(&mut declaration.fields) {
            let before = field.member().and_then(|member| unnamed.remove(&member));
            declaration.fields.extend(before.into_iter().flatten().chain([field]));
        }
        declaration.fields.extend(unnamed.into_values().flatten());
    }
    declaration
}
