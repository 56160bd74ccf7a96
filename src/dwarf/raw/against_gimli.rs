//! Holds this layer against gimli, for every form in every version, format and byte order.

use gimli::{
    AttributeValue, DebugAbbrev, DwAt, DwForm, Encoding, EndianSlice, EntriesRaw, Format,
    RunTimeEndian, UnitOffset, constants as dw,
};

use super::attr::wanted;
use super::{AbbrevTable, Attr, Class, Kind, Reader, StringOffsets, Value};

type Slice<'d> = EndianSlice<'d, RunTimeEndian>;

fn leb(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// A table with one abbreviation, for a member.
fn abbreviation(attributes: &[(DwAt, DwForm)]) -> Vec<u8> {
    let mut bytes = vec![1, dw::DW_TAG_member.0 as u8, 0];
    for (name, form) in attributes {
        bytes.extend([leb(name.0.into()), leb(form.0.into())].concat());
        if *form == dw::DW_FORM_implicit_const {
            bytes.extend([0x85, 0x7e]);
        }
    }
    [bytes, vec![0; 3]].concat()
}

fn forms() -> impl Iterator<Item = DwForm> {
    (1..0x2000).map(DwForm).filter(|form| form.static_string().is_some())
}

fn encodings() -> Vec<(Encoding, RunTimeEndian)> {
    let mut all = Vec::new();
    for version in 2..=5 {
        for format in [Format::Dwarf32, Format::Dwarf64] {
            for address_size in [2, 4, 8] {
                let encoding = Encoding { address_size, format, version };
                all.extend([(encoding, RunTimeEndian::Little), (encoding, RunTimeEndian::Big)]);
            }
        }
    }
    all
}

/// Entries whose first attribute starts in each way that matters, such as with a long LEB128
/// number, a block's length in either byte order, or an indirect form.
fn entries() -> Vec<Vec<u8>> {
    let starts: [&[u8]; 8] = [
        &[0],
        &[3, 0, 0, 0],
        &[0, 0, 0, 3],
        &[0, 3],
        &[0x81, 0x01],
        &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f],
        &[dw::DW_FORM_data2.0 as u8, 0xfe, 0x12],
        b"\x08name\0",
    ];
    let filler = || (0..400u32).map(|at| (at * 37 % 131) as u8);
    starts.map(|start| [1].iter().chain(start).copied().chain(filler()).collect()).into()
}

/// gimli's value in this layer's terms. None for an address or a list, which is only stepped over.
fn expected(value: AttributeValue<Slice>, entry: Slice) -> Option<(Class, u64, usize)> {
    use AttributeValue as Gimli;
    let (class, number) = match value {
        Gimli::Data1(number) => (Class::Constant, number.into()),
        Gimli::Data2(number) => (Class::Constant, number.into()),
        Gimli::Data4(number) => (Class::Constant, number.into()),
        Gimli::Data8(number) | Gimli::Udata(number) => (Class::Constant, number),
        Gimli::Sdata(number) => (Class::Constant, number as u64),
        Gimli::Flag(flag) => (Class::Constant, flag.into()),
        Gimli::SecOffset(offset) => (Class::Constant, offset as u64),
        Gimli::UnitRef(offset) => (Class::UnitRef, offset.0 as u64),
        Gimli::DebugInfoRef(offset) => (Class::SectionRef, offset.0 as u64),
        Gimli::DebugInfoRefSup(offset) => (Class::SupplementRef, offset.0 as u64),
        Gimli::DebugTypesRef(signature) => (Class::SignatureRef, signature.0),
        Gimli::DebugStrRef(offset) => (Class::String, offset.0 as u64),
        Gimli::DebugStrRefSup(offset) => (Class::SupplementString, offset.0 as u64),
        Gimli::DebugLineStrRef(offset) => (Class::LineString, offset.0 as u64),
        Gimli::DebugStrOffsetsIndex(index) => (Class::StringIndex, index.0 as u64),
        Gimli::String(text) => (Class::InlineString, text.offset_from(entry) as u64),
        Gimli::Block(block) | Gimli::Exprloc(gimli::Expression(block)) => {
            return Some((Class::Block, block.offset_from(entry) as u64, block.len()));
        }
        _ => return None,
    };
    Some((class, number, 0))
}

