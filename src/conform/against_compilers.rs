//! The predictions and the advice for random types, against a real compiler.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::harness::Harness;
use super::random::Abilities;
use super::samples::{READERS, assert_at_most, compiler, entries, excerpt, families, named, read};
use super::source::class_name;
use super::spec::{Class, Family};
use crate::abi::Target;
use crate::model::Language;
use crate::query::{Findings, Predictions, Purpose, Query, Scan};
use crate::schema::{Part, PartKind};
use crate::testing::scale;

/// Each innermost member's offset. The generator gives no two members one name.
fn offsets(parts: &[Part]) -> Vec<(String, Option<u64>)> {
    let own = |part: &Part| {
        (part.kind == PartKind::Member && part.parts.is_none())
            .then(|| (part.name.clone(), part.bit_offset))
    };
    let mut all: Vec<_> = parts
        .iter()
        .flat_map(|part| own(part).into_iter().chain(offsets(part.children())))
        .collect();
    all.sort();
    all
}

#[test]
#[ignore = "needs compilers"]
fn predictions_are_what_clang_gives() {
    let triples = [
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
    let (mut faults, mut tried) = (Vec::new(), 0);
    for (host, batch) in
        ["gcc", "clang"].into_iter().flat_map(|host| (0..scale()).map(move |batch| (host, batch)))
    {
        let host = compiler(host);
        let harness = Harness::new(&host, Language::Cpp).unwrap();
        let families =
            families(&Abilities { may_hide_facts: false, ..harness.abilities() }, batch, 40, 10);
        let (scan, query) = (Scan::new(read(&harness, &families)), Query::new(Purpose::Predict));
        let predictions = Predictions::new(
            &Findings::new(&scan, &query).unwrap(),
            &triples.map(|it| Target::from_triple(it).unwrap()),
        );
        let predicted: BTreeMap<&String, _> =
            predictions.comparisons.iter().map(|it| (&it.read.name, &it.predicted)).collect();
        let compare = |(position, triple): (usize, &&str)| {
            let cross = compiler(&format!("clang --target={triple}"));
            let actual = entries(read(&Harness::new(&cross, Language::Cpp).unwrap(), &families));
            let fault = |(name, family, at): (String, &Family, usize)| {
                let [ours, theirs] = [&predicted[&name][position], &actual[&name]]
                    .map(|it| (it.size, offsets(&it.parts)));
                (ours != theirs).then(|| {
                    format!(
                        "{} to {triple}: size {} for {}, {:?}\n{}",
                        host.command,
                        ours.0,
                        theirs.0,
                        ours.1.iter().zip(&theirs.1).find(|it| it.0 != it.1),
                        excerpt(&harness, family, at)
                    )
                })
            };
            named(&families).filter_map(fault).collect::<Vec<_>>()
        };
        faults.par_extend(triples.par_iter().enumerate().flat_map(compare));
        tried += named(&families).count() * triples.len();
    }
    assert_at_most(0, faults, tried);
}

fn permutations(count: usize) -> Vec<Vec<usize>> {
    let longer = |orders: Vec<Vec<usize>>, item| {
        orders
            .iter()
            .flat_map(|it| (0..=item).map(move |at| [&it[..at], &[item], &it[at..]].concat()))
            .collect()
    };
    (0..count).fold(vec![Vec::new()], longer)
}

type MembersAndBases = (Vec<usize>, Vec<usize>);

/// The family, and after it the last class in every order of its members and of its bases.
fn with_every_order(family: &Family) -> (Family, Vec<MembersAndBases>) {
    let (mut all, last) = (family.clone(), &family.classes[family.classes.len() - 1]);
    let orders = permutations(last.members.len()).into_iter().flat_map(|it| {
        permutations(last.bases.len()).into_iter().map(move |bases| (it.clone(), bases))
    });
    let orders: Vec<_> = orders.collect();
    all.classes.extend(orders.iter().map(|(members, bases)| Class {
        members: members.iter().map(|&at| last.members[at]).collect(),
        bases: bases.iter().map(|&at| last.bases[at]).collect(),
        ..last.clone()
    }));
    (all, orders)
}

#[test]
#[ignore = "needs compilers"]
fn advice_is_the_least_that_any_order_compiles_to() {
    let jobs: Vec<_> =
        READERS.iter().flat_map(|&it| (0..2 * scale()).map(move |batch| (it, batch))).collect();
    let judge = |(command, batch): (&str, u64)| {
        let compiler = compiler(command);
        let harness =
            Harness::new(&compiler, if batch % 4 == 1 { Language::C } else { Language::Cpp })
                .unwrap();
        let mut families =
            families(&Abilities { may_hide_facts: false, ..harness.abilities() }, batch, 100, 5);
        families.retain(|family| {
            let last = &family.classes[family.classes.len() - 1];
            let is_movable = |it: &super::spec::Member| {
                it.extent.count() > 0
                    && it.class().is_none_or(|at| !family.classes[at].is_anonymous)
            };
            (2..=5).contains(&last.members.len())
                && last.members.iter().all(is_movable)
                && !last.is_union
        });
        let advised = entries(read(&harness, &families));
        let (permuted, orders): (Vec<_>, Vec<_>) = families.iter().map(with_every_order).unzip();
        let compiled = read(&harness, &permuted);
        let sizes: BTreeMap<&str, u64> = compiled.programs[0]
            .1
            .records
            .iter()
            .map(|it| (it.name.as_str(), it.observed.size))
            .collect();
        let fault = |(number, family): (usize, &Family)| {
            let (last, orders) = (family.classes.len() - 1, &orders[number]);
            let (entry, size) = (&advised[&class_name(number, last)], |order: usize| {
                sizes[class_name(number, last + 1 + order).as_str()]
            });
            let least = (0..orders.len()).map(size).min()?;
            let Some(advice) = &entry.advice else {
                return (least < entry.size).then(|| {
                    format!("{command}: missed {least}\n{}", excerpt(&harness, family, last))
                });
            };
            let members: Vec<usize> = advice
                .order
                .iter()
                .map(|name| name.rsplit('_').next().unwrap().parse().unwrap())
                .collect();
            let position = |name: &String| {
                family.classes[last]
                    .bases
                    .iter()
                    .position(|it| class_name(number, it.0) == *name)
                    .unwrap()
            };
            let bases: Vec<usize> = advice
                .base_order
                .as_ref()
                .map_or((0..family.classes[last].bases.len()).collect(), |it| {
                    it.iter().map(position).collect()
                });
            let reached = size(orders.iter().position(|it| (&it.0, &it.1) == (&members, &bases))?);
            ((advice.size, reached) != (least, least)).then(|| {
                format!(
                    "{command}: promised {}, reached {reached}, least {least}\n{}",
                    advice.size,
                    excerpt(&harness, family, last)
                )
            })
        };
        families.iter().enumerate().map(fault).collect::<Vec<_>>()
    };
    let results: Vec<Option<String>> = jobs.into_par_iter().flat_map(judge).collect();
    assert_at_most(0, results.iter().flatten().cloned().collect(), results.len());
}
