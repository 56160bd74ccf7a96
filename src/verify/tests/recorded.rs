//! Objects that real compilers wrote, in `testbins/verdicts`.

use std::path::{Path, PathBuf};

use crate::load::Loader;
use crate::model::RecordId;
use crate::schema::AssumptionKind;
use crate::verify::anneal::Annealer;
use crate::verify::verdict::verdict;
use crate::verify::{PodAmbiguity, Scenario, Verified, retargeted};

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testbins/verdicts").join(name)
}

/// By the search alone, so that annealing hides none of its faults.
pub fn judged(object: &str) -> Verified {
    judged_with(object, Annealer::SPENT)
}

pub fn judged_with(object: &str, annealer: Annealer) -> Verified {
    let (target, program) = Loader::default().load(&[path(object)]).unwrap().programs.remove(0);
    Verified::judged(program, target, annealer)
}

#[track_caller]
pub fn named(verified: &Verified, name: &str) -> RecordId {
    let is_named = |id: &RecordId| verified.program[*id].name.rsplit("::").next() == Some(name);
    verified.program.ids().find(is_named).unwrap_or_else(|| panic!("no {name}"))
}

/// Holds an object against the comments in its source, each of which follows a struct:
/// `// VERDICT KIND:SUBJECT…`.
#[track_caller]
fn assert_verdicts(source: &str) {
    let verified = judged(&format!("{}.o", source.split_once('.').unwrap().0));
    let lines = std::fs::read_to_string(path(source)).unwrap();
    let (mut checked, mut faults) = (0, Vec::new());
    for (code, expected) in lines.lines().filter_map(|line| line.split_once(" // ")) {
        let name = code.split(['{', ':']).next().unwrap().split_whitespace().last().unwrap();
        let verdict = verdict(&verified, named(&verified, name));
        let mut found = verdict.status.name().to_owned();
        for assumption in verdict.assumptions {
            found += &format!(" {}:{}", assumption.kind, assumption.subject);
        }
        if found != expected {
            faults.push(format!("{name}: {found}, and not {expected}"));
        }
        checked += 1;
    }
    assert!(checked > 0 && faults.is_empty(), "{source}: {faults:#?}");
}

#[test]
fn packing_and_unnamed_bit_fields_are_found() {
    assert_verdicts("hidden.c");
    assert_verdicts("mingw.c");
}

#[test]
fn overlapping_members_and_pod_status_are_found() {
    assert_verdicts("itanium.cpp");
}

#[test]
fn what_codeview_leaves_out_is_found() {
    assert_verdicts("microsoft.cpp");
}

#[test]
fn a_rust_struct_that_could_be_smaller_is_repr_c() {
    assert_verdicts("repr.rs");
}

#[test]
fn an_assumption_reads_as_a_sentence() {
    let verified = judged("hidden.o");
    for (name, detail) in [
        ("Pragma", "Pragma is under #pragma pack(2)"),
        ("Reserved", "b follows an unnamed bit-field"),
        ("ReservedTail", "ReservedTail ends in an unnamed bit-field"),
    ] {
        assert_eq!(verdict(&verified, named(&verified, name)).assumptions[0].detail, detail);
    }
}

#[test]
fn a_pod_status_is_open_until_a_derived_class_shows_it() {
    let verified = judged("itanium.o");
    let ambiguity = |name| PodAmbiguity::about(&verified, named(&verified, name));
    for (name, taken_for, is_open, opposite_dsize) in [
        ("HoldsOverlaps", AssumptionKind::Pod, true, 5),
        ("Unproven", AssumptionKind::NonPod, true, 8),
        ("Initialised", AssumptionKind::NonPod, false, 8),
        ("Defaulted", AssumptionKind::Pod, false, 5),
    ] {
        let (id, ambiguity) = (named(&verified, name), ambiguity(name).unwrap());
        assert_eq!(ambiguity.assumption(&verified).kind, taken_for, "{name}");
        assert_eq!(ambiguity.is_open_in(&verified), is_open, "{name}");
        let mut opposite = Scenario::new(&verified);
        opposite.apply(ambiguity.edits(&verified), |_| false);
        assert_eq!(opposite.layouts[&id].dsize, opposite_dsize, "{name}");
    }
    // It is empty, has no tail, has a vptr, or has a constructor that cannot be defaulted.
    for name in ["Empty", "Word", "GapBeforeVirtual", "Built"] {
        assert!(ambiguity(name).is_none(), "{name}");
    }
    let c = judged("hidden.o");
    assert!(PodAmbiguity::about(&c, named(&c, "Aligned")).is_none());
}

#[test]
fn hidden_facts_carry_over_to_another_target() {
    let target = crate::abi::Target::from_triple("i686-linux-gnu").unwrap();
    let moved = retargeted(&judged("hidden.o"), target);
    for (name, size, facts) in [("PackedMember", 12, 1), ("Pragma", 6, 1), ("HoldsEven", 16, 0)] {
        let id = named(&moved, name);
        assert_eq!(moved.predictive_layout(id).unwrap().size, size, "{name}");
        assert_eq!(moved.assumed(id).count(), facts, "{name}");
    }
    let rust = retargeted(&judged("repr.o"), target);
    assert!(rust.predictive_layout(named(&rust, "Fixed")).is_none());
}
