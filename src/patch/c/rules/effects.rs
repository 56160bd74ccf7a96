//! What running an initialiser may do, with all that it calls, and which initialisers affect each other.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::targets::Targets;
use crate::patch::c::extract::is_self_contained;
use crate::patch::c::facts::*;
use crate::patch::study::Cause;

/// The effects that pass from a function to its callers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Reach {
    acts: bool,
    reads: bool,
    moves: bool,
}

impl Reach {
    const ANYTHING: Self = Self { acts: true, reads: true, moves: false };

    fn of(effects: &Effects) -> Self {
        Self { acts: effects.acts, reads: effects.reads, moves: effects.moves }
    }

    fn or(self, other: Self) -> Self {
        Self {
            acts: self.acts || other.acts,
            reads: self.reads || other.reads,
            moves: self.moves || other.moves,
        }
    }
}

pub struct Behaviour<'a> {
    linked: &'a Linked<'a>,
    /// For each function, and for making each record. What has no entry was not seen.
    reach: HashMap<Key, Reach>,
    defaults: HashMap<FieldRef, &'a DefaultValue>,
}

impl<'a> Behaviour<'a> {
    pub fn new(linked: &'a Linked<'a>) -> Self {
        let defaults = notes_of!(&linked.notes, Note::DefaultValue).map(|own| (own.field, own));
        let defaults: HashMap<FieldRef, &DefaultValue> = defaults.collect();
        let mut reach: HashMap<Key, Reach> = HashMap::default();
        let mut users: HashMap<Key, Vec<Key>> = HashMap::default();
        let mut add = |user: Key, own: Reach, used: &mut dyn Iterator<Item = Key>| {
            let known = reach.entry(user).or_default();
            *known = known.or(own);
            used.for_each(|used| users.entry(used).or_default().push(user));
        };
        let mut has_body = HashSet::default();
        for Definition { function, .. } in &linked.functions {
            let Function { key, effects, constructs, .. } = function;
            let parts = constructs.iter().flat_map(|&own| parts_of(linked, own));
            add(*key, Reach::of(effects), &mut effects.used().chain(parts));
            let record = constructs.and_then(|record| linked.record(record));
            if let Some(record) = record.filter(|record| !is_contained(record)) {
                has_body.insert(record.key);
                add(record.key, Reach::default(), &mut std::iter::once(function.key));
            }
        }
        for value in defaults.values() {
            add(value.field.record, Reach::of(&value.effects), &mut value.effects.used());
        }
        for record in linked.records.values() {
            // A template's constructor has no body until something uses it.
            let is_unseen = record.has_constructor
                && !has_body.contains(&record.key)
                && record.template_arguments.is_empty()
                && !record.name.starts_with('_');
            let is_unknown = is_unseen && !is_contained(record) && !is_value_class(record);
            let own = if is_unknown { Reach::ANYTHING } else { Reach::default() };
            add(record.key, own, &mut parts_of(linked, record.key));
        }
        let mut waiting: Vec<Key> = users.keys().copied().collect();
        while let Some(used) = waiting.pop() {
            let passed = reach.get(&used).copied().unwrap_or(Reach::ANYTHING);
            for &user in users.get(&used).into_iter().flatten() {
                let known = reach.entry(user).or_default();
                if std::mem::replace(known, known.or(passed)) != *known {
                    waiting.push(user);
                }
            }
        }
        Self { linked, reach, defaults }
    }

    /// An instance of a template has the default values of the template, which are known by their sites.
    pub fn default_value(&self, targets: &Targets, field: FieldRef) -> Option<&'a DefaultValue> {
        let site = self.linked.field(field)?.site;
        let is_template = || {
            self.linked.record(field.record).is_some_and(|record| record.outline.is_none())
                && targets.declaration_of(field.record).is_some()
        };
        let by_site = || self.defaults.values().find(|value| value.site == site && is_template());
        self.defaults.get(&field).or_else(by_site).copied()
    }

    fn reach_of(&self, effects: &Effects) -> Reach {
        let used =
            effects.used().map(|used| self.reach.get(&used).copied().unwrap_or(Reach::ANYTHING));
        used.fold(Reach::of(effects), Reach::or)
    }

    /// Whether making or destroying a member runs code that other code could notice.
    pub fn does_work(&self, field: &Field) -> bool {
        let acts = |record: Key| self.reach.get(&record).is_none_or(|reach| reach.acts);
        field.held().is_some_and(|held| {
            acts(held) || self.linked.contents(held).iter().any(|inner| inner.has_destructor)
        })
    }

    /// Keeps the order of the members whose initialisers affect each other. `given` holds the effects of
    /// the values that are written for some members, and the others take their defaults.
    pub fn order(
        &self,
        targets: &mut Targets,
        record: &Record,
        given: &[(u32, &Effects)],
        site: Site,
    ) {
        let mut all: Vec<(usize, Effects, Reach)> = Vec::new();
        for (index, field) in record.fields.iter().enumerate() {
            let reference = record.field_ref(index);
            let written = given.iter().filter(|(own, _)| *own == reference.index).collect_vec();
            let mut effects = Effects::default();
            match (&written[..], self.default_value(targets, reference)) {
                ([], Some(default)) => effects.include(&default.effects),
                ([], None) => effects.constructs.extend(field.held().filter(|_| record.is_cpp)),
                _ => written.iter().for_each(|(_, own)| effects.include(own)),
            }
            let declaration = targets.declaration_of(record.key);
            let is_own = |used: &&FieldRef| targets.declaration_of(used.record) == declaration;
            let named = effects.own_members.iter().filter(is_own).map(|own| own.index as usize);
            let used = match effects.uses_whole_object {
                true => (0..record.fields.len()).collect_vec(),
                false => named.collect(),
            };
            for other in used {
                targets.keep_in_order(record, [index, other], Cause::ReadsMember, site);
            }
            let reach = self.reach_of(&effects);
            let names_variables = effects.reads_references || !effects.variables.is_empty();
            if reach != Reach::default() || names_variables {
                all.push((index, effects, reach));
            }
        }
        for (position, (later, effects, reach)) in all.iter().enumerate() {
            for (earlier, other, other_reach) in &all[..position] {
                let (one, other) = ((effects, *reach), (other, *other_reach));
                if disturbs(one, other) || disturbs(other, one) {
                    targets.keep_in_order(record, [*earlier, *later], Cause::SideEffects, site);
                }
            }
        }
    }
}

/// The records that making a record makes. A standard container starts without elements.
fn parts_of<'a>(linked: &Linked<'a>, record: Key) -> impl Iterator<Item = Key> + use<'a> {
    let is_open = |record: &&Record| record.is_cpp && !is_contained(record);
    linked.record(record).filter(is_open).into_iter().flat_map(Record::held)
}

fn is_contained(record: &Record) -> bool {
    record.is_standard && is_self_contained(&record.name)
}

/// A standard class without a destructor is a plain value, such as a duration.
fn is_value_class(record: &Record) -> bool {
    record.is_standard && !record.has_destructor
}

/// Whether running one initialiser before the other could change what the other does.
fn disturbs((one, reach): (&Effects, Reach), (other, other_reach): (&Effects, Reach)) -> bool {
    let is_used =
        |changed: &VariablePart| other.variables.iter().any(|&used| changed.overlaps(used));
    one.changed.iter().any(is_used)
        || (reach.acts && (other_reach != Reach::default() || other.reads_references))
        || (reach.moves && other_reach.reads && !other_reach.moves)
}
