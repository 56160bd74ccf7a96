//! The entry of an edit other than a smaller member order.

use super::naming::{Namer, targets};
use crate::advice::{self, Arrangement, Edit};
use crate::model::names;
use crate::query::what_if::WhatIf;
use crate::schema::{Fix, FixKind, FixStep};

/// What is edited, and how.
pub struct Wording {
    pub kind: FixKind,
    pub subjects: Vec<String>,
    pub detail: String,
}

impl Namer<'_> {
    pub fn fix(&self, fix: &advice::Fix, asked: &[WhatIf]) -> Fix {
        let (edits, mut risks) = match &fix.edit {
            Edit::Members { steps, .. } => (self.steps(steps), self.risks_of_steps(steps)),
            _ => (Vec::new(), Vec::new()),
        };
        let Wording { kind, subjects, detail } = self.wording(&fix.edit, &edits, asked);
        let (order, moves) = match &fix.edit {
            Edit::FreeTail(arranged) | Edit::OtherTargets(arranged) => {
                (self.members(&arranged.order.members), Vec::new())
            }
            Edit::Members { redesign, .. } | Edit::Proposed { redesign, .. } => {
                let dangers = self.advisor.dangers_of_edits(self.id);
                risks.extend(dangers.iter().map(|danger| self.danger(danger)));
                self.order_after(redesign)
            }
            _ => (Vec::new(), Vec::new()),
        };
        let saved = self.advisor.saving_by(self.id, fix).allocated_total;
        Fix {
            kind,
            subjects,
            size: fix.size,
            detail,
            assumes: self.assumptions(&fix.assumes),
            allocated_size: self.advisor.allocator.cost(fix.size),
            total_bytes: (self.advisor.has_counts() || saved > 0).then_some(saved),
            edits,
            order,
            moves,
            risks,
            knock_on: self.holders(&fix.knock_on),
            targets: targets(&fix.targets),
        }
    }

    fn wording(&self, edit: &Edit, steps: &[FixStep], asked: &[WhatIf]) -> Wording {
        match edit {
            Edit::Members { .. } => self.wording_of_steps(steps),
            Edit::Proposed { proposals, .. } => self.wording_of_proposals(proposals, asked),
            Edit::BoxFuture { states } => {
                let each = if states.len() > 1 { "each" } else { "the" };
                let detail =
                    format!("put {each} future awaited at {} in Box::pin", self.awaits(states));
                Wording { kind: FixKind::BoxFuture, subjects: self.members(states), detail }
            }
            Edit::NoUniqueAddress { members } => {
                let scope = if self.advisor.verified().target.is_msvc() { "msvc::" } else { "" };
                let subjects = self.members(members);
                let detail = format!("put [[{scope}no_unique_address]] on {}", subjects.join(", "));
                Wording { kind: FixKind::NoUniqueAddress, subjects, detail }
            }
            Edit::EmptyBases => Wording {
                kind: FixKind::EmptyBases,
                subjects: vec![self.record().name.clone()],
                detail: "declare it __declspec(empty_bases)".to_owned(),
            },
            Edit::NonPodBase { base } => {
                let short = names::identifier(self.name(*base));
                let detail = format!(
                    "give the POD base {short} a constructor, {short}() {{}}, \
                     so that its tail can be used"
                );
                let subjects = vec![self.name(*base).to_owned()];
                Wording { kind: FixKind::NonPodBase, subjects, detail }
            }
            Edit::BitFieldTypes { members, bytes } => {
                let subjects = self.members(members);
                let detail = format!(
                    "give {} a {bytes}-byte type, so that the bit-fields share units",
                    subjects.join(", ")
                );
                Wording { kind: FixKind::BitFieldTypes, subjects, detail }
            }
            Edit::BoxVariant { variant } => {
                let name = self.labels[*variant].clone();
                let detail =
                    format!("put the data of the variant {name} in a Box (a niche may save more)");
                Wording { kind: FixKind::BoxVariant, subjects: vec![name], detail }
            }
            Edit::FreeTail(arranged) => {
                self.moving(FixKind::FreeTail, arranged, "to free the tail for derived classes")
            }
            Edit::OtherTargets(arranged) => {
                self.moving(FixKind::OtherTargets, arranged, "for the other targets")
            }
        }
    }

    fn moving(&self, kind: FixKind, arrangement: &Arrangement, purpose: &str) -> Wording {
        let steps = arrangement.moves.iter().map(|step| self.step(step));
        let (said, subjects): (Vec<String>, Vec<String>) = steps
            .map(|step| (format!("{} {} {}", step.member, step.side, step.anchor), step.member))
            .unzip();
        Wording { kind, subjects, detail: format!("move {}, {purpose}", said.join(", ")) }
    }
}
