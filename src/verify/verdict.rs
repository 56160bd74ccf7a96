//! A type's verdict, with its assumptions and differences named.

use foldhash::HashSet;

use super::{HiddenFact, Outcome, Subject, Verified};
use crate::model::{Element, Language, Record, RecordId, VtordispMode};
use crate::schema::{Assumption, Difference, Status, Verdict};

/// Missing definitions that are named for one type.
const MISSING: usize = 8;

pub fn verdict(verified: &Verified, id: RecordId) -> Verdict {
    let status = verified.status(id);
    let (mut assumptions, mut differences) = (Vec::new(), Vec::new());
    if matches!(status, Status::Assumed | Status::Mismatch) {
        let is_rust = verified.program[id].language() == Language::Rust;
        for part in if is_rust { vec![id] } else { verified.with_inline_members(id) } {
            assumptions.extend(assumptions_of(verified, part));
            if verified.outcome(part) == Outcome::Mismatch {
                differences.extend(differences_of(verified, part));
            }
        }
    }
    let missing = if status == Status::Incomplete { missing(verified, id) } else { Vec::new() };
    Verdict { status, assumptions, differences, missing }
}

pub fn assumptions_of(verified: &Verified, id: RecordId) -> Vec<Assumption> {
    let mut edits: Vec<&HiddenFact> = verified.assumed(id).collect();
    edits.sort_by_key(|edit| edit.member());
    let labels = if edits.is_empty() { Vec::new() } else { verified.program[id].member_labels() };
    edits.into_iter().map(|edit| named(&verified.program[id], &labels, edit)).collect()
}

pub fn named(record: &Record, labels: &[String], edit: &HiddenFact) -> Assumption {
    let member = edit.member().and_then(|member| labels.get(member));
    let subject = member.unwrap_or(&record.name);
    let (kind, detail) = match edit {
        HiddenFact::Packed | HiddenFact::MemberPacked(_) => ("packed", "is packed".to_owned()),
        HiddenFact::Pack(pack) => ("packed", format!("is under #pragma pack({pack})")),
        HiddenFact::AlignedAtMost(_) | HiddenFact::NoMemberAligned => {
            ("aligned", "has no stricter alignment".to_owned())
        }
        HiddenFact::Aligned(align) | HiddenFact::MemberAligned(_, align) => {
            ("aligned", format!("is aligned to {align}"))
        }
        HiddenFact::NonPod => {
            ("non_pod", "is not POD (it has a member initialiser, say)".to_owned())
        }
        HiddenFact::Pod => ("pod", "is POD (its special functions are = default)".to_owned()),
        HiddenFact::EmptyBases => ("empty_bases", "is __declspec(empty_bases)".to_owned()),
        HiddenFact::Vtordisp(VtordispMode::Never) => {
            ("vtordisp", "is under #pragma vtordisp(0)".to_owned())
        }
        HiddenFact::Vtordisp(VtordispMode::Always) => {
            ("vtordisp", "is under #pragma vtordisp(2)".to_owned())
        }
        HiddenFact::Vtordisp(VtordispMode::Default) => {
            ("vtordisp", "declares a constructor, and so has a vtordisp".to_owned())
        }
        HiddenFact::ReprC => ("repr_c", "is #[repr(C)]".to_owned()),
        HiddenFact::NoUniqueAddress(_) => {
            ("no_unique_address", "is [[no_unique_address]]".to_owned())
        }
        HiddenFact::UnnamedBits { .. } if member.is_some() => {
            ("unnamed_bit_field", "follows an unnamed bit-field".to_owned())
        }
        HiddenFact::UnnamedBits { .. } => {
            ("unnamed_bit_field", "ends in an unnamed bit-field".to_owned())
        }
    };
    Assumption {
        kind: kind.to_owned(),
        detail: format!("{subject} {detail}"),
        subject: subject.clone(),
    }
}

fn differences_of(verified: &Verified, id: RecordId) -> Vec<Difference> {
    let (program, labels) = (&verified.program, verified.program[id].member_labels());
    let named = |difference: super::Difference| {
        let (subject, scale, unit) = match difference.subject {
            Subject::Vptr => ("vptr", 1, "bits"),
            Subject::Vbptr => ("vbptr", 1, "bits"),
            Subject::Base(base) => (program.base_name(id, base), 1, "bits"),
            Subject::VirtualBase(class) => (program[class].name.as_str(), 1, "bits"),
            Subject::Member(member) => (labels[member].as_str(), 1, "bits"),
            Subject::Size => ("size", 8, "bytes"),
            Subject::Align => ("align", 8, "bytes"),
        };
        let (predicted, actual) = (difference.predicted / scale, difference.actual / scale);
        Difference { subject: subject.to_owned(), predicted, actual, unit: unit.to_owned() }
    };
    verified.differences(id).into_iter().map(named).collect()
}

fn missing(verified: &Verified, id: RecordId) -> Vec<String> {
    let (mut names, mut seen, mut waiting) = (Vec::<String>::new(), HashSet::default(), vec![id]);
    while let Some(id) = waiting.pop().filter(|_| names.len() < MISSING) {
        let record = &verified.program[id];
        let bases = record.bases.iter().map(|base| &base.declared_name);
        let spelled = bases.chain(record.members.iter().map(|member| &member.type_name.text));
        for (element, name) in record.declaration.elements().zip(spelled) {
            match element {
                Element::Unknown if !names.contains(name) => names.push(name.clone()),
                Element::Record(held)
                    if verified.outcome(held) == Outcome::Incomplete && seen.insert(held) =>
                {
                    waiting.push(held);
                }
                _ => {}
            }
        }
    }
    names.truncate(MISSING);
    names
}
