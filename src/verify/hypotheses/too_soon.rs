//! Why a part may come sooner, or a record end sooner, than the engine has it.

use super::site::{SUSPECTS, Site};
use crate::abi::Layouts;
use crate::model::RecordId;
use crate::verify::difference::Subject;
use crate::verify::hidden_fact::{HiddenFact, Hypothesis};
use crate::verify::spans::Span;

/// At most this many hypotheses are kept when several parts each need one.
const ALTERNATIVES: usize = 6;

pub fn hypotheses(site: &Site) -> Vec<Hypothesis> {
    let mut found = Vec::new();
    if site.difference.subject != Subject::Align {
        found.extend(all_ending_by(site, site.id, &site.earlier, site.difference.actual));
    }
    if let Some(part) = &site.part {
        found.extend(taking_no_room(site, site.id, part));
    }
    if site.has_unseen_parts() {
        for span in site.earlier.iter().rev().filter(|span| span.class.is_some()).take(SUSPECTS) {
            found.extend(ending_by(site, site.id, span, span.end.saturating_sub(8)));
        }
    }
    found.extend(less_aligned(site));
    found
}

/// Packing for the part that is out of place, or for all the parts that set the record's alignment.
fn less_aligned(site: &Site) -> Vec<Hypothesis> {
    let offset_align = 1u32 << (site.difference.actual / 8).trailing_zeros().min(16);
    let fitting_align = offset_align.min(site.layout.align / 2).max(1);
    let too_strict: Vec<&Span> = match &site.part {
        Some(part) => vec![part],
        None => site.earlier.iter().filter(|span| span.align > fitting_align).collect(),
    };
    let packed_member = |span: &Span| match span.member() {
        Some(member) if !site.is_msvc() => Some((site.id, HiddenFact::MemberPacked(member))),
        _ => None,
    };
    let mut found: Vec<Hypothesis> = Vec::new();
    found.extend(too_strict.iter().copied().map(packed_member).collect::<Option<_>>());
    let tightest = if site.is_msvc() { HiddenFact::Pack(1) } else { HiddenFact::Packed };
    for packing in [tightest, HiddenFact::Pack(1), HiddenFact::Pack(fitting_align)] {
        let packed_type = |span: &&Span| match span.class {
            Some(class) => Some((class, packing.clone())),
            None => packed_member(span),
        };
        found.extend(too_strict.iter().map(packed_type).collect::<Option<_>>());
    }
    found
}

/// Hypotheses under which every one of `spans`, which are parts of `owner`, ends by bit `limit`.
fn all_ending_by(site: &Site, owner: RecordId, spans: &[Span], limit: u64) -> Vec<Hypothesis> {
    let mut found = vec![Hypothesis::new()];
    for span in spans.iter().filter(|span| span.end > limit && !span.is_empty()) {
        let choices = ending_by(site, owner, span, limit);
        let with_each_choice = |so_far: &Hypothesis| {
            choices.iter().map(|choice| [&so_far[..], choice].concat()).collect::<Vec<_>>()
        };
        found = found.iter().flat_map(with_each_choice).take(ALTERNATIVES).collect();
        if found.is_empty() {
            break;
        }
    }
    found
}

/// Hypotheses under which one part of `owner` leaves the bits from `limit` on to other parts.
fn ending_by(site: &Site, owner: RecordId, span: &Span, limit: u64) -> Vec<Hypothesis> {
    let mut found: Vec<Hypothesis> = taking_no_room(site, owner, span).into_iter().collect();
    if limit <= span.start || span.class.is_none() || !site.may_visit() {
        return found;
    }
    let Some((class, layout)) = span.class.and_then(|id| Some((id, site.trial.layout(id)?))) else {
        return found;
    };
    if !site.is_msvc()
        && let Some(attribute) = overlapping(site, owner, span)
    {
        // A base's virtual bases lie elsewhere, but a member's are inside it.
        let mut inner = site.spans_of(class);
        inner.retain(|part| span.member().is_some() || !part.is_virtual());
        for shorter in all_ending_by(site, class, &inner, limit - span.start) {
            let hypothesis = [&attribute[..], &shorter].concat();
            if !hypothesis.is_empty() {
                found.push(hypothesis.clone());
            }
            if layout.is_pod {
                found.push([hypothesis, vec![(class, HiddenFact::NonPod)]].concat());
            }
        }
    }
    // Packing can shorten a type whose size, as it is used here, is not recorded.
    let is_rounded_base = site.is_msvc() && span.may_overlap && layout.align > 1;
    let is_regrouped = site.trial.record(class).observed.is_regrouped;
    if !layout.virtual_bases.is_empty() || is_regrouped || is_rounded_base {
        let packs = [1, 2, 4].into_iter().filter(|&pack| pack < layout.align);
        found.extend(packs.map(|pack| vec![(class, HiddenFact::Pack(pack))]));
    }
    found
}

/// What makes a part potentially overlapping, if anything can.
fn overlapping(site: &Site, owner: RecordId, span: &Span) -> Option<Hypothesis> {
    let is_cpp = site.trial.declaration(owner).dialect.is_cpp();
    match span.subject? {
        _ if span.may_overlap => Some(Hypothesis::new()),
        Subject::Member(member) if is_cpp && span.class.is_some() && !span.is_array => {
            Some(vec![(owner, HiddenFact::NoUniqueAddress(member))])
        }
        _ => None,
    }
}

/// What makes a part, and all that is in it, an empty class that others may overlap.
fn taking_no_room(site: &Site, owner: RecordId, span: &Span) -> Option<Hypothesis> {
    let (mut hypothesis, class) = (overlapping(site, owner, span)?, span.class?);
    let layout = site.trial.layout(class)?;
    if layout.is_dynamic || !site.trial.declaration(class).dialect.is_cpp() {
        return None;
    }
    if !layout.is_empty {
        let inner = site.spans_of(class);
        if inner.is_empty() || !site.may_visit() {
            return None;
        }
        for part in &inner {
            hypothesis.extend(taking_no_room(site, class, part)?);
        }
    }
    Some(hypothesis)
}
