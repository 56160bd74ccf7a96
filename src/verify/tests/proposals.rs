//! What the search proposes for a difference. A verdict shows only the proposal that won.

use std::collections::BTreeSet;

use super::recorded::{judged, named};
use crate::abi;
use crate::model::{BitFieldLayout, RecordId, VtordispMode};
use crate::verify::HiddenFact::{self, *};
use crate::verify::Verified;
use crate::verify::difference::first_difference;
use crate::verify::guesses::guess;
use crate::verify::hidden_fact::{Hypothesis, UnnamedBitField};
use crate::verify::hypotheses::hypotheses;
use crate::verify::random::Random;
use crate::verify::trial::Trial;

/// The hypotheses for the record's first difference. There are none if it has no difference.
fn proposals(verified: &Verified, id: RecordId) -> Vec<Hypothesis> {
    let (record, trial) = (&verified.program[id], Trial::new(verified));
    let plain = abi::lay_out(&record.declaration, verified.target, verified).unwrap();
    let difference = first_difference(record, &record.declaration, &plain);
    difference
        .map_or(Vec::new(), |first| hypotheses(&trial, id, &record.declaration, &plain, first))
}

/// Each fact is what the object's source in `testbins/verdicts` says.
#[test]
fn what_the_source_says_is_among_the_proposals() {
    let unnamed_int =
        |before, width| UnnamedBits { before, fields: vec![UnnamedBitField::new(4, width)] };
    for (object, name, fact) in [
        ("hidden.o", "PackedMember", MemberPacked(1)),
        ("hidden.o", "Reserved", unnamed_int(1, 7)),
        ("hidden.o", "ReservedFirst", unnamed_int(0, 4)),
        ("hidden.o", "ReservedTail", unnamed_int(1, 16)),
        ("hidden.o", "ZeroWidth", unnamed_int(1, 0)),
        ("hidden.o", "Microsoft", HiddenFact::BitFieldLayout(BitFieldLayout::Microsoft)),
        ("mingw.o", "Flags", HiddenFact::BitFieldLayout(BitFieldLayout::Gcc)),
        ("itanium.o", "Overlaps", NoUniqueAddress(0)),
        ("itanium.o", "Lends", NoUniqueAddress(0)),
        ("itanium.o", "Trails", NoUniqueAddress(1)),
        ("itanium.o", "Narrow", Ptr32(0)),
        ("itanium.o", "EndsNarrow", Ptr32(1)),
        ("microsoft.o", "Squeezed", EmptyBases),
        ("microsoft.o", "BothEmpty", EmptyBases),
        ("microsoft.o", "Aligned", Aligned(16)),
        ("microsoft.o", "AlignedMember", MemberAligned(1, 16)),
        ("microsoft.o", "Shifted", MemberAligned(0, 16)),
        ("microsoft.o", "Displaced", Vtordisp(VtordispMode::Always)),
        ("microsoft.o", "Undisplaced", Vtordisp(VtordispMode::Never)),
        ("microsoft.o", "Reserved", unnamed_int(1, 7)),
        ("microsoft.o", "NewUnit", unnamed_int(1, 0)),
    ] {
        let verified = judged(object);
        let id = named(&verified, name);
        assert!(proposals(&verified, id).contains(&vec![(id, fact)]), "{name} in {object}");
    }
}

/// Whether the compiler has a way to say `fact` about the record.
fn can_be_written(verified: &Verified, id: RecordId, fact: &HiddenFact) -> bool {
    let (record, is_msvc) = (&verified.program[id], verified.target.is_msvc());
    let (is_cpp, members) = (record.declaration.dialect.is_cpp(), record.members.len());
    match *fact {
        Packed | HiddenFact::BitFieldLayout(_) => !is_msvc,
        MemberPacked(member) => !is_msvc && member < members,
        EmptyBases | Vtordisp(_) => is_msvc && is_cpp,
        Pod | NonPod => is_cpp,
        NoUniqueAddress(member) => {
            is_cpp && record.declaration.fields[member].ty.single_record().is_some()
        }
        Pack(align) | Aligned(align) | WeakerAlignas(align) => align.is_power_of_two(),
        MemberAligned(member, align) => member < members && align.is_power_of_two(),
        Ptr32(member) => member < members,
        UnnamedBits { before, ref fields } => {
            before <= members && fields.iter().all(|field| field.width <= field.type_bytes * 8)
        }
        // These only rule other facts out, and the source says nothing for them.
        AlignedAtMost(_) | NoMemberAligned => true,
        ReprC => false,
    }
}

#[test]
fn proposals_come_cheapest_first_and_can_be_written_about_the_record_or_its_parts() {
    for object in
        ["hidden", "itanium", "microsoft", "mingw", "stacked-itanium", "stacked-microsoft"]
    {
        let (verified, mut checked) = (judged(&format!("{object}.o")), 0);
        for id in verified.program.ids() {
            let (name, found) = (&verified.program[id].name, proposals(&verified, id));
            // The search prefers a fact about the record itself, by a cost of one.
            let cost = |(about, fact): &(RecordId, HiddenFact)| {
                fact.cost(&verified.program[*about]) + i64::from(*about != id)
            };
            assert!(found.is_sorted_by_key(|facts| facts.iter().map(cost).sum::<i64>()), "{name}");
            for (about, fact) in found.iter().flatten() {
                let is_part = verified.users.all_of(*about).iter().any(|&(user, ..)| user == id);
                assert!(*about == id || is_part, "{name} in {object}: {fact:?}");
                assert!(can_be_written(&verified, *about, fact), "{name} in {object}: {fact:?}");
                checked += 1;
            }
        }
        assert!(checked > 0, "{object}");
    }
}

#[test]
fn a_guess_is_something_that_the_source_could_say() {
    for (object, name, expected) in [
        ("hidden.o", "Plain", "Aligned MemberPacked Pack Packed UnnamedBits"),
        ("itanium.o", "Empty", "NonPod Pack Packed UnnamedBits"),
        ("itanium.o", "Unproven", "Aligned MemberPacked Pack Packed Pod UnnamedBits"),
        ("itanium.o", "Head", "MemberPacked NoUniqueAddress NonPod Pack Packed UnnamedBits"),
        ("microsoft.o", "Reserved", "Aligned EmptyBases Pack UnnamedBits"),
        ("microsoft.o", "Displaced", "Aligned EmptyBases MemberAligned Pack UnnamedBits Vtordisp"),
    ] {
        let (verified, mut random) = (judged(object), Random::default());
        let (trial, id) = (Trial::new(&verified), named(&verified, name));
        let kind = |fact| format!("{fact:?}").chars().take_while(|c| c.is_alphabetic()).collect();
        let kinds: BTreeSet<String> =
            (0..1000).filter_map(|_| guess(&mut random, &trial, id)).map(kind).collect();
        assert_eq!(Vec::from_iter(kinds).join(" "), expected, "{name}");
    }
}
