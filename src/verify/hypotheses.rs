//! Proposes hidden facts that could account for one difference.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::difference::{Difference, Subject};
use super::hidden_fact::HiddenFact;
use super::spans::{Span, spans};
use super::trial::Trial;
use super::unnamed_bitfields::{bytes_between, unnamed_bitfields};
use crate::abi::{Layout, Layouts, round_up};
use crate::model::{Declaration, Language, RecordId, VtordispMode};

/// Facts that go together, each about one type.
pub type Hypothesis = Vec<(RecordId, HiddenFact)>;

/// Alternatives kept where several parts must each give way.
const ALTERNATIVES: usize = 6;
/// Parts that are suspected when the evidence points at none in particular.
const SUSPECTS: usize = 12;
/// Types looked into for one difference. Repeated diamonds could otherwise take for ever.
const VISITS: usize = 4096;

/// Cheapest first.
pub fn hypotheses(
    trial: &Trial,
    id: RecordId,
    declaration: &Declaration,
    layout: &Layout,
    difference: Difference,
) -> Vec<Hypothesis> {
    let spans = spans(declaration, layout, trial.verified.target, trial);
    let position = spans.iter().position(|span| span.subject == Some(difference.subject));
    let part = position.map(|position| spans[position]);
    let is_earlier = |(at, span): &(usize, &Span)| match (difference.subject, part) {
        (Subject::Member(_), _) => Some(*at) < position,
        (Subject::Vbptr, _) => matches!(span.subject, Some(Subject::Base(_))),
        (_, Some(part)) => Some(*at) != position && span.start <= part.start,
        _ => true,
    };
    let earlier = spans.iter().enumerate().filter(is_earlier).map(|it| *it.1).collect();
    let mut proposer = Proposer {
        trial,
        id,
        declaration,
        layout,
        difference,
        part,
        earlier,
        is_msvc: trial.verified.target.is_msvc(),
        visits: Cell::new(0),
        found: Vec::new(),
    };
    if difference.actual < difference.predicted {
        proposer.for_too_little_room();
    } else {
        proposer.for_a_gap(&spans);
    }
    proposer.for_microsoft_classes(&spans);
    proposer.for_misread_alignment();

    let mut found = proposer.found;
    let is_go = declaration.dialect.language == Language::Go;
    found.retain(|way| {
        !way.is_empty() && (!is_go || way.iter().all(|it| it.1.alignment().is_some()))
    });
    let cost = |(about, edit): &(RecordId, HiddenFact)| {
        edit.cost(trial.record(*about)) + i64::from(*about != id)
    };
    found.sort_by_cached_key(|way| way.iter().map(cost).sum::<i64>());
    found.dedup();
    found
}

struct Proposer<'a> {
    trial: &'a Trial<'a>,
    id: RecordId,
    declaration: &'a Declaration,
    layout: &'a Layout,
    difference: Difference,
    /// The part that is out of place. None if the difference is in the size or a hidden pointer.
    part: Option<Span>,
    earlier: Vec<Span>,
    is_msvc: bool,
    visits: Cell<usize>,
    found: Vec<Hypothesis>,
}

