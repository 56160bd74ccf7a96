//! The entry of an edit to members, with the order that follows it.

use super::fixes::Wording;
use super::naming::Namer;
use crate::advice::{Change, Proposal, Redesign, Step, has_negative, members_with};
use crate::model::{EnumId, Language, RecordId};
use crate::query::what_if::WhatIf;
use crate::schema::{FixKind, FixStep, Move, Risk, RiskKind};

/// Other holders of a narrowed enum that its risk names.
const NAMED_USERS: usize = 3;

impl Namer<'_> {
    /// Steps of one kind are said together, except that each enum and each held type stands alone.
    pub fn steps(&self, steps: &[Step]) -> Vec<FixStep> {
        let goes_with = |one: &Step, next: &Step| {
            matches!(
                (one, next),
                (Step::BoolBit { .. }, Step::BoolBit { .. })
                    | (Step::SplitOptional { .. }, Step::SplitOptional { .. })
            )
        };
        steps.chunk_by(goes_with).map(|run| self.run_of_steps(run)).collect()
    }

    fn run_of_steps(&self, run: &[Step]) -> FixStep {
        let program = &self.advisor.verified().program;
        let edits = run.iter().flat_map(|step| step.member_edits(program, self.id));
        let mut subjects: Vec<String> =
            edits.map(|edit| self.labels[edit.member].clone()).collect();
        let listed = subjects.join(", ");
        let (kind, detail, bits) = match run[0] {
            Step::NarrowEnum { enumeration, bytes } => {
                (FixKind::NarrowEnum, self.narrowing(enumeration, bytes, &listed), Some(bytes * 8))
            }
            Step::EnumBits { width, .. } => (
                FixKind::NarrowEnum,
                format!("declare the bit-field {listed} : {width}"),
                Some(width),
            ),
            Step::BoolBit { .. } => {
                let noun = if run.len() > 1 { "one-bit fields" } else { "a one-bit field" };
                (FixKind::PackBools, format!("make {listed} {noun}"), Some(1))
            }
            Step::SplitOptional { .. } => {
                let each = if run.len() > 1 { " each" } else { "" };
                (
                    FixKind::SplitOptional,
                    format!("split {listed} into a value and a bool{each}"),
                    None,
                )
            }
            Step::ReorderHeld { held } => {
                subjects = self.members_holding(held);
                (FixKind::ShrinkMember, format!("reorder {} as advised", self.name(held)), None)
            }
        };
        FixStep { kind, subjects, detail, bits }
    }

    fn members_holding(&self, held: RecordId) -> Vec<String> {
        let members = self.labels.iter().zip(&self.record().declaration.fields);
        let holding = members.filter(|(_, field)| field.ty.element.record() == Some(held));
        holding.map(|(label, _)| label.clone()).collect()
    }

    fn narrowing(&self, id: EnumId, bytes: u32, members: &str) -> String {
        let enumeration = self.advisor.verified().program.enumeration(id);
        let sign = if has_negative(enumeration) { "" } else { "u" };
        let subject = match enumeration.name.as_str() {
            "" => format!("the enum of {members}"),
            name => format!("enum {name}"),
        };
        let in_c = if self.record().language() == Language::C { " (C23, or packed)" } else { "" };
        format!("narrow {subject} to {sign}int{}_t{in_c}", bytes * 8)
    }

    pub fn wording_of_steps(&self, steps: &[FixStep]) -> Wording {
        let is_one_kind = steps.iter().all(|step| step.kind == steps[0].kind);
        let details: Vec<&str> = steps.iter().map(|step| step.detail.as_str()).collect();
        Wording {
            kind: if is_one_kind { steps[0].kind } else { FixKind::Combined },
            subjects: steps.iter().flat_map(|step| step.subjects.clone()).collect(),
            detail: details.join("; "),
        }
    }

    pub fn wording_of_proposals(&self, proposals: &[Proposal], asked: &[WhatIf]) -> Wording {
        let said = |proposals: &[Proposal]| {
            let WhatIf { member, new, .. } = &asked[proposals[0].question];
            let detail = match proposals[0].edit.change {
                Change::Remove => format!("remove {member}"),
                _ => format!("make {member} {new}"),
            };
            (member.clone(), detail)
        };
        let questions = proposals.chunk_by(|one, next| one.question == next.question);
        let (subjects, details): (Vec<String>, Vec<String>) = questions.map(said).unzip();
        Wording { kind: FixKind::WhatIf, subjects, detail: details.join("; ") }
    }

    /// The members in their new order, and the moves that give it. The flag of an optional that is
    /// split starts just after its value.
    pub fn order_after(&self, redesign: &Redesign) -> (Vec<String>, Vec<Move>) {
        let fields = &redesign.declaration.fields;
        let label = |position: usize| {
            let own = fields[position].member().map_or("(unnamed)", |member| &self.labels[member]);
            let is_flag = position > 0
                && fields[position].origin.is_some()
                && fields[position - 1].origin == fields[position].origin;
            if is_flag { format!("has_{own}") } else { own.to_owned() }
        };
        let arrangement = &redesign.arrangement;
        let moves = arrangement.moves.iter().map(|step| Move {
            member: label(step.member),
            side: step.side,
            anchor: label(step.anchor),
        });
        (arrangement.order.members.iter().copied().map(label).collect(), moves.collect())
    }

    pub fn risks_of_steps(&self, steps: &[Step]) -> Vec<Risk> {
        let mut risks: Vec<Risk> = steps.iter().filter_map(|&step| self.risk_of(step)).collect();
        risks.dedup_by(|next, one| next.detail == one.detail);
        risks
    }

    fn risk_of(&self, step: Step) -> Option<Risk> {
        Some(match step {
            Step::NarrowEnum { enumeration, .. } => {
                Risk::new(RiskKind::EnumRange, self.reach_of(enumeration))
            }
            Step::EnumBits { .. } | Step::BoolBit { .. } => Risk::new(
                RiskKind::SharedBits,
                "neighbouring bit-fields share one memory location, so two threads may not write \
                 them at once; and a bit-field has no address",
            ),
            Step::SplitOptional { .. } => Risk::new(
                RiskKind::AlwaysConstructed,
                "the value is always constructed, and each use must test its flag by hand",
            ),
            Step::ReorderHeld { .. } => return None,
        })
    }

    fn reach_of(&self, id: EnumId) -> String {
        let program = &self.advisor.verified().program;
        let member =
            members_with(program, self.id, id).next().map_or("", |member| &self.labels[member]);
        let users = self.advisor.users_of_enum(id).iter().filter(|&&user| user != self.id);
        let mut others: Vec<&str> = users.map(|&user| self.name(user)).collect();
        if others.len() > NAMED_USERS {
            others.splice(NAMED_USERS.., ["others"]);
        }
        let range = format!("{member} must hold no value beyond the range of its enumerators");
        if others.is_empty() {
            range
        } else {
            format!("{range}; the enum is also in {}", others.join(", "))
        }
    }
}
