//! The verdicts on random types, which a real compiler laid out.

use rayon::prelude::*;
use serde_json::json;

use super::harness::Harness;
use super::random::Abilities;
use super::samples::{READERS, assert_at_most, compiler, entries, excerpt, families, named, read};
use super::spec::Family;
use crate::model::Language;
use crate::schema::{PartKind, Status, TypeEntry};
use crate::testing::scale;

fn verdicts(may_hide_facts: bool, is_allowed: fn(&TypeEntry) -> bool) {
    let jobs: Vec<_> =
        READERS.iter().flat_map(|&it| (0..4 * scale()).map(move |batch| (it, batch))).collect();
    let judge = |(command, batch): (&str, u64)| {
        let compiler = compiler(command);
        let harness =
            Harness::new(&compiler, if batch % 4 == 3 { Language::C } else { Language::Cpp })
                .unwrap();
        // A PDB shows a vector as an array, and no assumption stands for that.
        let has_gnu_extensions = !harness.target.is_msvc();
        let families = families(
            &Abilities { may_hide_facts, has_gnu_extensions, ..harness.abilities() },
            batch,
            20,
            10,
        );
        let (found, compared) =
            (entries(read(&harness, &families)), harness.compare(&families).unwrap());
        let fault = |(name, family, at): (String, &Family, usize)| {
            let (entry, bits) = (&found[&name], found[&name].bits);
            assert_eq!(bits.data + bits.hidden + bits.unknown + bits.padding(), entry.size * 8);
            let truth = &compared[families.iter().position(|it| std::ptr::eq(it, family))?].layouts
                [at]
                .as_ref()?
                .virtual_bases;
            let listed = entry.parts.iter().filter(|it| it.kind == PartKind::VirtualBase);
            let places_bases = listed.clone().count() == truth.len()
                && listed
                    .filter_map(|it| it.bit_offset)
                    .all(|at| truth.iter().any(|it| it.placement.bit_offset == at));
            (!is_allowed(entry) || !(places_bases || may_hide_facts)).then(|| {
                format!("{command}: {}\n{}", json!(entry.verdict), excerpt(&harness, family, at))
            })
        };
        named(&families).map(fault).collect::<Vec<_>>()
    };
    let results: Vec<Option<String>> = jobs.into_par_iter().flat_map(judge).collect();
    let tolerated = if may_hide_facts { results.len() / 500 } else { 0 };
    assert_at_most(tolerated, results.iter().flatten().cloned().collect(), results.len());
}

#[test]
#[ignore = "needs compilers"]
fn a_source_that_hides_nothing_is_a_match() {
    verdicts(false, |entry| entry.verdict.status == Status::Match);
}

/// The search for assumptions is bounded, and misses a few stacks of three or more hidden facts.
#[test]
#[ignore = "needs compilers"]
fn a_source_full_of_hidden_facts_is_hardly_ever_a_mismatch() {
    verdicts(true, |entry| entry.verdict.status != Status::Mismatch);
}
