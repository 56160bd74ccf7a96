//! Types that only several hidden facts about several types explain together.

use super::by_hand::{self, INT, record};
use super::recorded::{judged, judged_with};
use crate::abi;
use crate::model::{Element, RecordId, Type};
use crate::verify::anneal::Annealer;
use crate::verify::difference::first_difference;
use crate::verify::neighbourhood::neighbourhood;
use crate::verify::{HiddenFact, Outcome, Verified, edited};

/// Whether the engine gives every record its layout in the binary, with all facts but `dropped`.
fn explains_all(verified: &Verified, dropped: Option<(RecordId, &HiddenFact)>) -> bool {
    let mut layouts = Vec::new();
    verified.program.ids().all(|id| {
        let record = &verified.program[id];
        let facts = verified.inferred(id).into_iter().flat_map(|inferred| inferred.facts());
        let declaration =
            edited(&record.declaration, facts.filter(|&fact| Some((id, fact)) != dropped));
        let layout = abi::lay_out(&declaration, verified.target, &layouts).unwrap();
        let is_right = first_difference(record, &declaration, &layout).is_none();
        layouts.push(Some(layout));
        is_right
    })
}

#[test]
fn annealing_explains_what_the_search_cannot_with_no_fact_to_spare() {
    for object in ["stacked-itanium.o", "stacked-microsoft.o"] {
        let spent = judged(object).outcomes;
        assert!(
            spent.contains(&Outcome::Undecided) && !spent.contains(&Outcome::Mismatch),
            "{object}"
        );
        let verified = judged_with(object, Annealer::default());
        assert!(verified.outcomes.iter().all(|&outcome| outcome == Outcome::Explained), "{object}");
        assert!(explains_all(&verified, None), "{object}");
        for id in verified.program.ids() {
            for fact in verified.assumed(id) {
                assert!(!explains_all(&verified, Some((id, fact))), "{object}: {id:?} {fact:?}");
            }
        }
    }
}

#[test]
fn a_neighbourhood_leaves_out_a_type_that_too_many_others_hold() {
    let holder = |held: &[u32]| {
        let members =
            held.iter().zip(0..).map(|(&id, at)| (Type::of(Element::Record(RecordId(id))), 4 * at));
        record(4 * held.len() as u64, &members.collect::<Vec<_>>())
    };
    let leaf = || record(4, &[(INT, 0)]);
    // 0 is popular, 1 lies inside 2 and 3, and 4 has no part in any of it.
    let mut records = vec![leaf(), leaf(), holder(&[1]), holder(&[1]), leaf()];
    records.extend((0..64).map(|_| holder(&[0])));
    records.extend([holder(&[0, 2]), holder(&[1])]);
    assert_eq!(neighbourhood(&by_hand::judged(records), RecordId(69)), [1, 2, 3, 69].map(RecordId));
}
