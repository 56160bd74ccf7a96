//! The shortcuts for records with very many members give what the engine gives.

use super::by_hand::{CHAR, INT, LONG, judged, record};
use super::recorded;
use crate::abi::{self, Layout, Layouts};
use crate::model::{Declaration, Element, Extent, Language, RecordId, ScalarKind, Specials, Type};
use crate::verify::inferred::InferredDeclaration;
use crate::verify::random::Random;
use crate::verify::sweep::sweep;
use crate::verify::trial::{Revision, Trial};
use crate::verify::wide_record::WideRecord;
use crate::verify::{HiddenFact, Redeclared, Scenario, Verified};

type Test = fn(&HiddenFact) -> bool;
type Edit = fn(&mut Declaration);

#[test]
fn one_sweep_finds_a_fact_for_each_member() {
    let is_unnamed = |fact: &HiddenFact| matches!(fact, HiddenFact::UnnamedBits { .. });
    let is_packed = |fact: &HiddenFact| matches!(fact, HiddenFact::MemberPacked(_));
    let is_aligned = |fact: &HiddenFact| matches!(fact, HiddenFact::MemberAligned(_, 16));
    let overlaps = |fact: &HiddenFact| matches!(fact, HiddenFact::NoUniqueAddress(_));
    let cases: [(_, _, Test); 6] = [
        ("wide-itanium.o", "Registers", is_unnamed),
        ("wide-itanium.o", "Unaligned", is_packed),
        ("wide-itanium.o", "Tails", overlaps),
        ("wide-itanium.o", "Tags", overlaps),
        ("wide-microsoft.o", "Registers", is_unnamed),
        ("wide-microsoft.o", "Lines", is_aligned),
    ];
    for (object, name, is_expected) in cases {
        let verified = recorded::judged(object);
        let id = recorded::named(&verified, name);
        let record = &verified.program[id];
        let plain = Revision {
            inferred: InferredDeclaration::plain(record.declaration.clone()),
            layout: abi::lay_out(&record.declaration, verified.target, &verified).unwrap(),
        };
        let swept = sweep(&Trial::new(&verified), record, &plain);
        assert!(swept.len() == 20 && swept.iter().all(is_expected), "{object} {name}: {swept:?}");
        assert!(verified.assumed(id).eq(&swept), "{object} {name}");
    }
}

const WIDE: RecordId = RecordId(3);

/// Three types that shrink when their first two members swap, and a record of 150 random members.
fn with_wide_record(random: &mut Random, shape: Edit) -> Verified {
    let short = Type::scalar(ScalarKind::Short, 2);
    let held = [(short, 2), (INT, 4), (LONG, 8)]
        .map(|(middle, size)| record(3 * size, &[(CHAR, 0), (middle, size), (CHAR, 2 * size)]));
    let mut types = vec![CHAR, short, INT, LONG];
    for id in 0..3 {
        let single = Type::of(Element::Record(RecordId(id)));
        types.extend([single, Type { extent: Extent::Array(3), ..single }]);
    }
    let members: Vec<_> =
        (0..150).map(|at| (types[if at == 0 { 0 } else { random.below(10) }], 0)).collect();
    let mut wide = record(0, &members);
    for field in wide.declaration.fields.iter_mut().filter(|field| field.ty == INT) {
        field.bit_width = Some(1 + random.below(31) as u32);
    }
    shape(&mut wide.declaration);
    let known = judged(held.clone());
    let layout = abi::lay_out(&wide.declaration, known.target, &known).unwrap();
    wide.observed.size = layout.size;
    wide.observed.member_bits = layout.fields.iter().map(|field| field.bit_offset).collect();
    judged(held.into_iter().chain([wide]))
}

#[test]
fn a_wide_holder_is_resized_as_the_engine_would() {
    let mut random = Random::default();
    let shapes: [Edit; 3] = [
        |_| {},
        |class| (class.dialect.language, class.specials) = (Language::Cpp, Specials::USER_DTOR),
        |union| {
            union.is_union = true;
            union.fields.iter_mut().for_each(|field| field.bit_width = None);
        },
    ];
    for round in 0..72 {
        let verified = with_wide_record(&mut random, shapes[round as usize / 24]);
        let edited = RecordId(round % 3);
        let mut declaration = verified.declaration(edited).clone();
        let is_more_aligned = round % 4 == 3;
        match round % 4 {
            0 => declaration.fields.swap(0, 1),
            1 => declaration.is_packed = true,
            2 => declaration.fields[2].ty.extent = Extent::Array(11),
            _ => declaration.align = Some(16),
        }
        let mut what_if = Scenario::new(&verified);
        what_if.apply(Redeclared::from([(edited, declaration)]), |_| true);
        let truth = abi::lay_out(verified.declaration(WIDE), verified.target, &what_if).unwrap();
        let found = what_if.layout(WIDE).unwrap();
        let outline = |layout: &Layout| (layout.size, layout.align, layout.dsize, layout.nvsize);
        assert_eq!(outline(found), outline(&truth), "round {round}");
        // Only the engine's own layout lists the fields.
        assert_eq!(found.fields.is_empty(), !is_more_aligned, "round {round}");
    }
}

#[test]
fn only_members_that_simply_follow_one_another_take_the_shortcut() {
    let verified = with_wide_record(&mut Random::default(), |_| {});
    let edits: [(Edit, bool); 5] = [
        (|_| {}, true),
        (|declaration| declaration.pack = Some(8), true),
        (|declaration| declaration.fields.truncate(WideRecord::LEAST_MEMBERS - 1), false),
        (|declaration| declaration.fields[0].no_unique_address = true, false),
        (|declaration| declaration.is_union = true, false),
    ];
    for (number, (edit, is_taken)) in edits.into_iter().enumerate() {
        let mut declaration = verified.declaration(WIDE).clone();
        edit(&mut declaration);
        let layout = abi::lay_out(&declaration, verified.target, &verified).unwrap();
        let wide = WideRecord::new(&declaration, &layout, verified.target, &verified);
        assert_eq!(wide.is_some(), is_taken, "edit {number}");
    }
}
