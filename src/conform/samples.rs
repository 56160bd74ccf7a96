//! What the tests share that take their cases from the generator.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::harness::Harness;
use super::random::{self, Abilities};
use super::source::{class_name, source};
use super::spec::Family;
use crate::compiler::Compiler;
use crate::load::Loaded;
use crate::query::{Query, Scan, audit};
use crate::schema::TypeEntry;
use crate::testing::{clang, scale};

/// Compilers that between them cover both ABI families, both pointer sizes and both debug formats.
const READERS: [&str; 5] = [
    "gcc",
    "clang",
    "i686-linux-gnu-gcc",
    "clang --target=x86_64-pc-windows-msvc",
    "clang --target=i686-pc-windows-msvc",
];

pub fn compiler(command: &str) -> Compiler {
    Compiler::new(&command.replace("clang", &clang())).unwrap()
}

/// `count` families of `size` classes. Each batch has families of its own.
pub fn families(abilities: &Abilities, batch: u64, count: u64, size: usize) -> Vec<Family> {
    (0..count).map(|number| random::family(abilities, 7, batch * count + number, size)).collect()
}

/// Every type as an audit describes it, by name.
pub fn entries(loaded: Loaded) -> BTreeMap<String, TypeEntry> {
    let scan = Scan::new(loaded);
    let findings = audit(&scan, &Query::everything(), None).unwrap();
    findings.entries().map(|entry| (entry.name.clone(), entry)).collect()
}

pub fn read(harness: &Harness, families: &[Family]) -> Loaded {
    let text = source(families, &harness.abilities);
    harness.compile(&text, false).unwrap()
}

/// Each class that has a name, with its family and its position there.
pub fn named(families: &[Family]) -> impl Iterator<Item = (String, &Family, usize)> {
    let all = families.iter().enumerate().flat_map(|(number, family)| {
        (0..family.classes.len()).map(move |at| (class_name(number, at), family, at))
    });
    all.filter(|(_, family, at)| !family.classes[*at].is_anonymous)
}

/// The source of one class and of what it holds.
pub fn excerpt(harness: &Harness, family: &Family, at: usize) -> String {
    source(&[family.cut_down_to(at)], &harness.abilities)
}

/// Runs `judge` on a number of batches from each of the `READERS`, and names the compiler in each fault.
pub fn for_each_reader(
    batches: u64,
    judge: impl Fn(&str, u64) -> Vec<Option<String>> + Sync,
) -> Vec<Option<String>> {
    let jobs = READERS.into_iter().cartesian_product(0..batches * scale()).collect_vec();
    let run = |(command, batch): (&'static str, u64)| {
        judge(command, batch).into_iter().map(move |fault| Some(format!("{command}: {}", fault?)))
    };
    jobs.into_par_iter().flat_map_iter(run).collect()
}

/// `results` has the fault of each type that was tried, if it has one. Fails with the shortest
/// faults, or if no type was tried.
pub fn assert_no_faults(results: Vec<Option<String>>) {
    let faults = results.iter().flatten().sorted_by_key(|fault| fault.len()).collect_vec();
    println!("{} faults in {} types", faults.len(), results.len());
    assert!(!results.is_empty() && faults.is_empty(), "{}", faults.iter().take(10).join("\n"));
}
