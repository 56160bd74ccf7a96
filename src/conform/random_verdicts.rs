//! The verdicts on random types, which a real compiler laid out.

use serde_json::json;

use super::harness::Harness;
use super::random::Abilities;
use super::samples::{
    assert_no_faults, compiler, entries, excerpt, families, for_each_reader, named, read,
};
use super::source::class_name;
use crate::abi::Layout;
use crate::model::Language;
use crate::schema::{PartKind, Status, TypeEntry};

/// Four batches of 200 types from each compiler, one of them in C. For each type, `judge` gives
/// its fault, if it has one.
fn for_each_batch(
    judge: impl Fn(&Harness, u64) -> Vec<Option<String>> + Sync,
) -> Vec<Option<String>> {
    for_each_reader(4, |command, batch| {
        let language = if batch % 4 == 3 { Language::C } else { Language::Cpp };
        judge(&Harness::new(&compiler(command), language).unwrap(), batch)
    })
}

fn abilities(harness: &Harness, may_hide_facts: bool) -> Abilities {
    // A PDB shows a vector as an array, and no assumption stands for that.
    let has_gnu_extensions = !harness.abilities.target.is_msvc();
    Abilities { may_hide_facts, has_gnu_extensions, ..harness.abilities }
}

fn has_virtual_bases_of(entry: &TypeEntry, truth: &Layout) -> bool {
    let listed = entry.parts.iter().filter(|part| part.kind == PartKind::VirtualBase);
    let is_true =
        |offset| truth.virtual_bases.iter().any(|base| base.placement.bit_offset == offset);
    listed.clone().count() == truth.virtual_bases.len()
        && listed.filter_map(|part| part.bit_offset).all(is_true)
}

#[test]
#[ignore = "needs compilers"]
fn a_source_that_hides_nothing_is_a_match() {
    let results = for_each_batch(|harness, batch| {
        let families = families(&abilities(harness, false), batch, 20, 10);
        let (found, mut faults) = (entries(read(harness, &families)), Vec::new());
        for (number, compared) in harness.compare(&families).unwrap().iter().enumerate() {
            for (at, truth) in compared.layouts.iter().enumerate() {
                if families[number].classes[at].is_anonymous {
                    continue;
                }
                let entry = &found[&class_name(number, at)];
                let is_right = entry.verdict.status == Status::Match
                    && truth.as_ref().is_some_and(|truth| has_virtual_bases_of(entry, truth));
                let source = || excerpt(harness, &families[number], at);
                faults.push((!is_right).then(|| format!("{}\n{}", json!(entry.verdict), source())));
            }
        }
        faults
    });
    assert_no_faults(results);
}

#[test]
#[ignore = "needs compilers"]
fn a_source_full_of_hidden_facts_is_no_mismatch() {
    let results = for_each_batch(|harness, batch| {
        let families = families(&abilities(harness, true), batch, 20, 10);
        let found = entries(read(harness, &families));
        let fault = |(name, family, at)| {
            let TypeEntry { verdict, bits, size, .. } = &found[&name];
            assert_eq!(bits.data + bits.hidden + bits.unknown + bits.padding(), size * 8);
            if verdict.status == Status::Undecided {
                println!("undecided: {name}, from {}", harness.compiler.command);
            }
            let is_wrong = verdict.status == Status::Mismatch;
            is_wrong.then(|| format!("{}\n{}", json!(verdict), excerpt(harness, family, at)))
        };
        named(&families).map(fault).collect()
    });
    assert_no_faults(results);
}
