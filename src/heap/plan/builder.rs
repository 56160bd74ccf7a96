//! Derives a type's steps from its members, the known containers, and the user's hints.

use itertools::Itertools;

use super::step::{Action, Length, Pointer, Probe, Step, Tail};
use crate::heap::containers::{self, Reading};
use crate::heap::graph::{Composite, NodeId, NodeKind, Slot, SlotKind, TypeGraph};
use crate::heap::hints::{Effect, Hints, SiteHint};
use crate::heap::shapes::{Field, Nested};
use crate::heap::site::{Owner, Site};
use crate::model::{Language, names};

/// No box makes a Rust enum of this size smaller, so its variants are not counted.
const LEAST_BOXED_BYTES: u64 = 16;

/// One plan takes in this many members at most. Only unions nested in unions come near it.
const MAX_MEMBERS: usize = 200_000;
/// A library's template arguments could lead in a circle where its members cannot.
const MAX_DEPTH: usize = 400;

pub fn steps_of(types: &TypeGraph, hints: &Hints, id: NodeId) -> Vec<Step> {
    let mut builder = Builder { types, hints, members: 0, objects: 0, enclosing: Vec::new() };
    let mut steps = builder.steps(id, Context { is_last: true, ..Context::default() });
    // A library's type is counted only if it holds no type of the program's own, and is larger
    // than a smart pointer.
    if builder.objects == 0 && types.record(id).is_some() && types.size(id) > 16 {
        steps.insert(0, Context::default().step(Action::Object(id)));
    }
    steps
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
        match &self.types[id].kind {
            &NodeKind::Pointer { target, owns } => {
                vec![context.step(pointer(target, owns || context.is_owning))]
            }
            &NodeKind::Array { element, count } => {
                Vec::from_iter(self.array(element, count, context))
            }
            NodeKind::Record(record) => {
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
                let slice = Pointer { target: element, owns: false, length: Length::Slice(length) };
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
            let case = |position: usize| {
                let SlotKind::Variant { discriminant } = record.slots[position].kind else {
                    return None;
                };
                let mut steps = self.slot(id, position, context.nested(0));
                if !context.is_in_library && self.types.size(id) > LEAST_BOXED_BYTES {
                    // Each sample of a variant is one object that has it.
                    let mut variant = Context { offset: 0, ..context };
                    variant.owner.site = Some(Site::Member(id, position as u32));
                    steps.push(variant.step(Action::Value(Probe::Bool(tag))));
                }
                Some((discriminant.map(|value| value & tag.mask), steps))
            };
            let cases = positions.filter_map(case).collect();
            steps.push(context.step(Action::Choice { tag, cases }));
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
                pointer.length = Length::Unknown(likely_lengths(types, record, slot));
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
        let template = names::identifier(&types[slot.ty].name);
        let is_optional = matches!(template, "Option" | "optional");
        let is_smart = matches!(template, "unique_ptr" | "shared_ptr");
        let from_record = |step: &Step| record_offset.wrapping_sub(step.offset);
        match (&types[slot.ty].kind, steps.first()) {
            (NodeKind::Bool, _) => Some(Probe::Bool(types.field(slot)?)),
            (&(NodeKind::Integer { is_signed } | NodeKind::Enum { is_signed, .. }), None) => {
                let field = types.field(slot).filter(|_| types.size(slot.ty) <= 8)?;
                Some(Probe::Integer { field, is_signed })
            }
            (NodeKind::Pointer { .. }, _) => {
                Some(Probe::Nullable { field: types.field(slot)?, null: 0 })
            }
            (_, Some(step @ Step { action: Action::Pointer(_), .. })) if is_smart => {
                let field = Field::new(0, 8).seen_from(from_record(step));
                Some(Probe::Nullable { field, null: 0 })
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

fn pointer(target: NodeId, owns: bool) -> Action {
    Action::Pointer(Pointer { target, owns, length: Length::Unknown(Vec::new()) })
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
            && matches!(types[slot.ty].kind, NodeKind::Integer { .. })
        {
            found
                .extend(types.field(slot).map(|field| (distance, field.seen_from(pointer.offset))));
        }
    }
    // Where some are named after the pointer, the others count something else.
    if found.iter().any(|&(distance, _)| distance == 0) {
        found.retain(|&(distance, _)| distance == 0);
    }
    found.into_iter().sorted_by_key(|&(distance, _)| distance).map(|(_, field)| field).collect()
}
