//! Why a part may come later, or a record end later, than the engine has it.

use super::site::{SUSPECTS, Site};
use crate::abi::{Layouts, Rule, round_up};
use crate::verify::difference::{Difference, Subject};
use crate::verify::hidden_fact::{HiddenFact, Hypothesis};
use crate::verify::spans::Span;
use crate::verify::unnamed_bitfields::{BitGap, bytes_between, unit_bytes};

pub fn hypotheses(site: &Site) -> Vec<Hypothesis> {
    let Difference { subject, actual, .. } = site.difference;
    if subject == Subject::Align {
        return vec![vec![(site.id, HiddenFact::Aligned((actual / 8) as u32))]];
    }
    [longer_neighbour(site), more_aligned(site), unnamed_bits(site)].concat()
}

/// A base or an overlapping member before the gap takes more room than its data.
fn longer_neighbour(site: &Site) -> Vec<Hypothesis> {
    let data_end = site.earlier.iter().map(|span| span.end).max().unwrap_or(0);
    let has_unseen_parts = site.has_unseen_parts();
    let may_be_last = |span: &&Span| span.end == data_end || span.is_empty() || has_unseen_parts;
    let neighbours = site.earlier.iter().rev().filter(may_be_last).filter(|span| span.may_overlap);
    let empty_part = site.part.iter().filter(|part| part.may_overlap && part.is_empty());
    let suspects = neighbours.take(SUSPECTS).chain(empty_part);
    suspects
        .flat_map(|span| longer(site, span, site.difference.actual.saturating_sub(span.start)))
        .collect()
}

/// Hypotheses under which a base or an overlapping member takes more room, up to `room` bits.
fn longer(site: &Site, span: &Span, room: u64) -> Vec<Hypothesis> {
    if span.class.is_none() || !site.may_visit() {
        return Vec::new();
    }
    let Some((class, layout)) = span.class.and_then(|id| Some((id, site.trial.layout(id)?))) else {
        return Vec::new();
    };
    let mut found: Vec<Hypothesis> = site.trial.facts_for_pod(class).into_iter().collect();
    let mut inner = site.spans_of(class);
    inner.retain(|part| !part.is_virtual());
    if let Some(last) = inner.iter().max_by_key(|part| part.end).filter(|last| last.may_overlap) {
        found.extend(longer(site, last, room.saturating_sub(last.start)));
    }
    // MSVC rounds a base's size to its members' alignment, but not to its own `alignas`.
    if site.is_msvc()
        && layout.nvsize < layout.size
        && let Some(member) = inner.iter().filter(|part| !part.is_bit_field).find_map(Span::member)
    {
        for align in [layout.align, 1 << layout.size.trailing_zeros().min(7)] {
            found.push(vec![(class, HiddenFact::MemberAligned(member, align))]);
        }
    }
    let (start, size) = (span.end - span.start, layout.size * 8);
    let before = site.trial.record(class).members.len();
    for end in [room.min(size), start + 8].into_iter().filter(|&end| end > start && end <= size) {
        let fields = bytes_between(start, end).collect();
        found.push(vec![(class, HiddenFact::UnnamedBits { before, fields })]);
    }
    found
}

/// An `alignas` on the part after the gap, on the record, or on a part that aligns the record.
fn more_aligned(site: &Site) -> Vec<Hypothesis> {
    let Difference { subject, predicted, actual, .. } = site.difference;
    let (observed, has_unseen_parts) = (&site.record().observed, site.has_unseen_parts());
    // MSVC moves every part by the record's alignment to make room for its hidden pointers.
    let is_shifted = site.is_msvc() && site.layout.is_dynamic;
    let mut found = Vec::new();
    for align in (0..=16).map(|power| 1u32 << power) {
        let bits = u64::from(align) * 8;
        let closes_gap = round_up(predicted, bits) == actual;
        // On x86, MSVC may leave the size of a class with virtual bases unrounded.
        let suits_size =
            observed.size.is_multiple_of(align.into()) || observed.is_regrouped || is_shifted;
        if !suits_size || bits > actual.next_power_of_two() {
            continue;
        }
        if closes_gap && let Some(part) = &site.part {
            found.extend(aligning(site, part, align));
        }
        if site.part.is_none() && subject == Subject::Size && (closes_gap || has_unseen_parts) {
            found.push(vec![(site.id, HiddenFact::Aligned(align))]);
        }
        if is_shifted || has_unseen_parts || (site.part.is_none() && closes_gap) {
            let is_suspect = |span: &&Span| span.align < align && may_be_aligned(site, span, bits);
            let suspects = site.spans.iter().filter(is_suspect).take(SUSPECTS);
            found.extend(suspects.flat_map(|span| aligning(site, span, align)));
        }
    }
    found
}

