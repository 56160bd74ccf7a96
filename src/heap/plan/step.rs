//! The steps that read one object, and the walk that applies them to a process's memory.

use crate::heap::containers::Container;
use crate::heap::graph::NodeId;
use crate::heap::hints::{Cases, Figure, case_for};
use crate::heap::process::Memory;
use crate::heap::shapes::Field;
use crate::heap::site::Owner;

pub struct Step {
    pub offset: u64,
    pub owner: Owner,
    pub action: Action,
}

/// The offsets of nested steps and of fields count from the step's own place.
pub enum Action {
    /// An object that counts starts here.
    Object(NodeId),
    Value(Probe),
    Pointer(Pointer),
    Dyn {
        vtable: u64,
        is_shared: bool,
    },
    Container {
        container: Box<dyn Container>,
        is_whole_member: bool,
        has_own_allocator: bool,
    },
    /// A flexible array, which runs to the end of its block unless a hint gives its length.
    Tail(Tail),
    /// The members of a union that nothing tells apart.
    Union(Vec<UnionMember>),
    /// The data word of a Go interface.
    Interface {
        has_table: bool,
    },
    /// The hint at this position is about the pointers in these steps.
    Hinted {
        hint: u32,
        steps: Vec<Step>,
    },
    /// The hint at this position says what an array of bytes holds.
    Embedded(u32),
    /// As `Choice`, with the tag that a hint gives.
    HintedChoice {
        tag: Figure,
        cases: Cases<Vec<Step>>,
    },
    Repeat {
        count: u64,
        stride: u64,
        steps: Vec<Step>,
    },
    /// The steps of the case that a tag in the object selects.
    Choice {
        tag: Field,
        cases: Cases<Vec<Step>>,
    },
    VirtualBase {
        offset_slot: u64,
        steps: Vec<Step>,
    },
}

/// A member's position in its union, and its steps.
pub type UnionMember = (u32, Vec<Step>);

pub struct Tail {
    /// Zero, or one in older C.
    pub declared: u64,
    pub stride: u64,
    pub length: Option<Figure>,
    pub steps: Vec<Step>,
}

/// What is noted about a member's value.
#[derive(Clone, Copy)]
pub enum Probe {
    Integer {
        field: Field,
        is_signed: bool,
    },
    Bool(Field),
    /// A pointer or an optional value, which is not set while the field holds `null`.
    Nullable {
        field: Field,
        null: u64,
    },
}

pub struct Pointer {
    pub target: NodeId,
    /// It is a `unique_ptr` or a `Box`, and so does not dangle.
    pub owns: bool,
    pub length: Length,
}

/// What is known of how many objects a pointer points to.
pub enum Length {
    /// Nothing states it. These integers beside the pointer are named like a length or a capacity.
    Unknown(Vec<Field>),
    /// This field holds it. The elements may be a part of a larger array.
    Slice(Field),
}

/// Calls `visit` with each step that applies to the object at `base`, and with its address.
/// Arrays, tags and virtual bases are dealt with here, and never reach `visit`.
pub fn walk<'p>(
    steps: &'p [Step],
    memory: &Memory,
    base: u64,
    visit: &mut impl FnMut(&'p Step, u64),
) {
    for step in steps {
        let at = base.wrapping_add(step.offset);
        match &step.action {
            Action::Repeat { count, stride, steps } => {
                if memory.get(at, count.saturating_mul(*stride)).is_some() {
                    (0..*count).for_each(|index| walk(steps, memory, at + index * stride, visit));
                }
            }
            Action::Choice { tag, cases } => {
                walk(chosen(cases, tag.read(memory, at)), memory, at, visit)
            }
            Action::HintedChoice { tag, cases } => {
                walk(chosen(cases, tag.read(memory, at)), memory, at, visit)
            }
            Action::VirtualBase { offset_slot, steps } => {
                let offset = memory.field(memory.field(at, 0), offset_slot.wrapping_neg());
                if offset != 0 {
                    walk(steps, memory, at.wrapping_add(offset), visit);
                }
            }
            _ => visit(step, at),
        }
    }
}

#[inline]
fn chosen(cases: &Cases<Vec<Step>>, tag: Option<u64>) -> &[Step] {
    tag.and_then(|tag| case_for(cases, tag)).map_or(&[], Vec::as_slice)
}

impl Step {
    pub(super) fn is_hinted(&self) -> bool {
        matches!(
            self.action,
            Action::Hinted { .. } | Action::Embedded(_) | Action::HintedChoice { .. }
        )
    }

    pub(super) fn may_lead_on(&self) -> bool {
        !matches!(self.action, Action::Object(_) | Action::Value(_))
    }
}
