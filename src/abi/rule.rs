//! The rules by name, so that a report can say why a part is where it is.

use serde::{Deserialize, Serialize};

/// The rule that put a part where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Rule {
    NaturalAlignment,
    RequestedAlignment,
    Packing,
    UnionMember,
    FlexibleArray,
    /// The bit-field takes the next free bits.
    BitFieldShares,
    /// The bit-field was moved, since it would have crossed a boundary of its type.
    BitFieldCrosses,
    BitFieldOpensUnit,
    BitFieldJoinsUnit,
    BitFieldTooWide,
    ZeroWidthBitField,
    PrimaryBase,
    Base,
    EmptyBase,
    EmptyMember,
    /// Two empty objects of one type may not share an address.
    DistinctAddress,
    /// MSVC leaves a byte between two zero-sized bases.
    ZeroSizedGap,
    VirtualBase,
    /// A nearly empty virtual base shares the vptr of the subobject whose primary base it is.
    SharedVirtualBase,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::NaturalAlignment => "natural_alignment",
            Self::RequestedAlignment => "requested_alignment",
            Self::Packing => "packing",
            Self::UnionMember => "union_member",
            Self::FlexibleArray => "flexible_array",
            Self::BitFieldShares => "bit_field_shares",
            Self::BitFieldCrosses => "bit_field_crosses",
            Self::BitFieldOpensUnit => "bit_field_opens_unit",
            Self::BitFieldJoinsUnit => "bit_field_joins_unit",
            Self::BitFieldTooWide => "bit_field_too_wide",
            Self::ZeroWidthBitField => "zero_width_bit_field",
            Self::PrimaryBase => "primary_base",
            Self::Base => "base",
            Self::EmptyBase => "empty_base",
            Self::EmptyMember => "empty_member",
            Self::DistinctAddress => "distinct_address",
            Self::ZeroSizedGap => "zero_sized_gap",
            Self::VirtualBase => "virtual_base",
            Self::SharedVirtualBase => "shared_virtual_base",
        }
    }
}
