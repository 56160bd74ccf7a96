//! The generator as a source of test cases for the verdicts, the predictions and the advice.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::json;

use super::bench::{Bench, compile};
use super::random::{self, Abilities};
use super::source::{class_name, source};
use super::spec::{Class, Family};
use crate::abi::Target;
use crate::compiler::Compiler;
use crate::load::Loaded;
use crate::model::Language;
use crate::query::{Findings, Predictions, Purpose, Query, Scan};
use crate::schema::{Part, PartKind, Status, TypeEntry};
use crate::testing::{clang, scale};

fn compiler(command: &str) -> Compiler {
    Compiler::new(&command.replace("clang", &clang())).unwrap()
}

fn families(abilities: &Abilities, batch: u64, count: u64, size: usize) -> Vec<Family> {
    (0..count).map(|number| random::family(abilities, 7, batch * count + number, size)).collect()
}

fn entries(loaded: Loaded) -> BTreeMap<String, TypeEntry> {
    let (scan, query) = (Scan::new(loaded), Query { all: true, ..Query::new(Purpose::Audit) });
    Findings::new(&scan, &query).unwrap().entries().map(|it| (it.name.clone(), it)).collect()
}

fn read(bench: &Bench, families: &[Family]) -> Loaded {
    compile(bench.compiler, bench.dialect.language, &source(families, &bench.abilities())).unwrap()
}

fn named(families: &[Family]) -> impl Iterator<Item = (String, &Family, usize)> {
    let all = families.iter().enumerate().flat_map(|(number, family)| {
        (0..family.classes.len()).map(move |at| (class_name(number, at), family, at))
    });
    all.filter(|(_, family, at)| !family.classes[*at].is_anonymous)
}

fn excerpt(bench: &Bench, family: &Family, at: usize) -> String {
    source(&[family.cut_down_to(at)], &bench.abilities())
}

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

fn assert_at_most(tolerated: usize, mut faults: Vec<String>, tried: usize) {
    println!(
        "{} faults in {tried} types, {} of them under MSVC rules",
        faults.len(),
        faults.iter().filter(|it| it.contains("-msvc")).count()
    );
    faults.sort_by_key(|it| it.len());
    assert!(
        tried > 0 && faults.len() <= tolerated,
        "{}",
        faults[..faults.len().min(10)].join("\n")
    );
}

const READERS: [&str; 5] = [
    "gcc",
    "clang",
    "i686-linux-gnu-gcc",
    "clang --target=x86_64-pc-windows-msvc",
    "clang --target=i686-pc-windows-msvc",
];

fn verdicts(may_hide_facts: bool, is_allowed: fn(&TypeEntry) -> bool) {
    let jobs: Vec<_> =
        READERS.iter().flat_map(|&it| (0..4 * scale()).map(move |batch| (it, batch))).collect();
    let judge = |(command, batch): (&str, u64)| {
        let compiler = compiler(command);
        let bench = Bench::new(&compiler, if batch % 4 == 3 { Language::C } else { Language::Cpp })
            .unwrap();
        // A PDB shows a vector as an array, and no assumption stands for that.
        let has_gnu_extensions = !bench.target.is_msvc();
        let families = families(
            &Abilities { may_hide_facts, has_gnu_extensions, ..bench.abilities() },
            batch,
            20,
            10,
        );
        let (found, compared) =
            (entries(read(&bench, &families)), bench.compare(&families).unwrap());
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
                format!("{command}: {}\n{}", json!(entry.verdict), excerpt(&bench, family, at))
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
        let bench = Bench::new(&host, Language::Cpp).unwrap();
        let families =
            families(&Abilities { may_hide_facts: false, ..bench.abilities() }, batch, 40, 10);
        let (scan, query) = (Scan::new(read(&bench, &families)), Query::new(Purpose::Predict));
        let predictions = Predictions::new(
            &Findings::new(&scan, &query).unwrap(),
            &triples.map(|it| Target::from_triple(it).unwrap()),
        );
        let predicted: BTreeMap<&String, _> =
            predictions.comparisons.iter().map(|it| (&it.read.name, &it.predicted)).collect();
        let compare = |(position, triple): (usize, &&str)| {
            let cross = compiler(&format!("clang --target={triple}"));
            let actual = entries(read(&Bench::new(&cross, Language::Cpp).unwrap(), &families));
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
                        excerpt(&bench, family, at)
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
        let bench = Bench::new(&compiler, if batch % 4 == 1 { Language::C } else { Language::Cpp })
            .unwrap();
        let mut families =
            families(&Abilities { may_hide_facts: false, ..bench.abilities() }, batch, 100, 5);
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
        let advised = entries(read(&bench, &families));
        let (permuted, orders): (Vec<_>, Vec<_>) = families.iter().map(with_every_order).unzip();
        let compiled = read(&bench, &permuted);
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
                    format!("{command}: missed {least}\n{}", excerpt(&bench, family, last))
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
                    excerpt(&bench, family, last)
                )
            })
        };
        families.iter().enumerate().map(fault).collect::<Vec<_>>()
    };
    let results: Vec<Option<String>> = jobs.into_par_iter().flat_map(judge).collect();
    assert_at_most(0, results.iter().flatten().cloned().collect(), results.len());
}
