//! What the engine answers.

use serde::{Deserialize, Serialize};

use super::rule::Rule;
use crate::model::{Base, Element, RecordId, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VirtualBase {
    pub class: RecordId,
    pub placement: Placement,
    /// A vtordisp fills the four bytes before it.
    pub has_vtordisp: bool,
}

/// A virtual base that is the primary base of a subobject, and so shares its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub class: RecordId,
    /// The virtual base that holds the subobject; none for the non-virtual part.
    pub within: Option<RecordId>,
    pub offset: u64,
}

/// A direct base or member that is an empty class, or contains one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct EmptyCarrier {
    pub class: RecordId,
    pub offset: u64,
    pub count: u64,
    pub role: PartRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum PartRole {
    Base,
    VirtualBase,
    /// A complete object, which brings its own virtual bases.
    Member,
}

/// How gcc keeps a small record in registers. On i686, a record that gcc treats as an integer is
/// also aligned like an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum MachineMode {
    /// No register can hold it, nor any record that has it as a part.
    #[default]
    Memory,
    /// An integer, or one complex number, which is aligned in the same way.
    Integer,
    Vector,
}

/// What the C++11 rule for PODs needs to know about a class's bases and members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PodTraits {
    pub is_trivial: bool,
    pub is_standard_layout: bool,
    pub has_data: bool,
}

/// Sizes and offsets are bytes, unless their names say bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The record, or something in it, has an alignment attribute.
    pub(super) is_user_aligned: bool,
    /// Worked out only for gcc on i686.
    pub(super) mode: MachineMode,
    /// The record's alignment before gcc lowered it to the alignment of its machine mode.
    pub(super) unlowered_align: u32,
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
    pub(super) carriers: Vec<EmptyCarrier>,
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
            pod_traits: PodTraits { is_trivial: true, is_standard_layout: true, has_data: true },
            ..Self::default()
        }
    }

    /// Adds a virtual base to the list, unless it was reached by another path already.
    pub(super) fn list_virtual_base(&mut self, class: RecordId, has_vtordisp: bool) {
        match self.virtual_bases.iter_mut().find(|base| base.class == class) {
            Some(listed) => listed.has_vtordisp |= has_vtordisp,
            None => {
                let placement = Placement::UNPLACED;
                self.virtual_bases.push(VirtualBase { class, placement, has_vtordisp });
            }
        }
    }

    /// Gives each direct virtual base the place that it has among the virtual bases.
    pub(super) fn copy_virtual_placements(&mut self, direct: &[Base]) {
        for (base, placement) in direct.iter().zip(&mut self.bases) {
            let is_same = |placed: &&VirtualBase| {
                base.is_virtual && base.class.record() == Some(placed.class)
            };
            if let Some(placed) = self.virtual_bases.iter().find(is_same) {
                *placement = placed.placement;
            }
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

    /// Whether the record, or anything in it, has an alignment attribute.
    pub fn has_requested_alignment(&self) -> bool {
        self.is_user_aligned || self.required_align > 1
    }

    /// Whether an empty class lies anywhere inside it.
    pub fn holds_empty_class(&self) -> bool {
        self.is_empty || !self.carriers.is_empty()
    }

    /// Whether nothing that holds this type can tell it from `other`.
    pub fn is_interchangeable_with(&self, other: &Self) -> bool {
        let outline = |class: &Self| {
            let sizes = (class.size, class.dsize, class.nvsize, class.overlap_size);
            let aligns = (
                class.align,
                class.nvalign,
                class.required_align,
                class.has_own_align,
                class.is_user_aligned,
            );
            let flags = (
                class.is_empty,
                class.is_nearly_empty,
                class.is_pod,
                class.is_cpp03_pod,
                class.is_packed,
                class.pod_traits,
            );
            (
                sizes,
                aligns,
                flags,
                class.vbptr,
                class.leads_with_zero_size,
                class.ends_with_zero_size,
            )
        };
        outline(self) == outline(other)
            && self.virtual_bases == other.virtual_bases
            && self.carriers.is_empty()
            && other.carriers.is_empty()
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

/// Rounds `value` up to a multiple of `align`, a power of two.
pub const fn round_up(value: u64, align: u64) -> u64 {
    (value + align - 1) & !(align - 1)
}

pub(super) fn within_limit(bytes: u64) -> Result<u64, LayoutError> {
    if bytes > limits::TYPE_BYTES { Err(LayoutError::PastLimit) } else { Ok(bytes) }
}
