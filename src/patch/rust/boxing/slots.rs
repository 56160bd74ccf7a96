//! Finds the places in a type's declaration that are to get a box, and the size that they lead to.

use std::cmp::Reverse;

use super::Boxed;
use super::code::{Code, function_of};
use crate::advice::{self, Advisor, Constraints, Evaluator, drop_needless, size_with_boxed_fields};
use crate::model::RecordId;
use crate::patch::rust::declaration::fields;
use crate::patch::rust::field_order::last_name;
use crate::patch::study::{Cause, Obstacle, Wanted};
use crate::patch::text::{Edit, Node, Place};
use crate::patch::wanted::recorded_path;

/// Each boxed field is an allocation of its own, so a variant gets no more boxes than this.
const MOST_FIELDS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub struct Slot<'a> {
    /// The variant, field or state, as the binary counts them.
    pub member: usize,
    pub kind: Kind<'a>,
    /// The variant, the field or the `.await`.
    pub declaration: Node<'a>,
    /// The type that goes into the box, or the awaited expression.
    pub payload: Node<'a>,
    /// The `Option` around the payload, in a variant. It gets the box if the payload cannot.
    pub option: Option<Node<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    /// A field of a variant, with its position as the binary counts them.
    Variant(usize, Key<'a>),
    Option,
    Await,
}

/// How expressions and patterns refer to a field of a variant.
#[derive(Clone, Copy, PartialEq)]
pub enum Key<'a> {
    Position { at: usize, of: usize },
    Name(&'a str),
}

impl<'a> Slot<'a> {
    /// That of the variant or the field. An await has none.
    pub fn name(&self) -> &'a str {
        self.declaration.field_text("name")
    }

    /// The enum, the struct or the function.
    pub fn item(&self) -> Node<'a> {
        function_of(self.declaration)
    }

    pub fn edits(&self) -> [Edit; 2] {
        let (file, span) = (self.payload.tree.file, self.payload.span());
        let (open, close) =
            if self.kind == Kind::Await { ("Box::pin(", ")") } else { ("Box<", ">") };
        [Edit::insert(file, span.start, open), Edit::insert(file, span.end, close)]
    }
}

/// One type, with the boxes that are still in play.
pub struct Target<'a> {
    code: &'a Code<'a>,
    advisor: &'a Advisor<'a>,
    id: RecordId,
    pub item: Node<'a>,
    pub slots: Vec<Slot<'a>>,
    /// Why the first slot that was taken back could not be boxed.
    held_back_by: Option<Obstacle>,
}

impl<'a> Target<'a> {
    pub fn read(
        code: &'a Code<'a>,
        advisor: &'a Advisor<'a>,
        id: RecordId,
        wanted: &Wanted,
    ) -> Result<Self, Obstacle> {
        let record = advisor.analysis.record(id);
        let members = (0..wanted.members.len()).filter(|&member| wanted.members[member].is_boxed);
        let mut found: Vec<Result<Slot, Obstacle>> = Vec::new();
        if record.closure.is_some() {
            found.extend(members.map(|state| await_slot(code, advisor, id, state)));
        } else {
            let (item, parts) =
                code.types.likeliest(code.sources, wanted, |item| declared_parts(item, wanted))?;
            for member in members {
                match item.kind() {
                    "enum_item" => found.extend(variant_slots(advisor, id, member, parts[member])),
                    _ => found.push(option_slot(member, parts[member])),
                }
            }
        }
        let held_back_by = found.iter().find_map(|slot| slot.clone().err());
        let slots: Vec<Slot> = found.into_iter().flatten().collect();
        let Some(item) = slots.first().map(Slot::item) else {
            return Err(held_back_by.unwrap_or(Cause::NoAdvice.nowhere()));
        };
        let mut target = Self { code, advisor, id, item, slots, held_back_by };
        target.refuse(|slot| {
            let place = slot.declaration.place();
            if !code.sources[place.file].is_editable {
                Some(Cause::NotEditable.at(place))
            } else {
                (!wanted.is_named && is_public(code, slot)).then(|| Cause::Public.at(item.place()))
            }
        });
        if target.slots.is_empty() { Err(target.obstacle()) } else { Ok(target) }
    }

