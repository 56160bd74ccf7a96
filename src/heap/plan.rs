//! Flattens each type once into the steps that reading one of its objects takes.

use std::sync::OnceLock;

use super::containers::{self, Container, Reading};
use super::graph::{Composite, NodeId, Slot, SlotKind, TypeGraph, TypeKind};
use super::hints::{Effect, Figure, Frame, Hints, Outcome, SiteHint};
use super::process::Memory;
use super::shapes::{Field, Nested};
use super::site::{Owner, Site};
use super::space::Space;
use crate::model::{Language, names};

/// No box makes a Rust enum of this size smaller, so its variants are not counted.
const LEAST_BOXED_BYTES: u64 = 16;

/// One plan takes in this many members at most. Only unions nested in unions come near it.
const MAX_MEMBERS: usize = 200_000;
/// A library's template arguments could lead in a circle where its members cannot.
const MAX_DEPTH: usize = 400;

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
        cases: Vec<(Option<u64>, Vec<Step>)>,
    },
    Repeat {
        count: u64,
        stride: u64,
        steps: Vec<Step>,
    },
    /// A case without a number takes all other tags.
    Choice {
        tag: Field,
        cases: Vec<(Option<u64>, Vec<Step>)>,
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
    pub extent: Extent,
}

/// What is known of how many objects a pointer points to.
pub enum Extent {
    /// The integers beside it whose names suggest a length or a capacity.
    Unknown(Vec<Field>),
    /// It may be a part of a larger array.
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
fn chosen(cases: &[(Option<u64>, Vec<Step>)], tag: Option<u64>) -> &[Step] {
    let case = |number| cases.iter().find(|(case, _)| *case == number);
    tag.and_then(|_| case(tag).or_else(|| case(None))).map_or(&[], |(_, steps)| steps)
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub size: u64,
    pub align: u64,
    pub is_polymorphic: bool,
    /// Where its flexible array starts.
    pub tail: Option<Nested>,
    /// Some step may lead to another block.
    pub leads_on: bool,
}

impl Plan {
    /// The bytes of the object at `address`, if a hint gives the length of its flexible array.
    pub fn hinted_size(&self, memory: &Memory, address: u64) -> Option<u64> {
        let (step, tail) = self.steps.iter().rev().find_map(|step| match &step.action {
            Action::Tail(tail) => Some((step, tail)),
            _ => None,
        })?;
        let length = tail.length.as_ref()?.read(memory, address.wrapping_add(step.offset))?;
        length.checked_mul(tail.stride)?.checked_add(step.offset)
    }

    /// Each type that counts in one value, with how many of it there is room for.
    pub fn objects(&self) -> Vec<(NodeId, u64)> {
        objects_in(&self.steps)
    }
}

fn objects_in(steps: &[Step]) -> Vec<(NodeId, u64)> {
    let in_step = |step: &Step| match &step.action {
        Action::Object(ty) => vec![(*ty, 1)],
        Action::Repeat { count, steps, .. } => objects_in(steps)
            .into_iter()
            .map(|(ty, each)| (ty, count.saturating_mul(each)))
            .collect(),
        // Of several alternatives, one that shrinks may leave the whole as large as it was.
        Action::Choice { cases, .. }
            if cases.iter().filter(|case| !case.1.is_empty()).count() == 1 =>
        {
            cases.iter().flat_map(|(_, steps)| objects_in(steps)).collect()
        }
        _ => Vec::new(),
    };
    steps.iter().flat_map(in_step).collect()
}

pub struct Plans<'a> {
    pub types: &'a TypeGraph,
    pub hints: &'a Hints,
    plans: Vec<OnceLock<Box<Plan>>>,
}

impl<'a> Plans<'a> {
    pub fn new(types: &'a TypeGraph, hints: &'a Hints) -> Self {
        Self { types, hints, plans: types.ids().map(|_| OnceLock::new()).collect() }
    }