/// Returns whether gimli could read the entry.
fn compare(
    attributes: &[(DwAt, DwForm)],
    entry: &[u8],
    encoding: Encoding,
    endian: RunTimeEndian,
) -> bool {
    let (table, slice) = (abbreviation(attributes), Slice::new(entry, endian));
    let theirs =
        DebugAbbrev::new(&table, endian).abbreviations(gimli::DebugAbbrevOffset(0)).unwrap();
    let mut raw = EntriesRaw::new(slice, encoding, &theirs, UnitOffset(0));
    let specs = raw.read_abbreviation().unwrap().unwrap().attributes();
    let read: gimli::Result<Vec<_>> = specs.iter().map(|spec| raw.read_attribute(*spec)).collect();
    let Ok(read) = read else { return false };

    let case = format!("{attributes:?} {encoding:?} {endian:?} {:x?}", &entry[..8]);
    let ours = AbbrevTable::parse(&table, encoding, endian == RunTimeEndian::Big).expect(&case);
    let (abbrev, start) = (ours.get(1).unwrap(), Reader::new(entry, 1));
    let mut end = start;
    ours.skip(abbrev, &mut end).expect(&case);
    assert_eq!(end.at, raw.next_offset().0, "{case}");
    for attribute in read {
        let Value { class, number, length } =
            ours.value(abbrev, wanted(attribute.name()).unwrap(), start).expect(&case);
        match (attribute.raw_value(), expected(attribute.raw_value(), slice)) {
            (AttributeValue::Flag(flag), _) => assert_eq!(number != 0, flag, "{case}"),
            (AttributeValue::Data16(_), _) => {
                assert_eq!((class, length), (Class::Block, 16), "{case}")
            }
            (_, Some(value)) => assert_eq!((class, number, length as usize), value, "{case}"),
            (_, None) => assert_eq!(class, Class::Other, "{case}"),
        }
    }
    true
}

#[test]
fn every_form_has_the_value_and_the_width_that_gimli_reads() {
    let (entries, encodings) = (entries(), encodings());
    for form in forms() {
        let attributes = [(dw::DW_AT_const_value, form), (dw::DW_AT_type, dw::DW_FORM_ref4)];
        let read: Vec<usize> = encodings
            .iter()
            .map(|&(encoding, endian)| {
                entries.iter().filter(|entry| compare(&attributes, entry, encoding, endian)).count()
            })
            .collect();
        // Only DWARF 1 had this form.
        assert_eq!(read.contains(&0), form == dw::DW_FORM_ref, "{form}");
    }
}

#[test]
fn an_attribute_is_found_behind_any_two_forms() {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 5 };
    let entries = entries();
    let mut compared = 0;
    for (first, second) in forms().flat_map(|first| forms().map(move |second| (first, second))) {
        let attributes = [
            (dw::DW_AT_name, first),
            (dw::DW_AT_count, second),
            (dw::DW_AT_type, dw::DW_FORM_ref_udata),
        ];
        compared += usize::from(compare(&attributes, &entries[1], encoding, RunTimeEndian::Little));
    }
    assert!(compared > 1500, "{compared}");
}

#[test]
fn the_short_cut_for_members_agrees_with_the_general_reader() {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 5 };
    let section: Vec<u8> = (0..=u8::MAX).cycle().take(1 << 12).collect();
    let (offsets, mut taken) = (StringOffsets { section: &section, base: 8 }, 0);
    for (name, location) in forms().flat_map(|name| forms().map(move |location| (name, location))) {
        let table = abbreviation(&[
            (dw::DW_AT_name, name),
            (dw::DW_AT_type, dw::DW_FORM_ref4),
            (dw::DW_AT_data_member_location, location),
        ]);
        let Ok(table) = AbbrevTable::parse(&table, encoding, false) else { continue };
        let Some(format) = table.format(1, Kind::Member) else { continue };
        let (abbrev, mut entry) = (table.get(1).unwrap(), entries().swap_remove(1));
        let plain = format.read(offsets, &entry, 1).unwrap();
        let (name, mut end) = (plain.name, Reader::new(&entry, 1));
        for (attr, slot) in [(Attr::Type, format.ty), (Attr::MemberLocation, format.bytes)] {
            assert_eq!(table.value(abbrev, attr, end).unwrap().number, u64::from(plain.get(slot)));
        }
        table.skip(abbrev, &mut end).unwrap();
        assert_eq!(plain.end, end.at);

        entry[1] += 1;
        assert_ne!(format.read(offsets, &entry, 1).unwrap().name, name);
        taken += 1;
    }
    assert!(taken > 20, "{taken}");
}

#[test]
fn codes_may_be_sparse_and_in_any_order() {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 5 };
    let codes = [5000, 1, 3, u64::MAX, 2];
    let entries =
        codes.iter().zip(1..).map(|(&code, tag)| [leb(code), vec![tag, 0, 0, 0]].concat());
    let table = [entries.flatten().collect(), vec![0]].concat();
    let theirs = DebugAbbrev::new(&table, RunTimeEndian::Little)
        .abbreviations(gimli::DebugAbbrevOffset(0))
        .unwrap();
    let ours = AbbrevTable::parse(&table, encoding, false).unwrap();
    for code in codes.into_iter().chain([4, 5, 6]) {
        assert_eq!(
            ours.get(code).ok().map(|abbrev| abbrev.tag),
            theirs.get(code).map(|abbrev| abbrev.tag())
        );
    }
}