    /// Takes back each slot that has an obstacle, and then those that no longer make a difference.
    pub fn refuse(&mut self, obstacle: impl Fn(&Slot<'a>) -> Option<Obstacle>) {
        self.held_back_by =
            self.held_back_by.take().or_else(|| self.slots.iter().find_map(&obstacle));
        self.slots.retain(|slot| obstacle(slot).is_none());
        let least = self.size(&self.slots);
        let slots = std::mem::take(&mut self.slots);
        if least.is_some_and(|least| least < self.advisor.verified().size(self.id)) {
            self.slots = drop_needless(slots, |some| self.size(some) == least);
        }
    }

    /// Moves the box of each failed slot around its `Option`, and returns whether any slot had one.
    pub fn box_whole_options(&mut self, has_failed: impl Fn(&Slot<'a>) -> bool) -> bool {
        let failed = self.slots.iter_mut().filter(|slot| has_failed(slot));
        failed.filter_map(|slot| slot.option.take().map(|option| slot.payload = option)).count() > 0
    }

    /// Why nothing is boxed.
    pub fn obstacle(&self) -> Obstacle {
        self.held_back_by.clone().unwrap_or(Cause::NoAdvice.nowhere())
    }

    pub fn boxed_by(&self, text: Vec<Edit>) -> Boxed {
        let describe = |slot: &Slot| match slot.kind {
            Kind::Await => {
                let place = self.code.sources.describe(slot.payload.place());
                format!("box the future that is awaited at {place}")
            }
            _ => format!("box {}", slot.name()),
        };
        let mut changes: Vec<String> = self.slots.iter().map(describe).collect();
        changes.dedup();
        let size = self.size(&self.slots).unwrap_or(self.advisor.verified().size(self.id));
        Boxed { text, changes, held_back_by: self.held_back_by.clone(), size }
    }

    fn size(&self, slots: &[Slot]) -> Option<u64> {
        let field = |slot: &Slot| match slot.kind {
            Kind::Variant(field, _) => Some((slot.member, field)),
            _ => None,
        };
        if let Some(fields) = slots.first().and(slots.iter().map(field).collect::<Option<Vec<_>>>())
        {
            return size_with_boxed_fields(self.advisor.analysis, self.id, &fields);
        }
        let edits =
            Vec::from_iter(slots.iter().map(|own| advice::Edit::Box { member: own.member }));
        Evaluator::new(self.advisor, self.id).reordering(Constraints::default()).size(&edits)
    }
}

/// The variant or the field for each of the binary's members.
fn declared_parts<'a>(item: Node<'a>, wanted: &Wanted) -> Result<Vec<Node<'a>>, Obstacle> {
    let list = item.field("body").filter(|body| !body.is("ordered_field_declaration_list"));
    let list = list.ok_or(Cause::TupleStruct.at(item.place()))?;
    let named = |name: &str| {
        list.children().find(|part| part.field_text("name").trim_start_matches("r#") == name)
    };
    let parts = wanted.members.iter().map(|member| named(&member.name));
    parts.collect::<Option<_>>().ok_or(Cause::Stale.at(item.place()))
}

