//! The predictions for random types, against what a cross compiler gives.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::harness::Harness;
use super::random::Abilities;
use super::samples::{assert_no_faults, compiler, entries, excerpt, families, named, read};
use crate::abi::Target;
use crate::model::Language;
use crate::query::{Query, Scan, predict};
use crate::schema::{Part, PartKind};
use crate::testing::scale;

const TRIPLES: [&str; 10] = [
    "i686-linux-gnu",
    "arm-linux-gnueabihf",
    "aarch64-linux-gnu",
    "s390x-linux-gnu",
    "riscv64-linux-gnu",
    "arm64-apple-macos11",
    "wasm32",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
];

/// Each innermost member's offset. The generator gives no two members one name.
fn offsets(parts: &[Part]) -> Vec<(String, Option<u64>)> {
    let mut all = Vec::new();
    for part in parts {
        if part.kind == PartKind::Member && part.parts.is_none() {
            all.push((part.name.clone(), part.bit_offset));
        }
        all.extend(offsets(part.children()));
    }
    all.sort();
    all
}

/// For each type and target, what is wrong with the prediction from the `host` compiler's object.
fn judge(host: &str, batch: u64) -> Vec<Option<String>> {
    let host = compiler(host);
    let harness = Harness::new(&host, Language::Cpp).unwrap();
    let families =
        families(&Abilities { may_hide_facts: false, ..harness.abilities }, batch, 40, 10);
    let scan = Scan::new(read(&harness, &families));
    let mut query = Query::default();
    query.advice.targets = TRIPLES.map(|triple| Target::from_triple(triple).unwrap()).into();
    let predictions = predict(&scan, &query).unwrap();
    let predicted: BTreeMap<&String, _> =
        predictions.comparisons.iter().map(|each| (&each.read.name, &each.predicted)).collect();
    let on_target = |(position, triple): (usize, &&str)| {
        let cross = compiler(&format!("clang --target={triple}"));
        let actual = entries(read(&Harness::new(&cross, Language::Cpp).unwrap(), &families));
        let faults = named(&families).map(|(name, family, at)| {
            let [ours, theirs] = [&predicted[&name][position], &actual[&name]]
                .map(|entry| (entry.size, offsets(&entry.parts)));
            (ours != theirs).then(|| {
                let (host, source) = (&host.command, excerpt(&harness, family, at));
                format!("{host} to {triple}: {ours:?} for {theirs:?}\n{source}")
            })
        });
        faults.collect::<Vec<_>>()
    };
    TRIPLES.par_iter().enumerate().flat_map(on_target).collect()
}

#[test]
#[ignore = "needs compilers"]
fn predictions_are_what_clang_gives() {
    let on_host = |host| (0..scale()).flat_map(move |batch| judge(host, batch));
    let results: Vec<_> = ["gcc", "clang"].into_iter().flat_map(on_host).collect();
    assert_no_faults(results);
}
