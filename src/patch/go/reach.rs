//! Follows each exit to the structs that the value holds or points to.

use foldhash::{HashMap, HashSet};

use super::facts::{Exit, Exposure, Facts, Walker};
use super::types::{DefinitionId, Ty, Types, is_exported};
use crate::patch::study::{Cause, Rule, Study};
use crate::patch::text::{Place, Sources};

/// A type remembers this many exits, which keeps the work linear in the size of the program.
const MOST_EXITS: usize = 50;
/// A type that has one of these methods may print or encode itself in its own way.
const OWN_FORMATS: [&str; 6] =
    ["String", "Error", "Format", "MarshalJSON", "MarshalText", "MarshalXML"];

pub struct Reach<'a, 'r> {
    sources: &'r Sources,
    types: &'r Types<'a>,
    facts: &'r Facts<'a>,
    exits: Vec<Exit<'a>>,
    /// The exits that reach each definition, by their positions.
    reached: HashMap<(DefinitionId, Exposure), Vec<usize>>,
    walked: HashMap<(DefinitionId, Walker), Place>,
}

impl<'a, 'r> Reach<'a, 'r> {
    pub fn new(
        sources: &'r Sources,
        types: &'r Types<'a>,
        facts: &'r Facts<'a>,
        calls_methods_by_reflection: bool,
    ) -> Self {
        let mut exits: Vec<Exit> =
            facts.exits.iter().cloned().chain(derived_exits(types, facts)).collect();
        exits.sort_by_key(|exit| (is_in_test(sources, exit.place), exit.place));
        exits.dedup();
        let (reached, walked) = Default::default();
        let mut reach = Self { sources, types, facts, exits, reached, walked };
        for number in 0..reach.exits.len() {
            reach.spread(number, calls_methods_by_reflection);
        }
        // What a failing test prints is no part of the program's results.
        for (walker, ty, place) in facts.walks.iter().filter(|walk| !is_in_test(sources, walk.2)) {
            reach.walk(*walker, ty, *place);
        }
        reach
    }

    fn spread(&mut self, number: usize, calls_methods_by_reflection: bool) {
        let exit = &self.exits[number];
        let exposure = if calls_methods_by_reflection { Exposure::Methods } else { exit.exposure };
        let mut waiting = vec![&exit.ty];
        while let Some(ty) = waiting.pop() {
            let Some(id) = ty.definition() else {
                waiting.extend(ty.parts());
                continue;
            };
            let known = self.reached.entry((id, exposure)).or_default();
            if known.len() == MOST_EXITS || known.last() == Some(&number) {
                continue;
            }
            known.push(number);
            let definition = &self.types.all[id];
            let called = definition.methods.iter().filter(|method| {
                (exposure == Exposure::Methods && is_exported(method.name))
                    || self.facts.opaque_selectors.contains(method.name)
            });
            waiting.extend(&definition.defined_as);
            waiting.extend(definition.fields.iter().map(|field| &field.ty));
            waiting.extend(called.map(|method| &method.ty));
        }
    }

    /// Goes only where the walker is sure to go, since what it finds is skipped even when it is named.
    fn walk(&mut self, walker: Walker, start: &Ty<'a>, place: Place) {
        let mut waiting = vec![(start.clone(), true)];
        while let Some((ty, is_outermost)) = waiting.pop() {
            let has_method = |name: &&str| !self.types.select(&ty, name).types.is_empty();
            let is_walked =
                ty.definition().is_some_and(|id| self.walked.contains_key(&(id, walker)));
            if is_walked || (walker != Walker::Bytes && OWN_FORMATS.iter().any(has_method)) {
                continue;
            }
            self.walked.extend(ty.definition().map(|id| ((id, walker), place)));
            let next: Vec<&Ty> = match &ty {
                Ty::Named(id) => Vec::from_iter(&self.types.all[*id].defined_as),
                Ty::Struct(id) => {
                    let fields = self.types.all[*id].fields.iter();
                    let seen =
                        fields.filter(|field| walker != Walker::Encoder || is_exported(field.name));
                    seen.map(|field| &field.ty).collect()
                }
                Ty::Pointer(_) if is_outermost || walker == Walker::Encoder => ty.parts(),
                Ty::Array(_) | Ty::Slice(_) | Ty::Map(..) => ty.parts(),
                _ => Vec::new(),
            };
            waiting.extend(next.into_iter().map(|ty| (ty.clone(), false)));
        }
    }

