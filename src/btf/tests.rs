//! The reader on BTF that is written here word by word, as the kernel's `btf.h` defines it.

use std::path::Path;

use crate::input::{self, DebugInfo, Options};
use crate::model::{Batch, Extent, Language};

const STRINGS: &[u8] = b"\0int\0pair\0a\0b\0u32\0";
/// Offsets in `STRINGS`.
const INT: u32 = 1;
const PAIR: u32 = 5;
const A: u32 = 10;
const B: u32 = 12;
const U32: u32 = 14;

/// A signed integer of four bytes. Each test has it first, so its id is 1.
const INTEGER: &[u32] = &[INT, info(1, 0), 4, 1 << 24 | 32];
const STRUCT_OF_TWO: u32 = info(4, 2);
/// In a struct's `info`, it says that each member's offset comes with a bit-field's width.
const HAS_WIDTHS: u32 = 1 << 31;

const fn info(kind: u32, count: u32) -> u32 {
    kind << 24 | count
}

fn blob(entries: &[&[u32]], encode: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let types = entries.concat();
    let length = 4 * types.len() as u32;
    let header = [24, 0, length, length, STRINGS.len() as u32];
    let start = if encode(1)[0] == 1 { [0x9f, 0xeb, 1, 0] } else { [0xeb, 0x9f, 1, 0] };
    let words = header.into_iter().chain(types).flat_map(encode);
    start.into_iter().chain(words).chain(STRINGS.iter().copied()).collect()
}

fn read_blob(bytes: Vec<u8>) -> Result<Batch, input::Error> {
    let triple = if bytes.first() == Some(&0xeb) { "s390x-linux-gnu" } else { "x86_64-linux-gnu" };
    let mut input = input::open_bytes(Path::new("types.btf"), bytes)?.remove(0);
    input.target = crate::abi::Target::from_triple(triple).unwrap();
    let DebugInfo::Btf { types, base } = &input.debug else { panic!("it was not taken for BTF") };
    super::read(&input, types, base, &Options::default())
}

fn read(entries: &[&[u32]]) -> Batch {
    read_blob(blob(entries, u32::to_le_bytes)).unwrap()
}

/// The declaration, the bit offset and the bit-field width of each member of the first record.
fn members(batch: &Batch) -> Vec<(String, u64, Option<u32>)> {
    let record = &batch.drafts[0].record;
    let member = |at: usize| {
        let declaration = record.members[at].ty.declare(&record.members[at].name);
        (declaration, record.observed.member_bits[at], record.declaration.fields[at].bit_width)
    };
    (0..record.members.len()).map(member).collect()
}

#[test]
fn both_byte_orders_give_the_same_members() {
    let (constant, array) = (&[0, info(10, 0), 1], &[0, info(3, 0), 0, 2, 1, 3]);
    let pair = &[PAIR, STRUCT_OF_TWO, 16, A, 1, 0, B, 3, 32];
    for encode in [u32::to_le_bytes, u32::to_be_bytes] {
        let batch = read_blob(blob(&[INTEGER, constant, array, pair], encode)).unwrap();
        let expected = [("int a".into(), 0, None), ("const int b[3]".into(), 32, None)];
        assert_eq!(members(&batch), expected);
        let record = &batch.drafts[0].record;
        assert_eq!((&*record.name, record.observed.size), ("pair", 16));
        assert_eq!(record.declaration.fields[1].ty.extent, Extent::Array(3));
    }
}

#[test]
fn a_bit_field_has_its_width_in_the_member_or_in_its_integer_type() {
    let expected = [("int a".into(), 0, None), ("int b".into(), 34, Some(5))];
    let in_member = &[PAIR, STRUCT_OF_TWO | HAS_WIDTHS, 8, A, 1, 0, B, 1, 5 << 24 | 34];
    assert_eq!(members(&read(&[INTEGER, in_member])), expected);
    let five_bits_from_bit_two = &[INT, info(1, 0), 4, 2 << 16 | 5];
    let in_type = &[PAIR, STRUCT_OF_TWO, 8, A, 1, 0, B, 2, 32];
    assert_eq!(members(&read(&[INTEGER, five_bits_from_bit_two, in_type])), expected);
}

#[test]
fn a_struct_with_a_rust_primitive_is_rust() {
    let language = |ty| {
        let pair = &[PAIR, STRUCT_OF_TWO, 8, A, 1, 0, B, ty, 32];
        read(&[INTEGER, &[U32, info(1, 0), 4, 32], pair]).drafts[0].record.language()
    };
    assert_eq!([1, 2].map(language), [Language::C, Language::Rust]);
}

#[test]
fn a_damaged_struct_is_reported_and_the_others_are_read() {
    let (qualifies_itself, sound) = (&[0, info(10, 0), 2], &[PAIR, info(4, 1), 4, A, 1, 0]);
    for (name, ty, cause) in [
        (A, 99, "the type 99, which is not there"),
        (A, 2, "the type 2 leads back to itself"),
        (999, 1, "a name at 999"),
    ] {
        let batch = read(&[INTEGER, qualifies_itself, &[B, info(4, 1), 4, name, ty, 0], sound]);
        assert_eq!(members(&batch), [("int a".into(), 0, None)]);
        assert!(matches!(&batch.damage[..], [only] if only.contains(cause)), "{:?}", batch.damage);
    }
}

#[test]
fn what_follows_an_entry_of_an_unknown_kind_is_reported_as_unread() {
    let batch = read(&[INTEGER, &[0, info(31, 0), 0], INTEGER]);
    assert!(batch.damage[0].contains("16 bytes were not read"), "{:?}", batch.damage);
}

#[test]
fn an_entry_that_is_cut_short_is_an_error() {
    let bytes = blob(&[INTEGER, &[PAIR, STRUCT_OF_TWO, 8, A, 1, 0]], u32::to_le_bytes);
    assert!(read_blob(bytes).unwrap_err().to_string().contains("ends too early"));
}
