//! What the engine answers.

use super::empties::Holder;
use super::pod::PodTraits;
use super::{Target, round_up};
use crate::model::{Dialect, Element, Extent, RecordId, Type, limits};

/// The rule that put a part where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    NaturalAlignment,
    RequestedAlignment,
    Packing,
    UnionMember,
    FlexibleArray,
    /// It takes the next free bits.
    BitFieldShares,
    /// It would have crossed a boundary of its type.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub bit_offset: u64,
    /// The alignment that it was placed at, in bytes.
    pub align: u32,
    pub rule: Rule,
}

impl Placement {
    pub(super) const UNPLACED: Self = Self::at_byte(0, 1, Rule::Base);

    pub(super) const fn at_byte(offset: u64, align: u32, rule: Rule) -> Self {
        Self { bit_offset: offset * 8, align, rule }
    }

    pub fn offset(&self) -> u64 {
        self.bit_offset / 8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VirtualBase {
    pub class: RecordId,
    pub placement: Placement,
    /// A vtordisp fills the four bytes before it.
    pub has_vtordisp: bool,
}

/// A virtual base that is the primary base of a subobject, and so shares its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Claim {
    pub class: RecordId,
    /// The virtual base that holds the subobject; none for the non-virtual part.
    pub within: Option<RecordId>,
    pub offset: u64,
}

/// Sizes and offsets are bytes, unless their names say bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
    /// The end of the data, virtual bases included.
    pub dsize: u64,
    /// The room that it takes as a base.
    pub nvsize: u64,
    pub nvalign: u32,
    /// Under MSVC, the alignment that packing cannot lower.
    pub required_align: u32,
    pub is_empty: bool,
    /// Has a vptr or a vbptr, its own or a base's.
    pub is_dynamic: bool,
    pub has_virtual_functions: bool,
    /// POD for the purpose of layout: it keeps its tail padding to itself.
    pub is_pod: bool,
    /// The base whose vptr it shares.
    pub primary_base: Option<RecordId>,
    pub has_own_vptr: bool,
    /// Where its vbptr is, and whether it is its own.
    pub vbptr: Option<(u64, bool)>,
    /// Where the members start, before MSVC moves them for a vfptr or vbptr.
    pub members_start: u64,
    /// Where the members end, in bits, on the same scale.
    pub members_end_bit: u64,
    /// Parallel to the declaration's bases.
    pub bases: Vec<Placement>,
    /// Parallel to the declaration's fields.
    pub fields: Vec<Placement>,
    /// Direct and indirect, in the order in which they are placed.
    pub virtual_bases: Vec<VirtualBase>,

    pub(super) is_packed: bool,
    pub(super) has_own_align: bool,
    /// It, or something in it, has an alignment attribute.
    pub(super) is_user_aligned: bool,
    /// For gcc on i686: it is handled like an integer of its size.
    pub(super) fits_a_register: bool,
    /// What `packed` asks about, even where the target's rule for tails is another.
    pub(super) is_cpp03_pod: bool,
    /// The room that it takes as a `[[no_unique_address]]` member.
    pub(super) overlap_size: u64,
    pub(super) has_fields: bool,
    pub(super) is_nearly_empty: bool,
    pub(super) has_extendable_vptr: bool,
    pub(super) leads_with_zero_size: bool,
    pub(super) ends_with_zero_size: bool,
    pub(super) pod_traits: PodTraits,
    pub(super) non_virtual_bases: Vec<RecordId>,
    pub(super) largest_empty: u64,
    pub(super) holders: Vec<Holder>,
    pub(super) claims: Vec<Claim>,
}

impl Layout {
    /// Stands in for a type that the rules do not explain, so that its users can still be judged.
    pub fn opaque(size: u64, align: u32) -> Self {
        Self {
            size,
            align,
            dsize: size,
            nvsize: size,
            nvalign: align,
            is_pod: true,
            is_cpp03_pod: true,
            overlap_size: size,
            pod_traits: PodTraits::PLAIN,
            ..Self::default()
        }
    }

    /// The bytes that it occupies as a base.
    pub fn base_extent(&self) -> u64 {
        if self.is_empty { 0 } else { self.nvsize }
    }

    /// The bytes that it occupies as a `[[no_unique_address]]` member.
    pub fn overlappable_extent(&self) -> u64 {
        if self.is_empty { 0 } else { self.overlap_size.min(self.size) }
    }

    /// Whether it, or anything in it, has an alignment attribute.
    pub fn has_requested_alignment(&self) -> bool {
        self.is_user_aligned || self.required_align > 1
    }

    /// Whether an empty class lies anywhere inside it.
    pub fn holds_empty_class(&self) -> bool {
        self.is_empty || !self.holders.is_empty()
    }

    /// Whether nothing that holds this type can tell it from `other`.
    pub fn is_interchangeable_with(&self, other: &Self) -> bool {
        let outline = |it: &Self| {
            let sizes = (it.size, it.dsize, it.nvsize, it.overlap_size);
            let aligns =
                (it.align, it.nvalign, it.required_align, it.has_own_align, it.is_user_aligned);
            let flags = (
                it.is_empty,
                it.is_nearly_empty,
                it.is_pod,
                it.is_cpp03_pod,
                it.is_packed,
                it.pod_traits,
            );
            (sizes, aligns, flags, it.vbptr, it.leads_with_zero_size, it.ends_with_zero_size)
        };
        outline(self) == outline(other)
            && self.virtual_bases == other.virtual_bases
            && self.holders.is_empty()
            && other.holders.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("it depends on a type that has no definition")]
    Incomplete,
    #[error("it is larger or more tangled than the limits allow")]
    PastLimit,
}

/// The layouts of the records that a declaration may hold by value.
pub trait Layouts {
    fn layout(&self, id: RecordId) -> Option<&Layout>;

    fn of(&self, element: Element) -> Result<(RecordId, &Layout), LayoutError> {
        let id = element.record().ok_or(LayoutError::Incomplete)?;
        Ok((id, self.layout(id).ok_or(LayoutError::Incomplete)?))
    }
}

impl Layouts for Vec<Option<Layout>> {
    fn layout(&self, id: RecordId) -> Option<&Layout> {
        self.get(id.index())?.as_ref()
    }
}

/// A member's type, before any attribute or packing applies.
pub(super) struct Measured<'a> {
    pub size: u64,
    pub align: u32,
    pub class: Option<&'a Layout>,
}

impl<'a> Measured<'a> {
    pub fn new(
        ty: &Type,
        dialect: &Dialect,
        target: &Target,
        known: &'a impl Layouts,
    ) -> Result<Self, LayoutError> {
        let (mut size, mut align, class) = match target.measure(ty.element, dialect) {
            Some((size, align)) => (size, align, None),
            None => known.of(ty.element).map(|(_, it)| (it.size, it.align, Some(it)))?,
        };
        if ty.is_atomic {
            (size, align) = target.atomic(size, align, dialect);
        }
        size = within_limit(size.saturating_mul(ty.extent.count()))?;
        if ty.extent != Extent::Single && target.is_msvc() && target.pointer == 8 {
            size = round_up(size, align.into());
        }
        Ok(Self { size, align, class })
    }
}

pub(super) fn within_limit(bytes: u64) -> Result<u64, LayoutError> {
    if bytes > limits::TYPE_BYTES { Err(LayoutError::PastLimit) } else { Ok(bytes) }
}