    pub fn restrict(&self, id: DefinitionId, study: &mut Study) {
        let walked = |walker| self.walked.get(&(id, walker)).copied();
        if let Some(place) = walked(Walker::Bytes) {
            study.restrict(Rule::Frozen, Cause::RawBytes.at(place));
        }
        if let Some(place) = walked(Walker::Printer) {
            study.restrict(Rule::Frozen, Cause::FieldsInOrder.at(place));
        }
        if let Some(place) = walked(Walker::Encoder) {
            let fields = &self.types.all[id].fields;
            let is_encoded =
                |&field: &usize| is_exported(fields[field].name) || fields[field].is_embedded;
            let encoded: Vec<usize> = (0..fields.len()).filter(is_encoded).collect();
            if encoded.len() == fields.len() {
                study.restrict(Rule::Frozen, Cause::FieldsInOrder.at(place));
            }
            study.keep_in_order(&encoded, Cause::FieldsInOrder.at(place));
        }
        for &((_, field), place) in self.facts.offsets.iter().filter(|(field, _)| field.0 == id) {
            study.restrict(Rule::stay(field), Cause::Boundary.at(place));
        }
        self.doubts(id).into_iter().for_each(|(place, reason)| study.doubt(place, reason));
    }

    /// Why the struct is unproven. It is proven if there is no reason.
    pub fn doubts(&self, id: DefinitionId) -> Vec<(Place, String)> {
        let reached =
            [Exposure::Value, Exposure::Methods].map(|exposure| self.reached.get(&(id, exposure)));
        let exits = reached.into_iter().flatten().flatten().map(|&number| &self.exits[number]);
        let mut doubts: Vec<(Place, Option<String>, &str)> =
            exits.map(|exit| (exit.place, self.holder(&exit.ty, id), &*exit.predicate)).collect();
        // The first doubt is the one that a report shows.
        doubts.sort_by_key(|(place, holder, _)| {
            (is_in_test(self.sources, *place), holder.is_some(), *place)
        });
        let doubt = |(place, holder, predicate): (Place, Option<String>, &str)| match holder {
            Some(holder) => (place, format!("{holder}, which leads to it, {predicate}")),
            None => (place, format!("it {predicate}")),
        };
        doubts.into_iter().map(doubt).collect()
    }

    /// What to call a value of `ty`. None if it is the struct `id`, or a pointer to it or the like.
    fn holder(&self, ty: &Ty<'a>, id: DefinitionId) -> Option<String> {
        let first = ty.first_definition()?;
        let node = self.types.all[first].node;
        if matches!(ty, Ty::Function(_)) {
            Some("a function".to_owned())
        } else if first == id || self.types.underlying(&Ty::Named(first)) == Ty::Struct(id) {
            None
        } else {
            let spec = Some(node).filter(|node| node.is("type_spec")).or(node.parent());
            let name = spec.filter(|spec| spec.is("type_spec")).map(|spec| spec.field_text("name"));
            Some(name.map_or("an unnamed type".to_owned(), |name| format!("`{name}`")))
        }
    }
}

/// The exits that follow from several facts together.
fn derived_exits<'a>(types: &Types<'a>, facts: &Facts<'a>) -> Vec<Exit<'a>> {
    let mut exits = Vec::new();
    let mut exit = |ty: Ty<'a>, place, predicate: String| {
        exits.push(Exit { ty, place, predicate, exposure: Exposure::Value });
    };
    for (id, definition) in types.all.iter().enumerate() {
        for method in &definition.methods {
            if let Some(&place) = facts.lost_selectors.get(method.name) {
                exit(
                    method.ty.clone(),
                    place,
                    format!("may be the method `{}` that is used here", method.name),
                );
            }
        }
        if definition.fields.iter().any(|field| types.underlying(&field.ty) == Ty::HOST_LAYOUT) {
            let place = definition.node.place();
            exit(Ty::Struct(id), place, "has a field of the type `structs.HostLayout`".to_owned());
        }
    }
    let mut seen = HashSet::default();
    for &(id, _) in facts.addressed.iter().filter(|(id, _)| seen.insert(*id)) {
        let field = types.field(id);
        if let Some(&place) = facts.unsafe_targets.get(&types.element(&field.ty)) {
            let predicate = format!(
                "may be what this unsafe pointer points into, since the address of `{}` is taken",
                field.name
            );
            exit(Ty::Struct(id.0), place, predicate);
        }
    }
    exits
}

fn is_in_test(sources: &Sources, place: Place) -> bool {
    sources[place.file].name.ends_with("_test.go")
}
