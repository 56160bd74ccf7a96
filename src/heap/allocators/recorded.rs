//! Each allocator's walk, against the table that a recorded program kept of its own blocks.

use std::collections::BTreeMap;
use std::path::Path;

use crate::heap::process::{Memory, read_core};
use crate::heap::ranges::Ranges;
use crate::heap::resident::Areas;

/// The C library and the allocator have a few blocks of their own.
const MAX_EXTRA: u64 = 12;

fn assert_exact(name: &str, kind: &str) {
    let path = format!("{}/testbins/heap/prebuilt/churn-{name}", env!("CARGO_MANIFEST_DIR"));
    let read = |suffix| std::fs::read(format!("{path}{suffix}")).unwrap();
    let truth: BTreeMap<String, u64> = serde_json::from_slice(&read(".json")).unwrap();
    let core = zstd::decode_all(&*read(".core.zst")).unwrap();
    let snapshot = read_core(Path::new(name), &core.into()).unwrap();
    let memory = Memory::new(&snapshot);
    let areas = Areas::new(&snapshot, &memory, Ranges::default(), None);
    let walk = areas.walks.iter().max_by_key(|walk| walk.blocks.len()).unwrap();
    assert_eq!((walk.kind.to_string(), &walk.damage), (kind.to_owned(), &vec![]));

    let rows =
        (0..truth["rows"]).map(|row| [0, 8].map(|at| memory.field(truth["table"] + 16 * row, at)));
    let live: Vec<[u64; 2]> = rows.filter(|&[_, size]| size > 0).collect();
    assert!(live.len() > 2000);
    for [address, size] in live {
        let usable = walk.block_at(address).map(|block| block.usable);
        assert!(
            usable.is_some_and(|usable| (size..2 * size + 40).contains(&usable)),
            "{size}: {usable:?}"
        );
    }
    let extra = walk.blocks.len() as u64 - truth["live"];
    assert!(extra <= MAX_EXTRA, "{extra}");
}

#[test]
fn glibc() {
    ["glibc", "glibc-2.17", "glibc-2.43"].into_iter().for_each(|name| assert_exact(name, "glibc"));
}

#[test]
fn jemalloc() {
    ["jemalloc", "jemalloc-5.2"].into_iter().for_each(|name| assert_exact(name, "jemalloc"));
}

#[test]
fn tcmalloc() {
    assert_exact("tcmalloc", "tcmalloc");
}

#[test]
fn mimalloc() {
    for name in ["mimalloc", "mimalloc-2.4", "mimalloc-3.1", "mimalloc-3.7"] {
        assert_exact(name, "mimalloc");
    }
}

#[test]
fn musl() {
    assert_exact("musl", "musl");
}