    #[inline]
    pub fn of(&self, id: NodeId) -> &Plan {
        self.plans[id.index()].get_or_init(|| Box::new(self.flatten(id)))
    }

    /// A number or a character, or an array of those.
    pub fn is_scalar(&self, id: NodeId) -> bool {
        !self.of(id).leads_on && self.types.record(self.types.element(id)).is_none()
    }

    /// Calls `visit` with the type, the address and the number of each run of values that the hint
    /// puts in the array of bytes at `at`.
    pub fn embedded(
        &self,
        hint: u32,
        space: &Space,
        at: u64,
        visit: &mut dyn FnMut(NodeId, u64, u64),
    ) {
        let SiteHint { effect: Effect::Embedded(rule), offset, usage, .. } =
            &self.hints.of_sites[hint as usize]
        else {
            return;
        };
        let frame = Frame { holder: at.wrapping_sub(*offset), this: at, index: 0 };
        let end = space.blocks.containing(at).map_or(u64::MAX, |block| block.end());
        rule.apply(
            &space.memory,
            frame,
            Outcome::new(NodeId::VOID, at),
            &mut |Outcome { ty, address, length, .. }| {
                let bytes = self.of(ty).size.saturating_mul(length.unwrap_or(1));
                // Values that lay before the array could hold the array again, without end.
                let is_inside = address >= at && address.saturating_add(bytes) <= end;
                let is_own_holder = address == at && self.types.has_bytes_at(ty, 0);
                if is_inside && !is_own_holder && space.memory.get(address, bytes).is_some() {
                    usage.note();
                    visit(ty, address, length.unwrap_or(1));
                }
            },
        );
    }

    fn flatten(&self, id: NodeId) -> Plan {
        let types = self.types;
        let mut builder =
            Builder { types, hints: self.hints, members: 0, objects: 0, enclosing: Vec::new() };
        let mut steps = builder.steps(id, Context { is_last: true, ..Context::default() });
        // A library's type counts as itself only if it carries none of the program's, and is more
        // than a pointer.
        if builder.objects == 0 && types.record(id).is_some() && types.size(id) > 16 {
            steps
                .insert(0, Step { offset: 0, owner: Owner::default(), action: Action::Object(id) });
        }
        Plan {
            leads_on: steps.iter().any(Step::may_lead_on),
            steps,
            size: types.size(id),
            align: types.align(id),
            is_polymorphic: types.is_polymorphic(id),
            tail: types.record(id).and_then(|_| types.tail(id)),
        }
    }
}

/// Where in the outermost type the builder is.
#[derive(Clone, Copy, Default)]
struct Context {
    /// From the step that it is nested in, and from the start of the outermost type.
    offset: u64,
    inside: u64,
    owner: Owner,
    is_in_library: bool,
    is_owning: bool,
    /// Nothing follows, so an array here may run on.
    is_last: bool,
    depth: usize,
}

impl Context {
    fn at(self, offset: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(offset),
            inside: self.inside.wrapping_add(offset),
            ..self
        }
    }

    /// For the steps inside another step.
    fn nested(self, offset: u64) -> Self {
        Self { offset, is_last: false, ..self.at(offset) }
    }

    fn step(self, action: Action) -> Step {
        Step { offset: self.offset, owner: self.owner, action }
    }
}

struct Builder<'a> {
    types: &'a TypeGraph,
    hints: &'a Hints,
    members: usize,
    objects: usize,
    /// The records that the builder is in, each with its `Context::inside`.
    enclosing: Vec<(NodeId, u64)>,
}

impl<'a> Builder<'a> {
    /// The hint for the member that `context` is at, with its position.
    fn hint(&self, context: Context) -> Option<(u32, &'a SiteHint)> {
        let is_inside = |holder, offset| {
            self.enclosing.contains(&(holder, context.inside.wrapping_sub(offset)))
        };
        let position = self.hints.at(context.owner.site?, is_inside)?;
        Some((position, &self.hints.of_sites[position as usize]))
    }

