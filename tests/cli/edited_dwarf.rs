//! `verify` can fail: a layout that no source explains is a mismatch.

use gimli::{DebugAbbrev, DebugInfo, LittleEndian};
use object::{Object, ObjectSection};

use crate::support::*;

/// Where in the file the one-byte `attribute` of the entry called `name` is.
fn position(bytes: &[u8], name: &str, attribute: gimli::DwAt) -> usize {
    let file = object::File::parse(bytes).unwrap();
    let section = |name| file.section_by_name(name).unwrap();
    let data = |name| section(name).data().unwrap();
    let unit = DebugInfo::new(data(".debug_info"), LittleEndian).units().next().unwrap().unwrap();
    let abbreviations = unit.abbreviations(&DebugAbbrev::new(data(".debug_abbrev"), LittleEndian));
    let (abbreviations, strings) =
        (abbreviations.unwrap(), gimli::DebugStr::new(data(".debug_str"), LittleEndian));
    let mut entries = unit.entries_raw(&abbreviations, None).unwrap();
    loop {
        let Some(abbreviation) = entries.read_abbreviation().unwrap() else { continue };
        let mut is_named = false;
        for &specification in abbreviation.attributes() {
            if is_named && specification.name() == attribute {
                assert_eq!(specification.form(), gimli::DW_FORM_data1);
                return section(".debug_info").file_range().unwrap().0 as usize
                    + entries.next_offset().0;
            }
            let value = entries.read_attribute(specification).unwrap().string_value(&strings);
            is_named |= value.is_some_and(|text| text.slice() == name.as_bytes());
        }
    }
}

#[test]
fn members_that_overlap_swap_or_outgrow_the_size_are_a_mismatch() {
    let folder = Folder::prebuilt();
    let edits: [&[(&str, u8)]; 5] = [
        &[("postcode", 28)],
        &[("floor", 8)],
        &[("street", 24), ("city", 8)],
        &[("postcode", 40)],
        &[("Address", 32)],
    ];
    for edit in edits {
        let mut bytes = folder.bytes("shop-gcc.so");
        for &(name, value) in edit {
            let is_size = name == "Address";
            let attribute =
                if is_size { gimli::DW_AT_byte_size } else { gimli::DW_AT_data_member_location };
            let at = position(&bytes, name, attribute);
            bytes[at] = value;
        }
        folder.write("edited.so", bytes);
        folder.padscan("verify edited.so").exits(1).prints(&["shop::Address", "do not explain"]);
        let entry = &folder.types("edited.so")["shop::Address"];
        assert_eq!(entry["verdict"]["status"], "mismatch", "{edit:?}");
        assert!(
            optional(entry, "advice").is_none()
                && !list(&entry["verdict"]["differences"]).is_empty()
        );
    }
}

fn section_start(bytes: &[u8], name: &str) -> usize {
    let file = object::File::parse(bytes).unwrap();
    file.section_by_name(name).unwrap().file_range().unwrap().0 as usize
}

/// Where in the file the first type is that a function called `function` names.
fn type_in_function(bytes: &[u8], function: &str) -> usize {
    let file = object::File::parse(bytes).unwrap();
    let data = |name| file.section_by_name(name).unwrap().data().unwrap();
    let unit = DebugInfo::new(data(".debug_info"), LittleEndian).units().next().unwrap().unwrap();
    let abbreviations =
        unit.abbreviations(&DebugAbbrev::new(data(".debug_abbrev"), LittleEndian)).unwrap();
    let strings = gimli::DebugStr::new(data(".debug_str"), LittleEndian);
    let (mut entries, mut is_inside) = (unit.entries_raw(&abbreviations, None).unwrap(), false);
    loop {
        let Some(abbreviation) = entries.read_abbreviation().unwrap() else { continue };
        for &specification in abbreviation.attributes() {
            if is_inside && specification.name() == gimli::DW_AT_type {
                return section_start(bytes, ".debug_info") + entries.next_offset().0;
            }
            let name = entries.read_attribute(specification).unwrap().string_value(&strings);
            is_inside |= abbreviation.tag() == gimli::DW_TAG_subprogram
                && name.is_some_and(|name| name.slice() == function.as_bytes());
        }
    }
}

#[test]
fn damage_in_a_method_is_reported() {
    let folder = Folder::prebuilt();
    let mut bytes = folder.bytes("shop-gcc.so");
    let at = type_in_function(&bytes, "stack");
    bytes[at + 3] = 0x7f;
    folder
        .write("edited.so", bytes)
        .padscan("verify edited.so")
        .refuses(&["lost its entry", "not there"]);
}

#[test]
fn a_damaged_line_table_is_reported_and_costs_no_type() {
    let folder = Folder::prebuilt();
    let mut bytes = folder.bytes("shop-gcc.so");
    let version = section_start(&bytes, ".debug_line") + 4;
    bytes[version] = 77;
    folder.write("edited.so", bytes).padscan("verify edited.so").refuses(&["line table"]);
    folder.padscan("show edited.so Crate").prints(&["shop::Crate"]);
}

#[test]
fn a_newer_version_is_named_and_is_no_damage() {
    let folder = Folder::prebuilt();
    let mut bytes = folder.bytes("shop-gcc.so");
    let version = section_start(&bytes, ".debug_info") + 4;
    bytes[version] = 6;
    let ran =
        folder.write("edited.so", bytes).padscan("edited.so").refuses(&["DWARF 6", "-gdwarf-5"]);
    assert!(!ran.err.contains("damaged"), "{ran:?}");
}
