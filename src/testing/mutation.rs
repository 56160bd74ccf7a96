//! Damaged files never panic, and their reports still account for every bit.

use object::{Object, ObjectSection};
use proptest::prelude::*;
use proptest::sample::Index;

use super::fuzz::{compare_with_baseline, compress_and_compare, read_and_report, read_database};
use super::{scale, seeded};

fn project_file(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn prebuilt(name: &str) -> Vec<u8> {
    project_file(&format!("testbins/prebuilt/{name}"))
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
    survives(read_and_report, &whole, &telling_positions(&whole), 300);
}

fn survives(read: fn(&[u8]) -> bool, whole: &[u8], positions: &[usize], cases: u32) {
    assert!(read(whole));
    let value = prop_oneof![any::<u8>(), 0..32u8, b'0'..=b'9', Just(0x80), Just(0xff)];
    let damage = proptest::collection::vec((any::<Index>(), value), 1..6);
    proptest!(seeded(cases * scale() as u32), |(damage in damage)| {
        let mut bytes = whole.to_vec();
        damage.into_iter().for_each(|(at, value)| bytes[*at.get(positions)] = value);
        read(&bytes);
    });
}

#[test]
fn damaged_objects() {
    for name in ["packet.o", "packet-mips64el.o", "module.ko", "shapes.obj", "shapes.btf"] {
        let whole = project_file(&format!("testbins/inputs/built/{name}"));
        survives(read_and_report, &whole, &Vec::from_iter(0..whole.len()), 100);
    }
}

#[test]
fn damaged_compressed_units() {
    for codec in 0..2 {
        let whole = [prebuilt("wire.so"), vec![codec, 0, 0, 0]].concat();
        let choices = (whole.len() - 3..whole.len()).cycle().take(600);
        let positions: Vec<_> = telling_positions(&whole).into_iter().chain(choices).collect();
        survives(compress_and_compare, &whole, &positions, 60);
    }
}

#[test]
fn damaged_database() {
    let whole = project_file("fuzz/seeds/compile_commands.json");
    survives(read_database, &whole, &Vec::from_iter(0..whole.len()), 300);
}

#[test]
fn damaged_baseline() {
    let whole = project_file("tests/fixtures/v1/baseline.json");
    let digits: Vec<_> = (0..whole.len()).filter(|&at| whole[at].is_ascii_digit()).collect();
    survives(compare_with_baseline, &whole, &digits, 100);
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
