//! Records whose offsets are given by hand, most of which no compiler would choose.

use crate::abi::Target;
use crate::model::{
    Access, BuiltinKind, Compiler, Dialect, Element, Field, Language, Member, Program, Record,
    RecordId, RecordKind, ScalarKind, Type, TypeExpr,
};
use crate::schema::Status;
use crate::verify::verdict::verdict;
use crate::verify::{HiddenFact, Outcome, Redeclared, Scenario, Verified};

pub const CHAR: Type = Type::scalar(ScalarKind::Fixed, 1);
pub const INT: Type = Type::scalar(ScalarKind::Int, 4);
pub const LONG: Type = Type::scalar(ScalarKind::Long, 8);
pub const FIRST: RecordId = RecordId(0);
const SECOND: RecordId = RecordId(1);
const HELD: Type = Type::of(Element::Record(FIRST));

/// A C struct of `size` bytes. Each member has a type and a byte offset, and is named `mN`.
pub fn record(size: u64, members: &[(Type, u64)]) -> Record {
    let mut dialect = Dialect::new(Language::C, Compiler::Gcc);
    dialect.records_alignment = true;
    let mut record = Record::new("S".to_owned(), RecordKind::Struct, dialect, size);
    for (position, &(ty, offset)) in members.iter().enumerate() {
        let member = Member::new(
            format!("m{position}"),
            TypeExpr::builtin("T", BuiltinKind::Other, 0),
            Access::Public,
        );
        record.push_member(member, Field::new(position, ty), offset * 8);
    }
    record
}

pub fn judged(records: impl IntoIterator<Item = Record>) -> Verified {
    let mut program = Program::default();
    program.records.extend(records);
    Verified::new(program, Target::from_triple("x86_64-linux-gnu").unwrap())
}

fn facts(verified: &Verified, id: RecordId) -> Vec<HiddenFact> {
    verified.assumed(id).cloned().collect()
}

#[test]
fn the_cheapest_fact_is_taken() {
    for (size, offset, expected) in
        [(8, 4, None), (5, 1, Some(HiddenFact::Packed)), (6, 2, Some(HiddenFact::Pack(2)))]
    {
        let verified = judged([record(size, &[(CHAR, 0), (INT, offset)])]);
        assert_eq!(facts(&verified, FIRST), Vec::from_iter(expected));
        assert_eq!(verified.predictive_layout(FIRST).unwrap().size, size);
    }
}

#[test]
fn a_gap_alone_is_no_evidence_of_packing() {
    let verified = judged([record(12, &[(CHAR, 0), (INT, 8)])]);
    assert!(matches!(facts(&verified, FIRST)[..], [HiddenFact::UnnamedBits { before: 1, .. }]));
}

#[test]
fn overlap_disorder_and_overflow_are_mismatches() {
    for (size, offsets) in [(8, [0, 2]), (8, [4, 0]), (8, [0, 8]), (6, [0, 4])] {
        let verified = judged([record(size, &offsets.map(|offset| (INT, offset)))]);
        assert_eq!(verified.status(FIRST), Status::Mismatch, "{offsets:?} in {size} bytes");
        assert!(verified.explained(FIRST).is_none());
        assert_eq!(verified.size(FIRST), size);
    }
}

#[test]
fn a_mismatch_names_each_difference() {
    let found = verdict(&judged([record(6, &[(INT, 0), (INT, 2)])]), FIRST).differences;
    let found: Vec<_> =
        found.iter().map(|one| (&*one.subject, one.predicted, one.actual)).collect();
    assert_eq!(found, [("m1", 32, 16), ("size", 8, 6)]);
}

#[test]
fn a_holder_of_a_mismatch_is_judged_but_answers_no_what_if() {
    let verified = judged([record(8, &[(INT, 0), (INT, 2)]), record(12, &[(CHAR, 0), (HELD, 4)])]);
    assert_eq!(verified.outcome(SECOND), Outcome::HoldsUnexplained);
    assert_eq!(verified.status(SECOND), Status::Match);
    assert!(verified.explained(SECOND).is_some() && verified.predictive_layout(SECOND).is_none());
}

#[test]
fn a_missing_definition_is_named_once() {
    let verified = judged([record(16, &[(Type::UNKNOWN, 0), (Type::UNKNOWN, 8)])]);
    assert_eq!(verdict(&verified, FIRST).missing, ["T"]);
}

#[test]
fn a_missing_definition_is_named_for_every_holder() {
    let verified = judged([record(8, &[(Type::UNKNOWN, 0)]), record(8, &[(HELD, 0)])]);
    let found = verdict(&verified, SECOND);
    assert_eq!((found.status, found.missing), (Status::Incomplete, vec!["T".to_owned()]));
}

#[test]
fn a_fact_about_a_held_type_must_suit_its_other_holders() {
    let pair = || record(8, &[(INT, 0), (INT, 4)]);
    let misaligning = || record(24, &[(CHAR, 0), (HELD, 1), (LONG, 16)]);
    let verified = judged([pair(), misaligning()]);
    assert_eq!(facts(&verified, FIRST), [HiddenFact::Packed]);
    assert_eq!(facts(&verified, SECOND), []);

    let verified = judged([pair(), record(12, &[(CHAR, 0), (HELD, 4)]), misaligning()]);
    assert_eq!([facts(&verified, FIRST), facts(&verified, SECOND)], [[], []]);
    assert_eq!(facts(&verified, RecordId(2)), [HiddenFact::MemberPacked(1)]);
}

#[test]
fn an_edit_reaches_the_holders_that_matter() {
    let inner = record(12, &[(CHAR, 0), (INT, 4), (CHAR, 8)]);
    let verified = judged([inner, record(16, &[(HELD, 0), (CHAR, 12)])]);
    let mut reordered = verified.declaration(FIRST).clone();
    reordered.fields.swap(0, 1);
    let edits = Redeclared::from([(FIRST, reordered)]);
    let present = Scenario::new(&verified);
    let sizes = present.edited(edits.clone(), |_| true).sizes().into_iter();
    let resized: Vec<_> = sizes.map(|(id, size)| (id, verified.size(id), size)).collect();
    assert_eq!(resized, [(FIRST, 12, 8), (SECOND, 16, 12)]);
    assert_eq!(present.edited(edits, |_| false).size(SECOND), 16);
    assert_eq!(verified.users.all_of(FIRST), [(SECOND, FIRST, 1)]);
}