    fn within<T>(
        &mut self,
        record: NodeId,
        context: Context,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.enclosing.push((record, context.inside));
        let built = build(self);
        self.enclosing.pop();
        built
    }

    fn steps(&mut self, id: NodeId, context: Context) -> Vec<Step> {
        self.members += 1;
        if self.members > MAX_MEMBERS || context.depth > MAX_DEPTH {
            return Vec::new();
        }
        let context = Context { depth: context.depth + 1, ..context };
        if let Some(reading) = containers::reading(self.types, id) {
            return self.special(id, reading, context);
        }
        match &self.types[id].shape {
            &TypeKind::Pointer { target, owns } => {
                vec![context.step(pointer(target, owns || context.is_owning))]
            }
            &TypeKind::Array { element, count } => {
                Vec::from_iter(self.array(element, count, context))
            }
            TypeKind::Record(record) => {
                self.within(id, context, |builder| builder.record(id, record, context))
            }
            _ => Vec::new(),
        }
    }

    fn array(&mut self, element: NodeId, count: u64, context: Context) -> Option<Step> {
        let (steps, stride) = (self.steps(element, context.nested(0)), self.types.size(element));
        let length = self.hint(context).and_then(|(_, hint)| match &hint.effect {
            Effect::Tail(length) | Effect::Pointers { tail: Some(length), .. } => {
                Some(hint.figure(length))
            }
            _ => None,
        });
        if (steps.is_empty() && length.is_none()) || stride == 0 {
            return None;
        }
        let is_flexible = count <= 1 && context.is_last && !context.is_in_library;
        Some(context.step(if is_flexible && context.owner.site.is_some() {
            Action::Tail(Tail { declared: count, stride, length, steps })
        } else {
            Action::Repeat { count, stride, steps }
        }))
    }

    fn special(&mut self, id: NodeId, reading: Reading, context: Context) -> Vec<Step> {
        let context = Context { is_last: false, is_owning: false, ..context };
        vec![match reading {
            Reading::Wrapper(value) => return self.steps(value.ty, context.at(value.offset)),
            Reading::Container(container) => {
                let has_own_allocator = containers::has_own_allocator(self.types, id);
                context.step(Action::Container {
                    container,
                    is_whole_member: false,
                    has_own_allocator,
                })
            }
            Reading::Tagged { tag, cases } => {
                let mut value = |Nested { offset, ty }| self.steps(ty, context.nested(offset));
                let case =
                    |(number, held): (_, Option<_>)| (number, held.map_or(Vec::new(), &mut value));
                context.step(Action::Choice { tag, cases: cases.into_iter().map(case).collect() })
            }
            Reading::Slice { pointer, element, length } => {
                let slice = Pointer { target: element, owns: false, extent: Extent::Slice(length) };
                context.at(pointer).step(Action::Pointer(slice))
            }
            Reading::Interface { has_table } => context.at(8).step(Action::Interface { has_table }),
            Reading::Dyn { pointer, vtable, is_shared } => context
                .at(pointer)
                .step(Action::Dyn { vtable: vtable.wrapping_sub(pointer), is_shared }),
        }]
    }