/// Whether the binary has the part at a multiple of `bits`, or does not say where it is.
fn may_be_aligned(site: &Site, span: &Span, bits: u64) -> bool {
    let observed = &site.record().observed;
    match span.subject {
        Some(Subject::Member(member)) => observed.member_bits[member].is_multiple_of(bits),
        Some(Subject::Base(base)) => {
            observed.base_bytes[base].is_some_and(|offset| (offset * 8).is_multiple_of(bits))
        }
        _ => span.is_virtual(),
    }
}

/// Hypotheses under which one part has this alignment.
fn aligning(site: &Site, span: &Span, align: u32) -> Vec<Hypothesis> {
    let mut facts = Vec::new();
    if let Some(member) = span.member()
        && !span.is_bit_field
    {
        facts.push((site.id, HiddenFact::MemberAligned(member, align)));
    }
    if let Some(class) = span.class {
        let observed = &site.trial.record(class).observed;
        if observed.size.is_multiple_of(align.into()) || observed.is_regrouped {
            facts.push((class, HiddenFact::Aligned(align)));
        }
        // Its packing may be milder than its own layout suggested.
        if site.trial.facts(class).any(HiddenFact::is_packing) {
            facts.push((class, HiddenFact::Pack(align)));
        }
    }
    facts.into_iter().map(|fact| vec![fact]).collect()
}

/// Unnamed bit-fields before the member that is out of place, or after the last member.
fn unnamed_bits(site: &Site) -> Vec<Hypothesis> {
    let Difference { subject, predicted, actual, .. } = site.difference;
    let (layout, target) = (site.layout, site.trial.verified.target);
    let mut earlier = site.earlier.clone();
    earlier.retain(|span| !span.is_virtual());
    let pointer = u64::from(target.pointer) * 8;
    let past_pointers = match layout.vbptr {
        Some((offset, _)) => offset * 8 + pointer,
        None => pointer * u64::from(layout.is_dynamic),
    };
    let floor = past_pointers.max(layout.members_start * 8);
    let data_end = earlier.iter().map(|span| span.end).fold(floor, u64::max);
    let past_members = site.record().members.len();
    let (before, ends) = match subject {
        Subject::Member(member) => (member, vec![actual]),
        Subject::Size if !site.has_unseen_parts() => {
            // The shortest fields that reach the size leave a derived class the most room.
            let least = actual.saturating_sub(u64::from(layout.align) * 8 - 8);
            (past_members, vec![least, actual])
        }
        Subject::Size | Subject::VirtualBase(_) => {
            let gap = actual - predicted;
            (past_members, vec![round_up(data_end, 8) + gap, layout.nvsize * 8 + gap])
        }
        _ => return Vec::new(),
    };
    let position = site.declaration.field_of(before).unwrap_or(site.declaration.fields.len());
    let previous = position.checked_sub(1).and_then(|at| unit_bytes(&site.declaration.fields[at]));
    let opener = earlier.iter().rfind(|span| span.rule == Rule::BitFieldOpensUnit);
    let gap = BitGap {
        start: if site.declaration.is_union { 0 } else { data_end },
        previous,
        next: site.declaration.fields.get(position).and_then(unit_bytes),
        has_units: target.has_unit_bit_fields_in(site.declaration),
        unit_end: opener
            .zip(previous)
            .map_or(0, |(opener, size)| opener.start + u64::from(size) * 8),
    };
    let fillings = ends.into_iter().flat_map(|end| gap.fillings(end));
    fillings.map(|fields| vec![(site.id, HiddenFact::UnnamedBits { before, fields })]).collect()
}
