//! The count of padding, against the bits that gcc's `__builtin_clear_padding` clears.

use serde_json::Value;

use crate::support::*;

/// The bits of the holes in `owner`, and of those in its bases and anonymous members.
fn holes(owner: &Value) -> Vec<std::ops::Range<usize>> {
    let bits = |hole: &Value| {
        let start = number(&hole["bit_offset"]) as usize;
        start..start + number(&hole["bit_size"]) as usize
    };
    let inner = optional_list(owner, "parts").iter().flat_map(holes);
    optional_list(owner, "holes").iter().map(bits).chain(inner).collect()
}

#[test]
fn padding_is_what_the_compiler_clears() {
    let folder = Folder::with(&["testbins/padding"]);
    let (types, masks) = (folder.types("types.o"), folder.text("masks.txt"));
    assert_eq!(masks.lines().count(), 18);
    for (name, mask) in masks.lines().filter_map(|line| line.split_once(' ')) {
        let (entry, cleared) = (&types[name], mask.matches('0').count() as u64);
        let [own, inherited, nested] = ["own_padding", "inherited_padding", "nested_padding"]
            .map(|kind| number(&entry["bits"][kind]));
        assert_eq!(own + inherited + nested, cleared, "{name}");
        let own_holes = optional_list(entry, "holes").iter().map(|hole| number(&hole["bit_size"]));
        assert_eq!(own_holes.sum::<u64>(), own, "{name}");
        for hole in holes(entry) {
            assert!(!mask[hole.clone()].contains('1'), "{name} has data in {hole:?}");
        }
    }
}

#[test]
fn a_hole_is_laid_to_an_unnamed_bit_field_where_the_source_has_one() {
    let types = Folder::with(&["testbins/verdicts"]).types("hidden.o");
    let cases: [(_, &[u64]); 4] =
        [("TwoGaps", &[1, 4]), ("ReservedFirst", &[0]), ("ZeroWidth", &[3]), ("TwoPacked", &[])];
    for (name, starts) in cases {
        let holes = list(&types[name]["holes"]).iter();
        let reserved = holes.filter(|hole| text(&hole["reason"]).contains("unnamed bit-field"));
        let found: Vec<_> = reserved.map(|hole| number(&hole["bit_offset"])).collect();
        assert_eq!(found, starts, "{name}");
    }
}
