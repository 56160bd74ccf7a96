//! The edits beyond a member order, which are made only on request.

use super::study::{NarrowType, Narrowing, Study};
use super::survey::{Candidate, Survey};
use super::text::{Edit, Piece};
use crate::advice::{self, Advisor, Change, Constraints, MemberEdit, Order, with_edits};
use crate::model::{Language, Member, RecordId};
use crate::verify::Scenario;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OtherFix {
    /// [[no_unique_address]] on members that are empty or end in padding
    NoUniqueAddress,
    /// __declspec(empty_bases), for Microsoft's ABI
    EmptyBases,
    /// An order that leaves derived classes more tail padding
    FreeTail,
    /// A smaller underlying type for an enum that only this type holds
    NarrowEnum,
}

impl OtherFix {
    fn covers(self, edit: &advice::Edit) -> bool {
        matches!(
            (self, edit),
            (Self::NoUniqueAddress, advice::Edit::NoUniqueAddress { .. })
                | (Self::EmptyBases, advice::Edit::EmptyBases)
                | (Self::FreeTail, advice::Edit::FreeTail(_))
        )
    }

    pub(super) fn is_offered(self, advisor: &Advisor, id: RecordId) -> bool {
        if self != Self::NarrowEnum {
            return advisor.other_fixes(id).iter().any(|fix| self.covers(&fix.edit));
        }
        let edits: Vec<MemberEdit> = narrow_types(advisor, id)
            .map(|(member, to)| MemberEdit { member, change: Change::Narrow(to.bytes) })
            .collect();
        let least =
            || Scenario::new(advisor.verified()).least_size(id, &edits, &Constraints::default());
        !edits.is_empty() && least().is_some_and(|size| size < advisor.verified().size(id))
    }
}

/// The members whose enum fits a smaller integer, and is held by no other type.
pub(super) fn narrow_types(
    advisor: &Advisor,
    id: RecordId,
) -> impl Iterator<Item = (usize, NarrowType)> {
    let (verified, program) = (advisor.verified(), &advisor.verified().program);
    // Microsoft's C has no way to ask for it.
    let can_be_asked = program[id].language() == Language::Cpp
        || (program[id].language() == Language::C && !verified.target.is_msvc());
    let narrow_type = move |member: &Member| {
        let own = member.enumeration().filter(|_| can_be_asked)?;
        let values =
            || program.enumeration(own).enumerators.iter().map(|enumerator| enumerator.value);
        let is_signed = values().min()? < 0;
        let fits = |bytes: &u32| {
            values().all(|value| value.max(!value) < 1 << (bytes * 8 - u32::from(is_signed)))
        };
        let bytes =
            [1, 2].into_iter().find(fits).filter(|&bytes| bytes < program.enumeration(own).size)?;
        let holds_it = |other: RecordId| {
            other != id
                && program[other].members.iter().any(|member| member.enumeration() == Some(own))
        };
        (values().count() > 1 && !program.ids().any(holds_it))
            .then_some(NarrowType { bytes, is_signed })
    };
    program[id]
        .members
        .iter()
        .enumerate()
        .filter_map(move |(position, member)| Some((position, narrow_type(member)?)))
}

/// The requested edits that one declaration can take.
#[derive(Default)]
pub struct Extras {
    pub edits: Vec<Edit>,
    pub free_tail: Option<Order>,
    member_edits: Vec<MemberEdit>,
    has_empty_bases: bool,
}

impl Extras {
    pub fn choose(
        survey: &Survey,
        requested: &[OtherFix],
        before: &Scenario,
        candidate: &Candidate,
        study: &Study,
        constraints: &Constraints,
    ) -> Self {
        let (mut extras, advisor, body) = (Self::default(), survey.advisor, &study.body);
        if requested.is_empty() {
            return extras;
        }
        let is_msvc = advisor.verified().target.is_msvc();
        let fixes = candidate.instances.iter().flat_map(|&id| advisor.other_fixes(id));
        for fix in fixes.filter(|fix| requested.iter().any(|kind| kind.covers(&fix.edit))) {
            match fix.edit {
                advice::Edit::FreeTail(arrangement)
                    if constraints.allows(&arrangement.order.members) =>
                {
                    extras.free_tail =
                        Some(arrangement.order).filter(|order| order.bases.is_none());
                }
                // A member that must stay in its place would be moved by these two.
                _ if !constraints.fixed.is_empty() => {}
                advice::Edit::EmptyBases if !extras.has_empty_bases => {
                    if let Some(at) = body.keyword_end {
                        extras.has_empty_bases = true;
                        extras.edits.push(Edit::insert(body.file, at, " __declspec(empty_bases)"));
                    }
                }
                advice::Edit::NoUniqueAddress { members } => {
                    for member in members {
                        let overlap = MemberEdit { member, change: Change::NoUniqueAddress };
                        let statement =
                            &body.statements[body.statement_of(study.in_source[member])];
                        if statement.members.len() == 1
                            && !statement.is_pinned
                            && !extras.member_edits.contains(&overlap)
                        {
                            let attribute = if is_msvc {
                                "[[msvc::no_unique_address]] "
                            } else {
                                "[[no_unique_address]] "
                            };
                            // As a replacement of its first byte, the attribute moves with the member.
                            let span = statement.code.start..statement.code.start + 1;
                            let pieces = vec![Piece::text(attribute), Piece::Copy(span.clone())];
                            extras.edits.push(Edit { file: body.file, span, pieces });
                            extras.member_edits.push(overlap);
                        }
                    }
                }
                _ => {}
            }
        }
        if constraints.fixed.is_empty() {
            extras.narrow_enums(before, candidate.instances[0], study, constraints);
        }
        extras
    }

    /// Takes the fewest enums that reach the least size.
    fn narrow_enums(
        &mut self,
        before: &Scenario,
        id: RecordId,
        study: &Study,
        constraints: &Constraints,
    ) {
        let narrowed =
            |one: &Narrowing| MemberEdit { member: one.member, change: Change::Narrow(one.bytes) };
        let all: Vec<MemberEdit> = study.narrowings.iter().map(narrowed).collect();
        let least = before.least_size(id, &all, constraints);
        let needed = least
            .and_then(|least| before.fewest_edits(id, &all, constraints, least))
            .unwrap_or_default();
        for one in study.narrowings.iter().filter(|one| needed.contains(&narrowed(one))) {
            if !self.edits.contains(&one.edit) {
                self.edits.push(one.edit.clone());
                self.member_edits.extend(
                    study.narrowings.iter().filter(|other| other.edit == one.edit).map(narrowed),
                );
            }
        }
    }

    pub fn apply<'a>(&self, before: &'a Scenario<'a>, instances: &[RecordId]) -> Scenario<'a> {
        if self.edits.is_empty() {
            return before.edited(Default::default(), |_| true);
        }
        let redeclared = |&id: &RecordId| {
            let mut declaration = with_edits(before.declaration(id), &self.member_edits);
            declaration.empty_bases |= self.has_empty_bases;
            (id, declaration)
        };
        before.edited(instances.iter().map(redeclared).collect(), |user| instances.contains(&user))
    }
}
