//! Follows the types from the exports, old and new side by side.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::layouts::{self, Comparison};
use super::visibility::{Sight, Visibility};
use crate::compare::accepts::Accepts;
use crate::compare::alignment::{Pair, Reach, Rigour, renumbering};
use crate::compare::causes::{ChangeAndSuspects, suspects, with_root_causes};
use crate::compare::differ::{Differ, is_too_deep};
use crate::compare::pairing::file_name;
use crate::compare::snapshot::FILTERED;
use crate::compare::unjudged::Notes;
use crate::model::names;
use crate::phrases::{self, KEEP_DEFINITIONS};
use crate::schema::{
    Change, ExportEntry, Gate, Interface, Meaning, Origin, Outcome, TypeEntry, Violation,
};

/// An old type is compared with at most this many new ones of its name.
const NAMESAKES: usize = 16;

/// One library's types.
struct Side<'a> {
    by_key: HashMap<&'a str, Vec<&'a TypeEntry>>,
    /// The records that anything names, defined or not.
    named: HashSet<&'a str>,
}

impl<'a> Side<'a> {
    fn new(interface: &'a Interface) -> Self {
        let key = |entry: &&'a TypeEntry| entry.id.as_deref().unwrap_or(&entry.name);
        let by_key = interface.types.iter().into_group_map_by(key).into_iter().collect();
        let exported = interface.exports.iter().flat_map(|export| &export.meaning);
        let meanings = interface.types.iter().flat_map(TypeEntry::meanings).chain(exported);
        Self { named: meanings.flat_map(Meaning::records).collect(), by_key }
    }

