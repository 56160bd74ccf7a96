//! The types of `testbins/src/shop.cpp`. Their offsets are the compilers' own, from the `.truth`
//! files in `testbins/prebuilt`.

use std::path::Path;

use super::{Analysis, Object, at, reasons, sharing, vtable};
use crate::load::Loader;
use crate::model::RecordId;
use crate::schema::SlotOrigin;

const GCC: &str = "shop-gcc.so";
const MSVC: &str = "shop-msvc64.dll";

fn analysed(file: &str, name: &str) -> (Analysis, RecordId) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("testbins/prebuilt").join(file);
    let (target, program) = Loader::default().load(&[path]).unwrap().programs.remove(0);
    let id = program.ids().find(|&id| program[id].name == format!("shop::{name}")).unwrap();
    (Analysis::new(program, target, &Default::default()), id)
}

#[test]
fn each_bit_is_data_a_hidden_pointer_or_one_kind_of_padding() {
    // In bytes: data, hidden pointers, and own, inherited and nested padding.
    for (name, expected) in [
        ("Point", [8, 0, 0, 0, 0]),
        ("Item", [13, 8, 11, 0, 0]),
        ("Crate", [18, 8, 10, 4, 0]),
        ("Order", [37, 0, 18, 0, 17]),
        ("Shelf", [46, 0, 4, 0, 62]),
    ] {
        let (analysis, id) = analysed(GCC, name);
        let bits = analysis.bits(id);
        let found =
            [bits.data, bits.hidden, bits.own_padding, bits.inherited_padding, bits.nested_padding];
        assert_eq!(found, expected.map(|bytes| bytes * 8), "{name}");
    }
}

#[test]
fn each_gap_has_its_bytes_and_its_reason() {
    let (analysis, id) = analysed(GCC, "Address");
    let object = Object::new(&analysis, id);
    let described = |gap: super::Gap| {
        format!(
            "{}..{}: {}",
            gap.bits.start / 8,
            gap.bits.end / 8,
            reasons::for_gap(&object, &gap.kind)
        )
    };
    let expected = [
        "1..8: street needs alignment 8",
        "18..24: city needs alignment 8",
        "36..40: the size is a multiple of the alignment, 8",
    ];
    assert_eq!(object.gaps(40 * 8).into_iter().map(described).collect::<Vec<_>>(), expected);
}

#[test]
fn gcc_puts_a_member_in_the_tail_of_a_base_and_msvc_does_not() {
    for (file, offset, host) in [(GCC, 28, Some("shop::Item")), (MSVC, 32, None)] {
        let (analysis, id) = analysed(file, "Crate");
        let object = Object::new(&analysis, id);
        let count = &object.subobjects[1];
        assert_eq!((object.name(count), count.start), ("count", Some(offset * 8)));
        assert_eq!(object.hosts()[1].map(|host| object.name(host)), host);
    }
}

#[test]
fn a_byte_is_traced_through_bases_arrays_and_unions() {
    for (name, byte, expected) in [
        ("Crate", 17, &["mass"][..]),
        ("Order", 40, &["to.floor"]),
        ("Order", 1, &[]),
        ("Shelf", 57, &["prices[2].value"]),
        ("label_t", 0, &["sealed", "zone"]),
        ("label_t", 6, &["barcode", "bay"]),
    ] {
        let (analysis, id) = analysed(GCC, name);
        let found = at::covering(&analysis, id, byte);
        assert_eq!(found.iter().map(|member| &member.path).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_vtable_slot_is_overridden_inherited_or_new() {
    use SlotOrigin::{Inherited, New, Overridden};
    for file in [GCC, MSVC] {
        let (analysis, id) = analysed(file, "Crate");
        let slots = vtable::slots(&analysis.verified, id);
        let found: Vec<_> =
            slots.iter().map(|slot| (slot.slot, &*slot.function.name, slot.origin)).collect();
        assert_eq!(found, [(0, "use", Overridden), (1, "price", Inherited), (2, "stack", New)]);
    }
}

#[test]
fn a_member_straddles_lines_only_if_it_would_fit_on_one() {
    // `to`, the fourth member, takes bytes 24 to 64.
    let (analysis, id) = analysed(GCC, "Order");
    let straddling = |line_bytes| sharing::of(&analysis, id, line_bytes).straddling;
    assert_eq!([32, 48, 64].map(straddling), [vec![], vec![(id, 3)], vec![]]);
}