/// The largest fields of a variant.
fn variant_slots<'a>(
    advisor: &Advisor,
    id: RecordId,
    member: usize,
    variant: Node<'a>,
) -> Vec<Result<Slot<'a>, Obstacle>> {
    let analysis = advisor.analysis;
    let Some(own) = analysis.record(id).declaration.fields[member].ty.single_record() else {
        return Vec::new();
    };
    let (record, word) = (analysis.record(own), u64::from(advisor.verified().target.pointer));
    let sizes = advice::field_sizes(analysis, own);
    let mut large: Vec<usize> = (0..sizes.len()).filter(|&field| sizes[field] > word).collect();
    large.sort_by_key(|&field| Reverse(sizes[field]));
    let by_position: Vec<Node> =
        variant.fields("body").flat_map(|list| list.fields("type")).collect();
    let slot = |field: usize| {
        let name = &record.members[field].name;
        let (key, ty) = match name.strip_prefix("__").and_then(|at| at.parse().ok()) {
            Some(at) => (Key::Position { at, of: by_position.len() }, *by_position.get(at)?),
            None => {
                let declared = fields(variant).find(|own| own.field_text("name") == name)?;
                (Key::Name(declared.field_text("name")), declared.field("type")?)
            }
        };
        let (kind, held) = (Kind::Variant(field, key), held_by_option(ty));
        let (payload, option) = (held.unwrap_or(ty), held.map(|_| ty));
        Some(Slot { member, kind, declaration: variant, payload, option })
    };
    let stale = || Cause::Stale.at(variant.place());
    large.into_iter().take(MOST_FIELDS).map(|field| slot(field).ok_or_else(stale)).collect()
}

fn option_slot(member: usize, field: Node<'_>) -> Result<Slot<'_>, Obstacle> {
    let refusal = Cause::LastingUse.at(field.place()).citing("in Rust, only an `Option` is boxed");
    let payload = field.field("type").and_then(held_by_option).ok_or(refusal)?;
    Ok(Slot { member, kind: Kind::Option, declaration: field, payload, option: None })
}

/// `T`, if the type is `Option<T>`.
fn held_by_option(ty: Node<'_>) -> Option<Node<'_>> {
    ty.field("type_arguments").filter(|_| last_name(ty) == "Option")?.children().next()
}

/// The debug info gives each state the line of its `.await`. The states of one line are in its order.
fn await_slot<'a>(
    code: &Code<'a>,
    advisor: &Advisor,
    id: RecordId,
    state: usize,
) -> Result<Slot<'a>, Obstacle> {
    let record = advisor.analysis.record(id);
    let source = record.member_source(state).ok_or(Cause::NotFound.nowhere())?;
    let file = code.sources.recorded_as(&recorded_path(&source));
    let root = file.and_then(|file| code.root(file)).ok_or(Cause::NotFound.nowhere())?;
    let text = &code.sources[root.tree.file];
    let line = text.offset_of(source.line as usize)..text.offset_of(source.line as usize + 1);
    let keywords = root.tokens().filter(|own| own.is("await") && line.contains(&own.span().start));
    let awaits: Vec<Node> = keywords.filter_map(Node::parent).collect();
    let on_the_line: Vec<usize> = (advice::FIRST_AWAIT..record.members.len())
        .filter(|&other| record.member_source(other).as_ref() == Some(&source))
        .collect();
    let own = on_the_line.iter().zip(&awaits).find(|(other, _)| **other == state);
    let own =
        own.filter(|(_, own)| awaits.len() == on_the_line.len() && own.is("await_expression"));
    let slot = own.and_then(|(_, &declaration)| {
        let payload = declaration.children().next()?;
        Some(Slot { member: state, kind: Kind::Await, declaration, payload, option: None })
    });
    slot.ok_or(Cause::Unparsed.at(Place { file: root.tree.file, offset: line.start }))
}

/// Whether other people's crates can name the slot.
fn is_public(code: &Code, slot: &Slot) -> bool {
    let is_pub =
        |node: Node| node.child("visibility_modifier").is_some_and(|own| own.text() == "pub");
    let is_visible = match slot.kind {
        Kind::Variant(..) => is_pub(slot.item()),
        Kind::Option => is_pub(slot.item()) && is_pub(slot.declaration),
        Kind::Await => false,
    };
    let mut folders = code.sources[slot.declaration.tree.file].path.ancestors();
    let is_published_library = folders.find_map(|folder| {
        let manifest: toml::Table =
            std::fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse().ok()?;
        let is_library = manifest.contains_key("lib") || folder.join("src/lib.rs").exists();
        let publish = manifest.get("package").and_then(|package| package.get("publish"));
        Some(is_library && publish.and_then(toml::Value::as_bool) != Some(false))
    });
    is_visible && is_published_library == Some(true)
}
