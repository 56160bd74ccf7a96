//! One edit to the members of a type.

use super::redesign::{Change, MemberEdit};
use crate::model::{EnumId, Program, RecordId, Type};

/// Members are positions in the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Give the enum an underlying type of this size, which reaches every member that has it.
    NarrowEnum {
        enumeration: EnumId,
        bytes: u32,
    },
    /// For an enum that is not the user's to change: make this one member a bit-field.
    EnumBits {
        member: usize,
        width: u32,
    },
    BoolBit {
        member: usize,
    },
    /// Replace an optional by its value, of this type, and a flag.
    SplitOptional {
        member: usize,
        value: Type,
    },
    /// Give a member's own type its advised order.
    ReorderHeld {
        held: RecordId,
    },
}

impl Step {
    /// What it does to the members of `id`.
    pub fn member_edits(self, program: &Program, id: RecordId) -> Vec<MemberEdit> {
        let one = |member, change| vec![MemberEdit { member, change }];
        match self {
            Self::NarrowEnum { enumeration, bytes } => members_with(program, id, enumeration)
                .map(|member| MemberEdit { member, change: Change::Narrow(bytes) })
                .collect(),
            Self::EnumBits { member, width } => one(member, Change::BitField(width)),
            Self::BoolBit { member } => one(member, Change::BitField(1)),
            Self::SplitOptional { member, value } => one(member, Change::SplitOffFlag(value)),
            Self::ReorderHeld { .. } => Vec::new(),
        }
    }

    /// Steps of one rank are one kind of edit. A lower rank disturbs less code.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::NarrowEnum { .. } | Self::EnumBits { .. } => 0,
            Self::ReorderHeld { .. } => 1,
            Self::BoolBit { .. } => 2,
            Self::SplitOptional { .. } => 3,
        }
    }
}

pub fn members_with(
    program: &Program,
    id: RecordId,
    enumeration: EnumId,
) -> impl Iterator<Item = usize> {
    let members = &program[id].members;
    (0..members.len()).filter(move |&member| members[member].enumeration() == Some(enumeration))
}