    fn definitions(&self, key: &str) -> &[&'a TypeEntry] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }
}

pub struct Walk<'a> {
    pub differ: &'a Differ<'a>,
    pub visibility: Visibility<'a>,
    sides: [Side<'a>; 2],
    /// Breadth first, so that each type is reported with the export nearest to it.
    waiting: VecDeque<(Pair<'a>, &'a ExportEntry)>,
    seen: HashSet<Pair<'a>>,
}

/// What the walk has found so far.
#[derive(Default)]
struct Found<'a> {
    /// The pairs of records whose layouts have been compared.
    compared: HashSet<[&'a str; 2]>,
    broken: Vec<(ChangeAndSuspects, &'a ExportEntry)>,
    /// Enums that changed, and records that are passed in another way.
    others: Vec<Violation>,
    enums: usize,
    opaque: HashSet<&'a str>,
    presumably_opaque: Vec<&'a str>,
    undefined: Vec<&'a str>,
    too_deep: Vec<&'a str>,
    excluded: Vec<&'a str>,
}

fn through(export: &ExportEntry, violation: Violation) -> Violation {
    let detail = format!("{} (reached through {})", violation.detail, export.name);
    Violation { detail, export: Some(export.symbol.clone()), ..violation }
}

impl<'a> Walk<'a> {
    pub fn new(
        interfaces: [&'a Interface; 2],
        differ: &'a Differ<'a>,
        visibility: Visibility<'a>,
    ) -> Self {
        Self {
            differ,
            visibility,
            sides: interfaces.map(Side::new),
            waiting: VecDeque::new(),
            seen: HashSet::default(),
        }
    }

    fn is_always(&self, class: &str, test: impl Fn(Sight) -> bool) -> bool {
        let definitions = self.sides[0].definitions(class);
        !definitions.is_empty() && definitions.iter().all(|entry| test(self.visibility.of(entry)))
    }

    /// Whether it is a member of a class that no program can have declared. A DLL exports a member
    /// only when it is told to, which outweighs the look of a header's name.
    pub fn is_internal(&self, export: &ExportEntry) -> bool {
        let is_hidden = |sight| match sight {
            Sight::PresumablyOpaque => !export.symbol.starts_with('?'),
            _ => sight == Sight::Opaque,
        };
        export.class.as_ref().is_some_and(|class| self.is_always(class, is_hidden))
    }

    /// Returns false if the export's own type changed.
    pub fn start_at(&mut self, meanings: [&'a Meaning; 2], export: &'a ExportEntry) -> bool {
        self.fit(meanings).map(|pairs| self.add(pairs, export)).is_some()
    }

    /// Follows the class that the export is a member of.
    pub fn start_at_class(&mut self, was: &'a ExportEntry, now: &'a ExportEntry) {
        let reach = if self.is_internal(was) { Reach::Pointer } else { Reach::Value };
        let classes = was.class.as_deref().zip(now.class.as_deref());
        self.add(classes.map(|names| Pair::Records(names.into(), reach)), was);
    }

    fn add(&mut self, pairs: impl IntoIterator<Item = Pair<'a>>, export: &'a ExportEntry) {
        self.waiting.extend(
            pairs.into_iter().filter(|&pair| self.seen.insert(pair)).map(|pair| (pair, export)),
        );
    }

    fn fit(&self, meanings: [&'a Meaning; 2]) -> Option<Vec<Pair<'a>>> {
        let is_one_type = |pair: &Pair| match *pair {
            Pair::Records(names, _) => self.differ.is_same_name(names) || self.is_renaming(names),
            Pair::Enums(_) => true,
        };
        self.differ
            .aligner
            .align(meanings, Rigour::Binary)
            .filter(|pairs| pairs.iter().all(is_one_type))
    }

    /// A name that went, in the place of one that came, may be the same type. Their layouts tell.
    fn is_renaming(&self, [old, new]: [&str; 2]) -> bool {
        let [before, after] = &self.sides;
        let is_hidden = self.is_always(old, |sight| sight != Sight::Public)
            || before.definitions(old).is_empty();
        !after.named.contains(old)
            && !before.named.contains(new)
            && names::without_arguments(old) != names::without_arguments(new)
            && (is_hidden || !after.definitions(new).is_empty())
    }

    pub fn finish(mut self, accepts: &Accepts, outcome: &mut Outcome) {
        let mut found = Found::default();
        while let Some((pair, export)) = self.waiting.pop_front() {
            match pair {
                Pair::Records(keys, reach) => self.visit_records(keys, reach, export, &mut found),
                Pair::Enums(keys) => self.visit_enums(keys, export, &mut found),
            }
        }
        let (broken, exports): (Vec<_>, Vec<_>) = found.broken.into_iter().unzip();
        let changes = with_root_causes(broken);
        let by_name = changes.iter().map(|change| (&*change.name, change)).collect();
        for (change, export) in changes.iter().zip(exports) {
            let violation = Violation {
                caused_by: change.caused_by.clone(),
                ..Violation::of(Gate::Abi, change, breakage(change))
            };
            outcome
                .violations
                .push(accepts.judge_with_causes(through(export, violation), &by_name));
        }
        outcome
            .violations
            .extend(found.others.into_iter().map(|violation| accepts.judge(violation)));
        if let Some(summary) = &mut outcome.abi {
            summary.types += found.compared.len() + found.enums;
            summary.opaque_types +=
                found.opaque.iter().filter(|key| !found.compared.contains(&[**key; 2])).count();
        }
        // With a baseline too, the changes are those since the baseline.
        if outcome.old_inputs.is_empty() {
            let (renames, others): (Vec<_>, Vec<_>) =
                changes.into_iter().partition(|change| change.renamed_from.is_some());
            outcome.renames.extend(renames);
            outcome.changes.extend(others);
        }
        found.presumably_opaque.retain(|key| !found.compared.contains(&[*key; 2]));
        let notes = &mut Notes::of(Gate::Abi, outcome);
        notes.types(found.presumably_opaque, "a change in a header that looks internal is taken for harmless. Name the public headers with --public-headers.");
        notes.types(
            found.undefined,
            &format!("a side lacks the whole definition. {KEEP_DEFINITIONS}"),
        );
        notes.types(found.too_deep, "anonymous members nest too deeply");
        notes.types(found.excluded, FILTERED);
    }

    fn visit_enums(&self, keys: [&'a str; 2], export: &ExportEntry, found: &mut Found<'a>) {
        // An enum that is only declared has no values for a program to know.
        let Some([old, new]) = self.differ.aligner.enums(keys) else { return };
        if self.visibility.is_excluded(keys[0]) {
            return found.excluded.push(keys[0]);
        }
        found.enums += 1;
        let resized = (old.size != new.size)
            .then(|| format!("it changed from {} to {} bytes", old.size, new.size));
        if let Some(detail) = resized.or_else(|| renumbering(&old.values, &new.values)) {
            let violation = Violation::about(Gate::Abi, old.key(), &new.source, detail);
            found.others.push(through(export, violation));
        }
    }

    fn visit_records(
        &mut self,
        keys: [&'a str; 2],
        reach: Reach,
        export: &'a ExportEntry,
        found: &mut Found<'a>,
    ) {
        let [before, after] = [0, 1].map(|side| self.sides[side].definitions(keys[side]).to_vec());
        if before.is_empty() && reach != Reach::Pointer {
            found.undefined.push(keys[0]);
        }
        let mut is_compared = false;
        for old in before {
            let sight =
                if reach == Reach::Pointer { self.visibility.of(old) } else { Sight::Public };
            if sight != Sight::Public {
                let has_changed =
                    || !after.is_empty() && !after.iter().any(|new| self.differ.is_same(old, new));
                found
                    .presumably_opaque
                    .extend((sight == Sight::PresumablyOpaque && has_changed()).then_some(keys[0]));
                found.opaque.insert(keys[0]);
            } else if self.visibility.is_excluded(&old.name) {
                found.excluded.push(&old.name);
            } else if let Some((new, comparison)) = self.closest(old, &after) {
                is_compared = true;
                found
                    .others
                    .extend(passing(old, new, reach).map(|violation| through(export, violation)));
                if !found.compared.contains(&keys) {
                    self.note([old, new], comparison, export, found);
                }
            } else if reach != Reach::Pointer || old.origin == Origin::User {
                found.undefined.push(&old.name);
            }
        }
        found.compared.extend(is_compared.then_some(keys));
    }

    /// Of several types with the name, one that breaks nothing, or else one from the same file.
    fn closest(
        &self,
        old: &'a TypeEntry,
        candidates: &[&'a TypeEntry],
    ) -> Option<(&'a TypeEntry, Comparison<'a>)> {
        let mut candidates = candidates.to_vec();
        candidates.sort_by_key(|new| (file_name(new) != file_name(old), new.size != old.size));
        let compare =
            |new| (new, layouts::compare([old, new], self.differ, &|meanings| self.fit(meanings)));
        candidates
            .into_iter()
            .take(NAMESAKES)
            .map(compare)
            .min_by_key(|(_, comparison)| comparison.broken.is_some())
    }

    fn note(
        &mut self,
        [old, new]: [&'a TypeEntry; 2],
        comparison: Comparison<'a>,
        export: &'a ExportEntry,
        found: &mut Found<'a>,
    ) {
        if old.verdict.missing != new.verdict.missing
            && !(old.vtable.is_empty() && new.vtable.is_empty())
        {
            found.undefined.push(&old.name);
        }
        found.too_deep.extend(is_too_deep(old).then_some(&*old.name));
        self.add(comparison.next, export);
        if let Some(change) = comparison.broken {
            let suspects = if change.vtable.is_empty()
                || old.vtable.iter().all(|slot| slot.owner != old.name)
            {
                suspects(self.differ, &HashMap::default(), old, new)
            } else {
                Vec::new()
            };
            found.broken.push((ChangeAndSuspects { change, suspects }, export));
        }
    }
}

fn breakage(change: &Change) -> String {
    let sizes = change.old_size.zip(change.new_size).filter(|(old, new)| old != new);
    let resized = sizes.map(|(old, new)| format!("it changed from {old} to {new} bytes"));
    phrases::join_filled(resized.into_iter().chain([phrases::change(change, 4)]), ": ")
}

/// A record that keeps its layout may still move out of the registers, as when it gains a destructor.
fn passing(old: &TypeEntry, new: &TypeEntry, reach: Reach) -> Option<Violation> {
    let [before, after] = [old.contract.as_ref()?, new.contract.as_ref()?];
    let (verb, was, now) = match reach {
        Reach::Argument => ("passed", before.passed.as_ref()?, after.passed.as_ref()?),
        Reach::Result => ("returned", before.returned.as_ref()?, after.returned.as_ref()?),
        Reach::Pointer | Reach::Value => return None,
    };
    let detail = format!("it was {verb} {was}, and is now {verb} {now}");
    let violation = Violation::about(Gate::Abi, &new.name, &new.source, detail);
    (was != now && old.size == new.size).then_some(violation)
}
