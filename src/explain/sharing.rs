//! Members that share a cache line, or lie on two.

use std::collections::BTreeMap;

use crate::schema::{CacheReport, Part, PartKind, SharedLine};

/// A heuristic: what the names of atomic and lock types hold, in lower case.
const CONTENDED: [&str; 11] = [
    "atomic",
    "mutex",
    "spinlock",
    "spin_lock",
    "rwlock",
    "seqlock",
    "srwlock",
    "semaphore",
    "critical_section",
    "refcount_t",
    "unfair_lock",
];

pub fn report(parts: &[Part], cache_line: u64) -> CacheReport {
    let (mut members, mut waiting) = (Vec::new(), parts.iter().rev().collect::<Vec<_>>());
    while let Some(part) = waiting.pop() {
        waiting.extend(part.children().iter().rev());
        members.extend((part.kind == PartKind::Member && part.parts.is_none()).then_some(part));
    }
    let line_bits = cache_line * 8;
    let (mut lines, mut straddling) = (BTreeMap::<u64, Vec<String>>::new(), Vec::new());
    for member in members {
        let Some((start, size @ 1..)) = member.bit_offset.zip(member.bit_size) else { continue };
        let (first, last) = (start / line_bits, start.saturating_add(size - 1) / line_bits);
        if first != last && size <= line_bits {
            straddling.push(member.name.clone());
        }
        if is_contended(member) {
            for line in [first].into_iter().chain((last != first).then_some(last)) {
                lines.entry(line).or_default().push(member.name.clone());
            }
        }
    }
    let shared = lines
        .into_iter()
        .filter(|it| it.1.len() > 1)
        .map(|(line, members)| SharedLine { line, members });
    CacheReport { shared: shared.collect(), straddling }
}

fn is_contended(member: &Part) -> bool {
    let is_named_so = |name: &String| {
        let name = crate::model::names::without_arguments(name).to_ascii_lowercase();
        !name.contains(['*', '&']) && CONTENDED.iter().any(|word| name.contains(word))
    };
    member.type_name.iter().chain(&member.holds).any(is_named_so)
}