impl Proposer<'_> {
    fn propose(&mut self, about: RecordId, edit: HiddenFact) {
        self.found.push(vec![(about, edit)]);
    }

    fn may_visit(&self) -> bool {
        self.visits.replace(self.visits.get() + 1) < VISITS
    }

    /// Whether parts with no recorded offset lie before the difference.
    fn has_unseen_parts(&self) -> bool {
        self.earlier.iter().any(Span::is_virtual)
    }

    fn for_too_little_room(&mut self) {
        let actual = self.difference.actual;
        if self.difference.subject != Subject::Align {
            let hypotheses = self.all_ending_by(self.id, &self.earlier, actual);
            self.found.extend(hypotheses);
        }
        if let Some(part) = self.part {
            self.found.extend(self.vanishing(self.id, &part));
        }
        if self.has_unseen_parts() {
            for span in self.earlier.iter().rev().filter(|it| it.class.is_some()).take(SUSPECTS) {
                let hypotheses = self.ending_by(self.id, span, span.end.saturating_sub(8));
                self.found.extend(hypotheses);
            }
        }
        // What is left is alignment: of the part itself, or of all that set the record's.
        let fits =
            (1u32 << (actual / 8).trailing_zeros().min(16)).min(self.layout.align / 2).max(1);
        let strict: Vec<Span> = match self.part {
            Some(part) => vec![part],
            None => self.earlier.iter().filter(|span| span.align > fits).copied().collect(),
        };
        let packing = |pack| {
            if pack == 1 && !self.is_msvc { HiddenFact::Packed } else { HiddenFact::Pack(pack) }
        };
        let own = |span: &Span| match span.subject {
            Some(Subject::Member(member)) if !self.is_msvc => {
                Some((self.id, HiddenFact::MemberPacked(member)))
            }
            _ => None,
        };
        self.found.extend(strict.iter().map(own).collect::<Option<Hypothesis>>());
        for edit in [packing(1), HiddenFact::Pack(1), HiddenFact::Pack(fits)] {
            let blame = |span: &Span| span.class.map(|it| (it, edit.clone())).or_else(|| own(span));
            self.found.extend(strict.iter().map(blame).collect::<Option<Hypothesis>>());
        }
    }

    /// Ways in which every one of `spans`, parts of `owner`, ends by bit `limit`.
    fn all_ending_by(&self, owner: RecordId, spans: &[Span], limit: u64) -> Vec<Hypothesis> {
        let mut hypotheses = vec![Hypothesis::new()];
        for span in spans.iter().filter(|span| span.end > limit && span.end > span.start) {
            let choices = self.ending_by(owner, span, limit);
            let joined = |way: &Hypothesis| {
                choices.iter().map(|it| [&way[..], it].concat()).collect::<Vec<_>>()
            };
            hypotheses = hypotheses.iter().flat_map(joined).take(ALTERNATIVES).collect();
            if hypotheses.is_empty() {
                break;
            }
        }
        hypotheses
    }

    fn ending_by(&self, owner: RecordId, span: &Span, limit: u64) -> Vec<Hypothesis> {
        let mut hypotheses: Vec<Hypothesis> = self.vanishing(owner, span).into_iter().collect();
        let Some(class) = span.class.filter(|_| limit > span.start && self.may_visit()) else {
            return hypotheses;
        };
        let Some(layout) = self.trial.layout(class) else { return hypotheses };
        if let Some(attribute) = self.overlapping(owner, span).filter(|_| !self.is_msvc) {
            let is_member = matches!(span.subject, Some(Subject::Member(_)));
            let mut inner = self.spans_of(class);
            inner.retain(|span| is_member || !span.is_virtual());
            for way in self.all_ending_by(class, &inner, limit - span.start) {
                let way = [&attribute[..], &way].concat();
                let as_non_pod = [&way[..], &[(class, HiddenFact::NonPod)]].concat();
                hypotheses.extend((!way.is_empty()).then_some(way));
                hypotheses.extend(layout.is_pod.then_some(as_non_pod));
            }
        }
        // Packing can shorten a type whose size, as it is used here, is not recorded.
        let is_rounded_base = self.is_msvc && span.may_overlap && layout.align > 1;
        if !layout.virtual_bases.is_empty()
            || self.trial.record(class).observed.is_regrouped
            || is_rounded_base
        {
            let packs = [1, 2, 4].into_iter().filter(|&pack| pack < layout.align);
            hypotheses.extend(packs.map(|pack| vec![(class, HiddenFact::Pack(pack))]));
        }
        hypotheses
    }

    fn spans_of(&self, class: RecordId) -> Vec<Span> {
        let (trial, declaration) = (self.trial, self.trial.declaration(class));
        let spans = |layout| spans(declaration, layout, trial.verified.target, trial);
        trial.layout(class).map(spans).unwrap_or_default()
    }

    /// What lets other parts overlap this one.
    fn overlapping(&self, owner: RecordId, span: &Span) -> Option<Hypothesis> {
        let is_cpp = self.trial.declaration(owner).dialect.is_cpp();
        match span.subject? {
            _ if span.may_overlap => Some(Hypothesis::new()),
            Subject::Member(member) if is_cpp && span.class.is_some() && !span.is_array => {
                Some(vec![(owner, HiddenFact::NoUniqueAddress(member))])
            }
            _ => None,
        }
    }

    /// What makes a part take no room at all.
    fn vanishing(&self, owner: RecordId, span: &Span) -> Option<Hypothesis> {
        let (mut way, class) = (self.overlapping(owner, span)?, span.class?);
        let layout = self.trial.layout(class)?;
        if layout.is_dynamic || !self.trial.declaration(class).dialect.is_cpp() {
            return None;
        }
        if !layout.is_empty {
            let inner = self.spans_of(class);
            if inner.is_empty() || !self.may_visit() {
                return None;
            }
            for span in &inner {
                way.extend(self.vanishing(class, span)?);
            }
        }
        Some(way)
    }

    fn for_a_gap(&mut self, spans: &[Span]) {
        let Difference { subject, predicted, actual, .. } = self.difference;
        if subject == Subject::Align {
            return self.propose(self.id, HiddenFact::Aligned((actual / 8) as u32));
        }
        let is_loose = self.has_unseen_parts();
        let last = self.earlier.iter().map(|span| span.end).max().unwrap_or(0);
        let is_last = |span: &&Span| span.end == last || span.start == span.end || is_loose;
        let mut suspects: Vec<Span> = self.earlier.iter().rev().filter(is_last).copied().collect();
        suspects.retain(|span| span.may_overlap);
        suspects.truncate(SUSPECTS);
        suspects.extend(self.part.filter(|part| part.may_overlap && part.start == part.end));
        for span in suspects {
            let hypotheses = self.longer(&span, actual.saturating_sub(span.start));
            self.found.extend(hypotheses);
        }

        // MSVC moves every part by the record's alignment to make room for its hidden pointers.
        let is_shifted = self.is_msvc && self.layout.is_dynamic;
        let size = self.trial.record(self.id).observed.size;
        let is_regrouped = self.trial.record(self.id).observed.is_regrouped;
        for align in (0..=16).map(|power| 1u32 << power) {
            let bits = u64::from(align) * 8;
            let reaches = round_up(predicted, bits) == actual;
            // On x86, MSVC may leave the size of a class with virtual bases unrounded.
            let divides = size.is_multiple_of(align.into()) || is_regrouped || is_shifted;
            if !divides || bits > actual.next_power_of_two() {
                continue;
            }
            if let Some(part) = self.part.filter(|_| reaches) {
                self.for_aligning(&part, align);
            }
            if self.part.is_none() && subject == Subject::Size && (reaches || is_loose) {
                self.propose(self.id, HiddenFact::Aligned(align));
            }
            if is_shifted || is_loose || (self.part.is_none() && reaches) {
                let is_suspect =
                    |span: &&Span| span.align < align && self.is_at_multiple(span, bits);
                let suspects: Vec<&Span> = spans.iter().filter(is_suspect).take(SUSPECTS).collect();
                suspects.into_iter().for_each(|it| self.for_aligning(it, align));
            }
        }
        self.for_unnamed_bits();
    }

    fn is_at_multiple(&self, span: &Span, bits: u64) -> bool {
        let observed = &self.trial.record(self.id).observed;
        match span.subject {
            Some(Subject::Member(member)) => observed.member_bits[member].is_multiple_of(bits),
            Some(Subject::Base(base)) => {
                observed.base_bytes[base].is_some_and(|at| (at * 8).is_multiple_of(bits))
            }
            _ => span.is_virtual(),
        }
    }

    fn for_aligning(&mut self, span: &Span, align: u32) {
        if let Some(Subject::Member(member)) = span.subject.filter(|_| !span.is_bit_field) {
            self.propose(self.id, HiddenFact::MemberAligned(member, align));
        }
        let Some(class) = span.class else { return };
        let observed = &self.trial.record(class).observed;
        if observed.size.is_multiple_of(align.into()) || observed.is_regrouped {
            self.propose(class, HiddenFact::Aligned(align));
        }
        // Its packing may be milder than its own layout suggested.
        if self.trial.reading(class).is_some_and(|it| it.edits().any(HiddenFact::is_packing)) {
            self.propose(class, HiddenFact::Pack(align));
        }
    }

    /// Ways in which a base or an overlapping member takes more room, up to `room` bits.
    fn longer(&self, span: &Span, room: u64) -> Vec<Hypothesis> {
        let Some(class) = span.class.filter(|_| self.may_visit()) else { return Vec::new() };
        let Some(layout) = self.trial.layout(class) else { return Vec::new() };
        let mut hypotheses: Vec<Hypothesis> = self.trial.facts_for_pod(class).into_iter().collect();
        let mut inner = self.spans_of(class);
        inner.retain(|span| !span.is_virtual());
        if let Some(last) = inner.iter().max_by_key(|it| it.end).filter(|it| it.may_overlap) {
            hypotheses.extend(self.longer(last, room.saturating_sub(last.start)));
        }
        // MSVC rounds a base's size to its members' alignment, but not to its own `alignas`.
        if self.is_msvc && layout.nvsize < layout.size {
            let align = 1 << layout.size.trailing_zeros().min(7);
            let aligned = inner.iter().find_map(|span| match span.subject {
                Some(Subject::Member(member)) if !span.is_bit_field => Some(member),
                _ => None,
            });
            let aligns = [layout.align, align].into_iter();
            hypotheses.extend(
                aligns
                    .filter_map(|it| Some(vec![(class, HiddenFact::MemberAligned(aligned?, it))])),
            );
        }
        let (start, end) = (span.end - span.start, room.min(layout.size * 8));
        let before = self.trial.record(class).members.len();
        for end in [end, start + 8].into_iter().filter(|&it| it > start && it <= layout.size * 8) {
            let fields = bytes_between(start, end).collect();
            hypotheses.push(vec![(class, HiddenFact::UnnamedBits { before, fields })]);
        }
        hypotheses
    }

    fn for_unnamed_bits(&mut self) {
        let Difference { subject, predicted, actual, .. } = self.difference;
        let (record, target) = (self.trial.record(self.id), self.trial.verified.target);
        let mut earlier = self.earlier.clone();
        earlier.retain(|span| !span.is_virtual());
        let pointer = u64::from(target.pointer) * 8;
        let past_pointers = match self.layout.vbptr {
            Some((offset, _)) => offset * 8 + pointer,
            None => pointer * u64::from(self.layout.is_dynamic),
        };
        let floor = past_pointers.max(self.layout.members_start * 8);
        let data_end = earlier.iter().map(|span| span.end).fold(floor, u64::max);
        let (before, ends) = match subject {
            Subject::Member(member) => (member, vec![actual]),
            Subject::Size if !self.has_unseen_parts() => {
                // The shortest fields that reach the size leave a derived class the most room.
                let least = actual.saturating_sub(u64::from(self.layout.align) * 8 - 8);
                (record.members.len(), vec![least, actual])
            }
            Subject::Size | Subject::VirtualBase(_) => {
                let moved = round_up(data_end, 8) + (actual - predicted);
                (record.members.len(), vec![moved, self.layout.nvsize * 8 + (actual - predicted)])
            }
            _ => return,
        };
        let has_units = target.has_unit_bit_fields(&self.declaration.dialect);
        for end in ends {
            let edits =
                unnamed_bitfields(self.declaration, has_units, &earlier, before, floor, end);
            self.found.extend(edits.into_iter().map(|edit| vec![(self.id, edit)]));
        }
    }

    /// A gap in a held type was put down to alignment, which this type may now disprove.
    fn for_misread_alignment(&mut self) {
        let (mut seen, mut aligned) = (BTreeSet::new(), Vec::new());
        let mut waiting: Vec<RecordId> = self.declaration.dependencies().collect();
        while let Some(class) = waiting.pop().filter(|_| seen.len() < VISITS) {
            let is_assumed = |edit: &&HiddenFact| !edit.is_recorded(self.trial.record(class));
            if seen.insert(class)
                && self.trial.layout(class).is_some_and(|it| it.has_requested_alignment())
            {
                let edits = self.trial.reading(class).into_iter().flat_map(|it| it.edits());
                aligned.extend(
                    edits
                        .filter(is_assumed)
                        .filter_map(HiddenFact::alignment)
                        .max()
                        .map(|align| (class, align)),
                );
                waiting.extend(self.trial.declaration(class).dependencies());
            }
        }
        aligned.truncate(SUSPECTS);
        self.found.extend(aligned.iter().map(|it| vec![(it.0, HiddenFact::NoMemberAligned)]));
        let strictest = aligned.iter().map(|it| it.1).max().unwrap_or(0);
        for most in [strictest / 2, 0] {
            let all: Hypothesis = aligned
                .iter()
                .filter(|it| it.1 > most)
                .map(|it| (it.0, HiddenFact::AlignedAtMost(most)))
                .collect();
            self.found.extend(all.iter().map(|fact| vec![fact.clone()]).chain([all.clone()]));
        }
    }

    fn for_microsoft_classes(&mut self, spans: &[Span]) {
        if !self.is_msvc || self.declaration.bases.is_empty() {
            return;
        }
        if !self.declaration.empty_bases {
            self.propose(self.id, HiddenFact::EmptyBases);
        }
        let is_base = |span: &&Span| !matches!(span.subject, Some(Subject::Member(_)) | None);
        let bases: Vec<RecordId> = spans.iter().filter(is_base).filter_map(|it| it.class).collect();
        for &class in bases.iter().take(SUSPECTS) {
            let is_empty = self.trial.layout(class).is_some_and(|layout| layout.is_empty);
            if is_empty || !self.trial.declaration(class).bases.is_empty() {
                self.propose(class, HiddenFact::EmptyBases);
            }
        }
        if self.has_unseen_parts() || self.part.is_some_and(|part| part.is_virtual()) {
            for mode in [VtordispMode::Default, VtordispMode::Never, VtordispMode::Always] {
                self.propose(self.id, HiddenFact::Vtordisp(mode));
            }
        }
    }
}
