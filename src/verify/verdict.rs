//! A type's verdict, with its assumptions and differences named.

use std::borrow::Cow;

use foldhash::HashSet;

use super::difference::{self, Subject};
use super::hidden_fact::HiddenFact;
use super::verified::{Outcome, Verified};
use crate::abi::{self, Layout};
use crate::model::{BitFieldLayout, Element, Language, RecordId, VtordispMode};
use crate::schema::{Assumption, AssumptionKind, Difference, Status, Unit, Verdict};

/// At most this many missing definitions are named for one type.
const MISSING: usize = 8;

pub fn verdict(verified: &Verified, id: RecordId) -> Verdict {
    let status = verified.status(id);
    let (mut assumptions, mut differences) = (Vec::new(), Vec::new());
    if matches!(status, Status::Assumed | Status::Undecided | Status::Mismatch) {
        let is_rust = verified.program[id].language() == Language::Rust;
        for part in if is_rust { vec![id] } else { verified.with_inline_members(id) } {
            assumptions.extend(assumptions_of(verified, part));
            if matches!(verified.outcome(part), Outcome::Mismatch | Outcome::Undecided) {
                differences.extend(differences_of(verified, part));
            }
        }
    }
    let missing = if status == Status::Incomplete { missing(verified, id) } else { Vec::new() };
    let check = verified.vtable_check(id);
    let (vtables, vtable_difference) =
        (check.map(|one| one.status), check.and_then(|one| one.difference.clone()));
    Verdict { status, assumptions, differences, missing, vtables, vtable_difference }
}

/// The assumptions about the whole record come first, and then the assumptions about each member in
/// turn.
pub fn assumptions_of(verified: &Verified, id: RecordId) -> Vec<Assumption> {
    let mut facts: Vec<&HiddenFact> = verified.assumed(id).collect();
    if facts.is_empty() {
        return Vec::new();
    }
    facts.sort_by_key(|fact| fact.member());
    let (record, labels) = (&verified.program[id], verified.program[id].member_labels());
    let assumption = |fact: &HiddenFact| {
        let member = fact.member().and_then(|member| labels.get(member));
        let subject = member.unwrap_or(&record.name);
        let (kind, phrase) = described(fact, member.is_some());
        Assumption::new(kind, subject.clone(), format!("{subject} {phrase}"))
    };
    facts.into_iter().map(assumption).collect()
}

/// The kind of a fact, and the words that follow the name of its subject.
fn described(fact: &HiddenFact, is_about_member: bool) -> (AssumptionKind, Cow<'static, str>) {
    use AssumptionKind as Kind;
    let (kind, phrase) = match fact {
        HiddenFact::Pack(pack) => {
            return (Kind::Packed, format!("is under #pragma pack({pack})").into());
        }
        HiddenFact::Aligned(align) | HiddenFact::MemberAligned(_, align) => {
            return (Kind::Aligned, format!("is aligned to {align}").into());
        }
        HiddenFact::WeakerAlignas(align) => {
            return (Kind::Aligned, format!("asks for an alignment of only {align}").into());
        }
        HiddenFact::Packed | HiddenFact::MemberPacked(_) => (Kind::Packed, "is packed"),
        HiddenFact::AlignedAtMost(_) | HiddenFact::NoMemberAligned => {
            (Kind::Other, "is as it was read")
        }
        HiddenFact::NonPod => (Kind::NonPod, "is not POD (it has a member initialiser, say)"),
        HiddenFact::Pod => (Kind::Pod, "is POD (its special functions are = default)"),
        HiddenFact::EmptyBases => (Kind::EmptyBases, "is __declspec(empty_bases)"),
        HiddenFact::Vtordisp(VtordispMode::Never) => {
            (Kind::Vtordisp, "is under #pragma vtordisp(0)")
        }
        HiddenFact::Vtordisp(VtordispMode::Always) => {
            (Kind::Vtordisp, "is under #pragma vtordisp(2)")
        }
        HiddenFact::Vtordisp(VtordispMode::Default) => {
            (Kind::Vtordisp, "declares a constructor, and so has a vtordisp")
        }
        HiddenFact::BitFieldLayout(BitFieldLayout::Microsoft) => (Kind::MsStruct, "is ms_struct"),
        HiddenFact::BitFieldLayout(BitFieldLayout::Gcc) => (Kind::GccStruct, "is gcc_struct"),
        HiddenFact::Ptr32(_) => (Kind::Ptr32, "is a __ptr32 pointer"),
        HiddenFact::ReprC => (Kind::ReprC, "is #[repr(C)]"),
        HiddenFact::NoUniqueAddress(_) => (Kind::NoUniqueAddress, "is [[no_unique_address]]"),
        HiddenFact::UnnamedBits { .. } if is_about_member => {
            (Kind::UnnamedBitField, "follows an unnamed bit-field")
        }
        HiddenFact::UnnamedBits { .. } => (Kind::UnnamedBitField, "ends in an unnamed bit-field"),
    };
    (kind, phrase.into())
}

/// Where the declaration as it was read gives another layout than the binary's.
fn differences_of(verified: &Verified, id: RecordId) -> Vec<Difference> {
    let (program, labels) = (&verified.program, verified.program[id].member_labels());
    let named = |difference: difference::Difference| {
        let (subject, unit) = match difference.subject {
            Subject::Vptr => ("vptr", Unit::Bits),
            Subject::Vbptr => ("vbptr", Unit::Bits),
            Subject::Base(base) => (program.base_name(id, base), Unit::Bits),
            Subject::VirtualBase(class) => (program[class].name.as_str(), Unit::Bits),
            Subject::Member(member) => (labels[member].as_str(), Unit::Bits),
            Subject::Size => ("size", Unit::Bytes),
            Subject::Align => ("align", Unit::Bytes),
        };
        let scale = if unit == Unit::Bytes { 8 } else { 1 };
        let (predicted, actual) = (difference.predicted / scale, difference.actual / scale);
        Difference { subject: subject.to_owned(), predicted, actual, unit }
    };
    let record = &program[id];
    let plain = abi::lay_out(&record.declaration, verified.target, verified);
    let plain = plain.unwrap_or_else(|_| Layout::opaque(u64::MAX / 8, 1));
    difference::differences(record, &record.declaration, &plain).map(named).collect()
}

fn missing(verified: &Verified, id: RecordId) -> Vec<String> {
    let (mut names, mut seen, mut waiting) = (Vec::<String>::new(), HashSet::default(), vec![id]);
    while names.len() < MISSING
        && let Some(id) = waiting.pop()
    {
        let record = &verified.program[id];
        let bases = record.bases.iter().map(|base| base.declared_name.clone());
        let spelled = bases.chain(record.members.iter().map(|member| member.ty.spell()));
        for (element, name) in record.declaration.elements().zip(spelled) {
            match element {
                Element::Unknown if !names.contains(&name) => names.push(name),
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
