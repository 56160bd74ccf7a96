//! Each kind of advice, against what a compiler made of the same source after the advised edit.
//! `testbins/advice/rebuild` records both builds.

use std::path::Path;

use crate::abi::Target;
use crate::load::Loader;
use crate::query::{Query, Scan, suggest};
use crate::schema::{Advice, Fix, FixKind, NoAdvice, Resized, RiskKind, TypeEntry};

struct Build(Vec<TypeEntry>);

impl Build {
    fn new(name: &str, query: &Query) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testbins/advice/prebuilt");
        let scan = Scan::new(Loader::default().load(&[folder.join(format!("{name}.o"))]).unwrap());
        Self(suggest(&scan, query, &[]).unwrap().entries().collect())
    }

    #[track_caller]
    fn entry(&self, name: &str) -> &TypeEntry {
        self.0.iter().find(|entry| entry.name == name).expect(name)
    }
}

struct Recorded {
    before: Build,
    after: Build,
}

impl Recorded {
    fn new(name: &str) -> Self {
        Self::asking(name, &Query::everything())
    }

    fn asking(name: &str, query: &Query) -> Self {
        let after = Build::new(&format!("{name}-after"), &Query::everything());
        Self { before: Build::new(name, query), after }
    }

    /// The advice for a type, once the edited build has confirmed its order and its sizes.
    #[track_caller]
    fn advice(&self, name: &str) -> &Advice {
        let advice = self.before.entry(name).advice.as_ref().expect(name);
        self.confirm(name, advice.size, &advice.knock_on);
        for placed in &advice.parts {
            let real = self.after.entry(name).parts.iter().find(|part| part.name == placed.name);
            assert_eq!(real.unwrap().bit_offset, Some(placed.bit_offset), "{name}: {placed:?}");
        }
        advice
    }

    /// As `advice`, for a fix.
    #[track_caller]
    fn fix(&self, name: &str, kind: FixKind) -> &Fix {
        let fix = self.before.entry(name).fixes.iter().find(|fix| fix.kind == kind).expect(name);
        self.confirm(name, fix.size, &fix.knock_on);
        fix
    }

    #[track_caller]
    fn confirm(&self, name: &str, size: u64, knock_on: &[Resized]) {
        assert_eq!(size, self.after.entry(name).size, "{name}");
        for holder in knock_on {
            assert_eq!(holder.new_size, self.after.entry(&holder.name).size, "{holder:?}");
        }
    }
}

fn names(holders: &[Resized]) -> Vec<&str> {
    holders.iter().map(|holder| holder.name.as_str()).collect()
}

#[test]
fn an_order_shrinks_the_type_and_its_holders() {
    for build in ["classes-gcc", "classes-msvc"] {
        let recorded = Recorded::new(build);
        let advice = recorded.advice("Cell");
        assert!(advice.optimal);
        assert_eq!((advice.moves.len(), names(&advice.knock_on)), (2, vec!["Row"]));
        assert_eq!(advice.one_move.as_ref().map(|one| one.size), Some(32));
    }
    assert_eq!(Recorded::new("classes-gcc").advice("Cell").total_bytes, 48);
}

#[test]
fn bases_are_reordered() {
    let recorded = Recorded::new("classes-gcc");
    assert_eq!(recorded.advice("Bases").base_order.as_ref().map(Vec::len), Some(3));
}

#[test]
fn instances_of_a_template_share_one_order() {
    let recorded = Recorded::new("classes-gcc");
    for name in ["Pair<long long int>", "Pair<short int>"] {
        assert_eq!(recorded.advice(name).other_instances, 2);
    }
    assert!(recorded.before.entry("Pair<char>").advice.is_none());
}

#[test]
fn nothing_crosses_a_reserved_member() {
    let recorded = Recorded::new("classes-gcc");
    assert_eq!(recorded.advice("Packet").order[3..], ["reserved", "spoken_for", "body"]);
}

