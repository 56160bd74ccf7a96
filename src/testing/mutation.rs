//! Damaged files never panic, and their reports still account for every bit.

use object::{Object, ObjectSection};
use proptest::prelude::*;
use proptest::sample::Index;

use super::{read_and_report, scale, seeded};

fn prebuilt(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/testbins/prebuilt/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Most of a small file is filler, so damage goes where the readers look.
fn telling_positions(bytes: &[u8]) -> Vec<usize> {
    let debug_sections = |file: object::File| {
        let sections = file
            .sections()
            .filter(|section| section.name().is_ok_and(|name| name.contains("debug")));
        let ranges = sections.filter_map(|section| section.file_range());
        ranges
            .flat_map(|(start, size)| start as usize..(start + size) as usize)
            .chain(0..64)
            .collect()
    };
    let is_near_data =
        |at: &usize| bytes[at & !7..].iter().take(8).any(|&byte| byte != 0 && byte != 0xff);
    object::File::parse(bytes)
        .map_or_else(|_| (0..bytes.len()).filter(is_near_data).collect(), debug_sections)
}

fn survives_damage(name: &str) {
    let whole = prebuilt(name);
    assert!(read_and_report(&whole));
    let positions = telling_positions(&whole);
    let value = prop_oneof![any::<u8>(), 0..32u8, Just(0x80), Just(0xff)];
    let damage = proptest::collection::vec((any::<Index>(), value), 1..6);
    proptest!(seeded(300 * scale() as u32), |(damage in damage)| {
        let mut bytes = whole.clone();
        damage.into_iter().for_each(|(at, value)| bytes[*at.get(&positions)] = value);
        read_and_report(&bytes);
    });
}

#[test]
fn damaged_dwarf() {
    ["shop-gcc.so", "shop-clang.so", "shop-i686.so"].into_iter().for_each(survives_damage);
}

#[test]
fn damaged_pdb() {
    ["shop-msvc64.pdb", "shop-msvc32.pdb"].into_iter().for_each(survives_damage);
}

#[test]
fn damaged_btf() {
    survives_damage("wire.btf");
}

#[test]
fn a_stream_name_outside_its_table_costs_only_file_names() {
    let mut bytes = prebuilt("shop-msvc64.pdb");
    let names = memchr::memmem::find(&bytes, b"/LinkInfo\0/names\0").unwrap();
    // Past the names, two counts and two bit sets, to the first name's offset.
    bytes[names + 17 + 20] = 200;
    assert!(read_and_report(&bytes));
}
