//! The edits beyond a member order, which are made only on request.

use super::study::Study;
use super::survey::{Candidate, Survey};
use super::text::{Edit, Piece};
use crate::advice::{self, Advisor, Constraints, Order, Scenario};
use crate::model::{Declaration, RecordId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OtherFix {
    /// [[no_unique_address]] on members that are empty or end in padding
    NoUniqueAddress,
    /// __declspec(empty_bases), for Microsoft's ABI
    EmptyBases,
    /// An order that leaves derived classes more tail padding
    FreeTail,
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
        advisor.fixes(id).iter().any(|fix| self.covers(&fix.edit))
    }
}

/// The requested edits that one declaration can take.
#[derive(Default)]
pub struct Extras {
    pub edits: Vec<Edit>,
    pub free_tail: Option<Order>,
    /// Members as the binary counts them.
    overlapping: Vec<usize>,
    has_empty_bases: bool,
}

impl Extras {
    pub fn choose(
        survey: &Survey,
        requested: &[OtherFix],
        candidate: &Candidate,
        study: &Study,
        constraints: &Constraints,
    ) -> Self {
        let (mut extras, advisor, body) = (Self::default(), survey.advisor, &study.body);
        if requested.is_empty() {
            return extras;
        }
        let is_msvc = advisor.verified().target.is_msvc();
        let fixes = candidate.instances.iter().flat_map(|&id| advisor.fixes(id));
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
                        let statement =
                            &body.statements[body.statement_of(study.in_source[member])];
                        if statement.members.len() == 1
                            && !statement.is_pinned
                            && !extras.overlapping.contains(&member)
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
                            extras.overlapping.push(member);
                        }
                    }
                }
                _ => {}
            }
        }
        extras
    }

    pub fn apply<'a>(&self, before: &Scenario<'a>, instances: &[RecordId]) -> Scenario<'a> {
        if self.edits.is_empty() {
            return before.clone();
        }
        let redeclared = |&id: &RecordId| {
            let mut declaration: Declaration = before.declaration(id).clone();
            declaration.empty_bases |= self.has_empty_bases;
            self.overlapping
                .iter()
                .for_each(|&member| declaration.fields[member].no_unique_address = true);
            (id, declaration)
        };
        before.edited(instances.iter().map(redeclared).collect(), |_| true)
    }
}
