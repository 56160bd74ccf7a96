//! Lays a binary's types out under other ABIs, and names what each answer rests on.

mod lookalike;

use std::collections::BTreeSet;

use foldhash::HashMap;

pub use lookalike::closest_target;

use crate::abi::{self, Layout, Target};
use crate::explain::Analysis;
use crate::model::{Element, Member, RecordId, ScalarKind, names, reachable};
use crate::schema::{Assumption, AssumptionKind, Origin};
use crate::verify::{
    PodAmbiguity, Scenario, Verified, potentially_overlapping, retargeted, verdict,
};

pub struct Prediction<'a> {
    read: &'a Analysis,
    pub analysis: Analysis,
    /// For each type, the unproven POD statuses that would change it.
    pod_assumptions: HashMap<RecordId, Vec<Assumption>>,
}

impl<'a> Prediction<'a> {
    pub fn new(read: &'a Analysis, target: &'static Target) -> Self {
        let verified = retargeted(&read.verified, target);
        let pod_assumptions = pod_assumptions(&read.verified, &verified);
        Self { read, analysis: read.predicted(verified), pod_assumptions }
    }

    /// What the predicted layout rests on. None where the type gets no prediction.
    pub fn assumptions(&self, id: RecordId) -> Option<Vec<Assumption>> {
        self.analysis.verified.predictive_layout(id)?;
        let (read, mut assumes) = (&self.read.verified, BTreeSet::new());
        // A library's type is assumed as a whole, so nothing inside it is listed.
        let is_library = |held| held != id && self.read.origin(held) == Origin::System;
        let parts = |held| read.declaration(held).dependencies().filter(move |_| !is_library(held));
        assumes.extend(self.pod_assumptions.get(&id).into_iter().flatten().cloned());
        assumes.extend(self.flag_assumptions(id));
        for held in reachable([id], parts) {
            if is_library(held) {
                assumes.extend(self.library_assumption(held));
                continue;
            }
            assumes.extend(verdict::assumptions_of(read, held));
            assumes.extend(self.template_assumption(held));
            assumes.extend(self.enum_assumptions(held));
            assumes.extend(self.typedef_assumptions(held));
        }
        Some(assumes.into_iter().collect())
    }

    fn flag_assumptions(&self, id: RecordId) -> Vec<Assumption> {
        let (from, to) = (self.read.verified.target, self.analysis.verified.target);
        if from == to {
            return Vec::new();
        }
        let assume = |flag: String| {
            let detail = format!("the build for this target has {flag} too");
            Assumption::new(AssumptionKind::CompilerFlag, flag, detail)
        };
        self.analysis
            .verified
            .declaration(id)
            .dialect
            .layout_flags()
            .into_iter()
            .map(assume)
            .collect()
    }

    /// Where one side has short enums and the other has not, an enum may or may not change its size.
    fn enum_assumptions(&self, id: RecordId) -> Vec<Assumption> {
        let (record, from, to) =
            (self.read.record(id), self.read.verified.target, self.analysis.verified.target);
        let old = &record.declaration.dialect;
        let new = abi::dialect_on(old, from, to);
        let is_short = |target: &Target, dialect| target.enum_scalar(1, dialect).size == 1;
        let rule = match (is_short(from, old), is_short(to, &new)) {
            (false, true) => "takes the fewest bytes that hold it",
            (true, false) => "takes an int",
            _ => return Vec::new(),
        };
        let assume = |member: &Member| {
            let enumeration = self.read.verified.program.enumeration(member.enumeration()?);
            let subject = format!("{}::{}", record.name, member.name);
            let detail =
                format!("the enum of {} is not packed, has no fixed type, and {rule}", member.name);
            from.chose_size_of(enumeration, old)
                .then(|| Assumption::new(AssumptionKind::EnumSize, subject, detail))
        };
        if from == to { Vec::new() } else { record.members.iter().filter_map(assume).collect() }
    }

    fn library_assumption(&self, id: RecordId) -> Option<Assumption> {
        let subject = names::without_arguments(&self.read.record(id).name);
        let detail = format!("the target's library declares {subject} as this one does");
        let is_other = self.read.verified.target != self.analysis.verified.target;
        is_other.then(|| Assumption::new(AssumptionKind::LibraryType, subject, detail))
    }

    /// A typedef such as `off_t` is whatever the target's C library makes it.
    fn typedef_assumptions(&self, id: RecordId) -> impl Iterator<Item = Assumption> {
        let declaration = self.analysis.verified.declaration(id);
        let is_other = self.read.verified.target != self.analysis.verified.target;
        let assume = move |&(member, name): &(u32, &str)| {
            let field = &declaration.fields[declaration.field_of(member as usize)?];
            let Element::Scalar(scalar) = field.ty.element else { return None };
            let detail = format!("the target's library gives {name} {} bytes", scalar.size);
            is_other.then(|| Assumption::new(AssumptionKind::LibraryType, name.to_owned(), detail))
        };
        self.read.record(id).library_typedefs.iter().filter_map(assume)
    }

    /// Debug info keeps no typedef in a template's arguments.
    fn template_assumption(&self, id: RecordId) -> Option<Assumption> {
        let (record, from, to) =
            (self.read.record(id), self.read.verified.target, self.analysis.verified.target);
        let is_long =
            |element| matches!(element, Element::Scalar(scalar) if scalar.kind == ScalarKind::Long);
        let is_in_doubt = (to.long != from.long || to.long != to.pointer)
            && record.name.split_once('<').is_some_and(|(_, arguments)| arguments.contains("long"))
            && record.declaration.elements().any(is_long);
        let detail = format!("the `long` in {} was not written as int64_t or size_t", record.name);
        is_in_doubt
            .then(|| Assumption::new(AssumptionKind::TemplateLong, record.name.clone(), detail))
    }
}

fn pod_assumptions(read: &Verified, moved: &Verified) -> HashMap<RecordId, Vec<Assumption>> {
    let classes: BTreeSet<RecordId> =
        moved.program.ids().flat_map(|id| potentially_overlapping(moved.declaration(id))).collect();
    let mut assumptions: HashMap<RecordId, Vec<Assumption>> = HashMap::default();
    for ambiguity in classes.into_iter().filter_map(|class| PodAmbiguity::about(moved, class)) {
        let mut changed = BTreeSet::new();
        for (&id, after) in &Scenario::new(moved).edited(ambiguity.edits(moved), |_| true).layouts {
            let differs = |before: &Layout| {
                (before.size, &before.fields, &before.bases, &before.virtual_bases)
                    != (after.size, &after.fields, &after.bases, &after.virtual_bases)
            };
            if moved.predictive_layout(id).is_some_and(differs) {
                changed.insert(id);
            }
        }
        if changed.is_empty() || !ambiguity.is_open_in(read) {
            continue;
        }
        // A derived class shows its bases' members as its own parts.
        while let Some(id) = changed.pop_first() {
            assumptions.entry(id).or_default().push(ambiguity.assumption(moved));
            changed.extend(moved.users.of(id).filter(|&user| {
                potentially_overlapping(moved.declaration(user)).any(|part| part == id)
            }));
        }
    }
    assumptions
}
