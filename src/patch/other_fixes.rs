//! Writes the edits other than a new order: those that `--also` asks for, and those that a census weighs.

use super::lazy;
use super::study::{Cause, NarrowType, Obstacle, Study};
use super::text::{self, Piece};
use super::weights::Weights;
use crate::advice::{Advisor, Constraints, Edit, Evaluator, Order, drop_needless, has_negative};
use crate::model::{Language, Record, RecordId};
use crate::verify::{Redeclared, Scenario};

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
    /// A census chose the edits.
    is_weighed: bool,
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

    /// The members that a census would box, and the enums that can be narrowed. The source may refuse
    /// some, so all are tried, and those that then add nothing are left out.
    pub fn weighed(advisor: &Advisor, id: RecordId, weights: Weights) -> Self {
        let (record, mut edits) = (advisor.analysis.record(id), Vec::new());
        let boxes = (0..record.members.len())
            .filter(|&member| weights.boxes(record, member))
            .map(|member| Edit::Box { member });
        for edit in boxes
            .chain((0..record.members.len()).filter_map(|member| advisor.narrower_enum(id, member)))
        {
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
        Self { edits, free_tail: None, is_weighed: true }
    }

    pub fn boxed_members(&self) -> impl Iterator<Item = usize> {
        self.edits
            .iter()
            .filter_map(|edit| if let Edit::Box { member } = *edit { Some(member) } else { None })
    }

    /// Each edit in a few words.
    pub fn describe(&self, record: &Record) -> Vec<String> {
        let words = |edit: &Edit| {
            let name = &record.members[*edit.members(record).first()?].name;
            match edit {
                Edit::Box { .. } => Some(format!("put {name} behind a pointer")),
                Edit::NarrowEnum { .. } => Some(format!("narrow the enum of {name}")),
                _ => None,
            }
        };
        self.edits.iter().filter_map(words).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.free_tail.is_none()
    }

    /// The members whose enum the source is to be studied for, each with the enum's new type. An
    /// enum that another type has too is left out, unless a census says that it is worth changing both.
    pub fn narrow_types(&self, advisor: &Advisor, id: RecordId) -> Vec<(usize, NarrowType)> {
        let (verified, record) = (advisor.verified(), advisor.analysis.record(id));
        // Microsoft's C has no way to ask for a narrower enum.
        let can_be_asked = record.language() == Language::Cpp || !verified.target.is_msvc();
        let mut found = Vec::new();
        for edit in self.edits.iter().filter(|_| can_be_asked) {
            if let Edit::NarrowEnum { enumeration, bytes: bytes @ ..=2 } = *edit
                && (self.is_weighed || advisor.users_of_enum(enumeration) == [id])
            {
                let is_signed = has_negative(verified.program.enumeration(enumeration));
                let members = edit.members(record).into_iter();
                found.extend(members.map(|member| {
                    (member, NarrowType { bytes, is_signed, may_be_shared: self.is_weighed })
                }));
            }
        }
        found
    }

    /// Why one of the edits cannot be written safely, if that is so.
    pub fn refusal(&self, advisor: &Advisor, id: RecordId, study: &Study) -> Option<Obstacle> {
        let mut enums = self.edits.iter().filter(|edit| matches!(edit, Edit::NarrowEnum { .. }));
        let refuses_enum = enums.any(|edit| write(edit, advisor, id, study).is_none());
        let unboxed = study.boxings.iter().find_map(|boxing| boxing.clone().err());
        unboxed
            .or(refuses_enum.then(|| Cause::EnumWidth.at(study.body.place(study.body.head.start))))
    }

    /// Keeps the edits that the source allows, and returns their changes to its text.
    pub fn write(
        &mut self,
        advisor: &Advisor,
        before: &Scenario,
        id: RecordId,
        study: &Study,
        rules: &Constraints,
        text: &[u8],
    ) -> Vec<text::Edit> {
        self.free_tail.take_if(|order| order.bases.is_some() || !rules.allows(&order.members));
        // Any of these edits could move a member that must stay in its place.
        self.edits
            .retain(|edit| rules.fixed.is_empty() && write(edit, advisor, id, study).is_some());
        // Under the source's rules, fewer of these edits may reach the least size than were proposed.
        let optional: Vec<Edit> = self
            .edits
            .extract_if(.., |edit| matches!(edit, Edit::NarrowEnum { .. } | Edit::Box { .. }))
            .collect();
        let evaluator = Evaluator::new(advisor, id).reordering(rules.clone()).on_top_of(before);
        let with_others = |optional: &[Edit]| evaluator.size(&[&self.edits[..], optional].concat());
        let least = optional.first().and_then(|_| with_others(&optional));
        let needed =
            least.map(|least| drop_needless(optional, |some| with_others(some) == Some(least)));
        self.edits.extend(needed.unwrap_or_default());
        let boxings = study
            .boxings
            .iter()
            .flatten()
            .filter(|own| self.boxed_members().any(|member| member == own.member));
        let methods: Vec<_> = boxings.flat_map(|boxing| &boxing.methods).copied().collect();
        let class =
            self.boxed_members().next().map(|_| lazy::definition(&study.body, text, &methods));
        self.edits
            .iter()
            .filter_map(|edit| write(edit, advisor, id, study))
            .flatten()
            .chain(class)
            .collect()
    }

    /// The other types that have a member of an enum which is narrowed, as they are afterwards.
    pub fn sharers(
        &self,
        advisor: &Advisor,
        before: &Scenario,
        instances: &[RecordId],
    ) -> Redeclared {
        let mut redeclared = Redeclared::new();
        for edit in &self.edits {
            let Edit::NarrowEnum { enumeration, .. } = *edit else { continue };
            for &user in
                advisor.users_of_enum(enumeration).iter().filter(|user| !instances.contains(user))
            {
                let declaration =
                    redeclared.entry(user).or_insert_with(|| before.declaration(user).clone());
                edit.apply(before.verified, user, declaration);
            }
        }
        redeclared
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

/// The changes to the text that make `edit`. None if the source does not allow it.
fn write(edit: &Edit, advisor: &Advisor, id: RecordId, study: &Study) -> Option<Vec<text::Edit>> {
    let body = &study.body;
    Some(vec![match *edit {
        Edit::EmptyBases => {
            text::Edit::insert(body.file, body.keyword_end?, " __declspec(empty_bases)")
        }
        Edit::NoUniqueAddress { member } => {
            let statement = &body.statements[body.statement_of(study.in_source[member])];
            let scope = if advisor.verified().target.is_msvc() { "msvc::" } else { "" };
            // As a replacement of the member's first byte, the attribute moves with the member.
            let span = statement.code.start..statement.code.start + 1;
            let attribute = Piece::text(format!("[[{scope}no_unique_address]] "));
            let pieces = vec![attribute, Piece::Copy(span.clone())];
            let stands_alone = statement.members.len() == 1 && !statement.is_pinned;
            stands_alone.then_some(text::Edit { file: body.file, span, pieces })?
        }
        Edit::NarrowEnum { bytes, .. } => {
            let members = edit.members(advisor.analysis.record(id));
            let mut allowed = study.narrowings.iter().filter(|allowed| allowed.bytes == bytes);
            allowed.find(|allowed| members.contains(&allowed.member))?.edit.clone()
        }
        Edit::Box { member } => {
            return Some(
                study.boxings.iter().flatten().find(|own| own.member == member)?.edits.clone(),
            );
        }
        _ => return None,
    }])
}