    fn record(&mut self, id: NodeId, record: &Composite, mut context: Context) -> Vec<Step> {
        let (name, mut steps) = (&self.types[id].name, Vec::new());
        if !name.is_empty() {
            context.is_in_library = self.types.is_library(id);
        }
        context.is_owning =
            context.is_in_library && (context.is_owning || names::identifier(name) == "unique_ptr");
        if !context.is_in_library && context.owner.object.is_none() {
            context.owner.object = Some(id);
            self.objects += 1;
            steps.push(context.step(Action::Object(id)));
        }
        let positions = 0..record.slots.len();
        if let Some(tag) = record.tag {
            let case = |position: usize| match record.slots[position].kind {
                SlotKind::Variant { discriminant } => {
                    let mut steps = self.slot(id, position, context.nested(0));
                    if !context.is_in_library && self.types.size(id) > LEAST_BOXED_BYTES {
                        // Each sample of a variant is one object that has it.
                        let owner = Owner {
                            site: Some(Site::Member(id, position as u32)),
                            ..context.owner
                        };
                        steps.push(Step {
                            offset: 0,
                            owner,
                            action: Action::Value(Probe::Bool(tag)),
                        });
                    }
                    Some((discriminant.map(|value| value & tag.mask), steps))
                }
                _ => None,
            };
            steps.push(
                context.step(Action::Choice { tag, cases: positions.filter_map(case).collect() }),
            );
        } else if record.is_union {
            let members = positions
                .map(|position| (position as u32, self.slot(id, position, context.nested(0))));
            let members = members.filter(|(_, steps)| steps.iter().any(Step::may_lead_on));
            // Without a tag, a member that has a hint is taken to be in use.
            let (hinted, members): (Vec<_>, Vec<_>) =
                members.partition(|(_, steps)| steps.iter().any(Step::is_hinted));
            let hinted = hinted.into_iter().flat_map(|(_, steps)| steps).filter(Step::may_lead_on);
            steps.extend(
                hinted
                    .map(|step| Step { offset: step.offset.wrapping_add(context.offset), ..step }),
            );
            steps.extend((!members.is_empty()).then(|| context.step(Action::Union(members))));
        } else {
            for position in positions {
                let is_last = position + 1 == record.slots.len() && record.may_run_on();
                let context = Context { is_last: context.is_last && is_last, ..context };
                steps.extend(self.slot(id, position, context));
            }
        }
        steps
    }

    /// `context` is that of the record.
    fn slot(&mut self, record: NodeId, position: usize, mut context: Context) -> Vec<Step> {
        let slot = &self.types.slots(record)[position];
        match slot.kind {
            SlotKind::Vptr => Vec::new(),
            SlotKind::VirtualBase { offset_slot } => {
                let steps = self.steps(slot.ty, context.nested(0));
                vec![context.step(Action::VirtualBase { offset_slot, steps })]
            }
            SlotKind::Member | SlotKind::BitField { .. } if !context.is_in_library => {
                let site = Site::Member(record, position as u32);
                context.owner.site = Some(site);
                let mut steps = self.member(record, slot, context.at(slot.offset));
                let probe = self.probe(slot, &steps, context.offset);
                steps.extend(probe.map(|probe| context.step(Action::Value(probe))));
                steps
            }
            _ => self.steps(slot.ty, context.at(slot.offset)),
        }
    }

    /// A member that the program declares. `context` is its own.
    fn member(&mut self, record: NodeId, slot: &Slot, context: Context) -> Vec<Step> {
        let Some((position, hint)) = self.hint(context) else {
            return self.plain_member(record, slot, context);
        };
        vec![context.step(match &hint.effect {
            Effect::Tail(_) => return self.plain_member(record, slot, context),
            Effect::Embedded(_) => Action::Embedded(position),
            Effect::Pointers { .. } => {
                let steps = self.plain_member(record, slot, Context { offset: 0, ..context });
                Action::Hinted { hint: position, steps }
            }
            Effect::Union { tag, cases } => self.within(slot.ty, context, |builder| {
                let case =
                    |&(value, member)| (value, builder.slot(slot.ty, member, context.nested(0)));
                Action::HintedChoice {
                    tag: hint.figure(tag),
                    cases: cases.iter().map(case).collect(),
                }
            }),
        })]
    }

    fn plain_member(&mut self, record: NodeId, slot: &Slot, context: Context) -> Vec<Step> {
        let (types, mut steps) = (self.types, self.steps(slot.ty, context));
        let may_be_array = types.size(slot.ty) == 8 && types.language(record) != Some(Language::Go);
        match &mut steps[..] {
            [Step { action: Action::Pointer(pointer), .. }] if may_be_array => {
                pointer.extent = Extent::Unknown(likely_lengths(types, record, slot));
            }
            [Step { action: Action::Container { is_whole_member, .. }, .. }] => {
                *is_whole_member = types.is_library(slot.ty);
            }
            _ => {}
        }
        steps
    }