#[test]
fn each_risk_is_named_where_it_applies() {
    let recorded = Recorded::new("classes-gcc");
    let risks = |name| -> Vec<RiskKind> {
        recorded.advice(name).risks.iter().map(|risk| risk.kind).collect()
    };
    assert_eq!(risks("Cell"), [RiskKind::PositionalInitialisers, RiskKind::Abi]);
    assert!(risks("Bases").contains(&RiskKind::InitialisationOrder));
    assert!(risks("Hot").contains(&RiskKind::FalseSharing));
    assert!(risks("Hot").contains(&RiskKind::FirstMember));
    assert!(risks("Stretchy").contains(&RiskKind::TrailingArray));
}

#[test]
fn attributes_let_empty_classes_overlap() {
    for build in ["classes-gcc", "classes-arm", "classes-msvc"] {
        let recorded = Recorded::new(build);
        let fix = recorded.fix("Overlapping", FixKind::NoUniqueAddress);
        assert_eq!(
            (&fix.subjects[0][..], names(&fix.knock_on)),
            ("allocator", vec!["Overlappings"])
        );
    }
    Recorded::new("classes-msvc").fix("Policies", FixKind::EmptyBases);
}

#[test]
fn a_base_lends_its_tail() {
    let recorded = Recorded::new("classes-gcc");
    assert_eq!(recorded.fix("OnPod", FixKind::NonPodBase).subjects, ["Pod"]);
    let fix = recorded.fix("Lender", FixKind::FreeTail);
    assert_eq!((fix.order.join(" "), names(&fix.knock_on)), ("mass kind".into(), vec!["Borrower"]));
}

#[test]
fn microsoft_bit_fields_share_a_unit() {
    let recorded = Recorded::new("classes-msvc");
    assert_eq!(recorded.fix("Units", FixKind::BitFieldTypes).subjects, ["low", "middle", "high"]);
}

#[test]
fn an_order_can_serve_another_target_alone() {
    let mut query = Query::everything();
    query.advice.targets.extend(Target::from_triple("arm-linux-gnueabihf"));
    let recorded = Recorded::asking("classes-gcc", &query);
    let on_arm = &recorded.fix("Portable", FixKind::OtherTargets).targets[0];
    let Recorded { before, after } = Recorded::new("classes-arm");
    let sizes = (before.entry("Portable").size, after.entry("Portable").size);
    assert_eq!((on_arm.old_size, on_arm.new_size), sizes);
}

#[test]
fn the_largest_variant_is_boxed() {
    let recorded = Recorded::new("variants-rustc");
    assert_eq!(recorded.fix("variants::Event", FixKind::BoxVariant).subjects, ["Frame"]);
}

#[test]
fn a_type_without_advice_says_why() {
    for (build, name, reason) in [
        ("classes-gcc", "Portable", NoAdvice::Smallest),
        ("classes-gcc", "Pair<char>", NoAdvice::Smallest),
        ("classes-gcc", "Wrapping", NoAdvice::NoneFound),
        ("classes-gcc", "OnElsewhere", NoAdvice::Incomplete),
        ("classes-gcc", "Register", NoAdvice::DeliberateGap),
        ("classes-gcc", "Reserving", NoAdvice::DeliberateGap),
        ("variants-rustc", "variants::Event", NoAdvice::CompilerOrders),
    ] {
        let build = Build::new(build, &Query::everything());
        assert_eq!(build.entry(name).no_advice, Some(reason), "{name}");
    }
    let all = Build::new("classes-gcc", &Query::everything()).0;
    assert!(all.iter().all(|entry| entry.advice.is_some() != entry.no_advice.is_some()));
}

#[test]
fn advice_from_codeview_names_the_alignment_that_it_assumes() {
    let build = Build::new("classes-msvc", &Query::everything());
    let advice = build.entry("Flattened").advice.as_ref().unwrap();
    assert!(advice.size >= 24 || advice.assumes[0].subject == "grade", "{advice:?}");
}
