//! Each kind of edit in words, with the name that it has in JSON.

use itertools::Itertools;

use super::advice::one_move;
use super::namer::Namer;
use crate::advice::{Edit, Fix, has_negative};
use crate::model::{Language, names};
use crate::schema::{FixKind, FixStep, Move};

/// A fix in as few words as say what kind of change it is.
pub fn fix_in_short(kind: FixKind) -> &'static str {
    match kind {
        FixKind::NoUniqueAddress => "no_unique_address",
        FixKind::EmptyBases => "empty_bases",
        FixKind::NonPodBase => "make a base non-POD",
        FixKind::BitFieldTypes => "retype bit-fields",
        FixKind::BoxVariant => "box a variant",
        FixKind::FreeTail => "free the tail",
        FixKind::OtherTargets => "for other targets",
        FixKind::NarrowEnum => "narrow an enum",
        FixKind::PackBools => "pack bools",
        FixKind::SplitOptional => "split an optional",
        FixKind::ShrinkMember => "reorder a member",
        FixKind::Combined | FixKind::WhatIf => "several edits",
        FixKind::BoxFuture => "box an .await",
    }
}

impl Namer<'_> {
    /// The steps of a fix. Edits that do the same to several members are one step.
    pub fn steps(&self, edits: &[Edit]) -> Vec<FixStep> {
        let is_bool = |member: usize| self.record().members[member].enumeration().is_none();
        let is_alike = |one: &Edit, next: &Edit| match (one, next) {
            (&Edit::BitField { member, .. }, &Edit::BitField { member: next, .. }) => {
                is_bool(member) && is_bool(next)
            }
            (Edit::NarrowEnum { .. } | Edit::ReorderHeld { .. }, _) => false,
            (Edit::Retype { .. } | Edit::Remove { .. }, _) => false,
            _ => std::mem::discriminant(one) == std::mem::discriminant(next),
        };
        edits.chunk_by(is_alike).map(|run| self.step(run)).collect()
    }

    fn step(&self, run: &[Edit]) -> FixStep {
        let (record, verified) = (self.record(), self.advisor.verified());
        let members: Vec<usize> = run.iter().flat_map(|edit| edit.members(record)).collect();
        let (mut subjects, mut bits) = (self.members(&members), None);
        let (listed, is_plural) = (subjects.join(", "), run.len() > 1);
        let (kind, detail) = match run[0] {
            Edit::NarrowEnum { enumeration, bytes } => {
                bits = Some(bytes * 8);
                let enumeration = verified.program.enumeration(enumeration);
                let sign = if has_negative(enumeration) { "" } else { "u" };
                let subject = match enumeration.name.as_str() {
                    "" => format!("the enum of {listed}"),
                    name => format!("enum {name}"),
                };
                let in_c = if record.language() == Language::C { " (C23, or packed)" } else { "" };
                (FixKind::NarrowEnum, format!("narrow {subject} to {sign}int{}_t{in_c}", bytes * 8))
            }
            Edit::BitField { member, width } if record.members[member].enumeration().is_some() => {
                bits = Some(width);
                (FixKind::NarrowEnum, format!("declare the bit-field {listed} : {width}"))
            }
            Edit::BitField { width, .. } => {
                bits = Some(width);
                let noun = if is_plural { "one-bit fields" } else { "a one-bit field" };
                (FixKind::PackBools, format!("make {listed} {noun}"))
            }
            Edit::SplitOptional { .. } => {
                let each = if is_plural { " each" } else { "" };
                (FixKind::SplitOptional, format!("split {listed} into a value and a bool{each}"))
            }
            Edit::ReorderHeld { held } => {
                (FixKind::ShrinkMember, format!("reorder {} as advised", self.name(held)))
            }
            Edit::NoUniqueAddress { .. } => {
                let scope = if verified.target.is_msvc() { "msvc::" } else { "" };
                (FixKind::NoUniqueAddress, format!("put [[{scope}no_unique_address]] on {listed}"))
            }
            Edit::EmptyBases => {
                subjects.push(record.name.clone());
                (FixKind::EmptyBases, "declare it __declspec(empty_bases)".to_owned())
            }
            Edit::NonPodBase { base } => {
                subjects.push(self.name(base).to_owned());
                let base = names::identifier(self.name(base));
                let edit = format!("give the POD base {base} a constructor, {base}() {{}}");
                (FixKind::NonPodBase, format!("{edit}, so that its tail can be used"))
            }
            Edit::Resize { bytes, .. } => {
                let edit = format!("give {listed} a {bytes}-byte type");
                (FixKind::BitFieldTypes, format!("{edit}, so that the bit-fields share units"))
            }
            Edit::Box { .. } if record.closure.is_some() => {
                let (each, places) =
                    (if is_plural { "each" } else { "the" }, self.awaits(&members));
                (FixKind::BoxFuture, format!("put {each} future awaited at {places} in Box::pin"))
            }
            Edit::Box { .. } => {
                let edit = format!("put the data of the variant {listed} in a Box");
                (FixKind::BoxVariant, format!("{edit} (a niche may save more)"))
            }
            Edit::Retype { ref spelling, .. } => {
                (FixKind::WhatIf, format!("make {listed} {spelling}"))
            }
            Edit::BoxedSlice { .. } => (FixKind::WhatIf, format!("make {listed} a boxed slice")),
            Edit::Remove { .. } => (FixKind::WhatIf, format!("remove {listed}")),
        };
        FixStep { kind, subjects, detail, bits }
    }

    /// A whole fix as one step. A fix that has no `steps` is told by its `moves`.
    pub fn whole(&self, fix: &Fix, steps: &[FixStep], moves: &[Move]) -> FixStep {
        let Some(first) = steps.first() else {
            let (kind, purpose) = if fix.frees_tail() {
                (FixKind::FreeTail, "to free the tail for derived classes")
            } else {
                (FixKind::OtherTargets, "for the other targets")
            };
            let said = moves.iter().map(one_move).join(", ");
            let subjects = moves.iter().map(|step| step.member.clone()).collect();
            let detail = format!("move {said}, {purpose}");
            return FixStep { kind, subjects, detail, bits: None };
        };
        let is_one_kind = steps.iter().all(|step| step.kind == first.kind);
        FixStep {
            kind: if is_one_kind { first.kind } else { FixKind::Combined },
            subjects: steps.iter().flat_map(|step| step.subjects.clone()).collect(),
            detail: steps.iter().map(|step| &*step.detail).join("; "),
            bits: None,
        }
    }

    /// Each state's `.await`, by its file and line where the debug info has them.
    fn awaits(&self, states: &[usize]) -> String {
        let place = |&state: &usize| match self.record().member_source(state) {
            Some(source) => {
                format!("{}:{}", source.file.rsplit('/').next().unwrap_or_default(), source.line)
            }
            None => self.labels[state].clone(),
        };
        states.iter().map(place).join(", ")
    }
}