    /// Its field is read from the record, which lies at `record_offset`.
    fn probe(&self, slot: &Slot, steps: &[Step], record_offset: u64) -> Option<Probe> {
        let types = self.types;
        let is_optional = matches!(names::identifier(&types[slot.ty].name), "Option" | "optional");
        let is_smart =
            matches!(names::identifier(&types[slot.ty].name), "unique_ptr" | "shared_ptr");
        let from_record = |step: &Step| record_offset.wrapping_sub(step.offset);
        match (&types[slot.ty].shape, steps.first()) {
            (TypeKind::Bool, _) => Some(Probe::Bool(types.field(slot)?)),
            (&(TypeKind::Integer { is_signed } | TypeKind::Enum { is_signed, .. }), None) => {
                let field = types.field(slot).filter(|_| types.size(slot.ty) <= 8)?;
                Some(Probe::Integer { field, is_signed })
            }
            (TypeKind::Pointer { .. }, _) => {
                Some(Probe::Nullable { field: types.field(slot)?, null: 0 })
            }
            (_, Some(step @ Step { action: Action::Pointer(_), .. })) if is_smart => {
                Some(Probe::Nullable {
                    field: Field::new(0, 8).seen_from(from_record(step)),
                    null: 0,
                })
            }
            (_, Some(step @ Step { action: Action::Choice { tag, cases }, .. }))
                if is_optional && types.is_library(slot.ty) =>
            {
                // Both languages list the case without a value first.
                let null = cases.first()?.0?;
                Some(Probe::Nullable { field: tag.seen_from(from_record(step)), null })
            }
            _ => None,
        }
    }
}

impl Step {
    fn is_hinted(&self) -> bool {
        matches!(
            self.action,
            Action::Hinted { .. } | Action::Embedded(_) | Action::HintedChoice { .. }
        )
    }

    fn may_lead_on(&self) -> bool {
        !matches!(self.action, Action::Object(_) | Action::Value(_))
    }
}

fn pointer(target: NodeId, owns: bool) -> Action {
    Action::Pointer(Pointer { target, owns, extent: Extent::Unknown(Vec::new()) })
}

/// The integers near a pointer whose names suggest that they count its elements, the nearest first.
fn likely_lengths(types: &TypeGraph, record: NodeId, pointer: &Slot) -> Vec<Field> {
    const WORDS: [&str; 9] = ["len", "size", "count", "cnt", "num", "used", "cap", "alloc", "max"];
    const NEAR_BYTES: u64 = 24;
    let (own_name, mut found) = (pointer.name.to_lowercase(), Vec::new());
    for slot in types.slots(record) {
        let name = slot.name.to_lowercase();
        let name = name.trim_matches('_');
        let own_name = own_name.trim_matches('_');
        let names_the_pointer =
            name.ends_with(own_name) || (own_name.len() > 2 && name.starts_with(own_name));
        let counts = WORDS.iter().any(|word| name.contains(word))
            || matches!(name, "n" | "nr")
            || (name.starts_with('n') && names_the_pointer);
        let distance = if names_the_pointer { 0 } else { slot.offset.abs_diff(pointer.offset) };
        if counts
            && distance <= NEAR_BYTES
            && matches!(types[slot.ty].shape, TypeKind::Integer { .. })
        {
            found
                .extend(types.field(slot).map(|field| (distance, field.seen_from(pointer.offset))));
        }
    }
    found.sort_by_key(|&(distance, _)| distance);
    // Where some are named after the pointer, the others count something else.
    if found.first().is_some_and(|&(distance, _)| distance == 0) {
        found.retain(|&(distance, _)| distance == 0);
    }
    found.into_iter().map(|(_, field)| field).collect()
}
