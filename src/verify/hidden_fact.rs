//! The things that source can say and debug info does not record.

use std::mem::discriminant;

use crate::model::{
    Declaration, Element, Field, Record, RecordId, ScalarKind, Specials, Type, VtordispMode,
};

/// Facts that are tried together, each with the type that it is about.
pub type Hypothesis = Vec<(RecordId, HiddenFact)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnnamedBitField {
    /// The size of its type.
    pub type_bytes: u32,
    pub width: u32,
}

/// Members are named by their position in the record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HiddenFact {
    /// `__attribute__((packed))`.
    Packed,
    /// `#pragma pack`.
    Pack(u32),
    /// `alignas` on the record.
    Aligned(u32),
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
            Self::NonPod | Self::Pod => 5,
            Self::NoUniqueAddress(_) | Self::EmptyBases => 6,
            Self::Vtordisp(_) => 8,
            Self::Packed => 10,
            Self::Pack(_) => 11,
            Self::MemberPacked(_) => 14,
            Self::Aligned(..=128) | Self::MemberAligned(_, ..=128) if leaves_no_trace => 15,
            // `_Atomic` aligns a scalar to its size, and only DWARF 5 records it.
            Self::MemberAligned(member, align) if scalar_size(record, member) == Some(align) => 20,
            Self::Aligned(_) | Self::MemberAligned(..) if leaves_no_trace => 25,
            Self::UnnamedBits { .. } => 30,
            Self::Aligned(_) | Self::MemberAligned(..) => 45,
        }
    }

    /// Whether the debug info states it after all, so that it is no assumption.
    pub fn is_recorded(&self, record: &Record) -> bool {
        matches!(*self, Self::Aligned(align) if record.observed.align == Some(align))
            || matches!(self, Self::AlignedAtMost(_) | Self::NoMemberAligned)
    }

    pub fn alignment(&self) -> Option<u32> {
        if let Self::Aligned(align) | Self::MemberAligned(_, align) = *self {
            Some(align)
        } else {
            None
        }
    }

    pub fn forbids(&self, other: &Self) -> bool {
        matches!(*self, Self::AlignedAtMost(most) if other.alignment() > Some(most))
            || matches!((self, other), (Self::NoMemberAligned, Self::MemberAligned(..)))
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
            | Self::UnnamedBits { before: member, .. } => Some(member),
            _ => None,
        }
    }

    pub fn apply(&self, declaration: &mut Declaration) {
        let position = self.member().and_then(|member| declaration.field_of(member));
        match (self, position) {
            (Self::Packed, _) => declaration.is_packed = true,
            (Self::Pack(pack), _) => declaration.pack = Some(*pack),
            (Self::Aligned(align), _) => declaration.align = declaration.align.max(Some(*align)),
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
            (Self::UnnamedBits { fields, .. }, at) => {
                let at = at.unwrap_or(declaration.fields.len());
                let field = |&UnnamedBitField { type_bytes, width }: &UnnamedBitField| {
                    Field::unnamed_bits(Type::scalar(ScalarKind::Fixed, type_bytes), width)
                };
                declaration.fields.splice(at..at, fields.iter().map(field));
            }
            _ => {}
        }
    }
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
    for fact in facts {
        fact.apply(&mut declaration);
    }
    declaration
}
