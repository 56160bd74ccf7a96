//! Writes the edits that `--also` asks for. The advisor decides which edits a type is offered.

use super::study::{NarrowType, Study};
use super::text::{self, Piece};
use crate::advice::{Advisor, Constraints, Edit, Evaluator, Order, has_negative};
use crate::model::{Language, RecordId};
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

/// The edits that `suggest` offers for one declaration, as far as they are requested.
#[derive(Clone, Default)]
pub struct Extras {
    edits: Vec<Edit>,
    pub free_tail: Option<Order>,
}

impl Extras {
    pub fn offered(advisor: &Advisor, requested: &[OtherFix], instances: &[RecordId]) -> Self {
        let mut extras = Self::default();
        let is_requested = |edit: &Edit| match edit {
            Edit::NoUniqueAddress { .. } => requested.contains(&OtherFix::NoUniqueAddress),
            Edit::EmptyBases => requested.contains(&OtherFix::EmptyBases),
            Edit::NarrowEnum { .. } => requested.contains(&OtherFix::NarrowEnum),
            _ => false,
        };
        let instances = instances.iter().filter(|_| !requested.is_empty());
        for fix in instances.flat_map(|&id| advisor.fixes(id)) {
            if fix.frees_tail() && requested.contains(&OtherFix::FreeTail) {
                extras.free_tail = fix.order.map(|order| order.arrangement.order);
            }
            for edit in fix.edits {
                if is_requested(&edit) && !extras.edits.contains(&edit) {
                    extras.edits.push(edit);
                }
            }
        }
        extras
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.free_tail.is_none()
    }

    /// The members whose enum the source is to be studied for, each with the enum's new type. An
    /// enum that another type has too is left out, since that type's uses are not studied.
    pub fn narrow_types(&self, advisor: &Advisor, id: RecordId) -> Vec<(usize, NarrowType)> {
        let (verified, record) = (advisor.verified(), advisor.analysis.record(id));
        // Microsoft's C has no way to ask for a narrower enum.
        let can_be_asked = record.language() == Language::Cpp || !verified.target.is_msvc();
        let mut found = Vec::new();
        for edit in self.edits.iter().filter(|_| can_be_asked) {
            if let Edit::NarrowEnum { enumeration, bytes: bytes @ ..=2 } = *edit
                && advisor.users_of_enum(enumeration) == [id]
            {
                let is_signed = has_negative(verified.program.enumeration(enumeration));
                let members = edit.members(record).into_iter();
                found.extend(members.map(|member| (member, NarrowType { bytes, is_signed })));
            }
        }
        found
    }

    /// Whether `suggest` offers a narrower enum that cannot be written safely.
    pub fn refuses_an_enum(&self, advisor: &Advisor, id: RecordId, study: &Study) -> bool {
        let mut enums = self.edits.iter().filter(|edit| matches!(edit, Edit::NarrowEnum { .. }));
        enums.any(|edit| write(edit, advisor, id, study).is_none())
    }

    /// Keeps the edits that the source allows, and returns their changes to its text.
    pub fn write(
        &mut self,
        advisor: &Advisor,
        before: &Scenario,
        id: RecordId,
        study: &Study,
        rules: &Constraints,
    ) -> Vec<text::Edit> {
        self.free_tail.take_if(|order| order.bases.is_some() || !rules.allows(&order.members));
        // Any of these edits could move a member that must stay in its place.
        self.edits
            .retain(|edit| rules.fixed.is_empty() && write(edit, advisor, id, study).is_some());
        // Under the source's rules, fewer enums may reach the least size than `suggest` needed.
        let enums: Vec<Edit> =
            self.edits.extract_if(.., |edit| matches!(edit, Edit::NarrowEnum { .. })).collect();
        let evaluator = Evaluator::new(advisor, id).reordering(rules.clone()).on_top_of(before);
        let least = enums.first().and_then(|_| evaluator.size(&enums));
        self.edits
            .extend(least.and_then(|least| evaluator.fewest(&enums, least)).unwrap_or_default());
        self.edits.iter().filter_map(|edit| write(edit, advisor, id, study)).collect()
    }

    pub fn apply<'a>(&self, before: &'a Scenario<'a>, instances: &[RecordId]) -> Scenario<'a> {
        let redeclared = |&id: &RecordId| {
            let mut declaration = before.declaration(id).clone();
            self.edits.iter().for_each(|edit| edit.apply(before.verified, id, &mut declaration));
            (id, declaration)
        };
        let edited = instances.iter().filter(|_| !self.edits.is_empty());
        before.edited(edited.map(redeclared).collect(), |user| instances.contains(&user))
    }
}

/// The change to the text that makes `edit`. None if the source does not allow it.
fn write(edit: &Edit, advisor: &Advisor, id: RecordId, study: &Study) -> Option<text::Edit> {
    let body = &study.body;
    match *edit {
        Edit::EmptyBases => {
            Some(text::Edit::insert(body.file, body.keyword_end?, " __declspec(empty_bases)"))
        }
        Edit::NoUniqueAddress { member } => {
            let statement = &body.statements[body.statement_of(study.in_source[member])];
            let scope = if advisor.verified().target.is_msvc() { "msvc::" } else { "" };
            // As a replacement of the member's first byte, the attribute moves with the member.
            let span = statement.code.start..statement.code.start + 1;
            let attribute = Piece::text(format!("[[{scope}no_unique_address]] "));
            let pieces = vec![attribute, Piece::Copy(span.clone())];
            let stands_alone = statement.members.len() == 1 && !statement.is_pinned;
            stands_alone.then_some(text::Edit { file: body.file, span, pieces })
        }
        Edit::NarrowEnum { bytes, .. } => {
            let members = edit.members(advisor.analysis.record(id));
            let mut allowed = study.narrowings.iter().filter(|allowed| allowed.bytes == bytes);
            Some(allowed.find(|allowed| members.contains(&allowed.member))?.edit.clone())
        }
        _ => None,
    }
}
