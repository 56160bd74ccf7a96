//! What the tests share that take their cases from the generator.

use std::collections::BTreeMap;

use super::harness::{Harness, compile};
use super::random::{self, Abilities};
use super::source::{class_name, source};
use super::spec::Family;
use crate::compiler::Compiler;
use crate::load::Loaded;
use crate::query::{Query, Scan, audit};
use crate::schema::TypeEntry;
use crate::testing::clang;

/// Compilers that between them cover both ABI families, both pointer sizes and both debug formats.
pub const READERS: [&str; 5] = [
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
    let text = source(families, &harness.abilities());
    compile(harness.compiler, harness.dialect.language, &text).unwrap()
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
    source(&[family.cut_down_to(at)], &harness.abilities())
}

/// Fails with the shortest of the faults, if there are too many or nothing was tried.
pub fn assert_at_most(tolerated: usize, mut faults: Vec<String>, tried: usize) {
    println!("{} faults in {tried} types", faults.len());
    faults.sort_by_key(String::len);
    let shortest = &faults[..faults.len().min(10)];
    assert!(tried > 0 && faults.len() <= tolerated, "{}", shortest.join("\n"));
}
