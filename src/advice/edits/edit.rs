//! One edit to the source, and what it does to a declaration.

use crate::model::{
    Declaration, EnumId, Extent, Field, Language, Record, RecordId, ScalarKind, Type,
};
use crate::verify::Verified;

/// An edit that is made for the sake of one record. A `member` is a position in that record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Gives an enum a smaller underlying type, which changes every record that has a member of it.
    NarrowEnum {
        enumeration: EnumId,
        bytes: u32,
    },
    /// Gives the type of a member its advised order.
    ReorderHeld {
        held: RecordId,
    },
    /// Gives a POD base a constructor, so that its tail padding can be used.
    NonPodBase {
        base: RecordId,
    },
    EmptyBases,
    NoUniqueAddress {
        member: usize,
    },
    /// Makes a member a bit-field of its own type.
    BitField {
        member: usize,
        width: u32,
    },
    /// Makes a member an integer of this size. An array keeps its length, and a bit-field its width.
    Resize {
        member: usize,
        bytes: u32,
    },
    /// Replaces an optional by its value and a flag.
    SplitOptional {
        member: usize,
        value: Type,
    },
    /// Puts a member behind a pointer. In a Rust enum the member is a variant, whose data is boxed.
    /// In a future it is a state, whose awaited future is boxed.
    Box {
        member: usize,
    },
    /// Makes a Rust `Vec` or `String` a `Box<[T]>` or `Box<str>`, which has no capacity.
    BoxedSlice {
        member: usize,
    },
    /// `spelling` is the new type as the user typed it.
    Retype {
        member: usize,
        ty: Type,
        width: Option<u32>,
        spelling: String,
    },
    Remove {
        member: usize,
    },
}

impl Edit {
    /// The members of `record` that it changes.
    pub fn members(&self, record: &Record) -> Vec<usize> {
        let all = 0..record.members.len();
        match *self {
            Self::NarrowEnum { enumeration, .. } => {
                all.filter(|&at| record.members[at].enumeration() == Some(enumeration)).collect()
            }
            Self::ReorderHeld { held } => {
                let fields = &record.declaration.fields;
                all.filter(|&at| fields[at].ty.element.record() == Some(held)).collect()
            }
            Self::NonPodBase { .. } | Self::EmptyBases => Vec::new(),
            Self::NoUniqueAddress { member }
            | Self::BitField { member, .. }
            | Self::Resize { member, .. }
            | Self::SplitOptional { member, .. }
            | Self::Box { member }
            | Self::BoxedSlice { member }
            | Self::Retype { member, .. }
            | Self::Remove { member } => vec![member],
        }
    }

    /// Makes the edit in the declaration of `id`. Each field keeps the member that it comes from.
    pub fn apply(&self, verified: &Verified, id: RecordId, declaration: &mut Declaration) {
        declaration.empty_bases |= *self == Self::EmptyBases;
        for member in self.members(&verified.program[id]) {
            let Some(position) = declaration.field_of(member) else { continue };
            let mut field = declaration.fields[position];
            if declaration.dialect.language == Language::Rust {
                // rustc records each member's natural alignment as if it were asked for.
                field.align = None;
            }
            if let Some(fields) = self.replace(field, verified.target.pointer) {
                declaration.fields.splice(position..=position, fields);
            }
        }
    }

    /// The fields that take the place of `field`. None if the edit is to another declaration.
    fn replace(&self, field: Field, pointer_size: u32) -> Option<Vec<Field>> {
        let integer = |bytes| Type::scalar(ScalarKind::Fixed, bytes);
        let pointer = Type::scalar(ScalarKind::Pointer, pointer_size);
        let retyped = |ty| Field { ty, bit_width: None, no_unique_address: false, ..field };
        Some(match *self {
            Self::ReorderHeld { .. } | Self::NonPodBase { .. } | Self::EmptyBases => return None,
            Self::NarrowEnum { bytes, .. } | Self::Resize { bytes, .. } => {
                let ty = Type { element: integer(bytes).element, align: None, ..field.ty };
                let bit_width = field.bit_width.map(|width| width.min(bytes * 8));
                vec![Field { ty, bit_width, ..field }]
            }
            Self::NoUniqueAddress { .. } => vec![Field { no_unique_address: true, ..field }],
            Self::BitField { width, .. } => vec![Field { bit_width: Some(width), ..field }],
            Self::SplitOptional { value, .. } => {
                vec![retyped(value), Field { align: None, ..retyped(integer(1)) }]
            }
            Self::Box { .. } => vec![retyped(pointer)],
            Self::BoxedSlice { .. } => vec![retyped(Type { extent: Extent::Array(2), ..pointer })],
            Self::Retype { ty, width, .. } => vec![Field { bit_width: width, ..retyped(ty) }],
            Self::Remove { .. } => Vec::new(),
        })
    }
}
